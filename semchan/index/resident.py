"""A table's vectors in memory, in 8 bits. Scanning these is several times quicker than LanceDB.

Only the choice of rows comes from here. Their distances are then taken from the stored vectors.
"""

from collections.abc import Iterable

import numpy as np

from semchan.embed.base import Vectors
from semchan.index.predicates import Subset

# A block's 32-bit copy stays in the processor's cache.
_BLOCK_ROWS = 512
# Bounds the matrix of closenesses.
_QUERIES_AT_ONCE = 32


class ResidentVectors:
    def __init__(
        self,
        rows: int,
        dimensions: int,
        batches: Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]],
    ) -> None:
        """Load the vectors from batches, each of which has row ids, file ids and vectors."""
        self._ids: dict[str, np.ndarray] = {
            "_rowid": np.empty(rows, np.int64),
            "file_id": np.empty(rows, np.int32),
        }
        self._values = np.empty((rows, dimensions), np.int8)
        self._scales = np.empty(rows, np.float32)
        start = 0
        for row_ids, file_ids, stored in batches:
            own, vectors = slice(start, start := start + len(stored)), stored.astype(np.float32)
            self._ids["_rowid"][own], self._ids["file_id"][own] = row_ids, file_ids
            self._scales[own] = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127
            vectors /= self._scales[own, None]
            self._values[own] = np.rint(vectors, out=vectors)

    def nearest(self, queries: Vectors, among: Subset | None, limit: int) -> list[list[int]]:
        """For each query, the ids of its nearest rows, in no order."""
        row_ids = self._ids["_rowid"]
        allowed: slice | np.ndarray = slice(None)
        if among:
            allowed = np.isin(self._ids[among.column], np.fromiter(among.wanted, np.int64))
        found = []
        for start in range(0, len(queries), _QUERIES_AT_ONCE):
            for closeness in self._closeness(queries[start : start + _QUERIES_AT_ONCE]):
                own = closeness[allowed]
                best = np.argpartition(own, -limit)[-limit:] if len(own) > limit else slice(None)
                found.append(row_ids[allowed][best].tolist())
        return found

    def _closeness(self, queries: Vectors) -> Vectors:
        closeness = np.empty((len(queries), len(self._values)), np.float32)
        for start in range(0, len(self._values), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            closeness[:, block] = queries @ self._values[block].astype(np.float32).T
        closeness *= self._scales
        return closeness
