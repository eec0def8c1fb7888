"""The two ways to work on a task, and what a host would pass back to the model."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tools.checkouts import check_out

# Hosts cut a command's output at about this length.
MOST_CHARS = 30_000


def folder_of(task: dict[str, Any], clones: Path, checkouts: Path) -> Path:
    name = f"{task['repository'].replace('/', '+')}-{task['commit'][:10]}"
    return check_out(task["repository"], task["commit"], ".", clones, checkouts / name)


class Server:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def ask(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def call(self, tool: str, arguments: dict[str, Any]) -> str:
        reply = self.ask("tools/call", {"name": tool, "arguments": arguments})
        return (
            reply["result"]["content"][0]["text"]
            if "result" in reply
            else reply["error"]["message"]
        )


@contextmanager
def server_in(folder: Path, pyz: Path) -> Iterator[Server]:
    """As the printed entry starts it."""
    command = [sys.executable, str(pyz.resolve()), "mcp", "--plain", "--wait=600"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as process:
        yield Server(process)


def shell(command: str, folder: Path) -> str:
    """Only ripgrep and sed are on the path."""
    with tempfile.TemporaryDirectory() as programs:
        for name in ("rg", "sed"):
            os.symlink(shutil.which(name), Path(programs, name))
        # Without this, ripgrep's order of files differs from run to run.
        Path(programs, "config").write_text("--sort=path\n")
        run = subprocess.run(
            [shutil.which("bash"), "-c", command],
            cwd=folder,
            env={"PATH": programs, "RIPGREP_CONFIG_PATH": f"{programs}/config"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=120,
        )
    return run.stdout.decode(errors="replace")[:MOST_CHARS]
