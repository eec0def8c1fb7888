"""Vectors that were paid for, by their text's hash, so that no text is sent twice.

An append-only file of fixed-size records. Only the index's writer opens it, under its lock.
"""

import hashlib
import os
import zlib
from collections.abc import Sequence

import numpy as np

from semchan.embed.base import Vectors

CACHE_PATTERN = "paid-*.bin"
_KEY_BYTES = 16
_CHECK_BYTES = 4


def text_key(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()[:_KEY_BYTES]


def _record(key: bytes, vector: Vectors) -> bytes:
    content = key + vector.astype("<f2").tobytes()
    return content + zlib.crc32(content).to_bytes(_CHECK_BYTES)


class VectorCache:
    def __init__(self, path: str, dimensions: int) -> None:
        self._path = path
        self._size = _KEY_BYTES + 2 * dimensions + _CHECK_BYTES
        self._offsets: dict[bytes, int] = {}
        self._scanned = 0

    def find(self, keys: Sequence[bytes]) -> dict[bytes, Vectors]:
        found = {}
        with open(self._path, "a+b") as file:
            file.seek(self._scanned)
            while len(record := file.read(self._size)) == self._size:
                self._offsets[record[:_KEY_BYTES]] = self._scanned
                self._scanned += self._size
            for key in filter(self._offsets.__contains__, keys):
                record = os.pread(file.fileno(), self._size, self._offsets[key])
                vector = np.frombuffer(record[_KEY_BYTES:-_CHECK_BYTES], "<f2").astype(np.float32)
                if record == _record(key, vector):  # else it is damaged, and is paid for again
                    found[key] = vector
        return found

    def add(self, keys: Sequence[bytes], vectors: Vectors) -> None:
        with open(self._path, "ab") as file:
            # A kill can leave half a record, which would shift all that follow.
            file.truncate(file.tell() - file.tell() % self._size)
            file.write(b"".join(map(_record, keys, vectors)))
