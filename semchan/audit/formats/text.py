"""The map for a terminal: each topic's places, a line each."""

from semchan.audit.places import Place
from semchan.audit.report import PURPOSE, Report, busiest_folders, remarks, route_of
from semchan.text.display import BOLD, FAINT, NUMBER, PATH, cropped, paint, visible

_LINE_CHARS = 90
_FOLDERS = 6


def _line(place: Place, colour: bool) -> str:
    hit, route = place.hit, route_of(place)
    where = f"{paint(visible(hit.path), PATH, colour)}:{paint(str(hit.line), NUMBER, colour)}"
    is_named = bool(place.entry_point and (place.entry_point.path or place.entry_point.handler))
    code = route if is_named else cropped(hit.key_text.strip(), _LINE_CHARS)
    symbol = f"  in {visible(hit.symbol)}" if hit.symbol and not is_named else ""
    said = "".join(f"  ({visible(remark)})" for remark in remarks(place))
    return f"  {where}: {visible(code)}{symbol and paint(symbol, FAINT, colour)}{said}"


def render(report: Report, colour: bool = False) -> str:
    lines = [paint(f"Audit map of {visible(report.repository)}", BOLD, colour), PURPOSE, ""]
    lines += [f"{label:10}{visible(value)}" for label, value in report.facts().items()]
    lines += [f"{'Note':10}{visible(str(note))}" for note in report.notes]
    if folders := busiest_folders(report.sections)[:_FOLDERS]:
        listed = ", ".join(f"{visible(folder)} ({count:,})" for folder, count in folders)
        lines.append(f"{'Most in':10}{listed}")
    for section in report.sections:
        tag = paint(f"[{visible(section.topic.id)}]", FAINT, colour)
        lines += ["", f"{paint(visible(section.heading), BOLD, colour)} {tag} {section.tally}"]
        lines += [_line(place, colour) for place in section.shown]
        if not section.places:
            lines.append(paint(f"  {section.why_empty}", FAINT, colour))
    return "\n".join(lines) + "\n"
