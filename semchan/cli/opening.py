"""Open the workspace that a command's PATHs name."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from semchan.cli import console
from semchan.cli.flags.commands import Command
from semchan.cli.flags.groups import Output, Where
from semchan.cli.requests import filters_from, settings_from
from semchan.index.progress import Observer
from semchan.search.request import Filters
from semchan.source.locate import locate
from semchan.source.tree import Tree
from semchan.workspace import Workspace


@contextmanager
def open_workspace(
    arguments: Command, home: str, paths: Sequence[str]
) -> Iterator[tuple[Workspace, Filters]]:
    """It shows its progress on stderr."""
    root, prefixes = locate(paths)
    with console.ProgressLine() as line:
        observer = (
            Observer() if Output(arguments.given).quiet else Observer(console.note, line.update)
        )
        workspace = Workspace([Tree(root, settings_from(arguments, home))], observer)
        yield workspace, filters_from(Where(arguments.given), root, prefixes)
