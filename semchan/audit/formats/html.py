"""One offline page with no script. Its policy forbids loading anything, should escaping fail."""

import html
import os
from collections import Counter
from collections.abc import Iterator

from semchan.audit.report import NO_MATCH, PURPOSE, Report, Section, busiest_folders, folder_of
from semchan.search.highlights import highlights, marked
from semchan.search.results import Hit
from semchan.text.display import cropped, visible
from semchan.text.phrases import some_of

_MOST_FOLDERS = 12
_SHOWN_LINES = 9
_LINE_CHARS = 300
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def _text(text: str) -> str:
    return html.escape(visible(text))


def _overview(sections: list[Section]) -> Iterator[str]:
    ranked = [folder for folder, _ in busiest_folders(sections)]
    folders = sorted(ranked[:_MOST_FOLDERS])
    has_rest = len(ranked) > len(folders)
    yield '<h2 id="overview">Topics by directory</h2><div class="scroll"><table><tr><td></td>'
    for name in [*folders, *["elsewhere"] * has_rest]:
        yield f'<th scope="col"><span>{_text(name)}</span></th>'
    yield "</tr>"
    for number, section in enumerate(sections, 1):
        link = f'<a href="#topic-{number}">{number}. {_text(section.topic.title)}</a>'
        yield f'<tr><th scope="row">{link}</th>'
        counts = Counter(folder_of(hit.path) for hit in section.places)
        cells = [counts.pop(folder, 0) for folder in folders] + [counts.total()] * has_rest
        if section.places:
            yield "".join(f'<td class="n{min(count, 3)}">{count or ""}</td>' for count in cells)
        else:
            yield f'<td class="none" colspan="{max(1, len(cells))}">no good match</td>'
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


def _place(label: str, hit: Hit, wording: str) -> Iterator[str]:
    where = _text(f"{hit.path}:{hit.start_line}-{hit.end_line}")
    symbol = f" in <code>{_text(hit.symbol)}</code>" if hit.symbol else ""
    remark = f"score {hit.score:.2f}" + ", stale" * hit.stale
    remark += f", also in {_text(some_of(hit.copies))}" if hit.copies else ""
    yield f'<article id="place-{label}">'
    yield f"<h3><b>{label}</b> <code>{where}</code>{symbol} <small>{remark}</small></h3>"
    if len(hit.lines) > _SHOWN_LINES:
        whole = _code(hit.around_key_line(len(hit.lines)), hit.line, wording)
        yield f"<details><summary>All {len(hit.lines)} lines</summary>{whole}</details>"
    yield _code(hit.around_key_line(_SHOWN_LINES), hit.line, wording) + "</article>"


def _page(report: Report) -> Iterator[str]:
    title = f"Audit map of {_text(report.repository)}"
    with open(os.path.join(os.path.dirname(__file__), "report.css"), encoding="utf-8") as file:
        style = file.read()
    yield '<!doctype html><html lang="en"><head><meta charset="utf-8">'
    yield f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield f"<title>{title}</title><style>{style}</style></head>"
    yield f"<body><h1>{title}</h1><p>{PURPOSE}</p><dl>"
    for label, value in [*report.facts().items(), *(("Note", note) for note in report.notes)]:
        yield f"<dt>{label}</dt><dd>{_text(value)}</dd>"
    yield "</dl>"
    yield from _overview(report.sections)
    for number, section in enumerate(report.sections, 1):
        yield f'<section id="topic-{number}"><h2>{number}. {_text(section.heading)}'
        yield '<a href="#overview">overview</a></h2>'
        yield f'<p class="asked">Asked: {_text("; ".join(section.topic.queries))}</p>'
        for rank, hit in enumerate(section.places, 1):
            yield from _place(f"{number}.{rank}", hit, section.wording)
        yield "</section>" if section.places else f"<p>{NO_MATCH}</p></section>"
    yield "</body></html>\n"


def render(report: Report) -> str:
    return "\n".join(_page(report))
