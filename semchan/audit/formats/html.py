"""The report as one offline HTML page with no script.

Its content security policy forbids loading anything, should escaping fail.
"""

import html
import os
from collections import Counter
from collections.abc import Iterable, Iterator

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
)
from semchan.audit.routes.route import Route
from semchan.search.highlights import highlights, marked
from semchan.text.display import cropped, plural, visible

_MOST_FOLDERS = 16
_SHOWN_LINES = 9
# Further places get one line each, so that a page with thousands stays readable.
_MOST_SNIPPETS, _MOST_CHAINS = 10, 3
_LINE_CHARS = 300
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def _text(text: str) -> str:
    return html.escape(visible(text))


def _overview(sections: list[TopicReport]) -> Iterator[str]:
    folder_of = folders_of(sections, _MOST_FOLDERS)
    folders, has_rest = sorted(set(folder_of.values()) - {""}), "" in folder_of.values()
    yield '<h2 id="overview">Topics by directory</h2><div class="scroll"><table class="map">'
    yield "<tr><td></td>"
    for name in ["total", *folders, "elsewhere"] if has_rest else ["total", *folders]:
        yield f'<th scope="col"><span>{_text(name)}</span></th>'
    yield "</tr>"
    for number, section in enumerate(sections, 1):
        link = f'<a href="#topic-{number}">{number}. {_text(section.topic.title)}</a>'
        yield f'<tr><th scope="row">{link}</th>'
        counts = Counter(folder_of[place.hit.path] for place in section.places)
        cells = [counts.pop(folder, 0) for folder in folders]
        if has_rest:
            cells.append(counts.total())
        yield f'<td class="total">{len(section.places):,}{"+" * section.more}</td>'
        if section.places:
            # One shade for each power of ten.
            yield "".join(
                f'<td class="n{min(len(str(n)), 3) * bool(n)}">{n or ""}</td>' for n in cells
            )
        else:
            why = section.why_empty.partition(".")[0].lower()
            yield f'<td class="none" colspan="{max(1, len(cells))}">{why}</td>'
        yield "</tr>"
    yield "</table></div>"


def _code(numbered: list[tuple[int, str]], key_line: int, wording: str) -> str:
    rows = []
    for number, whole in numbered:
        line = cropped(whole, _LINE_CHARS)
        spans = highlights(line, wording) if number == key_line else []
        code = marked(line, spans, _text, "<mark>{}</mark>".format)
        kind = "line key" if number == key_line else "line"
        rows.append(f'<span class="{kind}"><span class="number">{number}</span>{code}\n</span>')
    return f"<pre>{''.join(rows)}</pre>"


def _tags(texts: Iterable[str]) -> str:
    return "".join(f' <span class="remark">{_text(each)}</span>' for each in texts)


def _remarks(place: Place) -> str:
    return _tags(remarks(place))


def _where(place: Place) -> str:
    return f"<code>{_text(place.hit.path)}:{place.hit.line}</code>{_remarks(place)}"


