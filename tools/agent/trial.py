"""Let a model work on one task, and record its calls. A run is a task's number and a side.

TRIALS names a folder with tasks.json, where each task has a repository, a commit and a question.
The records go there too. A model is told only to run `start RUN`, such as `start 3-shell`.
"""

import json
import os
import sys
from pathlib import Path

from tools.agent.sides import folder_of, server_in, shell

_INSTRUCTION = """{question}

Work as a coding agent would, and stop as soon as you are confident. You can reach the repository
only in the way below: open none of its files by other means, and do not use its history.

{side}

Give your answer, as {form}, with:
    {program} answer {run} PLACE...
"""
_SERVER = """Call the tools of this MCP server with:
    {program} call {run} TOOL 'JSON ARGUMENTS'
Its instructions: {instructions}
Its tools: {tools}"""
_SHELL = """Run a command in the repository, where ripgrep (rg) and sed are the only programs:
    {program} call {run} 'COMMAND'"""


def main() -> None:
    action, run, *given = sys.argv[1:]
    trials, (number, side) = Path(os.environ["TRIALS"]), run.split("-")
    task = json.loads((trials / "tasks.json").read_text())[int(number)]
    folder = folder_of(task, Path(os.environ["CLONES"]), trials / "checkouts")
    pyz, names = Path(os.environ.get("PYZ", "semchan.pyz")), {"program": trials / "run", "run": run}
    if action == "start" and side == "shell":
        print(_INSTRUCTION.format(side=_SHELL.format(**names), **task, **names))
        return
    if action == "start":
        with server_in(folder, pyz) as server:
            hello = server.ask("initialize", {"protocolVersion": "2025-11-25"})["result"]
            tools = json.dumps(server.ask("tools/list", {})["result"]["tools"])
        offer = _SERVER.format(instructions=hello["instructions"], tools=tools, **names)
        print(_INSTRUCTION.format(side=offer, **task, **names))
        return
    if action == "answer":
        step, output = {"answer": given}, "Recorded. You are done."
    elif side == "shell":
        step, output = {"run": given[0]}, shell(given[0], folder)
    else:
        step = {"tool": given[0], "arguments": json.loads(given[1])}
        with server_in(folder, pyz) as server:
            output = server.call(*step.values())
    with open(trials / f"{run}.jsonl", "a") as record:
        print(json.dumps(step), file=record)
    print(output)


if __name__ == "__main__":
    main()
