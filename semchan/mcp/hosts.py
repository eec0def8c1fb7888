"""Ready entries for the agents' configuration files. A secret is only ever named, not written."""

import json
from collections.abc import Sequence
from typing import Any

FILES = {
    "claude-code": ".mcp.json",
    "codex": "~/.codex/config.toml",
    "cursor": ".cursor/mcp.json",
    "vscode": ".vscode/mcp.json",
    "gemini": ".gemini/settings.json",
}
NEXT_STEPS = {
    "claude-code": "start claude there and approve the server; `claude mcp list` checks it",
    "codex": "restart codex; `codex mcp list` checks it",
    "cursor": "turn the server on in Cursor's MCP settings",
    "vscode": "start and trust the server from that file, or with `MCP: List Servers`",
    "gemini": "start gemini in that folder and trust the folder; `gemini mcp list` checks it",
}
TOKEN_VARIABLE = "SEMCHAN_MCP_TOKEN"
FOLDER_VARIABLE = "SEMCHAN_HOST_FOLDER"
"""The variable for the host's working folder, as a host need not start its servers there."""


def _reference(host: str, variable: str) -> str:
    return f"${{env:{variable}}}" if host in ("cursor", "vscode") else f"${{{variable}}}"


def stdio_entry(host: str, argv: Sequence[str], env: dict[str, str], secrets: list[str]) -> str:
    entry: dict[str, Any] = {"type": "stdio"} if host == "vscode" else {}
    entry |= {"command": argv[0], "args": argv[1:]}
    if host == "codex":
        # The first start unpacks the runtime.
        entry |= {"env_vars": secrets, "startup_timeout_sec": 30}
    else:
        env = env | {variable: _reference(host, variable) for variable in secrets}
    if host in ("cursor", "vscode"):
        env[FOLDER_VARIABLE] = "${workspaceFolder}"
    return _render(host, entry | {"env": env})


def http_entry(host: str, url: str) -> str:
    if host == "codex":
        return _render(host, {"url": url, "bearer_token_env_var": TOKEN_VARIABLE})
    entry: dict[str, Any] = {"type": "http"} if host in ("claude-code", "vscode") else {}
    entry["httpUrl" if host == "gemini" else "url"] = url
    entry["headers"] = {"Authorization": f"Bearer {_reference(host, TOKEN_VARIABLE)}"}
    return _render(host, entry)


def _render(host: str, entry: dict[str, Any]) -> str:
    entry = {key: value for key, value in entry.items() if value}
    if host == "codex":
        lines = (f"{key} = {_toml(value)}" for key, value in entry.items())
        return "\n".join(["[mcp_servers.semchan]", *lines])
    return json.dumps(
        {"servers" if host == "vscode" else "mcpServers": {"semchan": entry}}, indent=2
    )


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(inner)}" for key, inner in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
