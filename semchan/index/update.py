"""Carry out a plan: read, chunk and embed in bounded batches, and commit as it goes.

The caller holds the writer lock. Each commit leaves a true index of the files that it lists.
An update that replaces a whole index commits only once, at its end.
"""

import time
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from semchan.embed.base import EmbedDocuments
from semchan.embed.builtin import builtin_embedder
from semchan.errors import DamagedIndexError
from semchan.index import checksums, coarse, folders, lance
from semchan.index.meta import ASCII, FileRecord, Meta, write_meta
from semchan.index.plan import Plan, fitting_encodings, needs_compaction
from semchan.index.progress import Meter, Observer, Progress, UpdateCounts
from semchan.index.store import Store
from semchan.index.workers import Job, Prepared, Source, prepare, prepare_in_workers, worker_count
from semchan.source.content import searchable_text
from semchan.source.files import FileSkipped, Reader, blob_id, size_in
from semchan.source.survey import Survey
from semchan.source.tree import Tree

# Batches bound memory, and each becomes one fragment of the table.
BATCH_CHARS = 3_000_000
# Below this, starting other processes and their memory are not worth the time saved.
WORKERS_FROM_BYTES = 4_000_000
# Each commit writes all of meta.json; this bounds both that cost and the work that a kill loses.
COMMIT_SECONDS = 2.0
# With more files than this, the time between commits grows with their number.
_FILES_FOR_A_COMMIT = 10_000


@dataclass
class _Batch:
    records: dict[str, FileRecord] = field(default_factory=dict)
    gone: list[str] = field(default_factory=list)
    outdated: list[FileRecord] = field(default_factory=list)
    texts: list[Source] = field(default_factory=list)
    size: int = 0


def _examine(
    path: str, type_name: str, old: FileRecord | None, file_id: int, files: Reader, encoding: str
) -> tuple[FileRecord, str | None]:
    """The file's new record, and the text to index: None if it has not changed."""
    record, fitting = FileRecord(file_id, "", "", 0), fitting_encodings(encoding)
    try:
        data, stamp = files.read(path)
        read_as = ASCII if ASCII in fitting and data.isascii() else encoding
        record = FileRecord(file_id, blob_id(data), stamp, 0, encoding=read_as)
        if old and old.sha1 == record.sha1 and old.encoding in fitting:
            return old._replace(stamp=stamp), None
        text, has_bad_bytes, *_ = searchable_text(data, type_name, encoding)
    except FileSkipped as skipped:
        return record._replace(skipped=skipped.reason), ""
    if not text or text.isspace():
        return record._replace(skipped="empty"), ""
    return record._replace(has_bad_bytes=has_bad_bytes), text


