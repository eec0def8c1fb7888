"""One repository's index for one model: bring it up to date, and hand out a version to search."""

import os
import shutil
from contextlib import suppress
from functools import cached_property, partial
from typing import Literal

from semchan.embed import vector_cache
from semchan.embed.base import Embedder
from semchan.embed.builtin import builtin_embedder
from semchan.embed.identity import ModelIdentity
from semchan.errors import DamagedIndexError, StorageError, UsageError
from semchan.index import checksums, coarse, folders
from semchan.index.meta import Meta, TableState, meta_signature, read_meta, write_meta
from semchan.index.plan import Plan, choose_chunking, plan_update
from semchan.index.progress import Observer, UpdateCounts
from semchan.index.store import Store
from semchan.index.update import Update
from semchan.settings import Endpoint
from semchan.source.survey import Survey
from semchan.source.tree import Tree

RebuildScope = Literal["nothing", "refused", "table", "everything"]
"""What to make again even if unchanged. Rebuilding the table reuses an endpoint's paid vectors."""
_KEEPING = ("nothing", "refused")
_HASTY_SECONDS = 3.0


def _check(meta: Meta, table: str, most_bytes: float = float("inf")) -> None:
    if name := checksums.damaged_file(meta.checksums, table, most_bytes):
        raise DamagedIndexError(f"the table's file {name} is damaged")


class Snapshot:
    """A committed version of an index.

    Its table stays on disk until `close`, whatever writers do.
    """

    def __init__(self, meta: Meta, survey: Survey, store: Store, table: str, pin: int) -> None:
        self._table = table
        self._is_checked = False
        self.meta = meta
        self.survey = survey
        self.store = store
        self.changes = UpdateCounts()
        self._pin = pin

    def check(self) -> None:
        """Raises DamagedIndexError unless every file of the table has its checksum."""
        if not self._is_checked:
            _check(self.meta, self._table)
            self._is_checked = True

    def close(self) -> None:
        os.close(self._pin)


