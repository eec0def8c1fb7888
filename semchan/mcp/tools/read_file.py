"""The tool semchan_read_file."""

from collections.abc import Iterator, Sequence

from semchan.errors import UsageError
from semchan.mcp.advice import explained
from semchan.mcp.excerpts import DEFAULT_BYTES, MAX_BYTES, excerpt
from semchan.mcp.places import Address
from semchan.mcp.protocol import Json
from semchan.mcp.tools.arguments import integer, text, texts
from semchan.mcp.tools.base import RANGE, Outcome, Tool, ToolCall, array, record
from semchan.mcp.tools.locating import Located, by_name, located, place_or_name
from semchan.text.display import visible

_MOST_PLACES = 50
_LINE_NUMBER_BYTES = 10
_PART = RANGE | {"total_lines": "integer", "text": "string", "truncated": "boolean"}
_PART_EXTRAS = {"next_line": "integer", "next_column": "integer", "symbol": "string"}


class ReadFileTool(Tool):
    tool_name, title = "semchan_read_file", "Read definitions or lines"
    description = (
        "Read several places in one call, or a definition by its name. Only files that the search "
        "covers can be read. A read that is cut says where to go on."
    )
    outputs = record(
        _PART,
        **_PART_EXTRAS,
        more_places=array(record(_PART, **_PART_EXTRAS)),
        notes=array("string"),
    )
    one_of = ("places", "path", "symbol")
    undescribed = ("start_line", "end_line", "start_column")

    places = texts(
        "Each is a result's URI, a.py:10-30, a.py:12 (the definition around that line), "
        "a.py:Api.erase, or just Api.erase.",
        _MOST_PLACES,
    )
    path = text("One file or place.")
    symbol = text("A definition's name, in path or anywhere.")
    start_line = integer("Default 1.", None)
    end_line = integer("Inclusive. Default: the end of the file.", None)
    start_column = integer("Where in start_line to begin, inside a very long line.", None)
    max_bytes = integer(
        f"For all places. Default {DEFAULT_BYTES}, at most {MAX_BYTES}.", DEFAULT_BYTES
    )

    def __init__(self, given: Json) -> None:
        super().__init__(given)
        narrowing = {"symbol", "start_line", "end_line", "start_column"} & self.given.keys()
        if narrowing and len(self.places) == 1 and not self.path:
            [self.given["path"]] = self.given.pop("places")
        elif narrowing and not (self.path or self.symbol):
            raise UsageError(f"{min(narrowing)} goes with path; write a place as a.py:10-30")

    def run(self, context: ToolCall) -> Outcome:
        failures: list[UsageError] = []
        budget = min(self.max_bytes, MAX_BYTES)
        parts: list[Json] = []
        lines: list[str] = []
        unread: list[str] = []
        wanted: dict[str, Located] = {}
        for found in self._wanted(context, failures):
            wanted.setdefault(found.place.uri, found)
        for place, document in wanted.values():
            first_line = "".join(document.lines[(place.start or 1) - 1 : place.start or 1])
            if parts and (unread or len(first_line.encode()) + _LINE_NUMBER_BYTES > budget):
                unread.append(place.uri)
                continue
            try:
                part = _part(place, document.lines, budget, context.compact)
            except UsageError as error:
                failures.append(UsageError(f"{place.path}: {error}"))
                continue
            parts.append(part)
            lines += [_heading(part, place, context.compact), part["text"]]
            budget -= len(part["text"].encode()) + len(lines[-2].encode()) + 2
            if part["truncated"]:
                lines.append(f"[cut here; go on with {self._sequel(part, place, context.compact)}]")
                budget = 0
        if not parts:
            raise UsageError("; ".join(map(explained, failures)))
        notes = list(map(explained, failures))
        if unread:
            notes.append(f"not read, for lack of room: {' '.join(unread)}")
        extras = {"more_places": parts[1:], "notes": notes}
        return Outcome(
            "\n".join([*lines, *(f"Note: {visible(note)}" for note in notes)]),
            parts[0] | {name: value for name, value in extras.items() if value},
        )

    def _wanted(self, context: ToolCall, failures: list[UsageError]) -> Iterator[Located]:
        """One place that fails does not cost the others."""
        if self.path or self.symbol:
            try:
                yield from map(self._narrowed, self._named(context))
            except UsageError as error:
                failures.append(error)
        for each in dict.fromkeys(self.places):
            try:
                yield from place_or_name(context, each)
            except UsageError as error:
                failures.append(error)

    def _named(self, context: ToolCall) -> list[Located]:
        if self.path:
            return located(context, self.path, self.symbol)
        return by_name(context, self.symbol)

    def _narrowed(self, found: Located) -> Located:
        place = found.place
        if self.start_line:
            is_inside = self.start_line <= (place.end or 0)
            place = place._replace(
                start=self.start_line, end=place.end if is_inside else None, column=1
            )
        return found._replace(
            place=place._replace(
                end=self.end_line or place.end, column=self.start_column or place.column
            )
        )

    def _sequel(self, part: Json, place: Address, compact: bool) -> str:
        line, column = int(part["next_line"]), int(part["next_column"])
        if compact or self.places or place.symbol:
            return place._replace(start=line, column=column).uri
        return f"start_line={line}" + f", start_column={column}" * (column > 1)


def _part(place: Address, lines: Sequence[str], budget: int, numbered: bool) -> Json:
    part = excerpt(lines, place.start or 1, place.end, place.column, budget, numbered)
    fields = {"path": place.path, "start_line": part.start_line, "end_line": part.end_line}
    fields |= {"total_lines": len(lines), "text": part.text, "truncated": bool(part.resume)}
    if part.resume:
        fields |= {"next_line": part.resume[0], "next_column": part.resume[1]}
    return fields | ({"symbol": place.symbol} if place.symbol else {})


def _heading(part: Json, place: Address, compact: bool) -> str:
    path, lines = visible(place.path), f"{part['start_line']}-{part['end_line']}"
    heading = f"{path}:{lines}" if compact else f"{path}: lines {lines}"
    return f"{heading} of {part['total_lines']}" + f" at {place.revision}" * bool(place.revision)
