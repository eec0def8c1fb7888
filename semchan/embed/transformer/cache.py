"""The vectors of texts that were rescored before, in one file of bounded size."""

import os
import zlib
from collections.abc import Sequence
from contextlib import suppress

from semchan.embed.transformer.forward import WIDTH
from semchan.home import make_private

# With 788 bytes in each, the file never exceeds 26 MB.
CACHE_SLOTS = 32_768
KEY_BYTES = 16
_RECORD_BYTES = KEY_BYTES + 2 * WIDTH + 4


class SlotCache:
    """A cache in a sparse file, where a key decides its record's place and newer overwrites older.

    So it needs no lock or index: a torn or damaged record fails its checksum, and counts as absent.
    """

    def __init__(self, path: str) -> None:
        self._path = path

    def find(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found = {}
        with suppress(OSError), open(self._path, "rb") as file:
            for key in keys:
                record = os.pread(file.fileno(), _RECORD_BYTES, _offset(key))
                if record == _record(key, record[KEY_BYTES:-4]):
                    found[key] = record[KEY_BYTES:-4]
        return found

    def add(self, values: dict[bytes, bytes]) -> None:
        with suppress(OSError):  # a full disk only makes the next search slower
            make_private(os.path.dirname(self._path))
            descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
            try:
                for key, value in values.items():
                    os.pwrite(descriptor, _record(key, value), _offset(key))
            finally:
                os.close(descriptor)


def _offset(key: bytes) -> int:
    return int.from_bytes(key) % CACHE_SLOTS * _RECORD_BYTES


def _record(key: bytes, value: bytes) -> bytes:
    return key + value + zlib.crc32(key + value).to_bytes(4)
