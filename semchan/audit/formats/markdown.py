"""The report as Markdown.

Whatever came from the repository sits in a code span or fence that it cannot close.
"""

import re

from semchan.audit.report import (
    PURPOSE,
    Report,
    chain_lines,
    change_remarks,
    guards_of,
    remarks,
    route_of,
)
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
    for section in report.filled:
        lines += ["", f"## {_prose(section.heading)}", "", section.tally]
        lines += ["", _span(section.guard_summary)] if section.guard_summary else []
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
            said = [f"- Guard: {_span(guard)}" for guard in guards_of(place)]
            said += [f"- Reached {_span(line)}" for line in chain_lines(place, section.top)]
            lines += ["", *said] if said else []
        if not section.places:
            lines += ["", section.why_empty]
    if report.changes and report.changes.review:
        lines += ["", "## Other changes", ""]
        for group in report.changes.review:
            change = group.first
            where = _span(f"{change.old_path if change.is_removed else change.path}:{change.line}")
            where += f" in {_span(change.symbol)}" if change.symbol else ""
            notes = "".join(f" ({_span(each)})" for each in change_remarks(group))
            lines.append(f"- {where}: {_span(cropped(change.text, _LINE_CHARS))}{notes}")
    lines += ["", _prose(report.untouched)] if report.untouched else []
    return "\n".join(lines) + "\n"
