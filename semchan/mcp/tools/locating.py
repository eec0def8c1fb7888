"""Find the lines that an agent means by a path, a URI, a line or a name."""

import re
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import NamedTuple

from semchan.errors import UnlistedError, UsageError
from semchan.matching.hits import Hit
from semchan.mcp.bounds import no_such_path
from semchan.mcp.places import Address, parse_place
from semchan.mcp.service import Revisions
from semchan.mcp.tools.base import ToolCall
from semchan.names.references import definitions_named
from semchan.source.kinds import is_test, kind_of
from semchan.source.paths import is_under
from semchan.text.document import Document
from semchan.text.outline import Definition

# With more definitions of one name, the agent had better choose.
_MOST_NAMESAKES, _NAMESAKES_LISTED = 4, 30
_MOST_PARTS = 6
# A line stands for its definition if that is no longer, and otherwise for the lines around it.
_LONGEST_DEFINITION, _AROUND = 80, 10


class Located(NamedTuple):
    place: Address
    document: Document


def opened(context: ToolCall, given: str) -> Located:
    """Parse a place, and open its file through the service's guard."""
    place = parse_place(given)
    if place.path != given and "://" not in given:
        with suppress(UsageError):  # a file's name may look like a place
            return Located(Address(given), context.service.document(given))
    try:
        place = place._replace(path=context.service.relative(place.path))
        return Located(place, context.service.document(place.path, place.revision))
    except UnlistedError:
        if place.revision or not context.service.covers(place.path):
            raise
        raise UnlistedError(_no_such_file(context, place.path)) from None


def _no_such_file(context: ToolCall, path: str) -> str:
    served = context.service.paths()
    if any(is_under(each, path.rstrip("/")) for each in served):
        return f"{path} is a folder; semchan_outline lists it"
    return no_such_path(path, served)


def located(context: ToolCall, given: str, symbol: str = "") -> list[Located]:
    """Resolve a place, or a symbol in its file, to lines.

    There are several results only if a name has several definitions in the file.
    """
    place, document = opened(context, given)
    if symbol := symbol or place.symbol:
        if not (definitions := definitions_named(document, symbol)):
            names = [each.symbol for each in document.definitions]
            close = get_close_matches(symbol, names, 3)
            remedy = (
                f"did you mean {' or '.join(close)}?" if close else "semchan_outline lists them"
            )
            raise UsageError(f"{place.path} has no definition of {symbol}; {remedy}")
        return [Located(_of(place, each), document) for each in definitions]
    if place.is_point and place.start and place.start <= len(document.lines):
        around = document.section_at(place.start).definition
        if around and around.end_line - around.start_line < _LONGEST_DEFINITION:
            return [Located(_of(place, around), document)]
        place = place._replace(start=max(1, place.start - _AROUND), end=place.start + _AROUND)
    return [Located(place, document)]


def around_hit(context: ToolCall, hit: Hit, revision: str) -> Located:
    """A hit's whole definition, unless that is long. It goes through the service's guard."""
    document = context.service.document(hit.path, revision)
    place = Address(
        hit.path, hit.start_line, hit.end_line, (hit.offset or 0) + 1, revision, hit.symbol
    )
    whole = document.section_at(min(hit.line, len(document.lines))).definition
    if whole and whole.end_line - whole.start_line < _LONGEST_DEFINITION and hit.offset is None:
        place = place._replace(
            start=min(whole.start_line, hit.start_line), end=max(whole.end_line, hit.end_line)
        )
    return Located(place, document)


def around_matches(
    context: ToolCall, hits: Sequence[Hit], margin: int, revisions: Revisions
) -> list[Located]:
    """The lines around each match. Those that touch are joined, so that none is sent twice."""
    found: list[Located] = []
    for hit in hits:
        revision = revisions.searched(hit.path)
        document = context.service.document(hit.path, revision)
        for match in hit.matches:
            first, last = max(1, match.line - margin), min(len(document.lines), match.line + margin)
            place = Address(hit.path, first, last, revision=revision, symbol=hit.symbol)
            if hit.offset is not None:  # the lines around a piece of a long line say nothing
                place = place._replace(start=match.line, end=match.line, column=hit.offset + 1)
            earlier = found[-1].place if found else Address("")
            if earlier.path == hit.path and (earlier.start or 0) <= first <= (earlier.end or 0) + 1:
                place = found.pop().place._replace(end=max(last, earlier.end or 0))
            found.append(Located(place, document))
    return found


def by_name(context: ToolCall, name: str) -> list[Located]:
    found = context.service.definitions(name, context.call)
    # Callers put a package or module in front, which no outline has.
    parts = re.split(r"\.|::|->|[#@\\]", name)
    for skipped in range(len(parts)) if not found and 1 < len(parts) <= _MOST_PARTS else ():
        qualifiers, rest = parts[:skipped], ".".join(parts[skipped:])
        found = [
            each
            for each in context.service.definitions(rest, context.call)
            if {*qualifiers[-1:]} <= {*re.split(r"[/.]", each.path)}
        ]
        if found:
            break
    found = [each for each in found if not is_test(each.path)] or found
    if not found:
        raise UsageError(f"nothing is defined as {name}; semchan_references finds its uses")
    if len(found) > _MOST_NAMESAKES:
        some = " ".join(
            f"{each.path}:{each.definition.symbol}" for each in found[:_NAMESAKES_LISTED]
        )
        raise UsageError(f"{name} has {len(found):,} definitions; read one such as {some}")
    return [
        Located(_of(Address(path), definition), context.service.document(path))
        for path, definition in found
    ]


def place_or_name(context: ToolCall, given: str) -> list[Located]:
    try:
        return located(context, given)
    except UnlistedError as no_file:
        if "/" in given:
            raise
        try:
            return by_name(context, given)
        except UsageError:
            if kind_of(parse_place(given).path).type:
                raise no_file from None
            raise


def _of(place: Address, definition: Definition) -> Address:
    return place._replace(
        start=definition.start_line, end=definition.end_line, column=1, symbol=definition.symbol
    )
