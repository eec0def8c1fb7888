"""One LanceDB table of chunks: writing it, and running both searches on it.

A table is never pruned in place, so each version stays readable for as long as the table exists.
Compaction copies the live rows into a new table.
"""

import asyncio
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from semchan.embed.base import Vectors
from semchan.errors import DamagedIndexError
from semchan.index import checksums, coarse, lance, predicates
from semchan.index.coarse import CoarseVectors, VectorRows
from semchan.index.predicates import Subset
from semchan.index.rows import Row
from semchan.text.chunks import Chunk, join_chunks

_CACHE_BYTES = 64 * 1024 * 1024
_COPY_ROWS = 8192
# In blocks, text compresses twice as well and vectors scan twice as fast. A block is small, though.
_IN_BLOCKS = {"lance-encoding:structural-encoding": "miniblock"}
_COMPRESSED = _IN_BLOCKS | {"lance-encoding:compression": "zstd"}
_MOST_BLOCKED_DIMENSIONS = 1024
# Queries that share a scan decode the vectors once, but one scan uses one core.
_VECTORS_IN_A_SCAN = 16
# Either scan rounds. With a few more rows, both have the same nearest ones by exact distance.
_SPARE_ROWS = 16

Scores = dict[int, float]
"""A score for each row id."""


class StoreQuery(NamedTuple):
    """One query, as the store sees it."""

    vector: Vectors
    by_vector: bool
    terms: str
    """The terms for the full-text search; empty for no such search."""
    added: str = ""
    """The terms for a second full-text search, whose scores are kept apart."""


class StoreResult(NamedTuple):
    rows: list[tuple[Row, float, float, float]]
    """Each row, its distance, and its BM25 score in each full-text search (0 if not returned)."""
    is_complete: bool
    """Whether every search returned all it had, without stopping at the limit."""
    farthest: float
    """A lower bound on the distance of the rows that were not returned."""


def _schema(dimensions: int) -> pa.Schema:
    layout = _IN_BLOCKS if dimensions <= _MOST_BLOCKED_DIMENSIONS else None
    return pa.schema(
        [(name, pa.int32()) for name in Row._fields[:4]]
        + [pa.field(name, pa.string(), metadata=_COMPRESSED) for name in (*Row._fields[4:], "path")]
        + [pa.field("vector", pa.list_(pa.float16(), dimensions), metadata=layout)]
    )


async def _connect(folder: str) -> Any:
    extension = lance.extension()
    session = extension.Session(_CACHE_BYTES, _CACHE_BYTES)
    return await extension.connect(os.path.abspath(folder), session=session)


