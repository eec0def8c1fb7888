"""The repositories that a command or a server works on: the one door to their files and indexes.

The modules that need numpy and LanceDB are imported where they are used, so that `status`,
`outline` and `refs` do not wait for them.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from typing import TYPE_CHECKING, TypeVar

from semchan.errors import RefusedError, UnlistedError, UsageError
from semchan.forking import forked_map
from semchan.index.progress import Observer, UpdateCounts
from semchan.source.changes import commit_id
from semchan.source.coverage import skip_note
from semchan.source.files import FileSkipped
from semchan.source.revision import RevisionTree
from semchan.source.survey import Skip, Survey
from semchan.source.tree import Tree
from semchan.text.document import Document
from semchan.workspace.caches import Caches
from semchan.workspace.documents import Coverage, Documents, load
from semchan.workspace.filters import Filters, Selector
from semchan.workspace.repository import Commit, Repository, with_snapshots
from semchan.workspace.scope import Scope
from semchan.workspace.selection import select
from semchan.workspace.status import IndexStatus, read_status, summed

if TYPE_CHECKING:
    from semchan.index.index import Snapshot

_Result = TypeVar("_Result")


class Workspace:
    """The repositories under one root, with their files and indexes.

    Paths are relative to `root`. Only one thread at a time may use the indexes.
    """

    def __init__(
        self,
        root: str,
        trees: Sequence[Tree],
        observer: Observer | None = None,
        caches: Caches | None = None,
    ) -> None:
        self.root = root
        self.settings = trees[0].settings
        self.observer = observer or Observer()
        self.caches = caches or Caches()
        start = len(root.rstrip("/")) + 1
        self.repositories = [
            Repository(self.caches.of(tree), f"{tree.root}/"[start:], self.observer)
            for tree in trees
        ]

    @contextmanager
    def surveying(self) -> Iterator[None]:
        """Survey the trees in a second process while the block runs, for the next request."""
        trees = [repository.tree for repository in self.repositories]
        with forked_map(lambda tree: tree.survey().packed(), trees, workers=1) as surveys:
            yield
            for repository, packed in zip(self.repositories, surveys, strict=True):
                repository.cache.prefetched = Survey.unpacked(packed)

    @contextmanager
    def surveyed(self) -> Iterator[dict[str, Survey]]:
        """Give this thread's requests one list of files for the whole block.

        Yields each repository's survey, by its folder.
        """
        with ExitStack() as stack:
            yield {r.folder: stack.enter_context(r.cache.surveyed()) for r in self.repositories}

    def at(self, revision: str, path: str | None = None) -> "Workspace":
        """The repositories as they are in a commit; with `path`, only the one that holds it."""
        repositories = self.repositories if path is None else [self.repository_of(path)]
        trees = [each.tree for each in repositories if each.tree.commit()]
        if not trees:
            raise UsageError(f"there is no commit in {self.root}, so there is no {revision}")
        past = [RevisionTree(tree.root, self.settings, revision, tree.named) for tree in trees]
        return Workspace(self.root, past, self.observer, self.caches)

    def before(self, filters: Filters) -> "Workspace":
        """The repositories as they are in the commits that these filters compare them with."""
        pairs = ((each.tree, each.base_of(filters) or "") for each in self._touched_by(filters))
        past = [RevisionTree(tree.root, self.settings, base, tree.named) for tree, base in pairs]
        return Workspace(self.root, past, self.observer, self.caches)

    def without_endpoint(self) -> "Workspace":
        trees = [copy(repository.tree) for repository in self.repositories]
        for tree in trees:
            tree.settings = self.settings._replace(endpoint=None)
        return Workspace(self.root, trees, self.observer, self.caches)

    def open(self, filters: Filters, also: frozenset[str] = frozenset()) -> Documents:
        """Open the files as they are now, with no index. `also` are kinds besides the settings'."""
        selections = {
            each: select(each, self.repositories, filters, each.survey(), also=also)
            for each in self._touched_by(filters)
        }
        return Documents(Scope(filters, selections), {})

    def with_indexes(
        self, filters: Filters, update: bool, use: Callable[[Documents], _Result]
    ) -> tuple[_Result, Coverage]:
        """Run `use` on the files as the indexes hold them. It runs again after a repair."""

        def run(snapshots: dict[Repository, "Snapshot"]) -> tuple[_Result, Coverage]:
            selections = {
                each: select(each, self.repositories, filters, own.survey, own.meta.files, update)
                for each, own in snapshots.items()
            }
            with Documents(Scope(filters, selections), snapshots) as documents:
                result = use(documents)
            return result, documents.coverage

        return with_snapshots(self._touched_by(filters), run, update)

    def read(self, path: str) -> Document:
        """Read one file. Raises UsageError unless a search would cover it.

        This is the one guard on reading.
        """
        repository = self.repository_of(path)
        own_path = path.removeprefix(repository.folder)
        # The path must be one that the listing spells out, so no spelling of it can lead elsewhere.
        survey = repository.survey(only=own_path)
        skip = survey.skipped.get(own_path)
        if file := survey.files.get(own_path):
            try:
                with repository.tree.open() as files:
                    if loaded := load(repository.cache, files, own_path, file):
                        return loaded.document
            except FileSkipped as skipped:
                skip = Skip(skipped.reason)
        if skip is None:
            raise UnlistedError(f"{path} is not a tracked file; give a path as search results do")
        raise RefusedError(skip_note(f"{path} is not searched ({skip.reason})", skip))

    def refresh(self, rebuild: bool = False) -> UpdateCounts:
        def verify(snapshots: dict[Repository, "Snapshot"]) -> UpdateCounts:
            for repository, snapshot in snapshots.items():
                with repository.using_index():
                    snapshot.check()
                    snapshot.store.verify(snapshot.meta.model.dimensions)
            return UpdateCounts(
                *map(sum, zip(*(each.changes for each in snapshots.values()), strict=True))
            )

        return with_snapshots(
            self.repositories, verify, rebuild="everything" if rebuild else "refused"
        )

    def verify(self) -> list[str]:
        """Compare each stored index with its checksums and its tree. Nothing is changed."""
        from semchan.workspace.verification import disagreements

        return [each for repository in self.repositories for each in disagreements(repository)]

    def file_types(self) -> dict[str, str]:
        """The type of every file that a search would cover, by path."""
        return {
            repository.folder + path: file.type
            for repository in self.repositories
            for path, file in repository.survey().files.items()
        }

    @property
    def has_several(self) -> bool:
        """Whether a path must say which repository it is in."""
        return any(repository.folder for repository in self.repositories)

    def status(self, prefixes: Sequence[str] = ("",)) -> IndexStatus:
        parts = [read_status(each, self.repositories, prefixes) for each in self.repositories]
        return summed(self.root, self.settings.home, parts) if self.has_several else parts[0]

    def commits(self) -> dict[str, Commit]:
        """Each repository's commit, by its folder."""
        return {repository.folder: repository.commit() for repository in self.repositories}

    def commit_ids(self, revision: str) -> tuple[str, ...]:
        """The id of the commit that the revision names, in each repository that has commits."""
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
        """The repositories that the filters reach.

        This also checks the filters, so that a slip does not cost a long run.
        """
        selector = Selector(filters, self.settings.added_types)
        touched = [each for each in self.repositories if selector.touches(each.folder.rstrip("/"))]
        if filters.compares:
            # A folder of clones may also hold loose files, which have no history.
            if with_history := [each for each in touched if each.tree.commit()]:
                for other in set(touched) - set(with_history):
                    self.observer.notify(
                        f"{other.tree.root} has no commit to compare with, so it is left out"
                    )
                touched = with_history
            for repository in touched:
                repository.base_of(filters)
        return touched or self.repositories[:1]
