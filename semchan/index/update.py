"""Carry out a plan: read, chunk and embed in bounded batches, and commit as it goes.

The caller holds the writer lock. Each commit leaves a true index of the files that it lists.
"""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from semchan.embed.base import Document, Embedder, Vectors
from semchan.index import folders
from semchan.index.meta import FileRecord, Meta, write_meta
from semchan.index.plan import Plan, needs_compaction
from semchan.index.rows import Row, make_rows
from semchan.index.store import Store
from semchan.source.chunks import chunk_text
from semchan.source.files import Files, FileSkipped, blob_id
from semchan.source.text import decode

BATCH_CHUNKS = 4096
# Each commit writes all of meta.json; this bounds both that cost and the work that a kill loses.
COMMIT_SECONDS = 2.0


class Progress(NamedTuple):
    done: float
    total: int
    """Both count files."""


class Changes(NamedTuple):
    indexed: int = 0
    removed: int = 0


@dataclass
class _Batch:
    records: dict[str, FileRecord] = field(default_factory=dict)
    gone: list[str] = field(default_factory=list)
    outdated: list[FileRecord] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)


class Update:
    def __init__(self, folder: str, meta: Meta, embedder: Callable[[], Embedder]) -> None:
        """`embedder` is called only if there is text to embed."""
        self._folder = folder
        self._before = meta
        self._embedder = embedder
        self._files = dict(meta.files)
        self._table = meta.table
        self._store: Store | None = None
        self._committed_at = time.monotonic()

    def run(
        self, plan: Plan, files: Files, on_progress: Callable[[Progress], None]
    ) -> tuple[Meta, Changes]:
        done = indexed = 0
        writing: Future[None] | None = None
        # LanceDB writes one batch on this thread while the next is being prepared.
        with ThreadPoolExecutor(1) as writer:
            for batch in self._batches(plan, files):

                def report(share: float, done: int = done, size: int = len(batch.records)) -> None:
                    on_progress(Progress(done + share * size, len(plan.suspects)))

                vectors = None
                if batch.rows:
                    vectors = self._embedder().embed_documents(batch.documents, report)
                    report(1)
                done += len(batch.records)
                indexed += len(set(batch.paths))
                if writing:
                    writing.result()
                writing = writer.submit(self._write, batch, vectors)
            if writing:
                writing.result()
        meta = self._finish()
        return meta, Changes(indexed, sum(self._before.files[p].chunks > 0 for p in plan.gone))

    def _batches(self, plan: Plan, files: Files) -> Iterator[_Batch]:
        known = self._before.files
        new_ids = count(max((record.id for record in known.values()), default=0) + 1)
        batch = _Batch(gone=plan.gone, outdated=[known[path] for path in plan.gone])
        for path in plan.suspects:
            old = known.get(path)
            batch.records[path] = self._examine(
                path, old, old.id if old else next(new_ids), files, batch
            )
            if len(batch.rows) >= BATCH_CHUNKS:
                yield batch
                batch = _Batch()
        yield batch

    def _examine(
        self, path: str, old: FileRecord | None, file_id: int, files: Files, batch: _Batch
    ) -> FileRecord:
        try:
            data, stamp = files.read(path)
            record = FileRecord(file_id, blob_id(data), stamp, 0)
        except FileSkipped as skipped:
            data, record = b"", FileRecord(file_id, "", "", 0, skipped.reason)
        if old and old.sha1 and old.sha1 == record.sha1:
            return old._replace(stamp=record.stamp)
        if old:
            batch.outdated.append(old)
        text = decode(data)
        made = make_rows(file_id, path, chunk_text(text or "", self._before.chunking))
        if not made:
            return record._replace(
                skipped=record.skipped or ("binary" if text is None else "empty")
            )
        batch.rows += [row for row, _ in made]
        batch.documents += [document for _, document in made]
        batch.paths += [path] * len(made)
        return record._replace(chunks=len(made))

    def _open(self) -> Store:
        if self._store is None:
            if self._table.name:
                name, version = self._table[:2]
                rows = self._before.chunk_count()
                self._store = Store.open(self._folder, name, version, rows, writable=True)
            else:
                self._store = Store.create(self._folder, self._before.model.dimensions)
        return self._store

    def _write(self, batch: _Batch, vectors: Vectors | None) -> None:
        deleted = sum(record.chunks for record in batch.outdated)
        if deleted:
            self._open().delete([record.id for record in batch.outdated])
        if vectors is not None:
            self._open().add(batch.rows, batch.paths, vectors)
        if churn := deleted + len(batch.rows):
            table = self._table
            self._table = table._replace(edits=table.edits + 1, churn=table.churn + churn)
        for path in batch.gone:
            del self._files[path]
        self._files.update(batch.records)
        if self._store and time.monotonic() - self._committed_at > COMMIT_SECONDS:
            self._commit()

    def _finish(self) -> Meta:
        if not self._table.has_text_index:
            self._open()
            self._commit()  # the embedding is safe, should the next step be killed
            self._index_text()
        elif self._store:
            rows = sum(record.chunks for record in self._files.values())
            if needs_compaction(self._table, rows, self._bytes_on_disk()):
                self._commit()
                self._store = self._store.copy()
                self._index_text()
        meta = self._commit()
        folders.remove_other_tables(self._folder, self._table.name)
        return meta

    def _index_text(self) -> None:
        self._open().build_text_index()
        self._table = self._table._replace(
            has_text_index=True, fresh_bytes=self._bytes_on_disk(), edits=0, churn=0
        )

    def _bytes_on_disk(self) -> int:
        name = self._open().name + folders.TABLE_SUFFIX
        return folders.folder_bytes(os.path.join(self._folder, name))

    def _commit(self) -> Meta:
        if self._store:
            self._table = self._table._replace(name=self._store.name, version=self._store.version())
        meta = self._before._replace(table=self._table, files=self._files)
        if meta != self._before:
            write_meta(self._folder, meta)
        self._committed_at = time.monotonic()
        return meta
