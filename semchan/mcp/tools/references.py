"""The tool semchan_references."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from semchan.matching.as_json import definition_as_json
from semchan.mcp.places import Address
from semchan.mcp.protocol import Json
from semchan.mcp.tools.arguments import integer, text
from semchan.mcp.tools.base import PAGED, Outcome, Tool, ToolCall, array, paged, record, worded
from semchan.mcp.tools.filters import MAX_TOP_K, SHARED, Filtered
from semchan.mcp.tools.listing import ListedLine, listed, preview
from semchan.mcp.tools.outline import DEFINITION
from semchan.names.callers import UseLine
from semchan.names.references import DefinitionLine, ReferenceRequest
from semchan.settings import MAX_RESULTS
from semchan.source.kinds import is_test
from semchan.text.display import plural, visible

_MOST_DEFINITIONS, _DEEPEST = 20, 5
_LINE = {"path": "string", "preview": "string", "uri": "string"}


class _Listed(NamedTuple):
    depth: int
    name: str
    """What is used: the name that was asked for, or a function that leads to it."""
    use: UseLine


class ReferencesTool(Filtered, Tool):
    tool_name, title = "semchan_references", "Find a name's uses"
    description = (
        "A name's definition and callers, following imports and types. A use that cannot be "
        "settled is marked possible. Filters are as in semchan_search."
    )
    outputs = record(
        {
            "name": "string",
            "definitions": array(record(_LINE | DEFINITION)),
            "uses": array(
                record(
                    _LINE | {"line": "integer", "symbol": "string", "certainty": "string"},
                    in_text="boolean",
                    depth="integer",
                    calls="string",
                )
            ),
            "total": "integer",
            **PAGED,
        },
        next_offset="integer",
    )
    one_of = ("name",)
    undescribed = SHARED

    name = text("Such as erase, Api.erase or api.py:erase.")
    depth = integer("2 adds the callers' callers, and so on.", 1, maximum=_DEEPEST)

    def run(self, context: ToolCall) -> Outcome:
        end = self.offset + (self.top_k or MAX_TOP_K)
        # One more than the page tells whether there is another.
        top = min(end + 1, MAX_RESULTS) if self.depth == 1 else MAX_RESULTS
        filters = self.filters(context.service)
        request = ReferenceRequest(self.name, filters, self.depth, top, tests_last=True)
        found = context.service.references(request, context.call)
        every = list(_by_level(found.uses, self.name))
        shown = every[self.offset : end]
        defined = sorted(found.definitions, key=lambda each: is_test(each.path))
        definitions = list(map(_definition, defined[: _MOST_DEFINITIONS * (not self.offset)]))
        notes = worded(found.notes, context.compact)
        if len(defined) > _MOST_DEFINITIONS:
            notes.append(f"{len(defined):,} definitions in all; set paths, or give Type.name")
        ending, fields = paged(
            self.offset, len(shown), self.offset + len(shown) < len(every), notes
        )
        lines = [
            f"{each['uri']} {each['kind']} {visible(each['symbol'])}\n"
            f"{each['line']}: {each['preview']}"
            for each in definitions
        ]
        lines.append(f"{plural(found.total, 'use')}{':' * bool(shown)}")
        for (depth, name), group in groupby(shown, key=lambda each: each[:2]):
            if depth > 1:
                lines.append(f"Uses of {visible(name)}:")
            lines += listed(_row(each.use) for each in group)
        fields |= {"total": found.total, "definitions": definitions, "uses": list(map(_use, shown))}
        return Outcome("\n".join([*lines, *ending]), {"name": self.name, **fields})


def _by_level(uses: Sequence[UseLine], name: str) -> Iterator[_Listed]:
    level = [_Listed(1, name, use) for use in uses]
    while level:
        yield from level
        level = [
            _Listed(depth + 1, use.symbol.rpartition(".")[2], caller)
            for depth, _, use in level
            for caller in use.callers
            if not is_test(use.path)  # a test's callers only share its name
        ]


def _row(use: UseLine) -> ListedLine:
    said = "".join(f" ({visible(remark)})" for remark in use.remarks)
    said += f" (callers left out: {visible(use.omissions)})" if use.omitted_callers else ""
    text = preview(use.match.text, use.match.spans) + said
    return ListedLine(use.path, use.match.line, use.symbol, text)


def _use(entry: _Listed) -> Json:
    use, row = entry.use, _row(entry.use)
    fields = {"path": row.path, "line": row.line, "symbol": row.symbol, "certainty": use.certainty}
    fields |= {"preview": preview(use.match.text, use.match.spans), "uri": row.place.uri}
    fields |= {"in_text": True} if use.in_text else {}
    return fields | ({"depth": entry.depth, "calls": entry.name} if entry.depth > 1 else {})


def _definition(defined: DefinitionLine) -> Json:
    path, definition, line = defined
    uri = Address(path, definition.start_line, definition.end_line).uri
    return {"path": path, **definition_as_json(definition), "preview": preview(line), "uri": uri}
