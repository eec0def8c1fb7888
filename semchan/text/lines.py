"""Lines, counted as grep counts them."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import overload

Span = tuple[int, int]
"""Where something starts and ends in a line, as for a slice."""

# A list costs 60 bytes for each line, besides its text.
_MOST_LISTED = 400_000
_LINES_AT_ONCE = 10_000


class _PackedLines(Sequence[str]):
    """The lines of a long text, each made only when it is asked for."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = array("q", [0])
        self._starts.extend(map(re.Match.end, re.finditer("\n", text)))
        if not text.endswith("\n"):
            self._starts.append(len(text) + 1)

    def __len__(self) -> int:
        return len(self._starts) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> list[str]: ...

    def __getitem__(self, index: int | slice) -> str | list[str]:
        chosen, starts = range(len(self))[index], self._starts
        if isinstance(chosen, int):
            return self._text[starts[chosen] : starts[chosen + 1] - 1]
        if not chosen:
            return []
        return self._text[starts[chosen.start] : starts[chosen.stop] - 1].split("\n")[
            :: chosen.step
        ]

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _LINES_AT_ONCE):
            yield from self[start : start + _LINES_AT_ONCE]


Lines = list[str] | _PackedLines


def split_lines(text: str) -> Lines:
    """Split a text into lines.

    Only a line feed ends a line, as in grep; `str.splitlines` also breaks at form feeds.
    """
    if len(text) > _MOST_LISTED and text.count("\n") > _MOST_LISTED:
        return _PackedLines(text)
    return text.removesuffix("\n").split("\n") if text else []


def between(numbers: Sequence[int], first: int, last: int) -> Sequence[int]:
    """Those of the sorted line numbers that lie from `first` to `last`."""
    return numbers[bisect_left(numbers, first) : bisect_right(numbers, last)]


def has_between(numbers: Sequence[int], first: int, last: int) -> bool:
    return bisect_left(numbers, first) < bisect_right(numbers, last)
