"""The tools' input and output schemas, and the check of arguments against them.

Hosts refuse type lists and root-level oneOf, so these use neither.
"""

from typing import Any

from semchan.errors import UsageError
from semchan.mcp.excerpts import DEFAULT_BYTES, MAX_BYTES
from semchan.mcp.protocol import Json
from semchan.settings import MAX_QUERY_CHARS

MAX_TOP_K = 100
_MOST_ITEMS = 200


def _text(description: str) -> Json:
    return {"type": "string", "description": description, "maxLength": MAX_QUERY_CHARS}


def _texts(description: str) -> Json:
    items = {"type": "string", "maxLength": 4096}
    return {"type": "array", "items": items, "maxItems": _MOST_ITEMS, "description": description}


def _count(description: str, **bounds: int) -> Json:
    return {"type": "integer", "minimum": 1, "description": description, **bounds}


def _inputs(required: list[str], **properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": required}


def _outputs(required: dict[str, Any], **optional: Any) -> Json:
    properties = {
        name: {"type": kind} if isinstance(kind, str) else kind
        for name, kind in (required | optional).items()
    }
    return {"type": "object", "properties": properties, "required": list(required)}


_PATH = _text("Relative to the repository's root, as search results give it.")
_FILTERS = {
    "top_k": _count("How many hits to return. Default 10.", maximum=MAX_TOP_K),
    "paths": _texts("Only these folders or files, relative to the repository's root."),
    "globs": _texts('ripgrep globs, such as "*.py" or "!**/migrations/**".'),
    "iglobs": _texts("Globs that ignore case."),
    "types": _texts('Languages, such as "py", "ts" or "go"; or "test".'),
    "exclude_types": _texts('Types to leave out; ["test"] drops tests.'),
    "regex": _text("Rank only code that matches this (Rust syntax, no look-around). No cutoff."),
    "without": _text("Drop definitions that match this regex, such as the name of a guard."),
    "max_distance": {
        "type": "number",
        "minimum": 0,
        "maximum": 2,
        "description": "Cosine distance cutoff. The default is fitted to the model.",
    },
}
_NOTES = {"type": "array", "items": {"type": "string"}}

SEARCH_INPUT = _inputs(
    ["query"],
    query=_text("What the code does, in a few English words; or an identifier."),
    **_FILTERS,
)
SIMILAR_INPUT = _inputs(
    ["path", "line"],
    path=_PATH,
    line=_count("The place's first line. Alone, it stands for the code around it."),
    end_line=_count("The place's last line."),
    **_FILTERS,
)
READ_INPUT = _inputs(
    ["path"],
    path=_PATH,
    start_line=_count("Default 1."),
    end_line=_count("Inclusive. Default: the end of the file."),
    start_column=_count("Where in start_line to begin; for going on inside a very long line."),
    max_bytes=_count(f"Default {DEFAULT_BYTES}; at most {MAX_BYTES} are returned."),
)
INDEX_INPUT = _inputs(
    [], rebuild={"type": "boolean", "description": "Embed every file again. Rarely needed."}
)
NO_INPUT = _inputs([])

_RANGE = {"path": "string", "start_line": "integer", "end_line": "integer"}
_HIT = _outputs(
    _RANGE | {"line": "integer", "score": "number", "preview": "string", "uri": "string"},
    symbol="string",
    copies={"type": "array", "items": {"type": "string"}},
    matches={"type": "array", "items": _outputs({"line": "integer", "preview": "string"})},
)
HITS_OUTPUT = _outputs(
    {
        "query": "string",
        "state": {"type": "string", "enum": ["ready", "indexing"]},
        "relaxed": "boolean",
        "more": "boolean",
        "notes": _NOTES,
        "results": {"type": "array", "items": _HIT},
    },
    total="integer",
)
READ_OUTPUT = _outputs(
    _RANGE | {"total_lines": "integer", "text": "string", "truncated": "boolean"},
    next_line="integer",
    next_column="integer",
)
STATUS_OUTPUT = _outputs(
    dict.fromkeys(("state", "root", "model"), "string")
    | dict.fromkeys(("files", "chunks", "stale"), "integer")
    | {"skipped": "object", "notes": _NOTES},
    progress=_outputs({"done": "integer", "total": "integer"}),
    error="string",
)

_PYTHON_TYPES = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
}


def checked(arguments: Json, schema: Json) -> Json:
    """Models send null for "not given", and 10.0 for 10; both are taken as meant."""
    given = {name: value for name, value in arguments.items() if value is not None}
    known = schema["properties"]
    if unknown := given.keys() - known.keys():
        raise UsageError(f"unknown argument {min(unknown)}; known: {', '.join(known) or 'none'}")
    if missing := set(schema["required"]) - given.keys():
        raise UsageError(f"the argument {min(missing)} is required")
    return {name: _checked_value(name, value, known[name]) for name, value in given.items()}


def _checked_value(name: str, value: Any, schema: Json) -> Any:
    if schema["type"] == "integer" and isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) not in _PYTHON_TYPES[schema["type"]]:
        raise UsageError(f"{name} must be of type {schema['type']}")
    if "minimum" in schema and value < schema["minimum"]:
        raise UsageError(f"{name} must be at least {schema['minimum']}")
    if "maximum" in schema and value > schema["maximum"]:
        raise UsageError(f"{name} must be at most {schema['maximum']}")
    if (longest := schema.get("maxLength") or schema.get("maxItems")) and len(value) > longest:
        raise UsageError(f"{name} is too long; the limit is {longest:,}")
    if isinstance(value, list):
        return [_checked_value(f"each of {name}", item, schema["items"]) for item in value]
    return value
