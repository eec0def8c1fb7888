"""One file's text, with its lines, its comments and strings, and the definitions in it."""

import marshal
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, count
from operator import add
from typing import NamedTuple

from semchan import tuples
from semchan.text.lines import Lines, split_lines
from semchan.text.masking import Kind, Masker, Region
from semchan.text.outline import Definition, outline
from semchan.text.secrets import SecretValue, find_secrets, hidden

FUNCTION_KINDS = ("function", "handler", "property", "macro")


class Section(NamedTuple):
    """Neighbouring lines that have the same innermost definition, or none."""

    start_line: int
    end_line: int
    definition: Definition | None


class Analysis(NamedTuple):
    """What is slow to work out about a text, packed so that it is small and quick to store."""

    masks: bytes
    outline: bytes
    secrets: bytes
    """Empty if they have not been looked for."""


class Document:
    """One file's text and structure. Lines count from 1, and columns and offsets from 0."""

    def __init__(
        self, text: str, language: str, joints: Sequence[int] = (), known: Analysis | None = None
    ) -> None:
        """`joints` are the offsets of spaces that stand for line feeds, as in a notebook."""
        self.text = text
        self.language = language
        self.joints = joints
        self._known = known
        self.original: Document | None = None
        """If secrets are hidden in this one, the document that has them."""

    def analysis(self) -> Analysis:
        """Mask and outline the text, for another Document of it to start with."""
        masks = tuples.plain(self.masker.regions), self.masker.comments
        secrets = marshal.dumps(tuples.plain(self.secrets)) if "secrets" in vars(self) else b""
        outlined = tuples.plain(self.definitions_and_variables)
        return Analysis(marshal.dumps(masks), marshal.dumps(outlined), secrets)

    @cached_property
    def lines(self) -> Lines:
        return split_lines(self.text)

    @cached_property
    def code_lines(self) -> Lines:
        """The lines, with comments and the contents of strings blanked."""
        return split_lines(self._masked)

    @cached_property
    def uncommented(self) -> "Document":
        """A copy without comments or trailing blank space, with the same lines and columns."""
        text = self._at_joints(self.masker.uncommented, " ")
        return Document("\n".join(map(str.rstrip, text.split("\n"))), "")

    @cached_property
    def secrets(self) -> list[SecretValue]:
        if self._known and self._known.secrets:
            return tuples.named(SecretValue, marshal.loads(self._known.secrets))
        return find_secrets(self.unjoined.text, self.language, self.masker)

    @property
    def redacted(self) -> "Document":
        """A copy with asterisks for the values of secrets, with the same lines and columns.

        A report is made from this alone, so that no symbol, route or snippet can have one.
        """
        return self._redacted if self.secrets else self

    @cached_property
    def _redacted(self) -> "Document":
        text = self._at_joints(hidden(self.text, self.secrets), " ")
        redacted = Document(text, self.language, self.joints)
        redacted.original, redacted.masker.regions = self, self.masker.regions
        return redacted

    def kind_at(self, line: int, column: int) -> Kind:
        return self.masker.kind_at(self.offset_of(line, column))

    def is_comment(self, line: int) -> bool:
        """Whether the line has a comment and nothing else."""
        text, start = self.lines[line - 1], self.offset_of(line, 0)
        return bool(text.strip()) and self.masker.uncommented[start : start + len(text)].isspace()

    def line(self, number: int) -> str:
        """One line; empty past the end."""
        return self.lines[number - 1] if number <= len(self.lines) else ""

    def offset_of(self, line: int, column: int) -> int:
        return self._line_starts[line - 1] + column

    def position_of(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1]

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(map(add, accumulate(map(len, self.lines), initial=0), count()))

    @property
    def unjoined(self) -> "Document":
        """The document with a line feed at each joint. Offsets stay the same."""
        return self._unjoined if self.joints else self

    @cached_property
    def _unjoined(self) -> "Document":
        return Document(self._at_joints(self.text, "\n"), self.language)

    def _at_joints(self, text: str, character: str) -> str:
        if not self.joints:
            return text
        starts, ends = [0, *(joint + 1 for joint in self.joints)], [*self.joints, len(text)]
        return character.join(text[start:end] for start, end in zip(starts, ends, strict=True))

    @cached_property
    def masker(self) -> Masker:
        masker = Masker(self.unjoined.text, self.language)
        if self._known:
            regions, masker.comments = marshal.loads(self._known.masks)
            masker.regions = tuples.named(Region, regions)
        return masker

    @cached_property
    def _masked(self) -> str:
        return self._at_joints(self.masker.masked, " ")

    @cached_property
    def definitions_and_variables(self) -> list[Definition]:
        if self._known:
            return tuples.named(Definition, marshal.loads(self._known.outline))
        return outline(self.text, self.language, self._masked)

    @cached_property
    def definitions(self) -> list[Definition]:
        return [each for each in self.definitions_and_variables if each.kind != "variable"]

    def named(self, name: str) -> list[Definition]:
        """The definitions and variables of this name."""
        return self._by_name.get(name, [])

    @cached_property
    def _by_name(self) -> dict[str, list[Definition]]:
        found: dict[str, list[Definition]] = {}
        for definition in self.definitions_and_variables:
            found.setdefault(definition.name, []).append(definition)
        return found

    def function_at(self, line: int) -> Definition | None:
        definition = self.section_at(line).definition
        return definition if definition and definition.kind in FUNCTION_KINDS else None

    def section_at(self, line: int) -> Section:
        starts, sections = self._sections
        return sections[bisect_right(starts, line) - 1]

    def sections(self, first: int, last: int) -> Iterator[Section]:
        """The sections that cover the lines from `first` to `last`, cut to those lines."""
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
