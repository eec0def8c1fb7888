"""Passages: the lines that a hit will show. Matching lines are grouped by their definitions."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from semchan.text.chunks import MAX_CHUNK_CHARS, PIECE_CHARS
from semchan.text.document import Document
from semchan.text.lines import between
from semchan.text.outline import Definition

# A longer definition is shown in part, unless -W asks for all of it.
MAX_HIT_LINES = 60


class Passage(NamedTuple):
    start_line: int
    end_line: int
    definition: Definition | None
    offset: int | None = None
    """For a piece of one over-long line, where in that line it starts; otherwise None."""

    @property
    def numbers(self) -> range:
        return range(self.start_line, self.end_line + 1)

    @property
    def has_whole_definition(self) -> bool:
        return self.definition is not None and self.offset is None and self == self.whole()

    def whole(self) -> "Passage":
        """The passage, widened to all of its definition."""
        if self.definition is None or self.offset is not None:
            return self
        start, end = self.definition.start_line, self.definition.end_line
        return Passage(min(start, self.start_line), max(end, self.end_line), self.definition)


def clipped(passages: Sequence[Passage], numbers: Sequence[int]) -> list[Passage]:
    """Cut each passage to its first and last line among the sorted numbers; drop it if none."""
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


def passage_lines(document: Document, passage: Passage) -> list[str]:
    lines = document.lines[passage.start_line - 1 : passage.end_line]
    if passage.offset is None:
        return lines
    return [lines[0][passage.offset : passage.offset + PIECE_CHARS]]


def paragraphs(document: Document, matching: Sequence[int], reach: int) -> Iterator[Passage]:
    """Each matching line with the lines around it, up to a blank line or the next match."""
    lines, taken = document.lines, 0

    def can_join(number: int) -> bool:
        return bool(lines[number - 1].strip()) and not is_over_long(lines[number - 1])

    for number, following in pairwise([*matching, len(lines) + 1]):
        section = document.section_at(number)
        start = end = number
        if reach and not is_over_long(lines[number - 1]):
            while start > max(section.start_line, taken + 1, number - reach) and can_join(
                start - 1
            ):
                start -= 1
            while end < min(section.end_line, following - 1, number + reach) and can_join(end + 1):
                end += 1
        taken = end
        yield Passage(start, end, section.definition)


def ranked_passages(document: Document, matching: Sequence[int], reach: int) -> list[Passage]:
    """Group matching lines into passages for a ranked search.

    A short definition is taken whole, unless one inside it matches too. Elsewhere they are
    paragraphs.
    """
    whole: list[Passage] = []
    rest: list[int] = []
    position = 0
    while position < len(matching):
        _, end, definition = document.section_at(matching[position])
        own = between(matching, matching[position], end)
        if (
            definition
            and fits_in_a_hit(document, definition)
            and _owns_all(document, definition, matching)
        ):
            own = between(matching, matching[position], definition.end_line)
            whole.append(Passage(definition.start_line, definition.end_line, definition))
        else:
            rest += own
        position += len(own)
    joined = _joined(document, paragraphs(document, rest, reach))
    return sorted([*whole, *joined], key=lambda passage: passage.start_line)


def _owns_all(document: Document, definition: Definition, matching: Sequence[int]) -> bool:
    sections = document.sections(definition.start_line, definition.end_line)
    return not any(
        between(matching, *each[:2]) for each in sections if each.definition is not definition
    )


def _joined(document: Document, passages: Iterable[Passage]) -> list[Passage]:
    joined: list[Passage] = []
    for passage in passages:
        if joined and _can_merge(document, joined[-1], passage):
            joined[-1] = joined[-1]._replace(end_line=passage.end_line)
        else:
            joined.append(passage)
    return joined


def _can_merge(document: Document, first: Passage, second: Passage) -> bool:
    lines = document.lines
    if first.definition != second.definition or second.end_line - first.start_line >= MAX_HIT_LINES:
        return False
    if is_over_long(lines[first.end_line - 1]) or is_over_long(lines[second.start_line - 1]):
        return False
    return not any(map(str.strip, lines[first.end_line : second.start_line - 1]))


def listed_passages(document: Document, matching: Sequence[int], whole: bool) -> list[Passage]:
    """Group matching lines for a plain list: runs of them alone, or their `whole` definitions."""
    passages = [each.whole() if whole else each for each in paragraphs(document, matching, 0)]
    listed: list[Passage] = []
    for passage in sorted(passages, key=lambda each: (each.start_line, -each.end_line)):
        # Passages that overlap become one, and so do those that touch within one definition.
        if listed and passage.start_line <= listed[-1].end_line + (
            passage.definition == listed[-1].definition
        ):
            listed[-1] = listed[-1]._replace(end_line=max(listed[-1].end_line, passage.end_line))
        else:
            listed.append(passage)
    return listed
