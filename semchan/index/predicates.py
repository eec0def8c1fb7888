"""LanceDB filters. Files are named by number, so no path or glob ever becomes SQL."""

from collections.abc import Collection, Iterable
from itertools import groupby

_MOST_RANGES = 40


def among(ids: Iterable[int]) -> str:
    return f"file_id IN ({','.join(map(str, sorted(ids)))})"


def file_filter(wanted: Collection[int], stored: Collection[int]) -> str | None:
    """The cheapest filter that keeps `wanted`, a non-empty subset of `stored`."""
    if len(wanted) == len(stored):
        return None
    chosen = set(wanted)
    # Ids are given in path order, so a folder is one range.
    runs = [list(run) for kept, run in groupby(sorted(stored), chosen.__contains__) if kept]
    if len(runs) <= _MOST_RANGES:
        return " OR ".join(f"file_id BETWEEN {run[0]} AND {run[-1]}" for run in runs)
    if 2 * len(chosen) <= len(stored):
        return among(chosen)
    return f"NOT {among(set(stored) - chosen)}"


def text_matches(pattern: str) -> str:
    # With two arguments, regexp_like mistakes some patterns with a backslash for plain text.
    quoted = pattern.replace("'", "''")
    return f"regexp_like(text, '{quoted}', 'm')"


def all_of(*conditions: str | None) -> str | None:
    return " AND ".join(f"({condition})" for condition in conditions if condition) or None
