"""Convert between named tuples and plain ones, which are much quicker to store and load."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any, TypeVar

_Named = TypeVar("_Named", bound=tuple[Any, ...])


def plain(rows: Iterable[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    return list(map(tuple, rows))


def named(kind: type[_Named], rows: Iterable[Iterable[Any]]) -> list[_Named]:
    """Make each row a `kind`. Its constructor is slow, so this skips it, and checks no length."""
    return list(map(tuple.__new__, repeat(kind), rows))
