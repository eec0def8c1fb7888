"""SARIF 2.1.0. Every result is of the kind "informational", since none is a finding."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from semchan.audit.formats.json import place_facts, provenance
from semchan.audit.places import Place
from semchan.audit.report import PURPOSE, Report, TopicReport, remarks, route_of
from semchan.matching.as_json import JsonPaths
from semchan.text.display import valid_unicode

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def _message(text: str) -> dict[str, str]:
    # In a SARIF message, brackets make links and braces make placeholders.
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\[\]\\]", r"\\\g<0>", text))}


def _rule(section: TopicReport) -> dict[str, Any]:
    topic = section.topic
    about = f"Code close to: {'; '.join(topic.queries or [topic.title])}. {PURPOSE}"
    return {
        "id": topic.id,
        "shortDescription": {"text": topic.title},
        "fullDescription": {"text": about},
        "help": {"text": about},
        "defaultConfiguration": {"level": "none"},
        "properties": {
            "tags": [f"external/cwe/cwe-{topic.cwe}"] if topic.cwe else [],
            "total": len(section.places),
        },
    }


def _uri(path: str) -> str:
    """A path as a relative URI, encoding only what RFC 3986 demands.

    A colon in the first part is encoded too, since it would end a scheme.
    """
    first, slash, rest = quote(path, "/!$&'()*+,;=:@", errors="surrogateescape").partition("/")
    return first.replace(":", "%3A") + slash + rest


def _location(place: Place) -> dict[str, Any]:
    hit = place.hit
    physical: dict[str, Any] = {
        "artifactLocation": {"uri": _uri(hit.path), "uriBaseId": "%SRCROOT%"}
    }
    if not place.removed:  # its line numbers would point at other code
        physical["region"] = {"startLine": hit.line, "endLine": hit.line}
        physical["region"]["snippet"] = {"text": hit.key_text}
        if hit.start_line < hit.end_line:  # the context must be more than the region
            around = {"startLine": hit.start_line, "endLine": hit.end_line}
            physical["contextRegion"] = around | {"snippet": {"text": "\n".join(hit.lines)}}
    named = {"logicalLocations": [{"fullyQualifiedName": hit.symbol}]}
    return {"physicalLocation": physical} | (named if hit.symbol else {})


def _results(section: TopicReport, rule_index: int, paths: JsonPaths) -> Iterator[dict[str, Any]]:
    # Equal lines are numbered in file order, so that a change of rank keeps each one's identity.
    seen: Counter[str] = Counter()
    occurrence = {}
    for place in sorted(section.places, key=lambda each: each.hit.line):
        seen[place.fingerprint] += 1
        occurrence[id(place)] = seen[place.fingerprint]
    for place in section._replace(folds=False).shown:
        hit, title = place.hit, section.topic.title
        said = [route_of(place), *remarks(place), hit.key_text.strip() * place.removed]
        about = "".join(f" ({valid_unicode(each)})" for each in said if each)
        identity = f"{place.fingerprint}:{occurrence[id(place)]}"
        yield {
            "ruleId": section.topic.id,
            "ruleIndex": rule_index,
            "kind": "informational",
            "level": "none",
            "message": _message(f"A place to read for: {title}{about}. Not a finding."),
            "locations": [_location(place)],
            "partialFingerprints": {"semchanPlace/v1": identity},
            "properties": {
                "score": hit.score,
                "keyLine": hit.line,
                "stale": hit.stale,
                "copies": list(map(valid_unicode, hit.copies)),
            }
            | place_facts(place, paths),
        }


def render(report: Report) -> str:
    sections = report.sections
    driver = {"name": "semchan", "version": report.version, "rules": list(map(_rule, sections))}
    run = {
        "tool": {"driver": driver},
        "results": [
            result
            for index, section in enumerate(sections)
            for result in _results(section, index, report.paths)
        ],
        "properties": provenance(report)
        | {"topicsWithNoGoodMatch": [s.topic.id for s in sections if not s.places]},
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"
