"""The map for a terminal: each topic's places, a line each."""

from semchan.audit.report import NO_MATCH, PURPOSE, Report, busiest_folders
from semchan.text.display import BOLD, FAINT, NUMBER, PATH, cropped, paint, visible
from semchan.text.phrases import some_of

_LINE_CHARS = 90
_FOLDERS = 6


def render(report: Report, colour: bool = False) -> str:
    lines = [paint(f"Audit map of {visible(report.repository)}", BOLD, colour), PURPOSE, ""]
    lines += [f"{label:10}{visible(value)}" for label, value in report.facts().items()]
    lines += [f"{'Note':10}{visible(note)}" for note in report.notes]
    if folders := busiest_folders(report.sections)[:_FOLDERS]:
        listed = ", ".join(f"{visible(folder)} ({count})" for folder, count in folders)
        lines.append(f"{'Most in':10}{listed}")
    for section in report.sections:
        tag = paint(f"[{visible(section.topic.id)}]", FAINT, colour)
        lines += ["", f"{paint(visible(section.heading), BOLD, colour)} {tag}"]
        for hit in section.places:
            place = (
                f"{paint(visible(hit.path), PATH, colour)}:{paint(str(hit.line), NUMBER, colour)}"
            )
            code = visible(cropped(hit.key_text.strip(), _LINE_CHARS))
            symbol = paint(f"  in {visible(hit.symbol)}", FAINT, colour) if hit.symbol else ""
            symbol += f"  (also in {visible(some_of(hit.copies))})" if hit.copies else ""
            lines.append(f"  {place}: {code}{symbol}{'  (stale)' * hit.stale}")
        if not section.places:
            lines.append(paint(f"  {NO_MATCH}", FAINT, colour))
    return "\n".join(lines) + "\n"
