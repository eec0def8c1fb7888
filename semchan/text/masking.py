"""The one test of whether a position in a file is code, a comment or a string.

A docstring is a comment. What a string interpolates is code. The text around the code of a template
is markup. Blanking keeps every offset and line feed.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import itemgetter
from typing import Literal, NamedTuple

from semchan.text import literals
from semchan.text.lines import Span
from semchan.text.regex_parts import compiled

Kind = Literal["code", "comment", "string", "markup"]

_TO_SPACES = b" " * 10 + b"\n" + b" " * 245
_SCRIPT = (
    rf"{literals.HTML_COMMENT}()|<script\b[^<>]*+>([\s\S]*?)(?:</script>|\Z)"
    r"|\A---\n([\s\S]*?)(?:\n---|\Z)"
)
_EMBEDDED_CODE = (
    rf"(?:{literals.SERVER_COMMENT}|<%(?:\#|!?--)[\s\S]*?(?:%>|\Z))()"
    r"|<%(?!%)[=-]?([\s\S]*?)(?:-?%>|\Z)"
)
_RUBY_FILE = r"(?m)^(?:class|module|def|require|require_relative|describe|RSpec)\b|<<[~-][A-Z'\"]"
# Haml and Slim have the type of Ruby, but none of these.
_RUBY_CODE = r"\bend\s*+(?:[\n#]|\Z)|\A(?:\#[^\n]*+\n|\n)*+(?:require|def|class|module) "
_MAY_HOLD_A_COMMENT = r"\s(?:\#|//)|/\*"
_BLOCK_SCALAR = r"[:-] [|>][-+\d]*+\s*+\Z"
_MARKUP = r"(?m)^[ \t]*+(?:<[\w!]|@\w|\{\{)"
# A compiler drops the comments of these, so no template code in one is run.
_COMPONENTS = ("vue", "svelte")
_SEEN_BY_BROWSERS = r"\s*+(?:<!--|/[/*])"
_START = itemgetter(0)


class Region(NamedTuple):
    """A comment, the content of a string, or a stretch of markup."""

    start: int
    end: int
    kind: Kind
    opener: int
    """Where a string's opening quote is."""


class Masker:
    def __init__(self, text: str, language: str) -> None:
        self._text = text
        self._language = language
        self._syntax = literals.syntax_of(language)
        if self._syntax == "ruby" and "<%" not in text and not compiled(_RUBY_CODE).search(text):
            self._syntax = "haml"
        self._interpolations: dict[int, list[Span]] = {}

    @cached_property
    def regions(self) -> list[Region]:
        """All that is not plain code, in order."""
        found: list[Region] = []
        if self._syntax:
            pattern, position = _pattern_of(self._syntax), 0
            for start, end in _code_spans(self._text, self._language):
                if position < start:
                    found.append(Region(position, start, "markup", position))
                _add_literals(self._text, start, end, pattern, found)
                position = end
            if position < len(self._text):
                found.append(Region(position, len(self._text), "markup", position))
        return found

    @cached_property
    def masked(self) -> str:
        """The text with its comments, its markup and the contents of its strings blanked."""
        return blanked(self._text, self.regions)

    @cached_property
    def uncommented(self) -> str:
        """The text with only its comments blanked."""
        return blanked(self._text, self.comments)

    def kind_at(self, offset: int) -> Kind:
        if _span_at(self.comments, offset) is not None:
            return "comment"
        position = _span_at(self.regions, offset)
        if position is None or (region := self.regions[position]).kind == "comment":
            return "code"
        is_run = _span_at(self.interpolations(region), offset) is not None
        return "code" if is_run else region.kind

    def interpolations(self, region: Region) -> list[Span]:
        """The code inside a string."""
        if region.start not in self._interpolations:
            opener, code = literals.INTERPOLATIONS.get(self._syntax, ("(?!)", ""))
            has_code = region.kind == "string" and compiled(opener).match(self._text, region.opener)
            self._interpolations[region.start] = self._groups(code, *region[:2]) if has_code else []
        return self._interpolations[region.start]

    def interpolations_at(self, offset: int) -> list[Span]:
        """The code inside the string that holds this offset."""
        position = _span_at(self.regions, offset)
        return [] if position is None else self.interpolations(self.regions[position])

    @cached_property
    def comments(self) -> list[Span]:
        """The spans of comments and docstrings, in order, without any code that runs in them."""
        found = list(self._unused())
        in_markup = "xml" if self._language in _COMPONENTS else "markup"
        is_template = self._syntax == "markup" or self._language == "html"
        may_hold_a_comment = compiled(_MAY_HOLD_A_COMMENT).search
        for region in self.regions:
            start, end, kind, _ = region
            if kind == "string":
                if end - start > 6 and may_hold_a_comment(self._text, start, end):
                    found += self._comments_in_string(region)
            elif kind == "markup":
                for comment in _pattern_of(in_markup).finditer(self._text, start, end):
                    found += self._inert(*comment.span(), is_template=in_markup == "markup")
            else:
                found += self._inert(start, end, is_template)
        apart: list[Span] = []
        for start, end in sorted(found):
            if not apart or start >= apart[-1][1]:
                apart.append((start, end))
        return apart

    def _comments_in_string(self, string: Region) -> Iterator[Span]:
        for start, end in self.interpolations(string):
            inner: list[Region] = []
            _add_literals(self._text, start + 2, end - 1, _pattern_of(self._syntax), inner)
            yield from (each[:2] for each in inner if each.kind == "comment")

    def _inert(self, start: int, end: int, is_template: bool) -> Iterable[Span]:
        """The parts of a comment that nothing runs."""
        code = ""
        if is_template and compiled(_SEEN_BY_BROWSERS).match(self._text, start):
            code = literals.TEMPLATE_CODE
        elif self._syntax == "php" and self._text.startswith("/**", start):
            code = literals.ANNOTATION
        elif (
            self._syntax == "haml"
            and self._text[start] == "#"
            and self._text[start - 1 : start] != "-"
        ):
            code = literals.AFTER_A_HASH
        elif self._syntax == "yaml" and "${{" in self._text[start:end] and self._in_script(start):
            code = literals.TEMPLATE_CODE
        return outside(self._groups(code, start, end), start, end) if code else ((start, end),)

    def _in_script(self, offset: int) -> bool:
        """Whether a line of YAML lies in a block of text, where a # is no comment of YAML's."""
        first = self._text.rfind("\n", 0, offset) + 1
        lines = self._text[max(0, first - 20_000) : first + 200].split("\n")
        own = self._text.count("\n", max(0, first - 20_000), first)
        least = len(lines[own]) - len(lines[own].lstrip())
        for line in filter(str.strip, reversed(lines[:own])):
            if (indent := len(line) - len(line.lstrip())) < least:
                if compiled(_BLOCK_SCALAR).search(line):
                    return True
                least = indent
        return False

    def _groups(self, pattern: str, start: int, end: int) -> list[Span]:
        matches = compiled(pattern).finditer(self._text, start, end)
        return [match.span(match.lastindex) for match in matches if match.lastindex]

    def _unused(self) -> Iterator[Span]:
        """The docstrings, and the code that a preprocessor always drops."""
        pattern = literals.INERT.get(self._syntax)
        if pattern is None:
            return
        masked, depth, counted = f"\n{self.masked}\n", 0, 0
        for match in compiled(pattern).finditer(masked):
            start, end = match.start(1) - 1, match.end(1) - 1
            first, last = (bisect_right(self.regions, at, key=_START) for at in (start, end))
            strings = [each for each in self.regions[first:last] if each.kind == "string"]
            if self._syntax == "py":
                between, counted = masked[counted : start + 1], max(counted, start + 1)
                depth += sum(map(between.count, "([{")) - sum(map(between.count, ")]}"))
                # In brackets a string is a value, and a closing quote starts none.
                quote = start + len(re.split("[\"']", match[1], maxsplit=1)[0])
                if depth > 0 or not strings or strings[0].opener != quote:
                    continue
            yield from outside(
                [s for each in strings for s in self.interpolations(each)], start, end
            )


