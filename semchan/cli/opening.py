"""Open the trees, and the workspace, that a command's PATHs name."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from semchan.cli import console
from semchan.cli.flags.commands import Command
from semchan.cli.flags.groups import Output, Where
from semchan.cli.requests import filters_from, revision_of, settings_from
from semchan.errors import UsageError
from semchan.index.progress import Observer
from semchan.search.request import SearchRequest
from semchan.settings import Settings
from semchan.source.git import has_dot_git, is_bare
from semchan.source.languages import type_named
from semchan.source.locate import Location, locate, relative
from semchan.source.paths import is_under
from semchan.source.revision import RevisionTree
from semchan.source.survey import Named
from semchan.source.tree import Tree, WorkTree
from semchan.workspace.filters import Filters

if TYPE_CHECKING:
    from semchan.matching.hits import Results
    from semchan.workspace.workspace import Workspace


def locate_whole(arguments: Command) -> Location:
    """Locate the trees for a command that works on whole repositories, one PATH for each."""
    location = locate(arguments.operands, revision_of(arguments) is not None)
    if len(location.prefixes) > len(location.trees):
        raise UsageError(f"{arguments.name} takes one PATH for each repository")
    return location


def trees_at(
    location: Location,
    settings: Settings,
    revision: str | None,
    paths: Sequence[str] = (),
    types: Sequence[str] = (),
) -> list[Tree]:
    """Make a location's trees, on disk or at a revision.

    The `paths`, from the location's root, and the `types` are searched whatever their kind.
    """
    trees: list[Tree] = []
    places = [os.path.join(location.root, path) for path in paths]
    for root in location.trees:
        if revision and len(location.trees) > 1 and not (has_dot_git(root) or is_bare(root)):
            console.note(f"the files in {root} that are in no repository have no {revision}")
            continue
        own = frozenset(relative(place, root) for place in places if is_under(place, root))
        named = Named(own - {""}, frozenset(map(type_named, types)))
        if revision is None:
            trees.append(WorkTree(root, settings, named))
        else:
            trees.append(tree := RevisionTree(root, settings, revision, named))
            tree.check_named_paths(revision)
    if not trees:
        raise UsageError("--rev needs git, but none of these folders is a repository")
    return trees


@contextmanager
def open_workspace(
    arguments: Command, home: str, location: Location, named: Sequence[str] = ()
) -> Iterator[tuple["Workspace", Filters]]:
    """Open a workspace that shows its progress on stderr, and yield it with the filters.

    `named` are those of the prefixes that the user typed.
    """
    from semchan.workspace.workspace import Workspace  # the MCP handshake should not wait for it

    where, revision = Where(arguments.given), revision_of(arguments)
    trees = trees_at(location, settings_from(arguments, home), revision, named, where.types)
    with console.ProgressLine() as line:
        is_quiet = Output(arguments.given).quiet
        observer = Observer() if is_quiet else Observer(console.note, line.update)
        yield (
            Workspace(location.root, trees, observer),
            filters_from(arguments, location.root, location.prefixes),
        )


def open_paths(
    arguments: Command, home: str, paths: Sequence[str]
) -> AbstractContextManager[tuple["Workspace", Filters]]:
    location = locate(paths, revision_of(arguments) is not None)
    return open_workspace(arguments, home, location, location.prefixes if paths else ())


def preloaded_search(workspace: "Workspace", request: SearchRequest) -> "Results":
    """Search, with the trees surveyed in a second process while this one imports numpy."""
    with workspace.surveying():
        for repository in workspace.repositories:
            repository.index.preload()
        from semchan.embed.builtin import builtin_embedder
        from semchan.search.searching import search

        builtin_embedder()
    return search(workspace, request)
