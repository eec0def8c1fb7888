"""Whole snippets: grep's lines for a pipe, or a heading and a few lines for a terminal."""

from collections.abc import Iterator

from semchan.cli.printers.style import Style
from semchan.matching.hits import Answer, Hit, Match
from semchan.text.display import BOLD, FAINT, some_of, visible

FOLDED_LINES = 5


class SnippetPrinter:
    def __init__(self, style: Style, heading: bool, folds: bool) -> None:
        self._style = style
        self._heading = self.names_copies = heading
        self._folds = folds
        self._has_printed = False

    def lines(self, answer: Answer) -> Iterator[str]:
        if self._style.names_queries:
            yield from self._separator()
            self._has_printed = False
        yield from self._style.query_heading(answer)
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
            span = style.number(f"{hit.start_line}-{hit.end_line}")
            symbol = style.paint(f"  {visible(hit.symbol)}", BOLD) if hit.symbol else ""
            if hit.others:
                symbol += f", with {visible(some_of(hit.others.values()))}"
            symbol += f", like {visible(hit.like)}" if hit.like else ""
            remark = style.paint(f"  score {hit.score:.2f}" + "  stale" * hit.stale, FAINT)
            yield f"{style.path(hit.path, ':')}{span}{symbol}{remark}\n"
            if hit.copies:
                yield style.paint(f"also in {style.some_paths(hit.copies)}", FAINT) + "\n"
        yield from style.explanation(hit)
        numbered = _folded(hit) if self._folds else hit.in_context()
        width = len(str(numbered[-1][0])) if self._heading and style.is_terminal else 0
        prefixes = {mark: "" if self._heading else style.path(hit.path, mark) for mark in ":-"}
        matches = {match.line: match.pieces() for match in hit.matches}
        for number, line in numbered:
            mark = ":" if hit.start_line <= number <= hit.end_line else "-"
            unmatched = Match(number, line, () if matches else style.marks(line, query))
            for piece in matches.get(number, [unmatched]):
                text = style.text(piece.text, piece.spans, width + 1 if self._folds else None)
                yield f"{prefixes[mark]}{style.number(str(number).rjust(width))}{mark}{text}\n"


def _folded(hit: Hit) -> list[tuple[int, str]]:
    """A few lines around the key line, every line that matches, and each function's first."""
    matching = {match.line: match.text for match in hit.matches}
    firsts = {line: hit.lines[line - hit.start_line] for line in hit.others}
    return sorted((dict(hit.around_key_line(FOLDED_LINES)) | firsts | matching).items())
