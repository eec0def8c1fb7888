"""Counts and lists, as messages word them."""

from collections.abc import Iterable

_NAMED_PATHS = 3


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('x') else 's'}"


def some_of(paths: Iterable[str]) -> str:
    ordered = sorted(paths)
    rest = len(ordered) - _NAMED_PATHS
    return ", ".join(ordered[:_NAMED_PATHS]) + (f" and {rest:,} more" if rest > 0 else "")
