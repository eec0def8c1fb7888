"""LanceDB filters. Files are named by number, so no path, glob or pattern ever becomes SQL."""

from collections.abc import Collection, Iterable
from itertools import groupby

NOTHING = "false"
_MOST_RANGES = 40


def among(column: str, ids: Iterable[int]) -> str:
    return f"{column} IN ({','.join(map(str, sorted(ids)))})"


def subset(column: str, wanted: Collection[int], stored: Collection[int]) -> str | None:
    """The cheapest filter that keeps `wanted`, a subset of the column's values."""
    if not wanted:
        return NOTHING
    if len(wanted) == len(stored):
        return None
    chosen = set(wanted)
    # Ids are given in path order, so a folder is one range.
    runs = [list(run) for kept, run in groupby(sorted(stored), chosen.__contains__) if kept]
    if len(runs) <= _MOST_RANGES:
        return " OR ".join(f"{column} BETWEEN {run[0]} AND {run[-1]}" for run in runs)
    if 2 * len(chosen) <= len(stored):
        return among(column, chosen)
    return f"NOT {among(column, set(stored) - chosen)}"
