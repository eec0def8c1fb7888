"""The command audit."""

import os
import sys
from json import dumps

from semchan.audit import checklist
from semchan.audit.baseline import read_baseline
from semchan.audit.formats import html, json, markdown, sarif, text
from semchan.audit.report import Report
from semchan.cli import console
from semchan.cli.flags.commands import Audit
from semchan.cli.opening import open_paths
from semchan.cli.printers.types import list_types
from semchan.cli.report_file import check_writable, replace_file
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
        if arguments.format == "json":
            print(dumps({"topics": list(map(json.topic_as_json, topics))}, indent=2))
        else:
            print("\n".join(visible(f"{topic.id:19} {topic.title}") for topic in topics))
        return True
    output, without = arguments.output, tuple(arguments.without)
    if output != "-":
        check_writable(output)
    baseline = None if arguments.baseline is None else read_baseline(arguments.baseline)
    with open_paths(arguments, home, arguments.operands) as (workspace, filters):
        with workspace.surveying():
            from semchan.audit.runner import AuditRequest, check_aside, run_checklist

        own = [p for topic in listed for p in topic.patterns] if arguments.checklist else []
        regexes = {text for each in own for text in (each.regex, each.unless, each.file_has)}
        check_aside(sorted(regexes - {""}))
        update = not arguments.no_update
        request = AuditRequest(listed, topics, filters, arguments.top, update, without, baseline)
        if arguments.reach:
            request = request._replace(reach="all")
        elif _form(arguments) == "html" and not without:  # its table says what each route reaches
            request = request._replace(reach="calls")
        report = run_checklist(workspace, request._replace(observer=workspace.observer))
    content = _render(report, arguments)
    matched = sum(bool(section.places) for section in report.sections)
    if output == "-":
        sys.stdout.write(content)
    else:
        replace_file(output, content)
        console.note(f"wrote {output}: places to read for {matched} of {len(topics)} topics")
    return matched > 0


def _form(arguments: Audit) -> str:
    extension = os.path.splitext(arguments.output)[1].lower()
    return arguments.format or _FORMAT_OF_EXTENSION.get(extension, "text")


def _render(report: Report, arguments: Audit) -> str:
    if (form := _form(arguments)) != "text":
        return _RENDERERS[form](report)
    is_terminal = arguments.output == "-" and sys.stdout.isatty()
    return text.render(report, console.wants_colour(arguments.color, is_terminal))
