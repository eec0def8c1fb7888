"""A line for each file, hit or match."""

from collections import Counter
from collections.abc import Iterator

from semchan.cli.printers.style import Style
from semchan.matching.hits import Answer, Hit, Match
from semchan.search.highlights import highlights


class FilesPrinter:
    names_copies = True

    def __init__(self, style: Style) -> None:
        self._style = style
        self._printed: set[str] = set()

    def lines(self, answer: Answer) -> Iterator[str]:
        for path in (path for hit in answer.hits for path in (hit.path, *hit.copies)):
            if path not in self._printed:
                self._printed.add(path)
                yield self._style.path(path, "\n")


class CountPrinter:
    names_copies = False

    def __init__(self, style: Style) -> None:
        self._style = style

    def lines(self, answer: Answer) -> Iterator[str]:
        yield from self._style.query_heading(answer)
        counts: Counter[str] = Counter()
        for hit in answer.hits:
            counts[hit.path] += len(hit.matches) or 1
        yield from (f"{self._style.path(path, ':')}{count}\n" for path, count in counts.items())


class KeyLinePrinter:
    names_copies = False

    def __init__(self, style: Style, with_column: bool) -> None:
        self._style = style
        self._with_column = with_column

    def lines(self, answer: Answer) -> Iterator[str]:
        style = self._style
        if not self._with_column:  # an editor would take a heading for a place
            yield from style.query_heading(answer)
        for hit in answer.hits:
            path = style.path(hit.path, ":")
            pieces = [piece for match in hit.matches for piece in match.pieces()]
            for match in pieces or [_key_line(hit, answer.query)]:
                place = f"{path}{style.number(match.line)}:"
                shown = match.stripped() if style.is_terminal and not self._with_column else match
                text = style.text(shown.text, shown.spans, len(hit.path) + 6)
                if self._with_column:
                    yield from (f"{place}{column}:{text}\n" for column in _byte_columns(hit, match))
                else:
                    yield f"{place}{text}\n"
            yield from style.explanation(hit)


def _key_line(hit: Hit, query: str) -> Match:
    return Match(hit.line, hit.key_text, highlights(hit.key_text, query), hit.offset or 0)


def _byte_columns(hit: Hit, piece: Match) -> list[int]:
    """Where each match of a regular expression starts, or else the first word of the query."""
    starts = [start for start, _ in piece.spans] or [len(piece.text) - len(piece.text.lstrip())]
    before = piece.offset
    if not hit.matches:
        starts = starts[:1]
    elif before:
        line = next(match.text for match in hit.matches if match.line == piece.line)
        before = len(line[:before].encode())
    return [before + len(piece.text[:start].encode()) + 1 for start in starts]
