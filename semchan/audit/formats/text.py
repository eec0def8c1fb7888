"""The map for a terminal: each topic's places, a line each."""

from collections import Counter
from collections.abc import Iterator, Sequence

from semchan.audit.changes import ChangeGroup
from semchan.audit.places import Place
from semchan.audit.report import (
    PURPOSE,
    Report,
    TopicReport,
    chain_lines,
    change_remarks,
    folders_of,
    guards_of,
    remarks,
    route_of,
)
from semchan.text.display import BOLD, FAINT, NUMBER, PATH, cropped, paint, visible

_LINE_CHARS = 90
_FOLDERS = 6


def _row(place: tuple[str, int], code: str, aside: str, said: Sequence[str], colour: bool) -> str:
    where = f"{paint(visible(place[0]), PATH, colour)}:{paint(str(place[1]), NUMBER, colour)}"
    aside = aside and paint(f"  {visible(aside)}", FAINT, colour)
    return f"  {where}: {visible(code)}{aside}" + "".join(f"  ({visible(each)})" for each in said)


def _place(place: Place, everywhere: set[str], colour: bool) -> str:
    hit, route = place.hit, place.entry_point
    if route and (route.path or route.handler.name):
        code, aside = route_of(place), cropped(", ".join(guards_of(place, everywhere)), _LINE_CHARS)
    else:
        code, aside = cropped(hit.key_text.strip(), _LINE_CHARS), hit.symbol and f"in {hit.symbol}"
    return _row((hit.path, hit.line), code, aside, remarks(place), colour)


def _section(section: TopicReport, colour: bool) -> Iterator[str]:
    tag = paint(f"[{visible(section.topic.id)}]", FAINT, colour)
    yield from ("", f"{paint(visible(section.heading), BOLD, colour)} {tag} {section.tally}")
    if summary := section.guard_summary:
        yield paint(f"  {visible(summary)}", FAINT, colour)
    # The summary has the guards that stand before every route.
    everywhere = {
        t for t, count in section.common_guards if summary and count == len(section.places) > 1
    }
    for place in section.shown:
        yield _place(place, everywhere, colour)
        yield from (f"      {visible(line)}" for line in chain_lines(place, section.top))
    if not section.places:
        yield paint(f"  {section.why_empty}", FAINT, colour)


def _change(group: ChangeGroup, colour: bool) -> str:
    change = group.first
    place = change.old_path if change.is_removed else change.path, change.line
    code, aside = cropped(change.text, _LINE_CHARS), change.symbol and f"in {change.symbol}"
    return _row(place, code, aside, change_remarks(group), colour)


def render(report: Report, colour: bool = False) -> str:
    lines = [paint(f"Audit map of {visible(report.repository)}", BOLD, colour), PURPOSE, ""]
    lines += [f"{label:10}{visible(value)}" for label, value in report.facts().items()]
    lines += [f"{'Note':10}{visible(str(note))}" for note in report.notes]
    folders = folders_of(report.sections, _FOLDERS)
    counts = Counter(
        folders[each.hit.path] for section in report.sections for each in section.places
    )
    if listed := [f"{visible(name)} ({count:,})" for name, count in counts.most_common() if name]:
        lines.append(f"{'Most in':10}{', '.join(listed)}")
    lines += [line for section in report.filled for line in _section(section, colour)]
    if report.changes and report.changes.review:
        lines += ["", paint("Other changes", BOLD, colour)]
        lines += [_change(group, colour) for group in report.changes.review]
    if report.untouched:
        lines += ["", paint(visible(report.untouched), FAINT, colour)]
    return "\n".join(lines) + "\n"
