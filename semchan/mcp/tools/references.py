"""The tool semchan_references."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from semchan.matching.as_json import definition_as_json
from semchan.mcp.places import Address, from_uri
from semchan.mcp.protocol import Json
from semchan.mcp.tools.arguments import integer, switch, text
from semchan.mcp.tools.base import PAGED, Outcome, Tool, ToolCall, array, paged, record
from semchan.mcp.tools.chains import CHAIN, chain_fields, chain_line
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
        "settled is marked possible."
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
        reached_from=array(CHAIN),
    )
    one_of = ("name",)
    undescribed = SHARED

    name = text("Such as erase, Api.erase or api.py:erase.")
    reach = switch("Give the routes that lead to it, each with its chain.")
    without = text("With reach: drop chains that have this guard, a regex.")
    depth = integer("2 adds the callers' callers, and so on.", 1, maximum=_DEEPEST)

    def run(self, context: ToolCall) -> Outcome:
        end = self.offset + (self.top_k or MAX_TOP_K)
        # One more than the page tells whether there is another.
        top = min(end + 1, MAX_RESULTS) if self.depth == 1 else MAX_RESULTS
        filters = self.filters(context.service)
        request = ReferenceRequest(self.name, filters, self.depth, top, tests_last=True)
        if self.reach:
            return self._reached(context, request._replace(depth=1, top=MAX_RESULTS), end)
        found = context.service.references(request, context.call)
        used = [use for use in found.uses if use.role in ("call", "value")]
        uses = used if used and context.is_plain else found.uses
        every = list(_by_level(uses, self.name))
        shown = every[self.offset : end]
        defined = sorted(found.definitions, key=lambda each: is_test(each.path))
        definitions = list(map(_definition, defined[: _MOST_DEFINITIONS * (not self.offset)]))
        notes = context.worded(found.notes, is_in_doubt=not found.total)
        if aside := len(found.uses) - len(uses):
            notes.append(f"imports and mentions are not listed: {aside:,}")
        if len(defined) > _MOST_DEFINITIONS:
            notes.append(f"{len(defined):,} definitions in all; set paths, or give Type.name")
        ending, fields = paged(
            self.offset, len(shown), self.offset + len(shown) < len(every), notes
        )
        lines = _definition_lines(definitions, context)
        lines.append(f"{plural(found.total, 'use')}{':' * bool(shown)}")
        for heading, group in groupby(shown, key=_heading):
            lines += filter(None, [visible(heading)])
            lines += listed((_row(each) for each in group), context.is_plain)
        fields |= {"total": found.total, "definitions": definitions, "uses": list(map(_use, shown))}
        return Outcome("\n".join([*lines, *ending]), {"name": self.name, **fields})

    def _reached(self, context: ToolCall, request: ReferenceRequest, end: int) -> Outcome:
        guards = (self.without,) if self.without else ()
        found, chains = context.service.reach(request, guards, context.call)
        definitions = list(map(_definition, found.definitions[:_MOST_DEFINITIONS]))
        shown, notes = chains[self.offset : end], context.worded(found.notes, not chains)
        ending, fields = paged(self.offset, len(shown), end < len(chains), notes)
        lines = [*_definition_lines(definitions, context), plural(len(chains), "entry point")]
        lines += map(chain_line, shown)
        fields |= {"total": len(chains), "definitions": definitions, "uses": []}
        fields["reached_from"] = list(map(chain_fields, shown))
        return Outcome("\n".join([*lines, *ending]), {"name": self.name, **fields})


def _definition_lines(definitions: Sequence[Json], context: ToolCall) -> list[str]:
    return [
        from_uri(each["uri"]).written(context.is_plain)
        + f" {each['kind']} {visible(each['symbol'])}"
        + f"\n{each['line']}: {each['preview']}" * (not context.is_plain)
        for each in definitions
    ]


def _heading(entry: _Listed) -> str:
    """The heading to list a use under. Resolved calls come first, and need none."""
    if entry.depth > 1:
        return f"Uses of {entry.name}:"
    by_role = {"import": "Imports:", "mention": "Mentions:"}
    return by_role.get(entry.use.role, "Possible:" * (entry.use.certainty == "possible"))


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


def _row(entry: _Listed) -> ListedLine:
    use, by_heading = entry.use, ("import", "possible", "mention", "comment or string")
    remarks = (each for each in use.remarks if entry.depth > 1 or each not in by_heading)
    said = "".join(f" ({visible(remark)})" for remark in remarks)
    said += f" (callers left out: {visible(use.omissions)})" if use.omitted_callers else ""
    text = preview(use.match.text, use.match.spans) + said
    return ListedLine(use.path, use.match.line, use.symbol, text)


def _use(entry: _Listed) -> Json:
    use, row = entry.use, _row(entry)
    fields = {"path": row.path, "line": row.line, "symbol": row.symbol, "certainty": use.certainty}
    fields |= {"preview": preview(use.match.text, use.match.spans), "uri": row.place.uri}
    fields |= {"in_text": True} if use.in_text else {}
    return fields | ({"depth": entry.depth, "calls": entry.name} if entry.depth > 1 else {})


def _definition(defined: DefinitionLine) -> Json:
    path, definition, line = defined
    uri = Address(path, definition.start_line, definition.end_line).uri
    return {"path": path, **definition_as_json(definition), "preview": preview(line), "uri": uri}
