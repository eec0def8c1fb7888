"""Every request that a front end can make.

The modules that need numpy and LanceDB are imported where they are used, so that `status`,
`outline`, `refs` and the MCP handshake do not wait for them.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING

from semchan.errors import EmbedError, UnlistedError, UsageError
from semchan.index.progress import Changes, Observer, Progress
from semchan.notes import Note
from semchan.search.filters import Selector
from semchan.search.fusion import fused
from semchan.search.inventory.model import Inventory, InventoryRequest
from semchan.search.references import Defined, References
from semchan.search.request import Example, Filters, MatchRequest, ReferenceRequest, SearchRequest
from semchan.search.results import Answer, Coverage, Results
from semchan.source.changes import commit_id
from semchan.source.prefetch import prefetch_surveys
from semchan.source.revision import RevisionTree
from semchan.source.survey import Survey
from semchan.source.tree import Tree
from semchan.text.document import Document
from semchan.text.outline import Definition
from semchan.text.phrases import plural
from semchan.workspace.reading import example_in, read_searched_file
from semchan.workspace.references import find_definitions, find_references
from semchan.workspace.repository import Commit, Repository, with_snapshots
from semchan.workspace.rescorer import Rescorer
from semchan.workspace.scope import Scope
from semchan.workspace.status import Status, read_status, summed

if TYPE_CHECKING:
    from semchan.embed.identity import ModelIdentity
    from semchan.index.index import Snapshot


class Workspace:
    """Paths are relative to `root`. Only one thread at a time may search or refresh."""

    def __init__(self, root: str, trees: Sequence[Tree], observer: Observer | None = None) -> None:
        self.root = root
        self.settings = trees[0].settings
        self._observer = observer or Observer()
        self._rescorer = Rescorer(self.settings, self._observer.notify)
        self.repositories = [
            Repository(tree, f"{tree.root}/"[len(self.root.rstrip("/")) + 1 :], self._observer)
            for tree in trees
        ]

    def preload(self) -> None:
        """For a process that is about to search: survey the trees while the index loads."""
        prefetch_surveys([repository.tree for repository in self.repositories])
        for repository in self.repositories:
            repository.index.preload()

    @contextmanager
    def surveyed(self) -> Iterator[dict[str, Survey]]:
        """Within the block, this thread's requests see one list of files. By repository folder."""
        with ExitStack() as stack:
            yield {r.folder: stack.enter_context(r.tree.surveyed()) for r in self.repositories}

    def at(self, revision: str, path: str | None = None) -> "Workspace":
        """The repositories as they are in a commit; with `path`, only the one that holds it."""
        repositories = self.repositories if path is None else [self.repository_of(path)]
        trees = [each.tree for each in repositories if each.tree.commit()]
        if not trees:
            raise UsageError(f"there is no commit in {self.root}, so there is no {revision}")
        past = [RevisionTree(tree.root, self.settings, revision, tree.named) for tree in trees]
        return Workspace(self.root, past, self._observer)

    def refresh(self, rebuild: bool = False) -> Changes:
        def verify(snapshots: dict[Repository, "Snapshot"]) -> Changes:
            for repository, snapshot in snapshots.items():
                with repository.using_index():
                    snapshot.check()
                    snapshot.store.verify(snapshot.meta.model.dimensions)
            return Changes(
                *map(sum, zip(*(each.changes for each in snapshots.values()), strict=True))
            )

        return with_snapshots(
            self.repositories, verify, rebuild="everything" if rebuild else "refused"
        )

    def verify(self) -> list[str]:
        """Compare each stored index with its checksums and its tree. Nothing is changed."""
        from semchan.workspace.verification import disagreements

        return [each for repository in self.repositories for each in disagreements(repository)]

    def search(self, request: SearchRequest) -> Results:
        try:
            return self._search(request)
        except EmbedError as error:
            if request.mode != "keyword" or self.settings.endpoint is None:
                raise
            self._observer.notify(f"{error}; meanwhile, words are found in an index of their own")
            return self._without_endpoint._search(request)

    @cached_property
    def _without_endpoint(self) -> "Workspace":
        trees = [copy(repository.tree) for repository in self.repositories]
        for tree in trees:
            tree.settings = self.settings._replace(endpoint=None)
        return Workspace(self.root, trees, self._observer)

    def _search(self, request: SearchRequest) -> Results:
        from semchan.workspace.searching import Search, check_patterns

        repositories = self._touched_by(request.filters)
        check_patterns(request)

        def search_in(snapshots: dict[Repository, "Snapshot"]) -> Results:
            with Scope(request.filters, self.repositories) as scope:
                for repository, snapshot in snapshots.items():
                    scope.add_indexed(repository, snapshot, is_fresh=request.update)
                answers = []
                for answer in Search(request, snapshots, scope, self._rescorer).answers():
                    answers.append(answer)
                    if len(request.queries) > 1:
                        self._observer.progress(
                            Progress(len(answers), len(request.queries), "searching", "queries")
                        )
                if request.fuse:
                    answers = [fused(answers, request.top)]
                return _results(answers, scope.coverage())

        return with_snapshots(repositories, search_in, request.update)

    def matches(self, request: MatchRequest) -> Results:
        from semchan.workspace.listing import list_matches

        with self._scope(request.filters) as scope:
            return _results([list_matches(scope, request)], scope.coverage())

    def check_patterns(self, patterns: Sequence[str]) -> None:
        from semchan.index import regex

        regex.check(patterns)

    def inventory(self, request: InventoryRequest) -> Inventory:
        """Its patterns must be valid. Checking the built-in ones on each run would be slow."""
        from semchan.workspace.inventory import InventoryTaker

        everything = Filters(request.within)
        with ExitStack() as stack:
            wide = scope = stack.enter_context(self._scope(request.filters, request.also))
            if request.filters._replace(glob_base="") not in (everything, Filters(("",))):
                wide = stack.enter_context(self._scope(everything, request.also))
            return InventoryTaker(request, scope, wide).take()

    def references(self, request: ReferenceRequest) -> References:
        with self._scope(request.filters) as scope:
            return find_references(scope, request)

    def definitions(self, name: str, filters: Filters) -> list[Defined]:
        with self._scope(filters) as scope:
            return find_definitions(scope, name)

    def outline(self, filters: Filters, show: Callable[[str, list[Definition]], None]) -> Coverage:
        """`show` gets each file as it is read, so that a large tree needs little memory."""
        with self._scope(filters) as scope:
            for path, document in scope.documents():
                show(path, document.definitions)
            return scope.coverage()

    def read(self, path: str) -> Document:
        """The one guard on reading: raises UsageError unless a search would cover the file."""
        repository = self.repository_of(path)
        return read_searched_file(repository.tree, path.removeprefix(repository.folder), path)

    def example(self, path: str, first: int, last: int | None) -> Example:
        """One line stands for the code around it."""
        return example_in(
            self.read(path), path, first, last, self.repository_of(path).chunking().lines
        )

    def examples_from_fix(self, commit: str) -> list[Example]:
        """The code that the commit changed, as it was before."""
        from semchan.workspace.fixes import mended_code

        return mended_code(self.repositories, commit)

    def file_types(self) -> dict[str, str]:
        """Every file that a search would cover."""
        return {
            repository.folder + path: file.type
            for repository in self.repositories
            for path, file in repository.tree.survey().files.items()
        }

    @property
    def has_several(self) -> bool:
        """Whether a path must say which repository it is in."""
        return any(repository.folder for repository in self.repositories)

    def status(self, prefixes: Sequence[str] = ("",)) -> Status:
        parts = [read_status(each, self.repositories, prefixes) for each in self.repositories]
        return summed(self.root, self.settings.home, parts) if self.has_several else parts[0]

    def model(self) -> "ModelIdentity":
        """The one that the last search used."""
        return next(meta.model for each in self.repositories if (meta := each.stored_meta()))

    def inventory_model(self) -> "ModelIdentity":
        from semchan.embed.builtin import builtin_embedder

        return builtin_embedder().identify(None)

    def commits(self) -> dict[str, Commit]:
        """By each repository's folder."""
        return {repository.folder: repository.commit() for repository in self.repositories}

    def commit_ids(self, revision: str) -> tuple[str, ...]:
        """What the revision names in each repository that has commits."""
        trees = (each.tree for each in self.repositories if each.tree.commit())
        return tuple(commit_id(tree.root, revision, "a range") for tree in trees)

    def repository_of(self, path: str) -> Repository:
        holding = [each for each in self.repositories if f"{path}/".startswith(each.folder)]
        if not holding:
            raise UnlistedError(
                f"{path} is in none of the repositories; give a path as search results do"
            )
        return max(holding, key=lambda each: len(each.folder))

    def _touched_by(self, filters: Filters) -> list[Repository]:
        """This also checks the filters, so that a slip does not cost a long run."""
        selector = Selector(filters, self.settings.added_types)
        touched = [each for each in self.repositories if selector.touches(each.folder.rstrip("/"))]
        if filters.changed_since is not None or filters.diff:
            # A folder of clones may also hold loose files, which have no history.
            if with_history := [each for each in touched if each.tree.commit()]:
                for other in set(touched) - set(with_history):
                    self._observer.notify(
                        f"{other.tree.root} has no commit to compare with, so it is left out"
                    )
                touched = with_history
            for repository in touched:
                repository.base_of(filters)
        return touched or self.repositories[:1]

    @contextmanager
    def _scope(self, filters: Filters, also: frozenset[str] = frozenset()) -> Iterator[Scope]:
        with Scope(filters, self.repositories) as scope:
            for repository in self._touched_by(filters):
                scope.add_files(repository, also)
            yield scope


def _results(answers: list[Answer], coverage: Coverage) -> Results:
    for position, answer in enumerate(answers):
        if coverage.searched and not answer.hits:
            nearest = f"the nearest is {answer.nearest}" if answer.nearest else ""
            nothing = Note("no-match", f"no match in {plural(coverage.searched, 'file')}", nearest)
            answers[position] = answer._replace(notes=[*answer.notes, nothing])
    return Results(answers, coverage)
