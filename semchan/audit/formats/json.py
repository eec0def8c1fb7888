"""The report as one JSON document. docs/audit.md specifies the fields."""

import json
from typing import Any

from semchan.audit.checklist import Topic
from semchan.audit.places import Place
from semchan.audit.report import PURPOSE, ChangeCount, Report, TopicReport
from semchan.matching.as_json import JsonPaths, hit_as_json
from semchan.text.display import valid_unicode


def provenance(report: Report) -> dict[str, Any]:
    repositories = [
        {
            "repository": valid_unicode(report.paths.repositories[folder]),
            "commit": commit,
            "dirty": dirty,
        }
        for folder, (commit, dirty) in report.commits.items()
    ]
    return {
        "purpose": PURPOSE,
        "repository": valid_unicode(report.repository),
        "commit": report.commit,
        "dirty": report.dirty,
        "model": report.model,
        "version": report.version,
        "scope": list(map(valid_unicode, report.scope)),
        "coverage": {"searched": report.searched, "skipped": report.skipped},
        "notes": [valid_unicode(str(note)) for note in report.notes],
    } | ({"repositories": repositories} if repositories else {})


def place_facts(place: Place, paths: JsonPaths) -> dict[str, Any]:
    """The fields that a place has beyond a hit's."""
    fields: dict[str, Any] = {
        "fingerprint": place.fingerprint,
        "via": place.via,
        "argument": place.argument,
        "removed": place.removed,
        "redacted": place.hit.redacted,
    }
    if entry := place.entry_point:
        fields["entry_point"] = {
            "method": entry.method,
            "path": entry.path,
            "handler": entry.handler,
        }
        if entry.location:
            path, handler = entry.location
            lines = {"start_line": handler.start_line, "end_line": handler.end_line}
            fields["entry_point"]["defined_at"] = paths.fields(path) | lines
    return {name: value for name, value in fields.items() if value}


def topic_as_json(topic: Topic) -> dict[str, Any]:
    names = ("id", "title", "queries", "cwe", "signs", "strict")
    return {name: getattr(topic, name) for name in names}


def _section(section: TopicReport, paths: JsonPaths) -> dict[str, Any]:
    omitted = [*section.places[len(section.shown) :], *section.known]
    return topic_as_json(section.topic) | {
        "total": len(section.places),
        "by_meaning": sum(not place.is_match for place in section.places),
        "more": section.more,
        "guarded": section.guarded,
        "known": len(section.known),
        "results": [hit_as_json(p.hit, paths) | place_facts(p, paths) for p in section.shown],
        "omitted": [place.fingerprint for place in omitted],
    }


def _changes(changes: ChangeCount, paths: JsonPaths) -> dict[str, Any]:
    unmatched = [
        paths.fields(each.path if each.new_lines else each.old_path)
        | {"start_line": min(lines), "end_line": max(lines), "removed": not each.new_lines}
        for each in changes.unmatched
        if (lines := each.new_lines or each.old_lines)
    ]
    return {"total": changes.total, "without_topic": unmatched}


def render(report: Report) -> str:
    document = provenance(report)
    if report.changes:
        document["changes"] = _changes(report.changes, report.paths)
    document["topics"] = [_section(section, report.paths) for section in report.sections]
    return json.dumps(document, indent=2) + "\n"
