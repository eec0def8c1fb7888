"""A CRC-32 of each of a table's files. They tell damage from any other failure of LanceDB.

LanceDB never changes a file that it has written, except for one hint.
"""

import os
import zlib
from collections.abc import Mapping

from semchan.index.folders import TABLE_SUFFIX

Checksums = Mapping[str, tuple[int, int]]
"""The size and CRC-32 of each file, by its path within the table."""

# What every search checks, smallest files first. It takes some 8 ms, and covers LanceDB's metadata.
QUICK_BYTES = 8_000_000
_HINT = "_versions/latest_version_hint.json"
_BLOCK_BYTES = 1 << 20


def table_path(folder: str, name: str) -> str:
    return os.path.join(folder, name + TABLE_SUFFIX)


def _names_in(table: str) -> list[str]:
    paths = (os.path.join(parent, name) for parent, _, names in os.walk(table) for name in names)
    return sorted(path[len(table) + 1 :] for path in paths)


def _checksum(path: str) -> tuple[int, int]:
    size = crc = 0
    with open(path, "rb", buffering=0) as file:
        while block := file.read(_BLOCK_BYTES):
            size, crc = size + len(block), zlib.crc32(block, crc)
    return size, crc


def extended(known: Checksums, table: str) -> Checksums:
    """The checksums of the table's files, computed only for those that are not known yet.

    A file's first checksum stands, so that later damage is not recorded as its content.
    """
    return {
        name: known[name] if name in known and name != _HINT else _checksum(f"{table}/{name}")
        for name in _names_in(table)
    }


def _differs(table: str, name: str, expected: tuple[int, int]) -> bool:
    try:
        return _checksum(f"{table}/{name}") != expected
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return True


def damaged_file(known: Checksums, table: str, most_bytes: float = float("inf")) -> str | None:
    for name in sorted(known.keys() - {_HINT}, key=known.__getitem__):
        most_bytes -= known[name][0]
        if most_bytes >= 0 and _differs(table, name, known[name]):
            return name
    return None


def is_as_committed(known: Checksums, table: str) -> bool:
    """Whether the table has exactly the known files, each with its checksum.

    False too if it has files without a checksum, as a killed writer or format 1 leaves it.
    """
    return _names_in(table) == sorted(known) and not any(
        _differs(table, name, expected) for name, expected in known.items()
    )
