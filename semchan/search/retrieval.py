"""Embed queries, and fetch their candidates from every index in a scope."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from semchan.embed.base import Embedder, Vectors
from semchan.errors import EmbedError, ModelChangedError
from semchan.index import predicates
from semchan.index.index import Snapshot
from semchan.index.rows import Row
from semchan.index.store import StoreQuery, StoreResult
from semchan.matching.scanning import NO_MATCHES, FileMatches
from semchan.search.candidates import Candidate, Candidates, FileFacts, pooled
from semchan.search.request import Example, LineRange, Query
from semchan.text.chunks import is_part_of
from semchan.text.lines import between
from semchan.text.words import terms
from semchan.workspace.documents import Documents
from semchan.workspace.repository import Repository


class _IndexSearcher:
    def __init__(self, repository: Repository, snapshot: Snapshot, documents: Documents) -> None:
        self.repository = repository
        self.snapshot = snapshot
        self._documents = documents
        self._selection = documents.scope.selections[repository]
        self._records = snapshot.meta.files
        self.paths = self._selection.paths_by_id
        self._model_was_checked = False

    def search(self, queries: Sequence[StoreQuery], limit: int) -> list[Candidates]:
        with self.repository.using_index():
            if diff := self._documents.diff:
                where = self._rows_with(lambda path: diff.of(path).touched)
            else:
                where = self._selection.rows
            results = self.snapshot.store.search(self._checked(queries), where, limit)
            for query, result in zip(queries, results, strict=True):
                if query.by_vector:
                    self._check_model(query, result)
        return list(map(self._candidates, results))

    def search_matched(
        self, query: StoreQuery, matches: Mapping[str, FileMatches], limit: int
    ) -> Candidates:
        """Search only among the chunks that hold a matching line."""
        with self.repository.using_index():
            where = self._rows_with(lambda path: matches.get(path, NO_MATCHES).lines)
            [result] = self.snapshot.store.search(self._checked([query]), where, limit)
            self._check_model(query, result)
        return self._candidates(result)

    def _rows_with(self, lines_of: Callable[[str], Sequence[int]]) -> predicates.Subset | None:
        """A filter for the chunks that hold one of each file's lines."""
        wanted = [
            row_id
            for file_id, path in self.paths.items()
            if (lines := lines_of(self.repository.folder + path))
            for row_id, first, last in self._extents[file_id]
            if between(lines, first, last)
        ]
        stored = [extent[0] for extents in self._extents.values() for extent in extents]
        return predicates.subset("_rowid", wanted, stored)

    @cached_property
    def _extents(self) -> dict[int, list[tuple[int, int, int]]]:
        return self.snapshot.store.extents()

    def _checked(self, queries: Sequence[StoreQuery]) -> Sequence[StoreQuery]:
        if len(queries[0].vector) != self.snapshot.meta.model.dimensions:
            raise ModelChangedError
        return queries

    def _check_model(self, query: StoreQuery, result: StoreResult) -> None:
        """Raise ModelChangedError if the embedder's model is no longer the index's.

        Another model's query lands near nothing, so only then is it worth a request to ask.
        """
        model = self.snapshot.meta.model
        is_far = query.vector.any() and all(
            distance > model.cutoff for _, distance, *_ in result.rows
        )
        if is_far and not self._model_was_checked:
            self._model_was_checked = True
            if self.repository.index.embedder.identify(model) is not model:
                raise ModelChangedError

    def _candidates(self, result: StoreResult) -> Candidates:
        facts = {}
        for file_id in {row.file_id for row, *_ in result.rows}:
            own_path = self.paths[file_id]
            path, chunks = self.repository.folder + own_path, self._records[own_path].chunks
            facts[file_id] = FileFacts(path, own_path, chunks, self._documents.is_generated(path))
        found = [Candidate(facts[each[0].file_id], *each) for each in result.rows]
        return Candidates(found, result.is_complete, result.farthest)


class Retriever:
    """Embeds queries, and fetches their candidates from all the indexes in a scope.

    The indexes of a workspace share their settings, and so their model.
    """

    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        searchers = [_IndexSearcher(*pair, documents) for pair in documents.snapshots.items()]
        self._searchers = [searcher for searcher in searchers if searcher.paths]
        self._index = searchers[0].repository.index
        self._embedder = self._index.embedder
        self.knows = self._embedder.knows
        self.model = searchers[0].snapshot.meta.model
        self.chunking = searchers[0].snapshot.meta.chunking

    def embed(self, queries: Sequence[Query], is_optional: bool) -> list[Vectors]:
        """One vector for each query. If they are optional and the endpoint fails, all are zero."""
        if not is_optional:
            return self._embed(queries, self._embedder)
        try:
            return self._embed(queries, self._index.hasty_embedder)
        except EmbedError:
            return list(np.zeros((len(queries), self.model.dimensions), np.float32))

    def _embed(self, queries: Sequence[Query], embedder: Embedder) -> list[Vectors]:
        vectors: dict[Query, Vectors] = {}
        for is_code, embed in ((False, embedder.embed_queries), (True, embedder.embed_code)):
            if some := [query for query in queries if isinstance(query, Example) == is_code]:
                vectors |= zip(some, embed([query.text for query in some]), strict=True)
        return [vectors[query] for query in queries]

    def fetch(self, queries: Sequence[StoreQuery], limit: int) -> list[Candidates]:
        each_index = [searcher.search(queries, limit) for searcher in self._searchers if queries]
        return [pooled([each[n] for each in each_index], limit) for n in range(len(queries))]

    def fetch_matched(
        self, query: StoreQuery, matches: Mapping[str, FileMatches], limit: int
    ) -> Candidates:
        return pooled([s.search_matched(query, matches, limit) for s in self._searchers], limit)

    def check(self, chunk: Candidate) -> None:
        """Check the whole index if a chunk differs from its file. That is slow for a large one."""
        row, lines = chunk.row, self._documents.get(chunk.path).lines
        if row.text and not is_part_of(lines, row.start_line, row.column, row.text):
            repository, _ = self._documents.scope.locate(chunk.path)
            with repository.using_index():
                self._documents.snapshots[repository].check()

    def apart_from(
        self, origin: LineRange, vector: Vectors, found: Sequence[Candidate]
    ) -> list[Candidate]:
        """Replace each candidate that overlaps the example with its lines outside the example.

        A chunk that holds an example is always near it, so the rest is measured alone.
        """
        apart, rest = [], []
        for each in found:
            if each.file.path == origin.path and _overlaps(each.row, origin):
                rest += [(each.file, row) for row in _remainders(each.row, origin)]
            else:
                apart.append(each)
        if rest:
            distances = 1 - self._embedder.embed_code([row.text for _, row in rest]) @ vector
            apart += [
                Candidate(*pair, max(0, float(d)), 0)
                for pair, d in zip(rest, distances, strict=True)
            ]
        return apart


def _overlaps(row: Row, origin: LineRange) -> bool:
    return row.start_line <= origin.end_line and origin.start_line <= row.end_line


def _remainders(row: Row, origin: LineRange) -> Iterator[Row]:
    """What a chunk holds before and after the example. A variant is often the next function."""
    lines = row.text.split("\n")
    before = row.start_line, lines[: max(0, origin.start_line - row.start_line)]
    after = origin.end_line + 1, lines[origin.end_line + 1 - row.start_line :]
    for start, kept in (before, after):
        if (text := "\n".join(kept)).strip():
            yield Row(row.file_id, start, start + len(kept) - 1, -1, text, "", terms(text))
