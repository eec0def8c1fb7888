"""meta.json: what the index holds. Replacing this file is the commit."""

import json
import os
import zlib
from typing import Any, NamedTuple

from semchan import tuples
from semchan.embed.identity import ModelIdentity
from semchan.errors import DamagedIndexError, StorageError
from semchan.index.checksums import Checksums
from semchan.index.migrations import FORMAT_VERSION, migrate
from semchan.text.chunks import Chunking

META_NAME = "meta.json"
_CHECKSUM = b', "checksum": "%08x"}\n'
_CHECKSUM_BYTES = len(_CHECKSUM % 0)

ASCII = "only ascii"
"""The encoding recorded for an ASCII file, which reads the same in most encodings."""


class FileRecord(NamedTuple):
    id: int
    sha1: str
    """The git blob id of the bytes that were indexed."""
    stamp: str
    chunks: int
    skipped: str = ""
    """Why a file that was opened has no chunks."""
    encoding: str = ""
    """What -E was when the file was read; or ASCII; or `migrations.OUTDATED`."""
    has_bad_bytes: bool = False
    refused: int = 0
    """How many of its chunks have no vector, since the endpoint would not take their text."""


class TableState(NamedTuple):
    name: str
    version: int = 0
    has_text_index: bool = False
    fresh_bytes: int = 0
    """The size on disk when the full-text index was built."""
    edits: int = 0
    """How many writes there have been since the full-text index was built."""
    churn: int = 0
    """How many rows were added and deleted since the full-text index was built."""


class Meta(NamedTuple):
    root: str
    model: ModelIdentity
    chunking: Chunking
    table: TableState
    files: dict[str, FileRecord]
    checksums: Checksums

    def chunk_count(self) -> int:
        return sum([record.chunks for record in self.files.values()])


def meta_signature(folder: str) -> tuple[int, ...] | None:
    """A signature of meta.json that differs after every commit; None if there is no such file."""
    try:
        status = os.stat(os.path.join(folder, META_NAME))
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size


def read_meta(folder: str) -> Meta | None:
    try:
        with open(os.path.join(folder, META_NAME), "rb") as file:
            content = file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        fields = json.loads(content)
        if fields["format_version"] > FORMAT_VERSION:
            raise StorageError(
                f"the index in {folder} has format {fields['format_version']}, from a newer "
                "semchan; upgrade, or set SEMCHAN_HOME to another folder"
            )
        if content[-_CHECKSUM_BYTES:] != _CHECKSUM % zlib.crc32(content[:-_CHECKSUM_BYTES]):
            raise ValueError("wrong checksum")
        fields = migrate(fields)
        if set(map(len, fields["files"].values())) - {len(FileRecord._fields)}:
            raise ValueError("wrong number of fields")
        records = tuples.named(FileRecord, fields["files"].values())
        return Meta(
            fields["root"],
            ModelIdentity(**fields["model"]),
            Chunking(**fields["chunking"]),
            TableState(**fields["table"]),
            dict(zip(fields["files"], records, strict=True)),
            {name: (size, crc) for name, (size, crc) in fields["checksums"].items()},
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise DamagedIndexError("meta.json is damaged") from error


def write_meta(folder: str, meta: Meta) -> None:
    fields: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "root": meta.root,
        "model": meta.model._asdict(),
        "chunking": meta.chunking._asdict(),
        "table": meta.table._asdict(),
        "checksums": meta.checksums,
        "files": meta.files,
    }
    content = json.dumps(fields).encode().removesuffix(b"}")
    path = os.path.join(folder, META_NAME)
    with open(path + ".new", "wb") as file:
        file.write(content + _CHECKSUM % zlib.crc32(content))
    os.replace(path + ".new", path)
