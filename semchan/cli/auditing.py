"""The command audit."""

import importlib
import os
import sys

from semchan.audit import checklist
from semchan.audit.formats import text
from semchan.cli import console, searching
from semchan.cli.arguments import Invocation
from semchan.errors import UsageError
from semchan.source.prefetch import prefetch_survey
from semchan.source.tree import locate
from semchan.text.display import visible

DEFAULT_PLACES = 5
_FORMAT_OF_EXTENSION = {
    ".json": "json",
    ".md": "markdown",
    ".sarif": "sarif",
    ".html": "html",
    ".htm": "html",
}


def audit(invocation: Invocation) -> bool:
    flags = invocation.flags
    if flags.get("type_list"):
        return searching.list_types()
    listed = checklist.read_checklist(flags.get("checklist", checklist.BUILT_IN))
    topics = checklist.pick(listed, flags.get("topic", ()))
    if flags.get("list_topics"):
        for topic in topics:
            print(visible(f"{topic.id:20}{topic.title}"))
        return True
    output = flags.get("output", "-")
    if output != "-":
        _check_writable(output)
    root, prefixes = locate(invocation.operands)
    options = searching.options_from(invocation, root, prefixes)
    options = options._replace(top=flags.get("top", DEFAULT_PLACES))
    survey = prefetch_survey(root, invocation.settings)

    from semchan.audit.running import run_checklist

    with searching.open_workspace(invocation, root) as workspace:
        report = run_checklist(workspace, topics, options, survey())
    form = flags.get("format") or _FORMAT_OF_EXTENSION.get(
        os.path.splitext(output)[1].lower(), "text"
    )
    if form == "text":
        is_terminal = output == "-" and sys.stdout.isatty()
        content = text.render(report, console.wants_colour(flags.get("color", "auto"), is_terminal))
    else:
        content = importlib.import_module(f"semchan.audit.formats.{form}").render(report)
    matched = sum(bool(section.places) for section in report.sections)
    if output == "-":
        sys.stdout.write(content)
    else:
        with open(output, "w", encoding="utf-8", errors="replace") as file:
            file.write(content)
        console.note(f"wrote {output}: places to read for {matched} of {len(topics)} topics")
    return matched > 0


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
