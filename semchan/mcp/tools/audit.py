"""The tool semchan_audit."""

from typing import TYPE_CHECKING

from semchan.mcp.places import Address
from semchan.mcp.protocol import Json
from semchan.mcp.service import Revisions, UnfinishedError
from semchan.mcp.tools.arguments import texts
from semchan.mcp.tools.base import (
    PAGED,
    STATE,
    Outcome,
    Tool,
    ToolCall,
    array,
    paged,
    record,
    unfinished_note,
    worded,
)
from semchan.mcp.tools.filters import MAX_TOP_K, SHARED, FilteredByDiff
from semchan.mcp.tools.listing import ListedLine, listed, preview
from semchan.text.display import visible

if TYPE_CHECKING:
    from semchan.audit.places import Place
    from semchan.audit.report import Report

# Of all the topics asked for, so that one answer stays within what hosts pass on.
_MOST_PLACES = 150
# So few, as for a small change, are listed even if no topic was named.
_FEW_PLACES = 40
_PLACE = record(
    dict.fromkeys(("path", "symbol", "preview", "uri"), "string") | {"line": "integer"},
    entry_point="string",
    via="string",
    removed="boolean",
    by_meaning="boolean",
)
_TOPIC = record({"id": "string", "title": "string", "total": "integer"}, results=array(_PLACE))


class AuditTool(FilteredByDiff, Tool):
    tool_name, title = "semchan_audit", "List security-relevant code"
    description = (
        "List every place of a security topic, such as entry-points, sql, commands or "
        "authorization. entry-points with `without` gives unguarded routes; `diff` reviews a "
        "change, removed lines too. Places to read, not findings."
    )
    outputs = record({"state": STATE, "topics": array(_TOPIC), **PAGED}, next_offset="integer")
    undescribed = (*SHARED, "without")

    topics = texts("Without any: the topics and their totals.")

    @property
    def _topic_ids(self) -> tuple[str, ...]:
        return tuple(" ".join(self.topics).replace(",", " ").split())

    def run(self, context: ToolCall) -> Outcome:
        filters = self.filters(context.service)
        try:
            report = context.service.audit(self._topic_ids, filters, self.guards, context.call)
        except UnfinishedError as how_far:
            ending, fields = paged(0, 0, False, [str(unfinished_note(how_far))])
            return Outcome("\n".join(ending), {"state": "indexing", "topics": [], **fields})
        return self._present(report, context.service.revisions(filters), context.compact)

    def _present(self, report: "Report", revisions: Revisions, compact: bool) -> Outcome:
        total = sum(len(section.places) for section in report.sections)
        lists_places = bool(self.topics) or total <= _FEW_PLACES
        share = _MOST_PLACES // len(report.sections) if self.topics else _FEW_PLACES
        size = min(self.top_k or MAX_TOP_K, max(1, share)) * lists_places
        only_counted = []
        lines, topics = [], []
        for section in report.sections:
            topic, shown = section.topic, section.places[self.offset : self.offset + size]
            fields = {"id": topic.id, "title": topic.title, "total": len(section.places)}
            if self.topics or (lists_places and section.places):
                results = [_result(place, revisions) for place in shown]
                topics.append(fields | {"results": results})
                lines.append(f"{topic.id}: {section.tally_of(len(shown))}")
                lines += listed(_row(each, revisions) for each in results)
            else:
                topics.append(fields)
                if section.places or not report.changes:
                    only_counted.append(f"{topic.id} {len(section.places):,}")
        if only_counted:
            lines.append(f"Topics and their places: {', '.join(only_counted)}")
        notes = worded(report.notes, compact)
        if report.changes and (report.changes.unmatched or not total):
            notes.append(report.facts()["Changes"])
        more = bool(size) and any(len(each.places) > self.offset + size for each in report.sections)
        ending, paging = paged(self.offset, size, more, notes)
        return Outcome("\n".join([*lines, *ending]), {"state": "ready", "topics": topics, **paging})


def _result(place: "Place", revisions: Revisions) -> Json:
    from semchan.audit.report import route_of  # the handshake should not wait for it

    hit = place.hit
    revision = (revisions.removed if place.removed else revisions.searched)(hit.path)
    spans = next((match.spans for match in hit.matches if match.line == hit.line), ())
    optional = {
        "entry_point": route_of(place),
        "via": place.via,
        "removed": place.removed,
        "by_meaning": not place.is_match,
    }
    return {
        "path": hit.path,
        "line": hit.line,
        "symbol": hit.symbol,
        "preview": preview(hit.key_text, spans),
        "uri": Address(hit.path, hit.start_line, hit.end_line, revision=revision).uri,
    } | {name: value for name, value in optional.items() if value}


def _row(result: Json, revisions: Revisions) -> ListedLine:
    path, route = result["path"], result.get("entry_point", "")
    revision = (revisions.removed if "removed" in result else revisions.searched)(path)
    remarks = {"removed": "removed", "by_meaning": "by meaning", "via": f"via {result.get('via')}"}
    said = "".join(f" ({visible(text)})" for name, text in remarks.items() if name in result)
    if " " in route:
        return ListedLine(path, result["line"], "", preview(route) + said, revision)
    return ListedLine(path, result["line"], result["symbol"], result["preview"] + said, revision)
