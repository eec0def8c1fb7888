"""Resources: their URIs, reading them, and completing their paths."""

import json
import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

from semchan.errors import UsageError
from semchan.mcp import protocol
from semchan.mcp.backend import Backend
from semchan.mcp.excerpts import DEFAULT_BYTES, excerpt
from semchan.mcp.protocol import Call, Json, RpcError

_MOST_COMPLETIONS = 100
_FILE_URI = re.compile(r"semchan://(?:file/([^?#]+)|snippet/([^?#]+)(?:\?([^#]*))?)")
_PARAMETER = re.compile(r"(start|end|column)=([1-9][0-9]{0,8})")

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


def snippet_uri(path: str, start: int, end: int | None, column: int = 1) -> str:
    query = f"start={start}" + (f"&end={end}" if end else "") + (column > 1) * f"&column={column}"
    return f"semchan://snippet/{quote(path, errors='surrogateescape')}?{query}"


def read(backend: Backend, uri: str, call: Call) -> Json:
    facts = {"semchan://repo": backend.repository_facts, "semchan://index": backend.index_facts}
    if uri in facts:
        text = json.dumps(facts[uri](), ensure_ascii=False)
        return {"contents": [{"uri": uri, "mimeType": "application/json", "text": text}]}
    try:
        return {"contents": [{"uri": uri, "mimeType": "text/plain", "text": _text(backend, uri)}]}
    except UsageError as error:
        is_modern = call.revision == protocol.MODERN
        code = protocol.INVALID_PARAMS if is_modern else protocol.LEGACY_RESOURCE_NOT_FOUND
        raise RpcError(code, str(error), {"uri": uri}) from None


def _text(backend: Backend, uri: str) -> str:
    match = _FILE_URI.fullmatch(uri)
    if match is None:
        raise UsageError("unknown resource; resources/templates/list shows the forms")
    given = [_PARAMETER.fullmatch(part) for part in (match[3] or "").split("&") if part]
    if None in given:
        raise UsageError("a snippet takes start and end, both counted from 1")
    numbers = {parameter[1]: int(parameter[2]) for parameter in given if parameter}
    path = unquote(match[1] or match[2], errors="surrogateescape")
    end = numbers.get("end")
    part = excerpt(backend.lines(path), numbers.get("start", 1), end, numbers.get("column", 1))
    if part.resume is None:
        return part.text
    line, column = part.resume
    return f"{part.text}\n[cut here; go on with {snippet_uri(path, line, end, column)}]"


def complete(paths: Sequence[str], typed: str) -> Json:
    matching = [path for path in paths if path.startswith(typed)]
    matching = matching or [path for path in paths if typed.lower() in path.lower()]
    return {
        "values": matching[:_MOST_COMPLETIONS],
        "total": len(matching),
        "hasMore": len(matching) > _MOST_COMPLETIONS,
    }
