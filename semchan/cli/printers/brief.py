"""A line for each file, hit or match."""

from collections.abc import Iterator

from semchan.cli.printers.style import Style
from semchan.search.highlights import highlights
from semchan.search.results import Answer, Hit, Match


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
            key = Match(
                hit.line, hit.key_text, highlights(hit.key_text, answer.query), hit.offset or 0
            )
            for match in [piece for each in hit.matches for piece in each.pieces()] or [key]:
                place = f"{style.path(hit.path, ':')}{style.number(match.line)}:"
                shown = match.stripped() if style.is_terminal and not self._with_column else match
                text = style.text(shown.text, shown.spans, len(hit.path) + 6)
                if self._with_column:
                    yield from (f"{place}{column}:{text}\n" for column in _byte_columns(hit, match))
                else:
                    yield f"{place}{text}\n"
            yield from style.explanation(hit)


def _byte_columns(hit: Hit, match: Match) -> list[int]:
    """Where each match of a regular expression starts, or else the first word of the query."""
    starts = [start for start, _ in match.spans] or [len(match.text) - len(match.text.lstrip())]
    if not hit.matches:
        return [match.offset + len(match.text[: starts[0]].encode()) + 1]
    before = (
        len(next(m.text for m in hit.matches if m.line == match.line)[: match.offset].encode())
        if match.offset
        else 0
    )
    return [before + len(match.text[:start].encode()) + 1 for start in starts]
