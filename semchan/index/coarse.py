"""A table's vectors in 8 bits, in a file inside the table. It scans several times quicker.

Only the choice of rows comes from here. Their distances are then taken from the table's vectors.
The file has every row's values, then every row's label, then the table's version and row count.
"""

import os
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from semchan.embed.base import Vectors
from semchan.index.predicates import Subset

FILE_NAME = "coarse.bin"
_LABEL = np.dtype([("_rowid", "<i8"), ("file_id", "<i4"), ("scale", "<f4")])
_FOOTER = struct.Struct("<qq")
# A block's 32-bit copy stays in the processor's cache.
_BLOCK_VALUES = 131_072
# Bounds the matrix of closenesses.
_QUERIES_AT_ONCE = 32


class VectorRows(NamedTuple):
    row_ids: np.ndarray
    file_ids: np.ndarray
    vectors: np.ndarray


def _rounded(rows: VectorRows) -> tuple[np.ndarray, np.ndarray]:
    """The rows' labels, and their values in 8 bits."""
    labels, vectors = np.empty(len(rows.vectors), _LABEL), rows.vectors.astype(np.float32)
    labels["_rowid"], labels["file_id"] = rows.row_ids, rows.file_ids
    labels["scale"] = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127
    vectors /= labels["scale"][:, None]
    return labels, np.rint(vectors, out=vectors).astype(np.int8)


def write(table: str, version: int, batches: Iterable[VectorRows]) -> None:
    scratch, labels = os.path.join(os.path.dirname(table), f"{FILE_NAME}.new"), []
    with open(scratch, "wb") as file:
        for own, values in map(_rounded, batches):
            labels.append(own)
            file.write(values.data)
        file.writelines(each.tobytes() for each in labels)
        file.write(_FOOTER.pack(version, sum(map(len, labels))))
    os.replace(scratch, os.path.join(table, FILE_NAME))


class CoarseVectors:
    def __init__(self, table: str, dimensions: int) -> None:
        self._path, self._dimensions = os.path.join(table, FILE_NAME), dimensions
        with open(self._path, "rb") as file:
            size = file.seek(-_FOOTER.size, os.SEEK_END)
            self.version, self._stored = _FOOTER.unpack(file.read())
            if size != self._stored * (dimensions + _LABEL.itemsize):
                raise ValueError(f"{FILE_NAME} has the wrong size")
            file.seek(self._stored * dimensions)
            self._labels = np.frombuffer(file.read(self._stored * _LABEL.itemsize), _LABEL)
        self._added: list[np.ndarray] = []
        self._is_live: np.ndarray | None = None

    def catch_up(self, live: np.ndarray, take: Callable[[list[int]], Iterable[VectorRows]]) -> None:
        """Take in the edits since the file was written. `live` are the ids of the table's rows."""
        stored = self._labels["_rowid"]
        added = live[live > (stored.max() if len(stored) else -1)]
        rounded = list(map(_rounded, take(added.tolist()))) if len(added) else []
        self._added = [values for _, values in rounded]
        self._labels = np.concatenate([self._labels, *(labels for labels, _ in rounded)])
        live = np.sort(np.append(live, np.iinfo(np.int64).max))
        self._is_live = live[live.searchsorted(self._labels["_rowid"])] == self._labels["_rowid"]

    def nearest(self, queries: Vectors, among: Subset | None, limit: int) -> list[list[int]]:
        """For each query, the ids of its nearest rows, in no order."""
        allowed = self._is_live
        if among:
            wanted = np.isin(self._labels[among.column], np.fromiter(among.wanted, np.int64))
            allowed = wanted if allowed is None else wanted & allowed
        kept = slice(None) if allowed is None else allowed
        row_ids, found = self._labels["_rowid"][kept], []
        for start in range(0, len(queries), _QUERIES_AT_ONCE):
            for closeness in self._closeness(queries[start : start + _QUERIES_AT_ONCE]):
                own = closeness[kept]
                best = np.argpartition(own, -limit)[-limit:] if len(own) > limit else slice(None)
                found.append(row_ids[best].tolist())
        return found

    def _closeness(self, queries: Vectors) -> Vectors:
        closeness, start = np.empty((len(queries), len(self._labels)), np.float32), 0
        for block in self._blocks():
            own = slice(start, start := start + len(block))
            closeness[:, own] = queries @ block.astype(np.float32).T
        closeness *= self._labels["scale"]
        return closeness

    def _blocks(self) -> Iterator[np.ndarray]:
        """Every row's values. The file is read each time, so that memory stays flat."""
        rows = max(1, _BLOCK_VALUES // self._dimensions)
        with open(self._path, "rb") as file:
            for start in range(0, self._stored, rows):
                content = file.read(min(rows, self._stored - start) * self._dimensions)
                yield np.frombuffer(content, np.int8).reshape(-1, self._dimensions)
        yield from self._added
