"""The command mcp."""

import gc
import os
import sys
from functools import lru_cache

from semchan.cli import console
from semchan.cli.flags.commands import Mcp
from semchan.cli.flags.groups import Chatting, Indexing
from semchan.cli.opening import locate_whole, trees_at
from semchan.cli.requests import settings_from, working_folder
from semchan.errors import UsageError
from semchan.mcp import hosts
from semchan.mcp.dispatch import Dispatcher
from semchan.mcp.service import Service
from semchan.mcp.stdio import serve_stdio
from semchan.mcp.tools import Form
from semchan.settings import UNTRACKED_CODE, Settings
from semchan.source.git import common_folder, has_dot_git, repository_above
from semchan.source.tree import Tree
from semchan.source.user_files import read_user_file

_URL_VARIABLES = {"embed_url": "SEMCHAN_EMBED_URL", "chat_url": "SEMCHAN_CHAT_URL"}


def run(arguments: Mcp, home: str, archive: str | None) -> bool:
    """Serve MCP, or print a host's configuration.

    `archive` is the path of semchan.pyz, when running from it.
    """
    location = locate_whole(arguments)
    folder = os.environ.get(hosts.FOLDER_VARIABLE, "")
    started_in = repository_above(
        os.path.realpath(folder) if os.path.isdir(folder) else working_folder("/")
    )
    is_elsewhere = started_in and _is_other_worktree(started_in, location.root)
    if started_in and is_elsewhere and arguments.any_worktree:
        arguments.operands = [os.path.join(started_in, each) for each in location.prefixes]
        location = locate_whole(arguments)
    settings = settings_from(arguments, home)
    if host := arguments.print_config:
        if arguments.http:
            entry = hosts.http_entry(host, _url(arguments.host, arguments.port))
        else:
            paths = [os.path.normpath(os.path.join(location.root, p)) for p in location.prefixes]
            argv = _server_argv(arguments, archive, paths)
            entry = _stdio_entry(host, arguments, argv, settings)
        print(entry, flush=True)
        console.note(f"add this to {hosts.FILES[host]}; then {hosts.NEXT_STEPS[host]}")
        if arguments.http:
            console.note("start the server with `semchan mcp --http --plain --also untracked`")
        else:
            for variable in _secret_urls(arguments).values():
                console.note(
                    f"the endpoint's URL may hold a secret, so set {variable} for the host"
                )
        return True
    # A command collects garbage rarely, since it ends soon. A server does not end.
    gc.set_threshold(20_000, 10, 10)

    @lru_cache(1)
    def trees_in(roots: tuple[str, ...]) -> list[Tree]:
        # Naming a path widens nothing here: what a client may read is set by the flags alone.
        return trees_at(location._replace(trees=list(roots)), settings, arguments.rev)

    def find_trees() -> list[Tree]:
        # The root of a repository stays one tree. Any other folder may gain or lose a clone.
        is_fixed = location.prefixes == ("",) and has_dot_git(location.root)
        return trees_in(tuple((location if is_fixed else locate_whole(arguments)).trees))

    service = Service(location.root, find_trees, location.prefixes, arguments.wait)
    if started_in and not arguments.http and (is_elsewhere or arguments.any_worktree):
        service.note_host_folders([started_in])
    form = Form(arguments.compact or arguments.plain, not arguments.no_links, arguments.plain)
    dispatcher = Dispatcher(service, form)
    if arguments.http:
        _serve_http(dispatcher, arguments)
    else:
        if sys.stdin.isatty():
            console.note("serving MCP on stdin; --print-config shows how an agent starts this")
        serve_stdio(dispatcher)
    return True


def _is_other_worktree(one: str, other: str) -> bool:
    if one == other or not has_dot_git(other):
        return False
    folders = {common_folder(each) for each in (one, other)}
    return len(folders) == 1


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}/mcp" if ":" in host else f"http://{host}:{port}/mcp"


def _server_argv(arguments: Mcp, archive: str | None, paths: list[str]) -> list[str]:
    # With -P, a module in the agent's current directory cannot stand in for semchan.
    program = [archive] if archive else ["-P", "-m", "semchan"]
    argv = [sys.executable, *program, "mcp", *paths, "--compact", "--plain", "--any-worktree"]
    # An agent must be able to read the code that it has just written, but never a new .env.
    could_show_secrets = not {"config", "other"}.isdisjoint(arguments.also)
    untracked = UNTRACKED_CODE if could_show_secrets else "untracked"
    if not {"untracked", untracked} & set(arguments.also):
        argv += ["--also", untracked]
    settings = (*Indexing.declared(), *Chatting.declared())
    carried = {"wait", *(flag.options["dest"] for _, flag in settings)} - set(
        _secret_urls(arguments)
    )
    for _, flag in arguments.declared():
        if (key := flag.options["dest"]) in carried and key in arguments.given:
            argv += flag.spelled(arguments.given[key])
    return argv


def _secret_urls(arguments: Mcp) -> dict[str, str]:
    """The flags whose URL may hold a secret, each with the variable that can stand for it."""
    urls = {key: arguments.given.get(key, "") for key in _URL_VARIABLES}
    return {key: _URL_VARIABLES[key] for key, url in urls.items() if "@" in url or "?" in url}


def _stdio_entry(host: str, arguments: Mcp, argv: list[str], settings: Settings) -> str:
    # Hosts pass on little of the environment, and the server should share this shell's index.
    is_moved = any(os.environ.get(name) for name in ("SEMCHAN_HOME", "XDG_CACHE_HOME"))
    env = {"SEMCHAN_HOME": settings.home} if is_moved else {}
    secrets = ["SEMCHAN_API_KEY"] if settings.endpoint and settings.endpoint.key else []
    secrets += ["SEMCHAN_CHAT_KEY"] if settings.chat and settings.chat.key else []
    secrets += _secret_urls(arguments).values()
    return hosts.stdio_entry(host, argv, env, secrets)


def _serve_http(dispatcher: Dispatcher, arguments: Mcp) -> None:
    import secrets

    from semchan.mcp.access import Access
    from semchan.mcp.http import Server
    from semchan.text.hosts import is_loopback

    host, port = arguments.host, arguments.port
    generated = secrets.token_urlsafe(32)
    if arguments.token_file is not None:
        token = read_user_file(os.path.expanduser(arguments.token_file)).strip()
    else:
        token = os.environ.get(hosts.TOKEN_VARIABLE, "").strip() or generated
    access = Access(token, host, arguments.origins)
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
