"""The command mcp."""

import os
import sys
from typing import Any

from semchan.cli import console
from semchan.cli.arguments import Invocation
from semchan.cli.flags import CHUNKS, ENDPOINT, FILES
from semchan.errors import UsageError
from semchan.mcp import hosts
from semchan.mcp.dispatch import Dispatcher
from semchan.mcp.service import DEFAULT_WAIT_SECONDS, Service
from semchan.mcp.stdio import serve_stdio
from semchan.source.tree import locate
from semchan.source.user_files import read_user_file

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8765


def serve(invocation: Invocation) -> bool:
    flags = invocation.flags
    root, (prefix,) = locate(invocation.one_path())
    if "print_config" in flags:
        print(_config(invocation, os.path.normpath(os.path.join(root, prefix))), flush=True)
        console.note(f"add this to {hosts.FILES[flags['print_config']]}")
        return True
    service = Service(root, prefix, invocation.settings, flags.get("wait", DEFAULT_WAIT_SECONDS))
    dispatcher = Dispatcher(service, links=not flags.get("no_links"))
    if flags.get("http"):
        _serve_http(dispatcher, flags)
    else:
        if sys.stdin.isatty():
            console.note("serving MCP on stdin; --print-config shows how an agent starts this")
        serve_stdio(dispatcher)
    return True


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}/mcp" if ":" in host else f"http://{host}:{port}/mcp"


def _config(invocation: Invocation, path: str) -> str:
    flags = invocation.flags
    if flags.get("http"):
        url = _url(flags.get("host", DEFAULT_HOST), flags.get("port", DEFAULT_PORT))
        return hosts.http_entry(flags["print_config"], url)
    # With -P, a module in the agent's current directory cannot stand in for semchan.
    program = [invocation.archive] if invocation.archive else ["-P", "-m", "semchan"]
    argv = [sys.executable, *program, "mcp", path, *["--no-links"] * flags.get("no_links", False)]
    for name in ("--wait", *(flag.names[-1] for flag in (*FILES, *CHUNKS, *ENDPOINT))):
        if (value := flags.get(name[2:].replace("-", "_"))) is not None:
            argv.append(f"{name}={','.join(value) if isinstance(value, list) else value}")
    # Hosts pass on little of the environment, and the server should share this shell's index.
    is_moved = any(os.environ.get(name) for name in ("SEMCHAN_HOME", "XDG_CACHE_HOME"))
    env = {"SEMCHAN_HOME": invocation.settings.home} if is_moved else {}
    endpoint = invocation.settings.endpoint
    secrets = ["SEMCHAN_API_KEY"] if endpoint and endpoint.key else []
    return hosts.stdio_entry(flags["print_config"], argv, env, secrets)


def _serve_http(dispatcher: Dispatcher, flags: dict[str, Any]) -> None:
    import secrets

    from semchan.mcp.access import Access, is_loopback
    from semchan.mcp.http import Server

    host, port = flags.get("host", DEFAULT_HOST), flags.get("port", DEFAULT_PORT)
    generated = secrets.token_urlsafe(32)
    if "token_file" in flags:
        token = read_user_file(os.path.expanduser(flags["token_file"])).strip()
    else:
        token = os.environ.get(hosts.TOKEN_VARIABLE, "").strip() or generated
    access = Access(token, host, flags.get("allow_origin", ()))
    try:
        server = Server(host, port, dispatcher, access)
    except OSError as error:
        remedy = "choose another --port or --host"
        raise UsageError(f"cannot listen on {host}:{port}: {error.strerror}; {remedy}") from None
    if not is_loopback(host):
        console.note("warning: bound beyond loopback; the token and the code travel unencrypted")
    if token == generated:
        console.note(f"bearer token: {token}")
    console.note(f"listening on {_url(host, server.server_address[1])}")
    with server:
        server.serve_forever()