def _table(
    summary: str, headings: list[str], rows: Iterable[list[str]], is_open: bool
) -> Iterator[str]:
    yield f"<details{' open' * is_open}><summary>{summary}</summary>"
    yield '<table class="list"><tr>'
    yield "".join(f"<th>{heading}</th>" for heading in headings) + "</tr>"
    yield from (f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    yield "</table></details>"


def _list(items: Iterable[str]) -> str:
    return "".join(f"<div><code>{_text(cropped(each, _LINE_CHARS))}</code></div>" for each in items)


def _reached(report: Report) -> dict[Route, list[str]]:
    """For each route: the topics whose places it leads to, each with a count and a link."""
    found: dict[Route, list[str]] = {}
    for number, section in enumerate(report.filled, 1):
        chains = [chain for place in section.places for chain in place.chains or ()]
        sure = {chain.route for chain in chains if chain.is_resolved}
        for route, count in Counter(chain.route for chain in chains).items():
            label = f"{_text(section.topic.id)}&nbsp;{count}{'?' * (route not in sure)}"
            found.setdefault(route, []).append(f'<a href="#topic-{number}">{label}</a>')
    return found


def _entry_points(section: TopicReport, reached: dict[Route, list[str]]) -> Iterator[str]:
    """An HTML table of all a topic's entry points, sorted by path, however short the report is."""
    pairs = [(place.entry_point, place) for place in section.places if place.entry_point]
    pairs.sort(
        key=lambda pair: (not pair[0].path.startswith("/"), pair[0].path.lower(), pair[0].method)
    )
    everywhere = [text for text, count in section.common_guards if count == len(pairs) > 1]
    rows = [
        [
            _text(route.method),
            f"<code>{_text(cropped(route.path, _LINE_CHARS))}</code>",
            _list(guards_of(place, everywhere))
            or f'<span class="open">{"no other" if everywhere else "none"}</span>',
            ", ".join(reached.get(route, ())),
            _text(cropped(route.handler.name, _LINE_CHARS))
            + f"<div><small>{_where(place)}</small></div>",
        ]
        for route, place in pairs
    ]
    if everywhere:
        yield f'<div class="asked">Before every route: {_list(everywhere)}</div>'
    if reached and rows:
        yield '<p class="asked">Reaches: how many places of a topic a route leads to; '
        yield "with a question mark if every chain is only possible.</p>"
    if rows:
        headings = ["Method", "Path", "Guards", "Reaches", "Handler"]
        yield from _table(f"The table of {plural(len(rows), 'entry point')}", headings, rows, True)


def _other_changes(review: list[ChangeGroup]) -> Iterator[str]:
    rows = (
        [
            _text(first.symbol),
            f"<code>{_text(cropped(first.text, 160))}</code>",
            f"<code>{_text(first.old_path if first.is_removed else first.path)}:{first.line}</code>"
            + _tags(change_remarks(ChangeGroup(first, alike))),
        ]
        for first, alike in review
    )
    yield "<section><h2>Other changes</h2>"
    yield from _table(plural(len(review), "change"), ["Function", "Line", "Place"], rows, True)
    yield "</section>"


def _further(places: list[Place]) -> Iterator[str]:
    rows = (
        [
            _text(each.hit.symbol),
            f"<code>{_text(cropped(each.hit.key_text.strip(), 160))}</code>",
            _where(each),
        ]
        for each in places
    )
    summary = plural(len(places), "more place")
    return _table(summary, ["Function", "Line", "Place"], rows, False) if places else iter(())


def _snippet(label: str, place: Place, wording: str) -> Iterator[str]:
    hit = place.hit
    name = _text(cropped(hit.symbol, _LINE_CHARS))
    where = _text(f"{hit.path}:{hit.start_line}-{hit.end_line}")
    yield f'<article id="place-{label}"{" class=removed" * place.removed}>'
    yield f"<h3>{label} <b>{name}</b> <code>{where}</code>{_remarks(place)}</h3>"
    if len(hit.lines) > _SHOWN_LINES:
        whole = _code(hit.around_key_line(len(hit.lines)), hit.line, wording)
        yield f"<details><summary>All {len(hit.lines)} lines</summary>{whole}</details>"
    yield _code(hit.around_key_line(_SHOWN_LINES), hit.line, wording)
    if chains := chain_lines(place, _MOST_CHAINS):
        yield f'<div class="chains">{_list(chains)}</div>'
    yield "</article>"


def _page(report: Report) -> Iterator[str]:
    title = f"Audit map of {_text(report.repository)}"
    with open(os.path.join(os.path.dirname(__file__), "report.css"), encoding="utf-8") as file:
        style = file.read()
    yield '<!doctype html><html lang="en"><head><meta charset="utf-8">'
    yield f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield f"<title>{title}</title><style>{style}</style></head>"
    yield f"<body><h1>{title}</h1><p>{PURPOSE}</p><dl>"
    for label, value in [*report.facts().items(), *(("Note", str(note)) for note in report.notes)]:
        yield f"<dt>{label}</dt><dd>{_text(value)}</dd>"
    yield "</dl>"
    yield from _overview(report.filled)
    if report.untouched:
        yield f'<p class="asked">{_text(report.untouched)}</p>'
    reached = _reached(report)
    for number, section in enumerate(report.filled, 1):
        yield f'<section id="topic-{number}"><h2>{number}. {_text(section.heading)}'
        yield '<a href="#overview">overview</a></h2>'
        asked = f". Asked: {'; '.join(section.topic.queries)}" * bool(section.topic.queries)
        yield f'<p class="asked">{section.tally}{_text(asked)}</p>'
        yield from _entry_points(section, reached)
        shown = [place for place in section.shown if not place.entry_point]
        for rank, place in enumerate(shown[:_MOST_SNIPPETS], 1):
            yield from _snippet(f"{number}.{rank}", place, section.wording)
        yield from _further(shown[_MOST_SNIPPETS:])
        yield "</section>" if section.places else f"<p>{section.why_empty}</p></section>"
    if report.changes and report.changes.review:
        yield from _other_changes(report.changes.review)
    yield "</body></html>\n"


def render(report: Report) -> str:
    return "\n".join(_page(report))
