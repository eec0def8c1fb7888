"""What the commands that search share: a workspace that shows its progress, and printing."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from semchan.cli import console
from semchan.cli.flags.commands import Search
from semchan.cli.printers import printer_for
from semchan.cli.requests import filters_from, options_from, settings_from, working_folder
from semchan.search.request import Query
from semchan.settings import Settings
from semchan.source.prefetch import prefetch_survey

if TYPE_CHECKING:
    from semchan.workspace import Results, Workspace


@contextmanager
def open_workspace(root: str, settings: Settings, quiet: bool = False) -> Iterator["Workspace"]:
    """A workspace that shows its progress on stderr."""
    from semchan.index.index import Observer
    from semchan.workspace import Workspace

    with console.ProgressLine() as line:
        observer = Observer() if quiet else Observer(console.note, line.update)
        workspace = Workspace(root, settings, observer)
        workspace.preload()
        yield workspace


def search_and_print(
    arguments: Search, home: str, root: str, prefixes: tuple[str, ...], queries: list[Query]
) -> bool:
    options = options_from(arguments, filters_from(arguments, root, prefixes))
    settings = settings_from(arguments, home)
    survey = prefetch_survey(root, settings)
    with open_workspace(root, settings, arguments.quiet) as workspace:
        results = workspace.search(queries, options, survey())
    if not arguments.quiet:
        printer = printer_for(arguments, root, working_folder(root), options.regex, len(queries))
        for answer in results.answers:
            sys.stdout.writelines(printer.lines(answer))
        sys.stdout.flush()
        _print_notes(results, hint_at_more=arguments.shape != "json")
    return any(answer.hits for answer in results.answers)


def _print_notes(results: "Results", hint_at_more: bool) -> None:
    for shared in results.notes:
        console.note(shared)
    for answer in results.answers:
        for own in answer.notes[len(results.notes) :]:
            console.note(f'"{answer.query}": {own}' if len(results.answers) > 1 else own)
    if hint_at_more and any(answer.more for answer in results.answers):
        console.note("more hits pass than are shown; raise -k, or -k 0 for all")