class TreeIndex:
    """One tree's index for one model: updates it, and hands out snapshots.

    It is not thread-safe. Between processes, the locks in `folders` keep order.
    """

    def __init__(self, tree: Tree, observer: Observer) -> None:
        self.folder = folders.folder_for(tree)
        self._tree = tree
        self._settings = tree.settings
        self._observer = observer
        self._cached_meta: tuple[object, Meta | None] = (None, None)
        self._current: tuple[Meta | None, Survey | None] = (None, None)
        self._cached_store: tuple[object, Store] | None = None

    @cached_property
    def embedder(self) -> Embedder:
        return self._embedder_for(folders.endpoint_of(self._settings))

    @cached_property
    def hasty_embedder(self) -> Embedder:
        """An embedder with a short timeout and no retries, for vectors a search can do without."""
        endpoint = folders.endpoint_of(self._settings)
        return self._embedder_for(endpoint and endpoint._replace(retries=0, timeout=_HASTY_SECONDS))

    def _embedder_for(self, endpoint: Endpoint | None) -> Embedder:
        if endpoint is None:
            return builtin_embedder()
        from semchan.embed.remote import RemoteEmbedder  # urllib and ssl are slow to import

        return RemoteEmbedder(
            endpoint,
            self.folder,
            partial(folders.same_model_folders, self._settings),
            self._stored_model,
            self._observer.notify,
        )

    def _stored_model(self) -> ModelIdentity | None:
        meta = self._meta_if_whole()
        return meta.model if meta else None

    def preload(self) -> None:
        """Open the stored index, which needs no survey and so can be done while one is made."""
        with suppress(StorageError, OSError):  # the search will meet it again, and say so
            meta = self._meta()
            if meta and meta.table.has_text_index and (opened := self._opened(meta)):
                opened[0].warm_up()
                os.close(opened[1])

    def as_stored(self, survey: Survey) -> Snapshot:
        while True:
            meta = self._meta()
            if meta is None or not self._suits_model(meta):
                raise UsageError("there is no index yet; run `semchan index`, or drop --no-update")
            if snapshot := self._snapshot(meta, survey):
                return snapshot
            if self._meta() is meta:
                raise DamagedIndexError("the table is missing")

    def refreshed(self, survey: Survey, rebuild: RebuildScope = "nothing") -> Snapshot:
        meta = self._usable_meta(rebuild)
        was_current = (
            self._current[0] is meta and self._current[1] is survey and rebuild == "nothing"
        )
        is_current = was_current or (
            meta and meta.table.has_text_index and self._plan(meta, survey, rebuild).is_empty()
        )
        if meta and is_current and (snapshot := self._snapshot(meta, survey)):
            self._current = meta, survey
            self._remove_leftovers()
            return snapshot
        waits: list[None] = []

        def on_wait() -> None:
            waits.append(None)
            self._observer.notify("waiting for another semchan to finish updating this index")

        with folders.writer_lock(self.folder, on_wait):
            if waits:
                survey = self._tree.survey()
            if self._tree.revision and rebuild in _KEEPING and self._meta() is None:
                self._copy_work_trees_index()
            meta, changes = self._update(survey, rebuild)
            self._cached_meta = meta_signature(self.folder), meta
            snapshot = self._snapshot(meta, survey)
        if snapshot is None:
            raise DamagedIndexError("the table is missing")
        snapshot.changes = changes
        return snapshot

    def _copy_work_trees_index(self) -> None:
        """Start a revision's index from a copy of the work tree's, which has most of it already.

        If the copy fails, the update starts afresh.
        """
        source = folders.index_folder(self._settings, self._tree.root)
        with suppress(StorageError, shutil.Error):
            meta = read_meta(source)
            if meta and (pin := folders.pin_table(source, meta.table.name)) is not None:
                try:
                    name = meta.table.name + folders.TABLE_SUFFIX
                    shutil.copytree(
                        os.path.join(source, name),
                        os.path.join(self.folder, name),
                        dirs_exist_ok=True,
                    )
                finally:
                    os.close(pin)
                write_meta(self.folder, meta)

    def _remove_leftovers(self) -> None:
        """Remove any table but the current one, unless another writer is at work.

        A killed writer can leave a second table, and no update may ever follow.
        """
        with suppress(OSError, StorageError):  # another writer is at work, and will see to it
            if len(folders.table_names(self.folder)) > 1:
                with folders.writer_lock(self.folder, on_wait=None):
                    if meta := self._meta():
                        folders.remove_other_tables(self.folder, meta.table.name)

    def is_sound(self) -> bool:
        """Whether the table is known to be what was committed."""
        if (meta := self._meta_if_whole()) is None:
            return meta_signature(self.folder) is None
        return checksums.is_as_committed(meta.checksums, self._table_of(meta))

    def _table_of(self, meta: Meta) -> str:
        return checksums.table_path(self.folder, meta.table.name)

    def _plan(self, meta: Meta, survey: Survey, rebuild: RebuildScope) -> Plan:
        return plan_update(meta.files, survey, self._settings.encoding, rebuild == "refused")

    def _update(self, survey: Survey, rebuild: RebuildScope) -> tuple[Meta, UpdateCounts]:
        if stored := self._usable_meta(rebuild):
            _check(stored, self._table_of(stored), checksums.QUICK_BYTES)
        replaces = stored is None and self._meta_if_whole() is not None
        meta = stored or self._empty_meta()
        embed = self.embedder.for_index(meta.model, afresh=rebuild == "everything")
        with self._tree.open() as files:
            update = Update(self.folder, meta, embed, self._tree, replaces)
            meta, changes = update.run(
                self._plan(meta, survey, rebuild), survey, files, self._observer
            )
        if self._settings.endpoint:
            if rebuild == "everything":
                vector_cache.finish_rebuild(self.folder, meta.model)
            in_use = partial(vectors_in_use, self.folder, meta)
            vector_cache.keep_within_bound(self.folder, meta.model, meta.chunk_count(), in_use)
        return meta, changes

    def _empty_meta(self) -> Meta:
        previous = self._meta_if_whole()
        chunking = choose_chunking(self._settings, previous.chunking if previous else None)
        model = self.embedder.identify(previous.model if previous else None)
        return Meta(self._tree.root, model, chunking, TableState(""), {}, {})

    def _usable_meta(self, rebuild: RebuildScope) -> Meta | None:
        if rebuild not in _KEEPING:
            self._meta_if_whole()  # a newer format is refused, not overwritten
            return None
        meta = self._meta()
        if meta and choose_chunking(self._settings, meta.chunking) == meta.chunking:
            return meta if self._suits_model(meta) else None
        return None

    def _suits_model(self, meta: Meta) -> bool:
        # Asking an endpoint costs a request, so that waits until there is a reason.
        return bool(self._settings.endpoint) or self.embedder.identify(meta.model) is meta.model

    def _meta(self) -> Meta | None:
        signature = meta_signature(self.folder)
        if signature != self._cached_meta[0]:
            self._cached_meta = signature, read_meta(self.folder)
        return self._cached_meta[1]

    def _meta_if_whole(self) -> Meta | None:
        try:
            return self._meta()
        except DamagedIndexError:
            return None

    def _snapshot(self, meta: Meta, survey: Survey) -> Snapshot | None:
        if (opened := self._opened(meta)) is None:
            return None
        return Snapshot(meta, survey, opened[0], self._table_of(meta), opened[1])

    def _opened(self, meta: Meta) -> tuple[Store, int] | None:
        """The table, and a descriptor that keeps it on disk; None if it is gone."""
        name, version = key = meta.table[:2]
        pin = folders.pin_table(self.folder, name)
        if pin is None:
            return None
        try:
            if self._cached_store is None or self._cached_store[0] != key:
                # LanceDB trusts its own metadata, and damage there can end the process.
                _check(meta, self._table_of(meta), checksums.QUICK_BYTES)
                store = Store.open(self.folder, name, version, meta.chunk_count(), writable=False)
                if meta.table.has_text_index and coarse.FILE_NAME in meta.checksums:
                    store.use_coarse_vectors(meta.model.dimensions)
                self._cached_store = key, store
        except BaseException:
            os.close(pin)
            raise
        return self._cached_store[1], pin


def vectors_in_use(folder: str, meta: Meta) -> set[int]:
    """The cache ids of all the vectors in the table. The caller must hold the writer lock."""
    _check(meta, checksums.table_path(folder, meta.table.name))
    store = Store.open(folder, *meta.table[:2], meta.chunk_count(), writable=False)
    return set(map(vector_cache.vector_id, store.vectors()))