def mask(text: str, language: str) -> str:
    return Masker(text, language).masked


def blank(text: str) -> str:
    return text.encode("ascii", "replace").translate(_TO_SPACES).decode("ascii")


def blanked(text: str, spans: Iterable[Span | Region]) -> str:
    """The text with spaces in these spans, which are in order."""
    spaces = blank(text)
    parts: list[str] = []
    position = 0
    for span in spans:
        parts += text[position : span[0]], spaces[span[0] : span[1]]
        position = span[1]
    parts.append(text[position:])
    return "".join(parts)


def outside(spans: Iterable[Span], start: int, end: int) -> list[Span]:
    """The parts of the range from `start` to `end` that lie outside these spans, given in order."""
    edges = [start, *(edge for span in spans for edge in span), end]
    return [span for span in zip(edges[::2], edges[1::2], strict=True) if span[0] < span[1]]


def _span_at(spans: list[Span] | list[Region], offset: int) -> int | None:
    position = bisect_right(spans, offset, key=_START) - 1
    return position if position >= 0 and offset < spans[position][1] else None


def _pattern_of(syntax: str) -> re.Pattern[str]:
    return compiled("|".join(literals.LITERALS[syntax]))


def _add_literals(
    text: str, start: int, end: int, pattern: re.Pattern[str], found: list[Region]
) -> None:
    for match in pattern.finditer(text, start, end):
        opener, group = match.start(), match.lastindex
        if not group:
            found.append(Region(opener, match.end(), "comment", opener))
        elif match.lastgroup == "markup":
            found.append(Region(opener, match.end(), "markup", opener))
        elif match.start(group) < match.end(group):
            if match.lastgroup == "heredoc":  # The rest of its first line is still code.
                _add_literals(text, *match.span("rest"), pattern, found)
            found.append(Region(match.start(group), match.end(group), "string", opener))


def _code_spans(text: str, language: str) -> list[Span]:
    """The parts of a file that are not markup."""
    code = ""
    if language == "php":
        if opener := compiled(literals.PHP_OPENER).search(text):
            return [(opener.end(), len(text))]
        if compiled(_MARKUP).search(text):
            return []
    elif language in (*_COMPONENTS, "html"):
        code = _SCRIPT
    elif language == "ruby" and "<%" in text:
        is_ruby = compiled(_RUBY_FILE).search(text, 0, text.index("<%")) or "\nend\n" in text
        code = "" if is_ruby else _EMBEDDED_CODE
    elif language in ("java", "elixir") and compiled(r"\s*+<").match(text):  # JSP and EEx
        code = _EMBEDDED_CODE
    if not code:
        return [(0, len(text))]
    spans = (match.span(match.lastindex or 0) for match in compiled(code).finditer(text))
    return [(start, end) for start, end in spans if start < end]
