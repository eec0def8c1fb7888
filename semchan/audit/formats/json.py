"""The report as one JSON document. docs/audit.md specifies the fields."""

import json
from typing import Any

from semchan.audit.report import PURPOSE, Report
from semchan.search.as_json import hit_as_json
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
        "notes": list(map(valid_unicode, report.notes)),
    } | ({"repositories": repositories} if repositories else {})


def render(report: Report) -> str:
    topics = [
        section.topic._asdict()
        | {"results": [hit_as_json(hit, report.paths) for hit in section.places]}
        for section in report.sections
    ]
    return json.dumps(provenance(report) | {"topics": topics}, indent=2) + "\n"
