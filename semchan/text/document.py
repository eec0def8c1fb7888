"""One file's text, with its lines and the definition that each of them lies in."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from semchan.text.lines import Lines, split_lines
from semchan.text.outline import Definition, mask, outline


class Section(NamedTuple):
    """Neighbouring lines that have the same innermost definition, or none."""

    start_line: int
    end_line: int
    definition: Definition | None


class Document:
    def __init__(self, text: str, language: str) -> None:
        self.text = text
        self.language = language

    @cached_property
    def lines(self) -> Lines:
        return split_lines(self.text)

    @cached_property
    def code_lines(self) -> Lines:
        """The lines, with comments and the contents of strings blanked."""
        return split_lines(self._masked)

    @cached_property
    def _masked(self) -> str:
        return mask(self.text, self.language)

    @cached_property
    def definitions_and_variables(self) -> list[Definition]:
        return outline(self.text, self.language, self._masked)

    @cached_property
    def definitions(self) -> list[Definition]:
        return [each for each in self.definitions_and_variables if each.kind != "variable"]

    def section_at(self, line: int) -> Section:
        starts, sections = self._sections
        return sections[bisect_right(starts, line) - 1]

    def sections(self, first: int, last: int) -> Iterator[Section]:
        """Cut to these lines."""
        while first <= min(last, len(self.lines)):
            _, end, definition = self.section_at(first)
            yield Section(first, min(end, last), definition)
            first = end + 1

    def symbol_at(self, line: int) -> str:
        definition = self.section_at(line).definition
        return definition.symbol if definition else ""

    @cached_property
    def _sections(self) -> tuple[list[int], list[Section]]:
        innermost: dict[int, Definition | None] = {1: None}
        enclosing: list[Definition] = []

        def leave(limit: int) -> None:
            after = min(enclosing.pop().end_line + 1, limit)
            innermost[after] = enclosing[-1] if enclosing else None

        for definition in self.definitions:
            while enclosing and enclosing[-1].end_line < definition.end_line:
                leave(definition.start_line)
            innermost[definition.start_line] = definition
            enclosing.append(definition)
        past_the_end = len(self.lines) + 1
        while enclosing:
            leave(past_the_end)
        starts = sorted(innermost)
        ends = [start - 1 for start in [*starts[1:], past_the_end]]
        return starts, list(map(Section, starts, ends, map(innermost.get, starts)))
