"""A place to read: the lines to show for a match, and what is known about them."""

from collections.abc import Hashable
from typing import NamedTuple

from semchan.audit.arguments import ArgumentKind, kind_of_argument
from semchan.audit.routes.route import Route
from semchan.matching.hits import Hit, Match, cut_to_a_piece, hit_of
from semchan.matching.passages import Passage, fits_in_a_hit, is_over_long
from semchan.source.languages import CONFIG
from semchan.text.document import Document
from semchan.text.lines import Span
from semchan.text.outline import Definition
from semchan.text.statements import Code

# Of a long function, or outside any, this many lines are shown on each side.
_REACH = 10


class LineExtent(NamedTuple):
    path: str
    start_line: int
    end_line: int


class Step(NamedTuple):
    """A line on the way from a handler, and the function that it lies in."""

    path: str
    line: int
    symbol: str


class Chain(NamedTuple):
    route: Route
    is_resolved: bool
    """Whether every call on the chain is resolved."""
    steps: tuple[Step, ...]
    """The steps from the handler to the place."""

    @property
    def certainty(self) -> str:
        return "resolved" if self.is_resolved else "possible"


class Place(NamedTuple):
    hit: Hit
    function: Definition | None = None
    risky: bool = False
    is_sign: bool = False
    in_comment: bool = False
    argument: ArgumentKind | None = None
    via: str = ""
    """The wrapper that it calls, if it is no match itself."""
    entry_point: Route | None = None
    handler_lines: LineExtent | None = None
    guards_added: tuple[str, ...] = ()
    guards_removed: tuple[str, ...] = ()
    """Under a diff, how a route's guards have changed."""
    edit: Hashable = None
    """Under a diff, a key that is equal for places that were edited alike."""
    chains: tuple[Chain, ...] | None = None
    """The call chains from the entry points that lead to it; None if they were not looked for."""
    removed: bool = False
    """Whether the diff removed it. Its path and lines are then those from before the diff."""
    closeness: float = 0.0
    """Its similarity to the topic's nearest query, by the built-in model, from -1 to 1."""
    steps_from_entry: int | None = None
    """Its distance from a handler: 0 in one, 1 in a function that one calls, otherwise None."""
    fingerprint: str = ""
    aliases: tuple[str, ...] = ()
    """The fingerprints that it has in the reports of earlier releases. Never printed."""

    @property
    def is_match(self) -> bool:
        """Whether a pattern or a sign found it, and not its meaning alone."""
        return bool(self.hit.matches)


def surroundings(document: Document, line: int) -> Passage:
    """The lines to show around a line: a short function whole, or else the nearby lines.

    Of configuration it is only the line, as its neighbours may be secret.
    """
    lines, (first, last, definition) = document.lines, document.section_at(line)
    if document.language in CONFIG or is_over_long(lines[line - 1]):
        return Passage(line, line, definition)
    if (function := document.function_at(line)) and fits_in_a_hit(document, function):
        return Passage(function.start_line, function.end_line, function)

    def can_join(number: int) -> bool:
        text = lines[number - 1]
        return not is_over_long(text) and bool(function or text.strip())

    start = end = line
    while start > max(first, line - _REACH) and can_join(start - 1):
        start -= 1
    while end < min(last, line + _REACH) and can_join(end + 1):
        end += 1
    return Passage(start, end, definition)


def matched_hit(path: str, document: Document, passage: Passage, line: int, span: Span) -> Hit:
    matches = [Match(line, document.lines[line - 1], [span])]
    return cut_to_a_piece(hit_of(path, document, passage, line)._replace(matches=matches))


def call_place(
    path: str, document: Document, line: int, span: Span, argument: Code | None
) -> Place:
    function = document.function_at(line)
    return Place(
        matched_hit(path, document, surroundings(document, line), line, span),
        function,
        in_comment=document.kind_at(line, span[1] - 1) == "comment",
        argument=kind_of_argument(argument, document, function, line) if argument else None,
    )
