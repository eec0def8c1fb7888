"""Run one task's script, and keep what a host would pass to the model."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

# ripgrep does not say where a function ends, so the script reads this much around a line.
_BEFORE, _AFTER = 5, 35


class Step(NamedTuple):
    call: str
    output: str
    reads: list[str]


def _paths(places: list[str]) -> list[str]:
    return [place.partition(":")[0] for place in places if ":" in place]


def through_server(task: dict[str, Any], folder: Path, pyz: Path, home: str) -> list[Step]:
    command = [sys.executable, str(pyz), "mcp", "--compact", "--wait=600"]
    command += ["--rev", task["rev"]] if "rev" in task else []
    steps = []
    with subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | {"SEMCHAN_HOME": home},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        assert server.stdin and server.stdout
        for step in task["server"]:
            arguments = {name: value for name, value in step.items() if name != "tool"}
            params = {"name": f"semchan_{step['tool']}", "arguments": arguments}
            request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            [block] = json.loads(server.stdout.readline())["result"]["content"]
            steps.append(Step(json.dumps(params), block["text"], _paths(step.get("places", []))))
    return steps


def _sed(places: list[str]) -> str:
    """One command for all of them. No line is printed twice."""
    ranges: dict[str, list[list[int]]] = {}
    for path, _, lines in (place.partition(":") for place in places):
        first, _, last = lines.partition("-")
        own = [int(first), int(last)] if last else [int(first) - _BEFORE, int(first) + _AFTER]
        known = ranges.setdefault(path, [])
        if known and known[-1][0] <= own[0] <= known[-1][1]:
            known[-1][1] = max(known[-1][1], own[1])
        else:
            known.append(own)
    return "; ".join(
        f"sed -n {max(1, first)},{last}p {shlex.quote(path)}"
        for path, known in ranges.items()
        for first, last in known
    )


def through_shell(task: dict[str, Any], folder: Path) -> list[Step]:
    steps = []
    for step in task["shell"]:
        command = step["run"] if "run" in step else _sed(step["read"])
        output = subprocess.check_output(
            command, shell=True, cwd=folder, stdin=subprocess.DEVNULL, text=True
        )
        steps.append(Step(command, output, _paths(step.get("read", []))))
    return steps
