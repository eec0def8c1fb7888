"""Resources: their URIs, reading them, and completing their paths."""

import json
from collections.abc import Sequence

from semchan.errors import UsageError
from semchan.mcp import protocol
from semchan.mcp.advice import explained
from semchan.mcp.excerpts import DEFAULT_BYTES, excerpt
from semchan.mcp.places import from_uri
from semchan.mcp.protocol import Call, Json, RpcError
from semchan.mcp.service import Service

_MOST_COMPLETIONS = 100

FIXED = [
    {
        "uri": "semchan://repo",
        "name": "repository",
        "description": "The repository's root, commit, and searchable files by type.",
        "mimeType": "application/json",
    },
    {
        "uri": "semchan://index",
        "name": "index",
        "description": "The index's state, model and coverage.",
        "mimeType": "application/json",
    },
]
TEMPLATES = [
    {
        "uriTemplate": "semchan://file/{+path}",
        "name": "file",
        "description": f"A searched file, up to {DEFAULT_BYTES:,} bytes at a time.",
        "mimeType": "text/plain",
    },
    {
        "uriTemplate": "semchan://snippet/{+path}{?start,end}",
        "name": "snippet",
        "description": "The lines from start to end of a searched file, counted from 1.",
        "mimeType": "text/plain",
    },
]


def read(service: Service, uri: str, call: Call) -> Json:
    facts = {"semchan://repo": service.repository_facts, "semchan://index": service.index_facts}
    if uri in facts:
        text = json.dumps(facts[uri](), ensure_ascii=False)
        return {"contents": [{"uri": uri, "mimeType": "application/json", "text": text}]}
    try:
        return {"contents": [{"uri": uri, "mimeType": "text/plain", "text": _text(service, uri)}]}
    except UsageError as error:
        is_modern = call.revision == protocol.MODERN
        code = protocol.INVALID_PARAMS if is_modern else protocol.LEGACY_RESOURCE_NOT_FOUND
        raise RpcError(code, explained(error), {"uri": uri}) from None


def _text(service: Service, uri: str) -> str:
    place = from_uri(uri)
    lines = service.document(place.path, place.revision).lines
    part = excerpt(lines, place.start or 1, place.end, place.column)
    if part.resume is None:
        return part.text
    line, column = part.resume
    return f"{part.text}\n[cut here; go on with {place._replace(start=line, column=column).uri}]"


def complete(paths: Sequence[str], typed: str) -> Json:
    matching = [path for path in paths if path.startswith(typed)]
    matching = matching or [path for path in paths if typed.lower() in path.lower()]
    return {
        "values": matching[:_MOST_COMPLETIONS],
        "total": len(matching),
        "hasMore": len(matching) > _MOST_COMPLETIONS,
    }