class Update:
    def __init__(
        self, folder: str, meta: Meta, embed: EmbedDocuments, tree: Tree, replaces: bool
    ) -> None:
        self._replaces = replaces
        self._checksums = meta.checksums
        self._encoding = tree.settings.encoding
        # A revision's scores must be those of a checkout, whatever the table held before.
        self._always_compacts = tree.revision is not None
        self._folder = folder
        self._before = meta
        self._embed = embed
        self._files = dict(meta.files)
        self._table = meta.table
        self._store: Store | None = None
        self._committed_at = time.monotonic()

    def run(
        self, plan: Plan, survey: Survey, files: Reader, observer: Observer
    ) -> tuple[Meta, UpdateCounts]:
        meter = Meter(observer, len(plan.maybe_changed), plan.bytes_to_read)
        batches: deque[_Batch] = deque()
        indexed = 0

        def jobs() -> Iterator[Job]:
            for batch in self._batches(plan, survey, files):
                batches.append(batch)
                yield Job(self._before.chunking, batch.texts)

        def report(share: float, chars_to_send: int = 0) -> None:
            meter.report(len(batches[0].records), batches[0].size, share, chars_to_send)

        if self._embed == builtin_embedder().embed_documents:
            is_large = plan.bytes_to_read >= WORKERS_FROM_BYTES and len(plan.maybe_changed) > 1
            workers = worker_count() if is_large else 0
            results = prepare_in_workers(jobs(), workers)
        else:
            results = (prepare(job, self._embed, report) for job in jobs())
        writing: Future[None] | None = None
        # LanceDB writes one batch on this thread while the next is being prepared.
        with closing(results), ThreadPoolExecutor(1) as writer:
            for prepared in results:
                if prepared.rows:
                    report(1)
                batch = batches.popleft()
                meter.advance(len(batch.records), batch.size)
                indexed += len(batch.texts)
                if writing:
                    writing.result()
                writing = writer.submit(self._write, batch, prepared)
            if writing:
                writing.result()
        del batch, prepared, writing
        meta = self._finish(observer)
        return meta, UpdateCounts(indexed, sum(self._before.files[p].chunks > 0 for p in plan.gone))

    def _batches(self, plan: Plan, survey: Survey, files: Reader) -> Iterator[_Batch]:
        known = self._before.files
        new_ids = count(max((record.id for record in known.values()), default=0) + 1)
        batch, chars = _Batch(gone=plan.gone, outdated=[known[path] for path in plan.gone]), 0
        for path in plan.maybe_changed:
            old = known.get(path)
            type_name, file_id = survey.files[path].type, old.id if old else next(new_ids)
            reusable = None if old and old.refused and plan.retries else old
            record, text = _examine(path, type_name, reusable, file_id, files, self._encoding)
            batch.records[path] = record
            batch.size += size_in(survey.files[path].stamp)
            if old and text is not None:
                batch.outdated.append(old)
            if text:
                batch.texts.append(Source(record.id, path, type_name, text))
                # Small chunks cost more than their characters.
                chars += max(len(text), 500 * text.count("\n") // self._before.chunking.lines)
            if chars >= BATCH_CHARS:
                yield batch
                batch, chars = _Batch(), 0
        yield batch

    def _open(self) -> Store:
        if self._store is None:
            if self._table.name:
                name, version = self._table[:2]
                rows = self._before.chunk_count()
                self._store = Store.open(self._folder, name, version, rows, writable=True)
            else:
                self._store = Store.create(self._folder, self._before.model.dimensions)
        return self._store

    def _write(self, batch: _Batch, prepared: Prepared) -> None:
        deleted = sum(record.chunks for record in batch.outdated)
        if deleted:
            self._open().delete([record.id for record in batch.outdated])
        paths = {file.id: file.path for file in batch.texts}
        row_paths = [paths[row.file_id] for row in prepared.rows]
        if prepared.vectors is not None:
            for row in np.flatnonzero(np.isnan(prepared.vectors[:, 0])):
                prepared.vectors[row] = 0  # its words still find it
                record = batch.records[row_paths[row]]
                batch.records[row_paths[row]] = record._replace(refused=record.refused + 1)
            # Writing takes several times the memory of what is written, and one file can be large.
            pieces = sum(len(file.text) for file in batch.texts) // BATCH_CHARS or 1
            step = -(-len(row_paths) // pieces)
            for own in (slice(start, start + step) for start in range(0, len(row_paths), step)):
                self._open().add(prepared.rows[own], row_paths[own], prepared.vectors[own])
        for path, chunks in Counter(row_paths).items():
            batch.records[path] = batch.records[path]._replace(chunks=chunks)
        if churn := deleted + len(prepared.rows):
            table = self._table
            self._table = table._replace(edits=table.edits + 1, churn=table.churn + churn)
        for path in batch.gone:
            del self._files[path]
        self._files.update(batch.records)
        interval = COMMIT_SECONDS * max(1, len(self._files) / _FILES_FOR_A_COMMIT)
        if self._store and time.monotonic() - self._committed_at > interval:
            self._save_progress()

    def _finish(self, observer: Observer) -> Meta:
        if not self._table.has_text_index:
            self._open()
            self._save_progress()  # the embedding is safe, should the next step be killed
            self._build_indexes(observer)
        elif self._store:
            rows = sum(record.chunks for record in self._files.values())
            is_due = self._always_compacts or coarse.FILE_NAME not in self._checksums
            if is_due or needs_compaction(self._table, rows, self._bytes_on_disk()):
                self._save_progress()
                # The copy gets checksums of its own, which would vouch for any damage in it.
                if name := checksums.damaged_file(self._before.checksums, self._path()):
                    raise DamagedIndexError(f"the table's file {name} is damaged")
                self._store, self._checksums = self._store.copy(), {}
                self._build_indexes(observer)
        meta = self._commit()
        folders.remove_other_tables(self._folder, self._table.name)
        return meta

    def _build_indexes(self, observer: Observer) -> None:
        observer.progress(Progress(len(self._files), len(self._files), "indexing the words", ""))
        lance.release_memory()
        self._open().build_text_index()
        self._open().write_coarse_vectors()
        # A killed run may have left an earlier one, which a commit has recorded since.
        self._checksums = {n: each for n, each in self._checksums.items() if n != coarse.FILE_NAME}
        lance.release_memory()
        self._table = self._table._replace(
            has_text_index=True, fresh_bytes=self._bytes_on_disk(), edits=0, churn=0
        )

    def _path(self) -> str:
        return checksums.table_path(self._folder, self._open().name)

    def _bytes_on_disk(self) -> int:
        return folders.folder_bytes(self._path())

    def _save_progress(self) -> None:
        if not self._replaces:
            self._commit()

    def _commit(self) -> Meta:
        if self._store:
            self._table = self._table._replace(name=self._store.name, version=self._store.version())
            self._checksums = checksums.extended(self._checksums, self._path())
        meta = self._before._replace(
            table=self._table, files=self._files, checksums=self._checksums
        )
        if meta != self._before:
            write_meta(self._folder, meta)
        self._committed_at = time.monotonic()
        return meta
