"""LanceDB filters. Files are named by number, so no path, glob or pattern ever becomes SQL."""

from collections.abc import Collection, Iterable
from itertools import groupby
from typing import NamedTuple

_MOST_RANGES = 40


def among(column: str, ids: Iterable[int]) -> str:
    return f"{column} IN ({','.join(map(str, sorted(ids)))})"


class Subset(NamedTuple):
    """The rows that have one of these values in a column."""

    column: str
    wanted: Collection[int]
    sql: str


def subset(column: str, wanted: Collection[int], stored: Collection[int]) -> Subset | None:
    """A filter for the rows that have a wanted value; None if that is every row.

    `stored` are all the column's values.
    """
    if wanted and len(wanted) == len(stored):
        return None
    return Subset(column, wanted, _cheapest(column, wanted, stored) if wanted else "false")


def _cheapest(column: str, wanted: Collection[int], stored: Collection[int]) -> str:
    chosen = set(wanted)
    # Ids are given in path order, so a folder is one range.
    runs = [list(run) for kept, run in groupby(sorted(stored), chosen.__contains__) if kept]
    if len(runs) <= _MOST_RANGES:
        return " OR ".join(f"{column} BETWEEN {run[0]} AND {run[-1]}" for run in runs)
    if 2 * len(chosen) <= len(stored):
        return among(column, chosen)
    return f"NOT {among(column, set(stored) - chosen)}"
