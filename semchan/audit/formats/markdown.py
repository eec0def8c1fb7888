"""Markdown. Whatever came from the repository sits in a code span or fence that it cannot close."""

import re

from semchan.audit.report import NO_MATCH, PURPOSE, Report
from semchan.text.display import cropped, visible
from semchan.text.phrases import some_of

_SHOWN_LINES = 9
_LINE_CHARS = 200


def _backticks(content: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", content))])


def _span(text: str) -> str:
    ticks = _backticks(text, 1)
    padding = " " * (len(ticks) > 1)
    return f"{ticks}{padding}{visible(text)}{padding}{ticks}"


def _prose(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#!|~$]", r"\\\g<0>", visible(text))


def render(report: Report) -> str:
    lines = [f"# Audit map of {_span(report.repository)}", "", PURPOSE, ""]
    lines += [f"- {label}: {_span(value)}" for label, value in report.facts().items()]
    lines += [f"- Note: {_span(note)}" for note in report.notes]
    for section in report.sections:
        lines += ["", f"## {_prose(section.heading)}"]
        for hit in section.places:
            code = "\n".join(
                f"{number:>5}  {visible(cropped(line, _LINE_CHARS))}".rstrip()
                for number, line in hit.around_key_line(_SHOWN_LINES)
            )
            fence = _backticks(code, 3)
            place = _span(f"{hit.path}:{hit.start_line}-{hit.end_line}")
            place += f" in {_span(hit.symbol)}" if hit.symbol else ""
            place += f", also in {_span(some_of(hit.copies))}" if hit.copies else ""
            lines += ["", place + " (stale)" * hit.stale, "", fence, code, fence]
        if not section.places:
            lines += ["", NO_MATCH]
    return "\n".join(lines) + "\n"
