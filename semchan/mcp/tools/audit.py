"""The tool semchan_audit."""

from typing import TYPE_CHECKING

from semchan.mcp.places import Address
from semchan.mcp.protocol import Json
from semchan.mcp.service import Revisions, UnfinishedError
from semchan.mcp.tools.arguments import switch, texts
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
)
from semchan.mcp.tools.chains import CHAIN, chain_fields, chain_line
from semchan.mcp.tools.filters import MAX_TOP_K, SHARED, FilteredByDiff
from semchan.mcp.tools.listing import ListedLine, listed, preview
from semchan.text.display import visible

if TYPE_CHECKING:
    from semchan.audit.changes import ChangeGroup
    from semchan.audit.places import Place
    from semchan.audit.report import Report

# Of all the topics asked for, so that one answer stays within what hosts pass on.
_MOST_PLACES = 150
# So few, as for a small change, are listed even if no topic was named.
_FEW_PLACES = 40
_MOST_CHANGES, _MOST_CHAINS = 60, 10
_LINE = dict.fromkeys(("path", "symbol", "preview"), "string") | {"line": "integer"}
_PLACE = record(
    _LINE | {"uri": "string"},
    guards=array("string"),
    remarks=array("string"),
    reached_from=array(CHAIN),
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
    outputs = record(
        {"state": STATE, "topics": array(_TOPIC), **PAGED},
        next_offset="integer",
        other_changes=array(record(_LINE)),
    )
    undescribed = (*SHARED, "without")

    topics = texts("Without any: the topics and their totals.")

    reach = switch("Add the routes that lead to each place.")

    @property
    def _topic_ids(self) -> tuple[str, ...]:
        return tuple(" ".join(self.topics).replace(",", " ").split())

    def run(self, context: ToolCall) -> Outcome:
        filters = self.filters(context.service)
        try:
            report = context.service.audit(
                self._topic_ids, filters, self.guards, self.reach, context.call
            )
        except UnfinishedError as how_far:
            ending, fields = paged(0, 0, False, [str(unfinished_note(how_far))])
            return Outcome("\n".join(ending), {"state": "indexing", "topics": [], **fields})
        return self._present(report, context.service.revisions(filters), context)

    def _present(self, report: "Report", revisions: Revisions, context: ToolCall) -> Outcome:
        total = sum(len(section.places) for section in report.sections)
        lists_places = bool(self.topics) or total <= _FEW_PLACES
        share = _MOST_PLACES // len(report.sections) if self.topics else _FEW_PLACES
        size = min(self.top_k or MAX_TOP_K, max(1, share)) * lists_places
        only_counted, others = [], []
        lines, topics = [], []
        for section in report.sections:
            topic, shown = section.topic, section.places[self.offset : self.offset + size]
            fields = {"id": topic.id, "title": topic.title, "total": len(section.places)}
            if self.topics or (lists_places and section.places):
                results = [_result(place, revisions) for place in shown]
                topics.append(fields | {"results": results})
                lines.append(f"{topic.id}: {section.tally_of(len(shown))}")
                lines += filter(None, [visible(section.guard_summary) * (not self.offset)])
                rows = (_row(*pair, revisions) for pair in zip(shown, results, strict=True))
                lines += listed(rows, context.is_plain)
            else:
                topics.append(fields)
                if section.places or not report.changes:
                    only_counted.append(f"{topic.id} {len(section.places):,}")
        if only_counted:
            lines.append(f"Topics and their places: {', '.join(only_counted)}")
        notes = context.worded(report.notes, is_in_doubt=not total)
        if report.changes and report.changes.review and not self.offset:
            others = [_change(each, revisions) for each in report.changes.review[:_MOST_CHANGES]]
            lines.append(f"Other changes: {len(others):,} of {len(report.changes.review):,}")
            lines += listed(others, context.is_plain)
        if report.changes and (report.changes.unmatched or not total):
            notes.append(report.facts()["Changes"])
        more = bool(size) and any(len(each.places) > self.offset + size for each in report.sections)
        ending, paging = paged(self.offset, size, more, notes)
        if others:
            paging["other_changes"] = [
                {"path": row.path, "line": row.line, "symbol": row.symbol, "preview": row.text}
                for row in others
            ]
        return Outcome("\n".join([*lines, *ending]), {"state": "ready", "topics": topics, **paging})


def _result(place: "Place", revisions: Revisions) -> Json:
    from semchan.audit.report import (
        guards_of,
        remarks,
        route_of,
    )  # the handshake should not wait for it

    hit = place.hit
    revision = (revisions.removed if place.removed else revisions.searched)(hit.path)
    spans = next((match.spans for match in hit.matches if match.line == hit.line), ())
    optional = {
        "entry_point": route_of(place),
        "guards": guards_of(place),
        "remarks": remarks(place),
        "reached_from": list(map(chain_fields, (place.chains or ())[:_MOST_CHAINS])),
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


def _row(place: "Place", result: Json, revisions: Revisions) -> ListedLine:
    path, route = result["path"], result.get("entry_point", "")
    revision = (revisions.removed if place.removed else revisions.searched)(path)
    remarks = [*result.get("remarks", ()), *["by meaning"] * (not place.is_match)]
    said = "".join(f" ({visible(each)})" for each in remarks)
    chains = place.chains or ()
    said += "".join(f"\n <- {chain_line(each)}" for each in chains[:_MOST_CHAINS])
    said += f"\n and {len(chains) - _MOST_CHAINS:,} more" * (len(chains) > _MOST_CHAINS)
    if " " in route:
        return ListedLine(path, result["line"], "", preview(route) + said, revision)
    return ListedLine(path, result["line"], result["symbol"], result["preview"] + said, revision)


def _change(group: "ChangeGroup", revisions: Revisions) -> ListedLine:
    from semchan.audit.report import change_remarks

    change = group.first
    path = change.old_path if change.is_removed else change.path
    revision = (revisions.removed if change.is_removed else revisions.searched)(path)
    said = "".join(f" ({visible(each)})" for each in change_remarks(group))
    return ListedLine(path, change.line, change.symbol, preview(change.text) + said, revision)
