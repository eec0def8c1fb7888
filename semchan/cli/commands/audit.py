"""The command audit."""

import os
import sys

from semchan.audit import checklist
from semchan.audit.formats import html, json, markdown, sarif, text
from semchan.audit.report import Report
from semchan.audit.runner import run_checklist
from semchan.cli import console
from semchan.cli.flags.commands import Audit
from semchan.cli.opening import open_paths
from semchan.cli.printers.types import list_types
from semchan.errors import UsageError
from semchan.text.display import visible

_RENDERERS = {
    "json": json.render,
    "markdown": markdown.render,
    "sarif": sarif.render,
    "html": html.render,
}
_FORMAT_OF_EXTENSION = {
    ".json": "json",
    ".md": "markdown",
    ".sarif": "sarif",
    ".html": "html",
    ".htm": "html",
}


def run(arguments: Audit, home: str) -> bool:
    if arguments.type_list:
        return list_types(arguments)
    listed = checklist.read_checklist(arguments.checklist or checklist.BUILT_IN)
    topics = checklist.pick(listed, arguments.topics)
    if arguments.list_topics:
        for topic in topics:
            print(visible(f"{topic.id:20}{topic.title}"))
        return True
    output = arguments.output
    if output != "-":
        _check_writable(output)
    with open_paths(arguments, home, arguments.operands) as (workspace, filters):
        workspace.preload()
        report = run_checklist(workspace, topics, filters, arguments.top, not arguments.no_update)
    content = _render(report, arguments)
    matched = sum(bool(section.places) for section in report.sections)
    if output == "-":
        sys.stdout.write(content)
    else:
        with open(output, "w", encoding="utf-8", errors="replace") as file:
            file.write(content)
        console.note(f"wrote {output}: places to read for {matched} of {len(topics)} topics")
    return matched > 0


def _render(report: Report, arguments: Audit) -> str:
    extension = os.path.splitext(arguments.output)[1].lower()
    form = arguments.format or _FORMAT_OF_EXTENSION.get(extension, "text")
    if form != "text":
        return _RENDERERS[form](report)
    is_terminal = arguments.output == "-" and sys.stdout.isatty()
    return text.render(report, console.wants_colour(arguments.color, is_terminal))


def _check_writable(output: str) -> None:
    """Before the search, so that a slip does not cost a long run."""
    folder = os.path.dirname(output) or "."
    if os.path.isdir(output) or not os.access(
        folder if not os.path.exists(output) else output, os.W_OK
    ):
        raise UsageError(f"cannot write {output}; name a file in a folder that exists")
    # The repository could hold a link named audit.html that points at any file of the user's.
    if os.path.islink(output) and not os.path.abspath(output).startswith("/dev/"):
        raise UsageError(f"{output} is a symbolic link; name another file")
