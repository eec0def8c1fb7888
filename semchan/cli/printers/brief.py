"""A line for each hit, or for each file."""

from collections.abc import Iterator

from semchan.cli.printers.style import Style
from semchan.search.request import Answer
from semchan.text.display import NUMBER


class FilesPrinter:
    def __init__(self, style: Style) -> None:
        self._style = style
        self._printed: set[str] = set()

    def lines(self, answer: Answer) -> Iterator[str]:
        for hit in answer.hits:
            if hit.path not in self._printed:
                self._printed.add(hit.path)
                yield self._style.path(hit.path, "\n")


class KeyLinePrinter:
    def __init__(self, style: Style, with_column: bool) -> None:
        self._style = style
        self._with_column = with_column

    def lines(self, answer: Answer) -> Iterator[str]:
        style = self._style
        if not self._with_column:  # an editor would take a heading for a place
            yield from style.query_heading(answer)
        for hit in answer.hits:
            place = f"{style.path(hit.path, ':')}{style.paint(str(hit.line), NUMBER)}:"
            text = hit.key_text
            if self._with_column:
                before = text[: style.column(text, answer.query)]
                place += f"{max(hit.column, 0) + len(before.encode()) + 1}:"
            elif style.is_terminal:
                text = text.strip()
            yield f"{place}{style.text(text, answer.query, len(hit.path) + 6)}\n"
            yield from style.explanation(hit)
