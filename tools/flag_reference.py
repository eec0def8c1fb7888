"""Write the tables of commands and flags in docs/commands.md from their declarations."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from semchan.cli.flags.base import Flag
from semchan.cli.flags.commands import COMMANDS

PAGE = Path(__file__).parents[1] / "docs/commands.md"
START, END = "<!-- `make docs` writes what follows. -->\n", "<!-- `make docs` stops here. -->\n"
_HEADINGS = {
    "what": "What to find",
    "where": "Where to look",
    "output": "Output",
    "index": "The index",
    "which files": "Which files count",
    "endpoint": "Endpoint",
    "chat model": "Chat model",
    "rescoring": "Rescoring",
}


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _spelling(flag: Flag[Any]) -> str:
    value = flag.options.get("metavar") or "|".join(flag.options.get("choices", ()))
    return f"`{', '.join(flag.names)} {value}".rstrip() + "`"


def _lines() -> Iterator[str]:
    yield from ("", "| Command | What it does |", "|---|---|")
    for name, command in COMMANDS.items():
        yield _row(f"`semchan {name} {command.usage}".rstrip() + "`", command.summary)
    users: dict[tuple[str, Flag[Any]], list[str]] = {}
    for name, command in COMMANDS.items():
        for declared in command.declared():
            users.setdefault(declared, []).append(name)
    # A flag stands under its one command, or else under its group's title.
    sections: dict[str, dict[str, list[Flag[Any]]]] = {}
    for (title, flag), names in sorted(users.items(), key=lambda pair: len(pair[1]) == 1):
        heading = f"Only for {names[0]}" if len(names) == 1 else _HEADINGS[title]
        sections.setdefault(heading, {}).setdefault(", ".join(names), []).append(flag)
    for heading, tables in sections.items():
        yield from ("", f"## {heading}")
        for commands, flags in tables.items():
            yield from ("", f"| For {commands} | What it does (default) |", "|---|---|")
            yield from (_row(_spelling(flag), flag.help) for flag in flags)
    yield ""


def updated(page: str) -> str:
    before, after = page.partition(START)[0], page.partition(END)[2]
    return before + START + "".join(f"{line}\n" for line in _lines()) + END + after


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text()))
