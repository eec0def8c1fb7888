"""The report as one JSON document. docs/audit.md specifies the fields."""

import json
from typing import Any

from semchan.audit.changes import Change
from semchan.audit.checklist import Topic
from semchan.audit.places import Chain, Place
from semchan.audit.report import PURPOSE, ChangeCount, Report, TopicReport
from semchan.matching.as_json import JsonPaths, hit_as_json
from semchan.text.display import cropped, valid_unicode

_LINE_CHARS = 300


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
        "guards_added": place.guards_added,
        "guards_removed": place.guards_removed,
    }
    if route := place.entry_point:
        guards = [
            {"text": each.text, **paths.fields(each.path), "line": each.line, "from": each.origin}
            | ({"conditional": True} if each.is_conditional else {})
            for each in route.guards
        ]
        entry = {"method": route.method, "path": route.path, "handler": route.handler.name}
        fields["entry_point"] = entry | {"resolved": route.is_resolved, "guards": guards}
        if handler := place.handler_lines:
            lines = {"start_line": handler.start_line, "end_line": handler.end_line}
            fields["entry_point"]["defined_at"] = paths.fields(handler.path) | lines
    facts = {name: value for name, value in fields.items() if value}
    if place.chains is not None:
        facts["reached_from"] = [chain_as_json(chain, paths) for chain in place.chains]
    return facts


def chain_as_json(chain: Chain, paths: JsonPaths) -> dict[str, Any]:
    steps = [paths.fields(s.path) | {"line": s.line, "symbol": s.symbol} for s in chain.steps]
    route = {"method": chain.route.method, "path": chain.route.path}
    return route | {
        "handler": chain.route.handler.name,
        "certainty": chain.certainty,
        "chain": steps,
    }


def topic_as_json(topic: Topic) -> dict[str, Any]:
    names = ("id", "title", "queries", "cwe", "signs", "strict")
    return {name: getattr(topic, name) for name in names}


def _section(section: TopicReport, paths: JsonPaths) -> dict[str, Any]:
    section = section._replace(folds=False)  # a program can fold them itself
    shown = set(map(id, section.shown))
    omitted = [place for place in (*section.places, *section.known) if id(place) not in shown]
    counts = [{"text": text, "routes": count} for text, count in section.common_guards]
    return (
        topic_as_json(section.topic)
        | ({"common_guards": counts} if counts else {})
        | {
            "total": len(section.places),
            "by_meaning": sum(not place.is_match for place in section.places),
            "more": section.more,
            "guarded": section.guarded,
            "known": len(section.known),
            "results": [hit_as_json(p.hit, paths) | place_facts(p, paths) for p in section.shown],
            "omitted": [place.fingerprint for place in omitted],
        }
    )


def _changes(changes: ChangeCount, paths: JsonPaths) -> dict[str, Any]:
    unmatched = [
        paths.fields(each.path if each.new_lines else each.old_path)
        | {"start_line": min(lines), "end_line": max(lines), "removed": not each.new_lines}
        for each in changes.unmatched
        if (lines := each.new_lines or each.old_lines)
    ]
    other = [
        _change(first, paths) | {"alike": [_change(each, paths) for each in alike]}
        for first, alike in changes.review
    ]
    return {"total": changes.total, "without_topic": unmatched, "other": other}


def _change(change: Change, paths: JsonPaths) -> dict[str, Any]:
    return paths.fields(change.old_path if change.is_removed else change.path) | {
        "line": change.line,
        "symbol": change.symbol,
        "text": cropped(change.text, _LINE_CHARS),
        "removed": change.is_removed,
        "check": "added" if change.checks > 0 else "dropped" if change.checks else None,
    }


def render(report: Report) -> str:
    document = provenance(report)
    if report.changes:
        document["changes"] = _changes(report.changes, report.paths)
    document["topics"] = [_section(section, report.paths) for section in report.sections]
    return json.dumps(document, indent=2) + "\n"
