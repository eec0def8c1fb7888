"""Vectors that were paid for, by their text's hash, so that no text is sent twice.

Each index has an append-only file of fixed-size records, which only its writer adds to. It copies
what it needs from other indexes' files, so removing one repository's indexes costs no other.
Queries and examples have a file of their own, which any search adds to under a lock.
"""

import base64
import fcntl
import glob
import hashlib
import os
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from semchan.embed.base import Vectors, normalise
from semchan.embed.identity import ModelIdentity

_PAID = "paid-*.bin"
# A rebuild's vectors stay apart from those of the old index, until the new one is whole.
_REBUILDING = "rebuilding-*.bin"
_QUERIES = "paid-queries"
# Dozens of audits' worth, and quick to read through.
MOST_QUERIES = 4000
# Besides the vectors of its own chunks, an index keeps as many again, or this many if that is more.
FEWEST_SPARE = 20_000
_OTHER_MODELS_KEPT = 2
PROBE = "def is_allowed(user, action): return action in user.role.permissions"
# Batching and hardware move a vector far less than this; another model moves it far more.
_SAME_MODEL_COSINE = 0.99
_KEY_BYTES = 16
_CHECK_BYTES = 4


def text_key(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()[:_KEY_BYTES]


_PROBE_KEY = text_key(PROBE + "\0")


def probe_of(model: ModelIdentity) -> Vectors:
    return np.frombuffer(base64.b64decode(model.fingerprint), "<f2").astype(np.float32)


def is_same_model(probe: Vectors, other: Vectors) -> bool:
    return len(probe) == len(other) and float(probe @ other) > _SAME_MODEL_COSINE


def _record(key: bytes, vector: Vectors) -> bytes:
    return _checked(key + vector.astype("<f2").tobytes())


def _checked(content: bytes) -> bytes:
    return content + zlib.crc32(content).to_bytes(_CHECK_BYTES)


class VectorCache:
    def __init__(self, path: str, dimensions: int) -> None:
        self.path = path
        self._size = _KEY_BYTES + 2 * dimensions + _CHECK_BYTES
        self._offsets: dict[bytes, int] = {}
        self._scanned = 0

    def find(self, keys: Sequence[bytes]) -> dict[bytes, Vectors]:
        found = {}
        with suppress(FileNotFoundError), open(self.path, "rb") as file:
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
        self._append(map(_record, keys, vectors))

    def _append(self, records: Iterable[bytes]) -> None:
        with open(self.path, "ab") as file:
            # A kill can leave half a record, which would shift all that follow.
            file.truncate(file.tell() - file.tell() % self._size)
            file.writelines(records)

    def count(self) -> int:
        return os.path.getsize(self.path) // self._size

    def is_of(self, probe: Vectors) -> bool:
        """Whether the file belongs to the model with this probe, which its first record holds.

        A few damaged values in that record are tolerated.
        """
        with suppress(FileNotFoundError), open(self.path, "rb") as file:
            if len(record := file.read(self._size)) == self._size:
                stored = np.frombuffer(record[_KEY_BYTES:-_CHECK_BYTES], "<f2").astype(np.float32)
                if record == _record(_PROBE_KEY, stored):
                    return is_same_model(probe, stored)
                errors = np.nan_to_num(np.abs(stored - probe), nan=np.inf)
                sound = np.argsort(errors)[: len(probe) - max(1, len(probe) // 8)]
                return is_same_model(*normalise(np.array([probe[sound], stored[sound]])))
        return False

    def whole_records(self) -> Iterator[bytes]:
        with open(self.path, "rb") as file:
            while len(record := file.read(self._size)) == self._size:
                if record == _checked(record[:-_CHECK_BYTES]):
                    yield record

    def take_over(self, other: "VectorCache") -> None:
        """Append another cache's records, and delete its file. Being later, its records win."""
        self._append(other.whole_records())
        os.remove(other.path)

    def trim(self, probe: Vectors, in_use: Collection[int], spare: int) -> None:
        """Keep the vectors whose `vector_id` is in use, and the latest `spare` others."""
        latest: dict[bytes, tuple[int, bool]] = {}
        for number, record in enumerate(self.whole_records()):
            latest[record[:_KEY_BYTES]] = number, hash(record[_KEY_BYTES:-_CHECK_BYTES]) in in_use
        latest.pop(_PROBE_KEY, None)
        unused = sorted(
            (number for number, is_used in latest.values() if not is_used), reverse=True
        )
        kept = {number for number, is_used in latest.values() if is_used} | set(unused[:spare])
        with open(self.path + ".new", "wb") as file:
            file.write(_record(_PROBE_KEY, probe))
            file.writelines(r for number, r in enumerate(self.whole_records()) if number in kept)
        os.replace(self.path + ".new", self.path)


def vector_id(vector: np.ndarray) -> int:
    return hash(vector.astype("<f2").tobytes())


def _paths_in(folder: str, pattern: str) -> list[str]:
    return sorted(glob.glob(os.path.join(glob.escape(folder), pattern)))


def _caches_in(folder: str, pattern: str, probe: Vectors) -> list[VectorCache]:
    caches = (VectorCache(path, len(probe)) for path in _paths_in(folder, pattern))
    return [each for each in caches if each.is_of(probe)]


def _own_cache(folder: str, pattern: str, probe: Vectors) -> VectorCache:
    if found := _caches_in(folder, pattern, probe):
        return found[0]
    path = os.path.join(folder, pattern.replace("*", os.urandom(4).hex()))
    made = VectorCache(path, len(probe))
    made.add([_PROBE_KEY], probe[None])
    return made


class PaidVectors:
    """The stored vectors of one model, from this index or copied from others.

    Each model that has answered under a name is known by its probe.
    """

    def __init__(
        self, folder: str, all_folders: Sequence[str], probe: Vectors, afresh: bool
    ) -> None:
        self._probe = probe
        self._folders = [] if afresh else all_folders
        self._own = _own_cache(folder, _REBUILDING if afresh else _PAID, probe)

    def has_any(self) -> bool:
        return self._own.count() > 1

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
        return [
            cache
            for folder in self._folders
            for pattern in (_PAID, _REBUILDING)
            for cache in _caches_in(folder, pattern, self._probe)
            if cache.path != self._own.path
        ]


def find_queries(
    folders: Sequence[str], probe: Vectors, keys: Sequence[bytes], among_chunks: bool
) -> dict[bytes, Vectors]:
    """Find stored vectors in each folder's queries.

    With `among_chunks`, the first folder's chunks are searched too.
    """
    places = [(folder, _QUERIES) for folder in dict.fromkeys(folders)]
    if among_chunks:
        places.append((folders[0], _PAID))
    found: dict[bytes, Vectors] = {}
    for folder, pattern in places:
        if missing := [key for key in keys if key not in found]:
            with suppress(OSError):
                for cache in _caches_in(folder, pattern, probe):
                    found |= cache.find(missing)
    return found


def keep_queries(folder: str, probe: Vectors, vectors: dict[bytes, Vectors]) -> None:
    """Add to the folder's queries. Past the bound, the older half goes."""
    cache = VectorCache(os.path.join(folder, _QUERIES), len(probe))
    with suppress(OSError):  # a search can do without room on the disk
        lock = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not cache.is_of(probe):
                forget_queries([folder])
                cache.add([_PROBE_KEY], probe[None])
            cache.add(list(vectors), np.array(list(vectors.values())))
            if cache.count() > 1 + MOST_QUERIES:
                cache.trim(probe, (), MOST_QUERIES // 2)
        finally:
            os.close(lock)


def forget_queries(folders: Iterable[str], probe: Vectors | None = None) -> None:
    """Remove these folders' queries: with `probe`, only that model's."""
    for folder in folders:
        with suppress(OSError):
            if probe is None or _caches_in(folder, _QUERIES, probe):
                os.remove(os.path.join(folder, _QUERIES))


def finish_rebuild(folder: str, model: ModelIdentity) -> None:
    probe = probe_of(model)
    for rebuilt in _caches_in(folder, _REBUILDING, probe):
        _own_cache(folder, _PAID, probe).take_over(rebuilt)


def keep_within_bound(
    folder: str, model: ModelIdentity, chunks: int, in_use: Callable[[], Collection[int]]
) -> None:
    """Trim an index's stored vectors if they exceed the bound, and drop older models' files.

    It trims the spare ones to half the bound, so that the next update need not trim again.
    """
    spare = max(FEWEST_SPARE, chunks)
    own = _caches_in(folder, _PAID, probe_of(model))
    for cache in own:
        if cache.count() > 1 + chunks + spare:
            cache.trim(probe_of(model), in_use(), spare // 2)
    _remove_other_models(folder, own, _OTHER_MODELS_KEPT)


def remove_unused(folder: str, model: ModelIdentity, in_use: Collection[int]) -> None:
    own = _caches_in(folder, _PAID, probe_of(model))
    for cache in own:
        cache.trim(probe_of(model), in_use, 0)
    _remove_other_models(folder, own, 0)
    forget_queries([folder])
    for path in _paths_in(folder, _REBUILDING):
        os.remove(path)


def _remove_other_models(folder: str, own: Sequence[VectorCache], spared: int) -> None:
    others = set(_paths_in(folder, _PAID)) - {cache.path for cache in own}
    for path in sorted(others, key=os.path.getmtime, reverse=True)[spared:]:
        os.remove(path)
