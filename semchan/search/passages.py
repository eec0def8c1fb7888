"""The lines that a hit will show, and the two rules that every kind of search applies to them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from semchan.text.chunks import MAX_CHUNK_CHARS
from semchan.text.document import Document
from semchan.text.outline import Definition

# A longer definition is shown in part, unless -W asks for all of it.
MAX_HIT_LINES = 60


class Passage(NamedTuple):
    start_line: int
    end_line: int
    definition: Definition | None
    offset: int | None = None
    """Set for a piece of one over-long line: where in that line it starts."""

    @property
    def numbers(self) -> range:
        return range(self.start_line, self.end_line + 1)

    @property
    def has_whole_definition(self) -> bool:
        return self.definition is not None and self.offset is None and self == self.whole()

    def whole(self) -> "Passage":
        """With all of its definition."""
        if self.definition is None or self.offset is not None:
            return self
        start, end = self.definition.start_line, self.definition.end_line
        return Passage(min(start, self.start_line), max(end, self.end_line), self.definition)


def between(numbers: Sequence[int], first: int, last: int) -> Sequence[int]:
    """Those of the sorted line numbers that lie from `first` to `last`."""
    return numbers[bisect_left(numbers, first) : bisect_right(numbers, last)]


def clipped(passages: Sequence[Passage], numbers: Sequence[int]) -> list[Passage]:
    """Each from its first to its last line among the sorted numbers, if it has any."""
    return [
        passage._replace(start_line=inside[0], end_line=inside[-1])
        for passage in passages
        if (inside := between(numbers, passage.start_line, passage.end_line))
    ]


def is_over_long(line: str) -> bool:
    return len(line) > MAX_CHUNK_CHARS


def fits_in_a_hit(document: Document, extent: Definition | Passage) -> bool:
    first, last = extent.start_line, extent.end_line
    return last - first < MAX_HIT_LINES and not any(
        map(is_over_long, document.lines[first - 1 : last])
    )


def is_guarded(passage: Passage, guard_lines: Sequence[int]) -> bool:
    """Whether --without matches in the passage's definition or, outside one, in its own lines."""
    judged = passage.definition or passage
    first = bisect_left(guard_lines, judged.start_line)
    return first < len(guard_lines) and guard_lines[first] <= judged.end_line
