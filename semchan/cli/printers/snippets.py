"""Whole snippets: grep's lines for a pipe, or a heading and a few lines for a terminal."""

from collections.abc import Iterator

from semchan.cli.printers.style import Style
from semchan.search.request import Answer, Hit
from semchan.text.display import FAINT, NUMBER

FOLDED_LINES = 5


class SnippetPrinter:
    def __init__(self, style: Style, heading: bool, folds: bool) -> None:
        self._style = style
        self._heading = heading
        self._folds = folds
        self._has_printed = False

    def lines(self, answer: Answer) -> Iterator[str]:
        if self._style.names_queries:
            yield from self._separator()
            yield from self._style.query_heading(answer)
            self._has_printed = False
        for hit in answer.hits:
            yield from self._separator()
            yield from self._snippet(hit, answer.query)

    def _separator(self) -> Iterator[str]:
        if self._has_printed:
            yield "\n" if self._heading else "--\n"
        self._has_printed = True

    def _snippet(self, hit: Hit, query: str) -> Iterator[str]:
        style = self._style
        if self._heading:
            span = style.paint(f"{hit.start_line}-{hit.end_line}", NUMBER)
            remark = style.paint(f"  score {hit.score:.2f}" + "  stale" * hit.stale, FAINT)
            yield f"{style.path(hit.path, ':')}{span}{remark}\n"
        yield from style.explanation(hit)
        numbered = list(
            enumerate([*hit.before, *hit.lines, *hit.after], hit.start_line - len(hit.before))
        )
        if self._folds:
            numbered = hit.around_key_line(FOLDED_LINES)
        width = len(str(numbered[-1][0])) if self._heading and style.is_terminal else 0
        prefixes = {mark: "" if self._heading else style.path(hit.path, mark) for mark in ":-"}
        for number, line in numbered:
            mark = ":" if hit.start_line <= number <= hit.end_line else "-"
            text = style.text(line, query, width + 1 if self._folds else None)
            yield f"{prefixes[mark]}{style.paint(str(number).rjust(width), NUMBER)}{mark}{text}\n"
