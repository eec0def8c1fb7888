"""Choose the protocol's revision for one request, and check what that revision demands of it."""

import base64
from collections.abc import Mapping

from semchan.mcp import protocol
from semchan.mcp.protocol import LEGACY, META, MODERN, Json, RpcError

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}


def legacy_revision(negotiated: str | None, headers: Mapping[str, str] | None) -> str:
    if headers is None:
        return negotiated or LEGACY[0]
    return headers.get("mcp-protocol-version", "2025-03-26")


def revision_of(method: str, params: Json, headers: Mapping[str, str] | None, legacy: str) -> str:
    """The protocol revision for one request. Raises RpcError if it breaks that one's rules.

    `headers` are in lower case, and None over stdio.
    """
    meta = params.get("_meta")
    meta = meta if isinstance(meta, dict) else {}
    if META + "protocolVersion" not in meta and method != "server/discover" and legacy in LEGACY:
        return legacy
    if META + "protocolVersion" not in meta:
        _check_supported(legacy)
    for key, kind in (("protocolVersion", str), ("clientCapabilities", dict)):
        if not isinstance(meta.get(META + key), kind):
            raise RpcError(protocol.INVALID_PARAMS, f"_meta lacks {META}{key}", status=400)
    requested = meta[META + "protocolVersion"]
    if headers is not None:
        expected = {"mcp-protocol-version": requested, "mcp-method": method}
        if isinstance(name := params.get(_NAMED_BY.get(method, "")), str):
            expected["mcp-name"] = name
        for header, value in expected.items():
            if _header_text(headers.get(header)) != value:
                message = f"the {header} header is missing, or disagrees with the body"
                raise RpcError(protocol.HEADER_MISMATCH, message, status=400)
    _check_supported(requested)
    return requested if requested in LEGACY else MODERN


def _check_supported(requested: str) -> None:
    if requested not in protocol.SUPPORTED:
        data = {"requested": requested, "supported": protocol.SUPPORTED}
        raise RpcError(protocol.UNSUPPORTED_VERSION, "unsupported protocol version", data, 400)


def _header_text(value: str | None) -> str | None:
    if value and value.startswith("=?base64?") and value.endswith("?="):
        try:
            return base64.b64decode(value[9:-2], validate=True).decode()
        except ValueError:
            return None
    return value
