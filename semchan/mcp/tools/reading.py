"""Read several places within one byte limit, for every tool that returns code."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from semchan.errors import UsageError
from semchan.mcp.advice import explained
from semchan.mcp.excerpts import MAX_BYTES, excerpt
from semchan.mcp.places import Address
from semchan.mcp.protocol import Json
from semchan.mcp.tools.base import RANGE, ToolCall
from semchan.mcp.tools.locating import Located
from semchan.text.display import visible

PART = RANGE | {"total_lines": "integer", "text": "string", "truncated": "boolean"}
PART_EXTRAS = {"next_line": "integer", "next_column": "integer", "symbol": "string"}
_LINE_NUMBER_BYTES = 10


class Reading(NamedTuple):
    parts: list[Json]
    lines: list[str]
    notes: list[str]


def read_places(
    context: ToolCall,
    places: Iterable[Located],
    most_bytes: int,
    is_listed: bool,
    failures: Sequence[UsageError] = (),
) -> Reading:
    """Read places in order, until `most_bytes` are spent.

    A cut read says where to go on: by an address if the caller gave a list of them (`is_listed`).
    """
    budget, found = min(most_bytes, MAX_BYTES), Reading([], [], list(map(explained, failures)))
    wanted: dict[str, Located] = {}
    for each in places:
        wanted.setdefault(each.place.uri, each)
    unread: list[str] = []
    for place, document in wanted.values():
        first_line = document.line(place.start or 1)
        if found.parts and (unread or len(first_line.encode()) + _LINE_NUMBER_BYTES > budget):
            unread.append(place.written(context.is_plain))
            continue
        try:
            part = _part(place, document.lines, budget, context.compact)
        except UsageError as error:
            found.notes.append(f"{place.path}: {error}")
            continue
        heading = _heading(part, place, context)
        found.parts.append(part)
        found.lines.extend([heading, part["text"]])
        budget -= len(part["text"].encode()) + len(heading.encode()) + 2
        if part["truncated"]:
            found.lines.append(f"[cut here; go on with {_sequel(part, place, context, is_listed)}]")
            budget = 0
    if unread:
        found.notes.append(f"not read, for lack of room: {' '.join(unread)}")
    return found


def _sequel(part: Json, place: Address, context: ToolCall, is_listed: bool) -> str:
    line, column = int(part["next_line"]), int(part["next_column"])
    if context.compact or is_listed or place.symbol:
        end = place.end or (part["total_lines"] if context.is_plain else None)
        return place._replace(start=line, end=end, column=column).written(context.is_plain)
    return f"start_line={line}" + f", start_column={column}" * (column > 1)


def _part(place: Address, lines: Sequence[str], budget: int, numbered: bool) -> Json:
    part = excerpt(lines, place.start or 1, place.end, place.column, budget, numbered)
    fields = {"path": place.path, "start_line": part.start_line, "end_line": part.end_line}
    fields |= {"total_lines": len(lines), "text": part.text, "truncated": bool(part.resume)}
    if part.resume:
        fields |= {"next_line": part.resume[0], "next_column": part.resume[1]}
    return fields | ({"symbol": place.symbol} if place.symbol else {})


def _heading(part: Json, place: Address, context: ToolCall) -> str:
    path, lines = visible(place.path), f"{part['start_line']}-{part['end_line']}"
    if context.is_plain and place.end and not place.revision:
        return f"{path}:{lines} {visible(place.symbol)}".rstrip()
    heading = f"{path}:{lines}" if context.compact else f"{path}: lines {lines}"
    return f"{heading} of {part['total_lines']}" + f" at {place.revision}" * bool(place.revision)
