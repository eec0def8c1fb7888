"""Time whole processes, and talk to a running MCP server."""

import json
import os
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

_SAMPLE_SECONDS = 0.25


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """Peak resident memory of the process and its children together."""


def _resident_kilobytes(pid: int) -> int:
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        lists = [file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:  # it has just ended
        return 0
    children = map(int, " ".join(lists).split())
    return pages * os.sysconf("SC_PAGE_SIZE") // 1024 + sum(map(_resident_kilobytes, children))


def run(command: list[str], folder: Path) -> Cost:
    started = time.perf_counter()
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    process = subprocess.Popen(command, cwd=folder, **quiet)
    together, finished = [0], threading.Event()

    def sample() -> None:
        while not finished.wait(_SAMPLE_SECONDS):
            together.append(_resident_kilobytes(process.pid))

    threading.Thread(target=sample).start()
    _, status, usage = os.wait4(process.pid, 0)
    finished.set()
    process.returncode = status
    if status:
        raise SystemExit(f"{' '.join(command)} failed in {folder}")
    return Cost(time.perf_counter() - started, max(usage.ru_maxrss, *together) / 1000)


def medians(repeats: int, *trials: Callable[[], Cost]) -> list[Cost]:
    """The trials take turns, so that a slow spell of the machine hits them all."""
    rounds = [[trial() for trial in trials] for _ in range(repeats)]
    return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]


class Server:
    def __init__(self, semchan: list[str], folder: Path) -> None:
        started = time.perf_counter()
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        self._process = subprocess.Popen(
            [*semchan, "mcp", "--wait=600"], cwd=folder, text=True, **pipes
        )
        self._ask("initialize", protocolVersion="2025-11-25")
        self.handshake = Cost(time.perf_counter() - started, 0)

    def _ask(self, method: str, **params: Any) -> Any:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(message), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())["result"]

    def call(self, tool: str, **arguments: str) -> Cost:
        started = time.perf_counter()
        result = self._ask("tools/call", name=f"semchan_{tool}", arguments=arguments)
        if "semchan://" not in result["content"][0]["text"]:
            raise SystemExit(f"the server found nothing for {arguments}")
        return Cost(time.perf_counter() - started, 0)

    def close(self) -> "Server":
        self._process.communicate()
        return self
