"""SARIF 2.1.0. Every result is of the kind "informational", since none is a finding."""

import json
import re
from typing import Any
from urllib.parse import quote

from semchan.audit.checklist import Topic
from semchan.audit.formats.json import provenance
from semchan.audit.report import PURPOSE, Report
from semchan.search.results import Hit
from semchan.text.display import valid_unicode

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def _message(text: str) -> dict[str, str]:
    # In a SARIF message, brackets make links and braces make placeholders.
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\[\]\\]", r"\\\g<0>", text))}


def _rule(topic: Topic) -> dict[str, Any]:
    return {
        "id": topic.id,
        "shortDescription": {"text": topic.title},
        "fullDescription": {"text": f"Code close to: {'; '.join(topic.queries)}. {PURPOSE}"},
        "defaultConfiguration": {"level": "none"},
        "properties": {"tags": [f"external/cwe/cwe-{topic.cwe}"] if topic.cwe else []},
    }


def _result(topic: Topic, rule_index: int, hit: Hit) -> dict[str, Any]:
    uri = quote(hit.path, errors="surrogateescape")
    region = {"startLine": hit.start_line, "endLine": hit.end_line}
    location = {
        "artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"},
        "region": region | {"snippet": {"text": "\n".join(hit.lines)}},
    }
    named = {"logicalLocations": [{"fullyQualifiedName": hit.symbol}]}
    return {
        "ruleId": topic.id,
        "ruleIndex": rule_index,
        "kind": "informational",
        "level": "none",
        "message": _message(f"A place to read for: {topic.title}. Not a finding."),
        "locations": [{"physicalLocation": location} | (named if hit.symbol else {})],
        "properties": {
            "score": hit.score,
            "keyLine": hit.line,
            "stale": hit.stale,
            "copies": list(map(valid_unicode, hit.copies)),
        },
    }


def render(report: Report) -> str:
    sections = report.sections
    rules = [_rule(section.topic) for section in sections]
    run = {
        "tool": {"driver": {"name": "semchan", "version": report.version, "rules": rules}},
        "results": [
            _result(section.topic, index, hit)
            for index, section in enumerate(sections)
            for hit in section.places
        ],
        "properties": provenance(report)
        | {"topicsWithNoGoodMatch": [s.topic.id for s in sections if not s.places]},
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"
