"""What the text printers share: paths, colour, highlights, and keeping hostile text harmless."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from semchan.cli.console import wants_colour
from semchan.cli.flags.groups import Colour
from semchan.cli.requests import working_folder
from semchan.matching.as_json import JsonPaths
from semchan.matching.hits import Answer, Hit
from semchan.search.highlights import highlights, marked
from semchan.text.display import (
    BOLD,
    FAINT,
    MATCH,
    NUMBER,
    PATH,
    cropped,
    paint,
    some_of,
    visible,
    window,
)
from semchan.text.lines import Span
from semchan.workspace.workspace import Workspace


def style_for(flags: Colour, workspace: Workspace) -> "Style":
    root, is_terminal = workspace.root, sys.stdout.isatty()
    return Style(root, working_folder(root), is_terminal, wants_colour(flags.color, is_terminal))


def json_paths(workspace: Workspace) -> JsonPaths:
    """The `JsonPaths` for a workspace.

    Repositories are named from the current directory, as paths are in the text shapes.
    """
    here = working_folder(workspace.root)
    several = workspace.repositories if workspace.has_several else []
    return JsonPaths({each.folder: os.path.relpath(each.tree.root, here) for each in several})


@lru_cache(maxsize=1024)
def _relative(root: str, path: str, here: str) -> str:
    return os.path.relpath(os.path.join(root, path), here)


class Style(NamedTuple):
    root: str
    here: str
    is_terminal: bool
    colour: bool
    null: bool = False
    explain: bool = False
    names_queries: bool = False

    @property
    def is_for_eyes(self) -> bool:
        """Whether a person reads the output: it goes to a terminal, or colour is forced.

        Forced colour ends up in a pager, which obeys escapes as a terminal does.
        """
        return self.is_terminal or self.colour

    def paint(self, text: str, code: str) -> str:
        return paint(text, code, self.colour)

    def path(self, path: str, separator: str) -> str:
        shown = _relative(self.root, path, self.here)
        if self.is_for_eyes:
            shown = visible(shown)
        elif not self.null:  # a line feed in a name could forge a result
            shown = re.sub(r"[\x00-\x08\x0a-\x1f\x7f]", lambda match: visible(match[0]), shown)
        return self.paint(shown, PATH) + ("\0" if self.null else separator)

    def some_paths(self, paths: Sequence[str]) -> str:
        return visible(some_of(_relative(self.root, path, self.here) for path in paths))

    def number(self, number: int | str) -> str:
        return self.paint(str(number), NUMBER)

    def text(self, line: str, spans: Sequence[Span] = (), margin: int | None = None) -> str:
        """A line as printed: for a person, made safe and with its spans highlighted.

        With a margin, a terminal gets the line cropped to fit beside it.
        """
        if not self.is_for_eyes:
            return line
        if self.is_terminal and margin is not None:
            line, spans = _fitted(
                line, spans, max(40, shutil.get_terminal_size().columns - margin - 2)
            )
        return marked(line, spans, visible, lambda match: self.paint(match, MATCH))

    def marks(self, line: str, query: str) -> Sequence[Span]:
        return highlights(line, query) if self.is_for_eyes else ()

    def query_heading(self, answer: Answer) -> Iterator[str]:
        if self.names_queries:
            yield self.paint(f"# {visible(answer.query)}", BOLD) + "\n"
        if self.explain and (source := answer.source):
            lines = [f"terms from the {source.name}, at strength {source.strength:.2f}"]
            lines += (f"  {cropped(' '.join(each.split()), 300)}" for each in source.evidence)
            yield from (self.paint(f"# {visible(line)}", FAINT) + "\n" for line in lines)

    def explanation(self, hit: Hit) -> Iterator[str]:
        if self.explain:
            shares = ", ".join(f"{n} {s:+.2f}" for n, s in hit.shares.items() if round(s, 2))
            text = f"# score {hit.score:.2f}: {shares}; distance {hit.distance:.2f}"
            yield self.paint(text, FAINT) + "\n"


def _fitted(line: str, spans: Sequence[Span], width: int) -> tuple[str, list[Span]]:
    """The part around the first span, with the spans moved to where they then are."""
    focus = spans[0][0] if spans else len(line) - len(line.lstrip())
    part = window(len(line), max(20, width - 3 * line[:width].count("\t")), focus)
    lead = "…" * (part.start > 0)

    def moved(column: int) -> int:
        return len(
            (lead + line[part.start : min(max(column, part.start), part.stop)]).expandtabs(4)
        )

    text = (lead + line[part]).expandtabs(4) + "…" * (part.stop < len(line))
    return text, [(moved(start), moved(end)) for start, end in spans if start < part.stop]
