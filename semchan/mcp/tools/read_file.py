"""The tool semchan_read_file."""

from collections.abc import Iterator

from semchan.errors import UsageError
from semchan.mcp.excerpts import DEFAULT_BYTES, MAX_BYTES
from semchan.mcp.protocol import Json
from semchan.mcp.tools.arguments import integer, text, texts
from semchan.mcp.tools.base import Outcome, Tool, ToolCall, array, record
from semchan.mcp.tools.locating import Located, by_name, located, place_or_name
from semchan.mcp.tools.reading import PART, PART_EXTRAS, read_places
from semchan.text.display import visible

_MOST_PLACES = 50


class ReadFileTool(Tool):
    tool_name, title = "semchan_read_file", "Read definitions or lines"
    description = (
        "Read several places in one call, or a definition by its name. "
        "A read that is cut says where to go on."
    )
    outputs = record(
        PART,
        **PART_EXTRAS,
        more_places=array(record(PART, **PART_EXTRAS)),
        notes=array("string"),
    )
    one_of = ("places", "path", "symbol")
    undescribed = ("start_line", "end_line", "start_column")

    places = texts(
        "Each is as in a result, a.py:10-30, a.py:12 (the definition around that line), "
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
        wanted = list(self._wanted(context, failures))
        parts, lines, notes = read_places(
            context, wanted, self.max_bytes, bool(self.places), failures
        )
        if not parts:
            raise UsageError("; ".join(notes))
        extras = {"more_places": parts[1:], "notes": notes}
        return Outcome(
            "\n".join([*lines, *(f"Note: {visible(note)}" for note in notes)]),
            parts[0] | {name: value for name, value in extras.items() if value},
        )

    def _wanted(self, context: ToolCall, failures: list[UsageError]) -> Iterator[Located]:
        """Yield each place that was asked for.

        An error goes into `failures`, so that one place that fails does not cost the others.
        """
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
