"""Replay the calls that a model chose for each task, through the server and through a shell."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from tools.agent.sides import folder_of, server_in, shell

RECORDED = Path(__file__).with_name("calls.jsonl")


class Step(NamedTuple):
    call: str
    output: str


def replay(task: dict[str, Any], folder: Path, pyz: Path) -> tuple[list[Step], list[Step]]:
    with server_in(folder, pyz) as server:
        served = [
            Step(f"{each['tool']} {json.dumps(each['arguments'])}", server.call(*each.values()))
            for each in task["server"]["calls"]
        ]
    return served, [
        Step(each["run"], shell(each["run"], folder)) for each in task["shell"]["calls"]
    ]


def _size(steps: list[Step]) -> int:
    return sum(len(step.call) + len(step.output) for step in steps)


def _row(name: str, server: list[Step], by_shell: list[Step]) -> str:
    ours, theirs = _size(server), _size(by_shell)
    return f"{name:44}{len(server):6}{len(by_shell):6}{ours:9,}{theirs:9,}{ours / theirs:7.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--checkouts", type=Path, required=True)
    parser.add_argument("--pyz", type=Path, default=Path("semchan.pyz"))
    parser.add_argument("--calls", type=Path, default=RECORDED)
    parser.add_argument("--show", action="store_true", help="print each call and its answer")
    given = parser.parse_args()
    tasks = list(map(json.loads, given.calls.read_text().splitlines()))
    sides, lost = [], []
    print(f"{'':44}{'calls':>12}{'characters':>18}")
    print(f"{'':44}{'server':>6}{'shell':>6}{'server':>9}{'shell':>9}{'ratio':>7}")
    for task in tasks:
        name = f"{task['repository']} {task['commit'][:7]} {task['kind']}"
        sides.append(
            both := replay(task, folder_of(task, given.clones, given.checkouts), given.pyz)
        )
        for step in [*both[0], *both[1]] * given.show:
            print(f">>> {step.call} [{len(step.output):,}]\n{step.output}")
        print(_row(name, *both), flush=True)
        seen = "".join(step.output for step in both[0])
        paths = {place.rpartition(":")[0] for place in task["server"]["answer"]}
        lost += (f"{name}: the server no longer shows {path}" for path in paths if path not in seen)
    print(_row("all", *([step for both in sides for step in both[n]] for n in (0, 1))))
    print(f"median ratio of characters: {median(_size(a) / _size(b) for a, b in sides):.2f}")
    for side in ("server", "shell"):
        right = sum(task[side]["is_right"] for task in tasks)
        print(f"right when recorded, {side}: {right} of {len(tasks)}")
    asked = [each["arguments"] for task in tasks for each in task["server"]["calls"]]
    questions = [each for each in asked if each.get("query") or each.get("queries")]
    print(f"questions with terms: {sum('terms' in each for each in questions)} of {len(questions)}")
    sys.exit("\n".join(lost) or None)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.setdefault("SEMCHAN_HOME", home)
        main()
