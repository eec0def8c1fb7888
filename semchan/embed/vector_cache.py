"""Vectors that were paid for, by their text's hash, so that no text is sent twice.

Each index has an append-only file of fixed-size records, which only its writer adds to. It copies
what it needs from other indexes' files, so removing one repository's indexes costs no other.
"""

import glob
import hashlib
import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from semchan.embed.base import Vectors

CACHE_PATTERN = "paid-*.bin"
PROBE = "def is_allowed(user, action): return action in user.role.permissions"
# Batching and hardware move a vector far less than this; another model moves it far more.
_SAME_MODEL_COSINE = 0.99
_KEY_BYTES = 16
_CHECK_BYTES = 4


def text_key(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()[:_KEY_BYTES]


_PROBE_KEY = text_key(PROBE + "\0")


def is_same_model(probe: Vectors, other: Vectors) -> bool:
    return len(probe) == len(other) and float(probe @ other) > _SAME_MODEL_COSINE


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
        with suppress(FileNotFoundError), open(self._path, "rb") as file:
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


class PaidVectors:
    """One model's vectors. Each model that has answered under a name is known by its probe."""

    def __init__(self, folder: str, all_folders: Sequence[str], probe: Vectors) -> None:
        self._probe = probe
        self._other_folders = [each for each in all_folders if each != folder]
        if own := self._caches_in(folder):
            self._own = own[0]
        else:
            name = CACHE_PATTERN.replace("*", os.urandom(4).hex())
            self._own = VectorCache(os.path.join(folder, name), len(probe))
            self._own.add([_PROBE_KEY], probe[None])

    def find(self, keys: Sequence[bytes]) -> dict[bytes, Vectors]:
        found = self._own.find(keys)
        for other in self._others if len(found) < len(keys) else ():
            if borrowed := other.find([key for key in keys if key not in found]):
                self.add(list(borrowed), np.array(list(borrowed.values())))
                found |= borrowed
        return found

    def add(self, keys: Sequence[bytes], vectors: Vectors) -> None:
        self._own.add(keys, vectors)

    @cached_property
    def _others(self) -> list[VectorCache]:
        return [cache for folder in self._other_folders for cache in self._caches_in(folder)]

    def _caches_in(self, folder: str) -> list[VectorCache]:
        paths = sorted(glob.glob(os.path.join(glob.escape(folder), CACHE_PATTERN)))
        caches = (VectorCache(path, len(self._probe)) for path in paths)
        return [
            c
            for c in caches
            if any(is_same_model(self._probe, v) for v in c.find([_PROBE_KEY]).values())
        ]
