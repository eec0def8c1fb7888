"""What the text printers share: paths, colour, highlights, and keeping hostile text harmless."""

import os
import re
import shutil
from collections.abc import Iterator
from typing import NamedTuple

from semchan.search.highlights import highlights, marked
from semchan.search.request import Answer, Hit
from semchan.text.display import BOLD, FAINT, MATCH, PATH, cropped, paint, visible


class Style(NamedTuple):
    root: str
    here: str
    is_terminal: bool
    colour: bool
    null: bool = False
    regex: str | None = None
    explain: bool = False
    names_queries: bool = False

    @property
    def is_for_eyes(self) -> bool:
        """Forced colour ends up in a pager, which obeys escapes as a terminal does."""
        return self.is_terminal or self.colour

    def paint(self, text: str, code: str) -> str:
        return paint(text, code, self.colour)

    def path(self, path: str, separator: str) -> str:
        shown = os.path.relpath(os.path.join(self.root, path), self.here)
        if self.is_for_eyes:
            shown = visible(shown)
        elif not self.null:  # a line feed in a name could forge a result
            shown = re.sub(r"[\x00-\x08\x0a-\x1f\x7f]", lambda match: visible(match[0]), shown)
        return self.paint(shown, PATH) + ("\0" if self.null else separator)

    def text(self, line: str, query: str, margin: int | None = None) -> str:
        """With a margin, a terminal gets the line cropped to fit beside it."""
        if not self.is_for_eyes:
            return line
        if self.is_terminal and margin is not None:
            line = line.expandtabs(4)
            width = max(40, shutil.get_terminal_size().columns - margin - 2)
            line = cropped(line, width, self.column(line, query))
        spans = highlights(line, query, self.regex)
        return marked(line, spans, visible, lambda match: self.paint(match, MATCH))

    def column(self, line: str, query: str) -> int:
        spans = highlights(line, query, self.regex)
        return spans[0][0] if spans else len(line) - len(line.lstrip())

    def query_heading(self, answer: Answer) -> Iterator[str]:
        if self.names_queries:
            yield self.paint(f"# {visible(answer.query)}", BOLD) + "\n"

    def explanation(self, hit: Hit) -> Iterator[str]:
        if self.explain:
            shares = ", ".join(f"{n} {s:+.2f}" for n, s in hit.shares.items() if round(s, 2))
            text = f"# score {hit.score:.2f}: {shares}; distance {hit.distance:.2f}"
            yield self.paint(text, FAINT) + "\n"
