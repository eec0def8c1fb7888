"""The command doctor: try each thing that a search depends on, and say what to do if it fails."""

import importlib.metadata
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

from semchan.cli.flags.commands import Doctor
from semchan.cli.opening import locate_whole, open_workspace
from semchan.cli.requests import chat_from, settings_from
from semchan.embed.transformer.location import weights_path
from semchan.errors import SemchanError, SourceError, StorageError
from semchan.settings import Endpoint, Settings
from semchan.source.git import find_git
from semchan.text.display import plural, visible

_LITTLE_ROOM_BYTES = 200_000_000
_OLDEST_GIT = (2, 30)


def describe_packages() -> list[str]:
    described = []
    for name in ("lancedb", "numpy", "pyarrow"):
        package = importlib.metadata.distribution(name)
        fields = package.metadata.json
        licence = fields.get("license_expression") or "see its dist-info folder"
        described.append(f"{name} {package.version} ({licence})")
    return described


def _python(_: Settings) -> str:
    return f"{platform.python_version()} on {sys.platform} {platform.machine()}"


def _git(_: Settings) -> str:
    program = find_git(os.getcwd())
    if program is None:
        raise SourceError("not on PATH; install it, or folders are walked with ignored files too")
    answer = subprocess.run([program, "--version"], capture_output=True, text=True, check=False)
    version = answer.stdout.strip().removeprefix("git version ")
    if tuple(int(part) for part in version.split(".")[:2] if part.isdigit()) < _OLDEST_GIT:
        raise SourceError(
            "{} is too old or broken; install {}.{} or later".format(program, *_OLDEST_GIT)
        )
    return f"{version} at {program}"


def _cache(settings: Settings) -> str:
    import numpy as np

    from semchan.index.rows import Row
    from semchan.index.store import Store

    home = settings.home
    remedy = "set SEMCHAN_HOME to a folder on a local disk with room"
    try:
        with tempfile.TemporaryDirectory(dir=home) as folder:
            row = Row(1, 1, 1, -1, "text", "", "text")
            Store.create(folder, 2).add([row], ["path"], np.ones((1, 2), np.float32))
    except (OSError, StorageError) as error:
        raise StorageError(f"LanceDB cannot write in {home} ({error}); {remedy}") from error
    free = shutil.disk_usage(home).free
    if free < _LITTLE_ROOM_BYTES:
        raise StorageError(f"only {free / 1e6:.0f} MB are free in {home}; {remedy}")
    return f"{home}, {free / 1e9:.1f} GB free"


def _model(settings: Settings) -> str:
    from semchan.embed.builtin import builtin_embedder
    from semchan.embed.client import Client

    model = builtin_embedder().identify(None)
    if (endpoint := settings.endpoint) is None:
        rescoring = (
            "with rescoring" if weights_path(settings) else "without rescoring (`semchan download`)"
        )
        return f"built-in {model.fingerprint}, {rescoring}; no code leaves this machine"
    client = Client(endpoint._replace(retries=0))
    started = time.monotonic()
    dimensions = client.embed(["a short text"]).shape[1]
    return f"{client.shown_url} gave {dimensions} dimensions in {time.monotonic() - started:.2f} s"


def _chat(endpoint: Endpoint) -> str:
    from semchan.embed.chat import ChatClient, prompt_for

    client = ChatClient(endpoint._replace(retries=0))
    started = time.monotonic()
    guess = client.guess_in(client.answer(prompt_for("wait longer after each failure", ["python"])))
    count, first = plural(len(guess.terms), "term"), " ".join(guess.terms[:5])
    return f"{client.shown_url} gave {count} in {time.monotonic() - started:.2f} s: {first}"


_CHECKS: dict[str, Callable[[Settings], str]] = {
    "python": _python,
    "git": _git,
    "cache": _cache,
    "model": _model,
}


def _index(arguments: Doctor, home: str) -> str:
    with open_workspace(arguments, home, locate_whole(arguments)) as (workspace, _):
        if problems := workspace.verify():
            raise StorageError("; ".join(problems))
        now = workspace.status()
    edited = f"; {plural(now.stale, 'file')} changed since" * bool(now.stale)
    return f"{plural(now.chunks, 'chunk')} agree with their checksums and files{edited}"


def run(arguments: Doctor, home: str) -> bool:
    checks = dict(_CHECKS)
    if chat := chat_from(arguments):
        checks["chat"] = lambda _: _chat(chat)
    if arguments.verify or arguments.operands:
        checks["index"] = lambda _: _index(arguments, home)
    failed = []
    for name, check in checks.items():
        try:
            verdict, detail = "ok", check(settings_from(arguments, home))
        except (SemchanError, OSError, ImportError) as error:
            verdict, detail = "FAIL", str(error)
            failed.append(name)
        print(f"{verdict:5}{name:7}{visible(detail)}", flush=True)
    if failed:
        raise SemchanError(f"failed: {', '.join(failed)}; the lines above say what to do")
    return True
