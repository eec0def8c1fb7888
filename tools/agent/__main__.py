"""Replay each task in tasks.toml both ways, check that both reach its lines, and compare."""

import argparse
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from tools.agent.replay import Step, through_server, through_shell
from tools.checkouts import check_out, clone_of
from tools.quality.labels import AUDIT_LABELS, read_labels

TASKS = Path(__file__).with_name("tasks.toml")
# A preview may be cropped, so a line counts as reached by its start.
_LINE_START = 40


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def problems(task: dict[str, Any], steps: list[Step]) -> list[str]:
    """A script must reach each needed line, and may read only files that it was told of."""
    seen, found = "", []
    for step in steps:
        found += (f"reads {path} unprompted" for path in step.reads if path not in seen)
        seen += f" {_squeezed(step.output)}"
    missing = (line for line in task["needed"] if _squeezed(line)[:_LINE_START] not in seen)
    return [*found, *(f"misses `{line}`" for line in missing)]


def _folder(task: dict[str, Any], given: argparse.Namespace) -> Path:
    name, repository, commit, root, _ = read_labels(AUDIT_LABELS / f"{task['application']}.tsv")
    if "rev" in task:
        return clone_of(repository, given.clones)
    return check_out(repository, commit, root, given.clones, given.checkouts / name)


def _row(name: str, server: list[Step], shell: list[Step]) -> str:
    ours, theirs = (sum(len(step.output) for step in steps) for steps in (server, shell))
    return f"{name:44}{len(server):6}{len(shell):6}{ours:9,}{theirs:9,}{ours / theirs:7.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--checkouts", type=Path, required=True)
    parser.add_argument("--pyz", type=Path, default=Path("semchan.pyz"))
    parser.add_argument("--only", default="", help="the tasks whose name has this")
    parser.add_argument("--show", action="store_true", help="print each call and its answer")
    given = parser.parse_args()
    every_server: list[Step] = []
    every_shell: list[Step] = []
    failures: list[str] = []
    print(f"{'':44}{'calls':>12}{'characters':>18}")
    print(f"{'':44}{'server':>6}{'shell':>6}{'server':>9}{'shell':>9}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as home:
        for task in tomllib.loads(TASKS.read_text())["task"]:
            if given.only not in (name := f"{task['application']}: {task['name']}"):
                continue
            folder = _folder(task, given)
            server = through_server(task, folder, given.pyz.resolve(), home)
            shell = through_shell(task, folder)
            for step in [*server, *shell] * given.show:
                print(f">>> {step.call} [{len(step.output):,}]\n{step.output}")
            print(_row(name, server, shell), flush=True)
            for side, steps in (("server", server), ("shell", shell)):
                failures += (f"{name}: the {side} script {each}" for each in problems(task, steps))
            every_server += server
            every_shell += shell
    print(_row("all", every_server, every_shell))
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
