"""A plain list of matching lines, as ripgrep prints it. Headings also name each definition."""

from collections.abc import Iterator

from semchan.cli.printers.style import Style
from semchan.matching.hits import Answer, Hit
from semchan.matching.passages import is_over_long
from semchan.text.display import BOLD, visible


class MatchPrinter:
    names_copies = False

    def __init__(self, style: Style, heading: bool, has_context: bool) -> None:
        self._style = style
        self._heading = heading
        self._has_context = has_context

    def lines(self, answer: Answer) -> Iterator[str]:
        previous: Hit | None = None
        for hit in answer.hits:
            yield from self._divider(previous, hit)
            yield from self._hit(hit)
            previous = hit

    def _divider(self, previous: Hit | None, hit: Hit) -> Iterator[str]:
        style = self._style
        if self._heading and not (
            previous and (previous.path, previous.symbol) == (hit.path, hit.symbol)
        ):
            symbol = style.paint(f"  {visible(hit.symbol)}", BOLD) if hit.symbol else ""
            yield "\n" * bool(previous) + f"{style.path(hit.path, '')}{symbol}\n"
        elif previous and self._has_context:
            follows = previous.end_line + len(previous.after) + 1 == hit.start_line - len(
                hit.before
            )
            if previous.path != hit.path or not follows:
                yield "--\n"

    def _hit(self, hit: Hit) -> Iterator[str]:
        style = self._style
        spans = {match.line: match.spans for match in hit.matches}
        for number, line in hit.in_context():
            mark = ":" if number in spans else "-"
            prefix = "" if self._heading else style.path(hit.path, mark)
            margin = len(str(number)) + 1 if is_over_long(line) else None
            text = style.text(line, spans.get(number, ()), margin)
            yield f"{prefix}{style.number(number)}{mark}{text}\n"
