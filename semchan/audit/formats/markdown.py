"""Markdown. Whatever came from the repository sits in a code span or fence that it cannot close."""

import re

from semchan.audit.report import PURPOSE, Report, remarks, route_of
from semchan.text.display import cropped, visible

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
    lines += [f"- Note: {_span(str(note))}" for note in report.notes]
    for section in report.sections:
        lines += ["", f"## {_prose(section.heading)}", "", section.tally]
        for place in section.shown:
            hit = place.hit
            code = "\n".join(
                f"{number:>5}  {visible(cropped(line, _LINE_CHARS))}".rstrip()
                for number, line in hit.around_key_line(_SHOWN_LINES)
            )
            fence = _backticks(code, 3)
            where = _span(f"{hit.path}:{hit.start_line}-{hit.end_line}")
            where += f" in {_span(hit.symbol)}" if hit.symbol else ""
            where += f": {_span(route)}" if (route := route_of(place)) else ""
            where += "".join(f" ({_span(remark)})" for remark in remarks(place))
            lines += ["", where, "", fence, code, fence]
        if not section.places:
            lines += ["", section.why_empty]
    return "\n".join(lines) + "\n"
