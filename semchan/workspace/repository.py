"""One tree of a workspace, with its index."""

import errno
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from semchan.errors import DamagedIndexError, SemchanError, StorageError, TableError
from semchan.index import folders
from semchan.index.meta import FileRecord, Meta, read_meta
from semchan.index.plan import choose_chunking
from semchan.index.progress import Observer
from semchan.source.survey import Survey
from semchan.text.chunks import Chunking
from semchan.workspace.caches import TreeCache
from semchan.workspace.filters import Filters

if TYPE_CHECKING:
    from semchan.index.index import RebuildScope, Snapshot, TreeIndex

_Result = TypeVar("_Result")


class Commit(NamedTuple):
    id: str | None
    is_dirty: bool | None
    """Whether the tree differs from the commit. Both fields are None if there is no commit."""


class Repository:
    def __init__(self, cache: TreeCache, folder: str, observer: Observer) -> None:
        self.cache = cache
        self.tree = cache.tree
        self.survey = cache.survey
        self.folder = folder
        """Its folder from the workspace's root: empty, or ending in a slash."""
        self.observer = observer
        self.index_folder = folders.folder_for(self.tree)

    @property
    def index(self) -> "TreeIndex":
        from semchan.index.index import TreeIndex  # numpy and pyarrow are slow to import

        return self.cache.kept(TreeIndex, self.tree, self.observer)

    def stored_meta(self) -> Meta | None:
        try:
            return read_meta(self.index_folder)
        except DamagedIndexError:
            return None

    def chunking(self) -> Chunking:
        """The chunk size and overlap that the next update will use."""
        meta = self.stored_meta()
        return choose_chunking(self.tree.settings, meta.chunking if meta else None)

    def base_of(self, filters: Filters) -> str | None:
        """The commit that these filters compare the tree with."""
        if filters.diff:
            return self.tree.diff_base(filters.diff)
        since = filters.changed_since
        return None if since is None else self.tree.merge_base(since)

    def changed_paths(
        self, commit: str, survey: Survey, records: Mapping[str, FileRecord]
    ) -> set[str]:
        hashed = {
            path: record.sha1
            for path, file in survey.files.items()
            if (record := records.get(path)) and record.stamp == file.stamp
        }
        return self.tree.changed_paths(commit, survey, hashed)

    def commit(self) -> Commit:
        if (commit := self.tree.commit()) is None:
            return Commit(None, None)
        survey, meta = self.survey(), self.stored_meta()
        changed = self.changed_paths(commit, survey, meta.files if meta else {})
        # An untracked file counts only if it is searched.
        return Commit(commit, bool(changed - (set(survey.listing.untracked) - survey.files.keys())))

    @contextmanager
    def using_index(self) -> Iterator[None]:
        """Turn index failures within the block into errors that say which index failed."""
        try:
            yield
        except DamagedIndexError as error:
            raise _DamageError(self, str(error)) from error
        except TableError as error:
            if not self.index.is_sound():
                raise _DamageError(self, str(error)) from error
            raise StorageError(
                f"{error}; the index is not damaged, so run again, or try `semchan doctor`"
            ) from error
        except OSError as error:
            if error.filename == self.tree.root:
                raise
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            raise StorageError(
                f"cannot use the index in {self.index_folder}: {error.strerror}; "
                f"{'free some space, or ' if is_full else ''}set SEMCHAN_HOME to another folder"
            ) from error


class _DamageError(Exception):
    def __init__(self, repository: Repository, cause: str) -> None:
        super().__init__(cause)
        self.repository = repository


def with_snapshots(
    repositories: Sequence[Repository],
    use: Callable[[dict[Repository, "Snapshot"]], _Result],
    update: bool = True,
    rebuild: "RebuildScope" = "nothing",
) -> _Result:
    """Run `use` on a snapshot of each repository's index, updated first if `update` is set.

    Damage may show only in `use`. That index is then rebuilt, once, and `use` starts again.
    """
    surveys = {repository: repository.survey() for repository in repositories}
    rebuilds = dict.fromkeys(repositories, rebuild)
    repaired = set()

    def snapshot_of(repository: Repository) -> "Snapshot":
        with repository.using_index():
            if update:
                return repository.index.refreshed(
                    surveys[repository], rebuilds.pop(repository, "nothing")
                )
            return repository.index.as_stored(surveys[repository])

    while True:
        try:
            with ExitStack() as stack:
                snapshots = {r: stack.enter_context(closing(snapshot_of(r))) for r in repositories}
                try:
                    return use(snapshots)
                except (SemchanError, _DamageError):
                    raise
                except Exception:
                    # A damaged row can break any later stage.
                    for repository, snapshot in snapshots.items():
                        with repository.using_index():
                            snapshot.check()
                    raise
        except _DamageError as damage:
            if not update:
                raise StorageError(f"{damage}; run `semchan index` to rebuild it") from damage
            if damage.repository in repaired:
                raise StorageError(
                    f"{damage}; set SEMCHAN_HOME to a folder on a local disk"
                ) from damage
            damage.repository.observer.notify(f"{damage}; rebuilding the index")
            repaired.add(damage.repository)
            rebuilds[damage.repository] = "table"
