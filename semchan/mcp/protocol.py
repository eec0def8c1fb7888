"""JSON-RPC framing, and what each revision of the protocol has."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from semchan.text.display import valid_unicode

Json = dict[str, Any]

MODERN = "2026-07-28"
LEGACY = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
SUPPORTED = (MODERN, *LEGACY)
# Revisions are dates, so they compare as strings.
WITH_BATCHES = SINCE_HINTS = "2025-03-26"
SINCE_STRUCTURE = "2025-06-18"
SINCE_ARGUMENT_RESULTS = SINCE_OPTIONAL_ID = "2025-11-25"
META = "io.modelcontextprotocol/"

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
LEGACY_RESOURCE_NOT_FOUND = -32002
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022

# The largest real request is a query of 10,000 characters, five levels deep.
MAX_MESSAGE_BYTES = 1024 * 1024
MAX_NESTING = 64
MAX_BATCH = 100


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: Any = None, status: int = 200) -> None:
        """`status` is the one to use over HTTP."""
        super().__init__(message)
        self.code, self.data, self.status = code, data, status

    def response(self, request_id: str | int | None) -> Json:
        error = {"code": self.code, "message": str(self)[:2000]}
        if self.data is not None:
            error["data"] = self.data
        return {"jsonrpc": "2.0", "id": request_id, "error": error}


class CancelledError(Exception):
    """The client no longer wants an answer."""


class Call(NamedTuple):
    """What a handler knows of the request that it serves."""

    revision: str
    report: Callable[[float, int, str], None]
    is_cancelled: Callable[[], bool]


def _refuse_constant(name: str) -> None:
    raise ValueError(name)


def decode(data: bytes) -> Any:
    too_deep = RpcError(INVALID_REQUEST, f"nested over {MAX_NESTING} levels", status=400)
    try:
        message = json.loads(data.decode("utf-8-sig"), parse_constant=_refuse_constant)
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise RpcError(PARSE_ERROR, "the message is not valid JSON", status=400) from None
    level = [message]
    for _ in range(MAX_NESTING):
        containers = [
            v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list)
        ]
        level = [inner for container in containers for inner in container]
    if level:
        raise too_deep
    return message


def encode(message: Any) -> bytes:
    text = valid_unicode(json.dumps(message, ensure_ascii=False, separators=(",", ":")))
    # Some clients split their input at these as well as at a line feed.
    for separator in "\x85\u2028\u2029":
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    return text.encode()


def is_id(value: Any) -> bool:
    return type(value) in (str, int)


def member(params: Json, name: str, kind: type, default: Any = None) -> Any:
    """A parameter's value, checked for its type. It is required, unless there is a default."""
    value = params.get(name)
    value = default if value is None else value
    if not isinstance(value, kind):
        expected = "an object" if kind is dict else "a string"
        raise RpcError(INVALID_PARAMS, f"{name} must be {expected}")
    return value
