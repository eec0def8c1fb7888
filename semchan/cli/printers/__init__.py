"""One printer for each shape of output. Each turns an answer into lines of text."""

import sys
from collections.abc import Iterator
from typing import Protocol

from semchan.cli.console import wants_colour
from semchan.cli.flags.groups import Output
from semchan.cli.printers.brief import FilesPrinter, KeyLinePrinter
from semchan.cli.printers.json_lines import JsonPrinter
from semchan.cli.printers.snippets import SnippetPrinter
from semchan.cli.printers.style import Style
from semchan.search.request import Answer


class Printer(Protocol):
    def lines(self, answer: Answer) -> Iterator[str]: ...


def printer_for(
    flags: Output, root: str, here: str, regex: str | None, query_count: int
) -> Printer:
    shape = flags.shape
    if shape == "json":
        return JsonPrinter(flags.explain)
    is_terminal = sys.stdout.isatty()
    style = Style(
        root,
        here,
        is_terminal,
        wants_colour(flags.color, is_terminal),
        flags.null,
        regex,
        flags.explain,
        names_queries=query_count > 1,
    )
    if shape == "files":
        return FilesPrinter(style)
    if shape:
        return KeyLinePrinter(style, with_column=shape == "vimgrep")
    wants_context = {flags.before, flags.after, flags.context} != {None}
    folds = is_terminal and not flags.full and not wants_context
    return SnippetPrinter(style, is_terminal if flags.heading is None else flags.heading, folds)