class Store:
    def __init__(self, folder: str, name: str, table: Any) -> None:
        self.name = name
        self._folder = folder
        self._table = table
        self._coarse: CoarseVectors | None = None

    @classmethod
    def _create(cls, folder: str, reader: pa.RecordBatchReader) -> Self:
        name = f"chunks-{os.urandom(6).hex()}"

        async def create() -> Any:
            return await (await _connect(folder)).create_table(name, "create", reader)

        return cls(folder, name, lance.run(create))

    @classmethod
    def create(cls, folder: str, dimensions: int) -> Self:
        return cls._create(folder, pa.RecordBatchReader.from_batches(_schema(dimensions), []))

    @classmethod
    def open(cls, folder: str, name: str, version: int, rows: int, writable: bool) -> Self:
        """Open the committed version. A writer first undoes whatever a killed one left after it."""

        async def open_version() -> Any:
            table = await (await _connect(folder)).open_table(name)
            if not writable or await table.version() != version:
                await table.checkout(version)
                if writable:
                    await table.restore(None)
            if await table.count_rows(None) != rows:
                raise DamagedIndexError("the table does not match meta.json")
            return table

        return cls(folder, name, lance.run(open_version))

    def version(self) -> int:
        version: int = lance.run(self._table.version)
        return version

    def delete(self, file_ids: Collection[int]) -> None:
        lance.run(lambda: self._table.delete(predicates.among("file_id", file_ids)))

    def add(self, rows: Sequence[Row], paths: Sequence[str], vectors: Vectors) -> None:
        schema = _schema(vectors.shape[1])
        legible_paths = [path.encode(errors="replace").decode() for path in paths]
        columns = [
            pa.array(values, field.type)
            for values, field in zip(
                [*zip(*rows, strict=True), legible_paths], schema, strict=False
            )
        ]
        flat = pa.array(vectors.astype(np.float16, copy=False).ravel())
        columns.append(pa.FixedSizeListArray.from_arrays(flat, vectors.shape[1]))
        data = lance.Scannable(pa.Table.from_arrays(columns, schema=schema))
        lance.run(lambda: self._table.add(data, "append"))

    def build_text_index(self) -> None:
        options = {"replace": True, "wait_timeout": None, "name": None, "train": True}
        lance.run(lambda: self._table.create_index("terms", index=lance.FTS(), **options))

    def write_coarse_vectors(self) -> None:
        batches = map(_vector_rows, self._streamed(["file_id", "vector"]))
        coarse.write(checksums.table_path(self._folder, self.name), self.version(), batches)

    def use_coarse_vectors(self, dimensions: int) -> None:
        """Scan the coarse copy from now on, in place of the table's own vectors."""
        with lance.translated_errors():
            vectors = CoarseVectors(checksums.table_path(self._folder, self.name), dimensions)
        if vectors.version != self.version():
            ids = (each["_rowid"].to_numpy().astype(np.int64) for each in self._streamed([]))
            vectors.catch_up(np.concatenate([np.zeros(0, np.int64), *ids]), self._vectors_of)
        self._coarse = vectors

    def _vectors_of(self, row_ids: list[int]) -> Iterator[VectorRows]:
        query = self._table.take_row_ids(row_ids)
        query.select_columns(["file_id", "vector"])
        query.with_row_id()
        return map(_vector_rows, lance.run(lambda: lance.read_batches(query)))

    def copy(self) -> Self:
        """A new table of the live rows, streamed so that memory stays flat."""
        reader = lance.run(lambda: self._table.query().execute_to_reader(_COPY_ROWS, None))
        return self._create(self._folder, reader)

    def extents(self) -> dict[int, list[tuple[int, int, int]]]:
        """By file id: each chunk's row id, first line and last line."""
        query = self._table.query()
        query.select_columns(["file_id", "start_line", "end_line"])
        query.with_row_id()
        extents: dict[int, list[tuple[int, int, int]]] = {}
        for batch in lance.run(lambda: lance.read_batches(query)):
            columns = (batch[name].to_pylist() for name in ("_rowid", "start_line", "end_line"))
            for file_id, extent in zip(
                batch["file_id"].to_pylist(), zip(*columns, strict=True), strict=True
            ):
                extents.setdefault(file_id, []).append(extent)
        return extents

    def text_of(self, file_id: int) -> str:
        """A file's text as it was indexed, rebuilt from its chunks."""
        query, names = self._table.query(), ("start_line", "end_line", "text", "column")
        query.where(predicates.among("file_id", [file_id]))
        query.select_columns(list(names))
        batches = lance.run(lambda: lance.read_batches(query))
        return join_chunks(Chunk(**row) for batch in batches for row in batch.to_pylist())

    def chunks(self) -> Iterator[tuple[int, Chunk]]:
        """Every chunk in the table, with its file's id."""
        for batch in self._streamed(["file_id", "start_line", "end_line", "text", "column"]):
            for row in batch.to_pylist():
                del row["_rowid"]
                yield row.pop("file_id"), Chunk(**row)

    def vectors(self) -> Iterator[np.ndarray]:
        for batch in self._streamed(["vector"]):
            yield from _matrix(batch["vector"])

    def _streamed(self, columns: list[str]) -> Iterator[pa.RecordBatch]:
        query = self._table.query()
        query.select_columns(columns)
        query.with_row_id()
        with lance.translated_errors():
            yield from lance.run(lambda: query.execute_to_reader(_COPY_ROWS, None))

    def warm_up(self) -> None:
        """Start a small search that nobody waits for: LanceDB's first is several times slower."""

        async def search() -> None:
            with suppress(BaseException):  # a Rust panic is no Exception
                await asyncio.gather(self._matching("0", None, 1), self._take({0}))

        lance.start(search)

    def verify(self, dimensions: int) -> None:
        """Run both searches, so that damage shows now."""
        self.search([StoreQuery(np.ones(dimensions, np.float32), True, "return")], None, 1)

    def search(
        self, queries: Sequence[StoreQuery], among: Subset | None, limit: int
    ) -> list[StoreResult]:
        if among and not among.wanted:
            return [StoreResult([], True, 2.0) for _ in queries]
        return lance.run(lambda: self._search(queries, among, limit))

    async def _search(
        self, queries: Sequence[StoreQuery], among: Subset | None, limit: int
    ) -> list[StoreResult]:
        where = among.sql if among else None
        matching, added, nearest = await asyncio.gather(
            asyncio.gather(*(self._matching(each.terms, where, limit) for each in queries)),
            asyncio.gather(*(self._matching(each.added, where, limit) for each in queries)),
            self._nearest(queries, among, limit + _SPARE_ROWS),
        )
        # Queries share many rows, so the rows are fetched once, after all the searches.
        positions, rows, vectors = await self._take(set().union(*nearest, *matching, *added))
        results = []
        for each, near, scores, more in zip(queries, nearest, matching, added, strict=True):
            ids = list({*near, *scores, *more})
            picked = [positions[row_id] for row_id in ids]
            exact = np.clip(1 - vectors[picked] @ each.vector, 0, 2).tolist() if ids else []
            distances = dict(zip(ids, exact, strict=True))
            near = sorted(sorted(near), key=distances.__getitem__)[:limit]
            found = [
                (
                    rows[positions[row_id]],
                    distances[row_id],
                    scores.get(row_id, 0.0),
                    more.get(row_id, 0.0),
                )
                for row_id in sorted({*near, *scores, *more})
            ]
            is_complete = max(len(near), len(scores), len(more)) < limit
            results.append(StoreResult(found, is_complete, distances[near[-1]] if near else 2.0))
        return results

    async def _nearest(
        self, queries: Sequence[StoreQuery], among: Subset | None, limit: int
    ) -> list[list[int]]:
        vectors = [each.vector for each in queries if each.by_vector]
        if self._coarse and vectors:
            await asyncio.sleep(0)  # the full-text searches start first, and run meanwhile
            found = iter(self._coarse.nearest(np.array(vectors), among, limit))
        else:
            where, starts = among.sql if among else None, range(0, len(vectors), _VECTORS_IN_A_SCAN)
            scans = (
                self._scan(vectors[at : at + _VECTORS_IN_A_SCAN], where, limit) for at in starts
            )
            found = map(list, chain.from_iterable(await asyncio.gather(*scans)))
        return [next(found) if each.by_vector else [] for each in queries]

    async def _scan(self, vectors: list[Vectors], where: str | None, limit: int) -> list[Scores]:
        query = self._table.query().nearest_to(lance.arrow_array(vectors[0]))
        for vector in vectors[1:]:
            query.add_query_vector(lance.arrow_array(vector))
        query.column("vector")
        query.distance_type("dot")  # under "cosine", a zero vector would never be returned
        return await _scores(query, "_distance", where, limit, len(vectors))

    async def _matching(self, terms: str, where: str | None, limit: int) -> Scores:
        if not terms:
            return {}
        match = lance.MatchQuery(terms, "terms")
        query = self._table.query().nearest_to_text({"query": match})
        [scores] = await _scores(query, "_score", where, limit, 1)
        return scores

    async def _take(self, row_ids: set[int]) -> tuple[dict[int, int], list[Row], Vectors]:
        positions: dict[int, int] = {}
        rows: list[Row] = []
        vectors = []
        if row_ids:
            query = self._table.take_row_ids(sorted(row_ids))
            query.select_columns([*Row._fields, "vector"])
            query.with_row_id()
            for batch in await lance.read_batches(query):
                ids = batch["_rowid"].to_pylist()
                positions.update(zip(ids, range(len(rows), len(rows) + len(ids)), strict=True))
                rows += map(Row, *(batch[name].to_pylist() for name in Row._fields))
                vectors.append(_matrix(batch["vector"]))
        return positions, rows, np.concatenate(vectors or [np.zeros(0)], dtype=np.float32)


def _vector_rows(batch: pa.RecordBatch) -> VectorRows:
    return VectorRows(
        batch["_rowid"].to_numpy(), batch["file_id"].to_numpy(), _matrix(batch["vector"])
    )


def _matrix(column: pa.FixedSizeListArray) -> np.ndarray:
    # Not `flatten`, which imports pyarrow.compute.
    values: np.ndarray = column.values.to_numpy().reshape(-1, column.type.list_size)
    return values[column.offset : column.offset + len(column)]


async def _scores(
    query: Any, column: str, where: str | None, limit: int, searches: int
) -> list[Scores]:
    if where:
        query.where(where)
    query.select_columns([column])
    query.with_row_id()
    query.limit(limit)
    scores: list[Scores] = [{} for _ in range(searches)]
    for batch in await lance.read_batches(query):
        positions = batch["query_index"].to_pylist() if searches > 1 else [0] * len(batch)
        ids, values = batch["_rowid"].to_pylist(), batch[column].to_pylist()
        for position, row_id, value in zip(positions, ids, values, strict=True):
            scores[position][row_id] = value
    return scores
