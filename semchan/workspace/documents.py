"""Read files as documents, and keep the latest: an outline costs far more than a read does."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from typing import NamedTuple

from semchan.index.meta import FileRecord
from semchan.notes import Note
from semchan.source.content import searchable_text
from semchan.source.coverage import bad_bytes_note
from semchan.source.files import Reader, blob_id
from semchan.source.survey import SourceFile
from semchan.text.document import Document
from semchan.text.outline import is_cut_short
from semchan.text.phrases import some_of

# With its lines and its outline, a document takes some six bytes for each character.
_MOST_CHARS = 24_000_000


class Entry(NamedTuple):
    document: Document
    has_bad_bytes: bool
    has_joined_lines: bool
    is_cut_short: bool


class DocumentCache:
    """By a file's path and stamp."""

    def __init__(self, encoding: str) -> None:
        self._encoding = encoding
        self._lock = threading.Lock()
        self._entries: OrderedDict[tuple[str, str], Entry] = OrderedDict()
        self._chars = 0

    def read(
        self, files: Reader, path: str, file: SourceFile, record: FileRecord | None
    ) -> Entry | None:
        """None if the file is not the one that the record describes. Raises FileSkipped."""
        if (record is None or record.stamp == file.stamp) and (
            entry := self._get(path, file.stamp)
        ):
            return entry
        data, stamp = files.read(path)
        if record and not (stamp and stamp == record.stamp) and blob_id(data) != record.sha1:
            return None
        text, has_bad_bytes, joints, _ = searchable_text(data, file.type, self._encoding)
        document = Document(text, file.type, joints)
        entry = Entry(document, has_bad_bytes, bool(joints), is_cut_short(text, file.type))
        if stamp:
            self._add(path, stamp, entry)
        return entry

    def _get(self, path: str, stamp: str) -> Entry | None:
        with self._lock:
            if entry := self._entries.get((path, stamp)):
                self._entries.move_to_end((path, stamp))
            return entry

    def _add(self, path: str, stamp: str, entry: Entry) -> None:
        with self._lock:
            if self._entries.setdefault((path, stamp), entry) is entry:
                self._chars += len(entry.document.text)
            while self._chars > _MOST_CHARS:
                self._chars -= len(self._entries.popitem(last=False)[1].document.text)


class Flaws:
    """What a user must be told about the files that one request has read."""

    def __init__(self) -> None:
        self.with_bad_bytes: set[str] = set()
        self._with_joined_lines: set[str] = set()
        self._cut_short: set[str] = set()

    def add(self, path: str, entry: Entry) -> None:
        self.with_bad_bytes.update([path] * entry.has_bad_bytes)
        self._with_joined_lines.update([path] * entry.has_joined_lines)
        self._cut_short.update([path] * entry.is_cut_short)

    def notes(self, encoding: str) -> Iterator[Note]:
        if self.with_bad_bytes:
            yield bad_bytes_note(self.with_bad_bytes, encoding)
        if joined := self._with_joined_lines:
            fact = f"a cell's lines are read as one in {some_of(joined)}, as the file has them"
            yield Note("gap", fact, "save it from Jupyter to have them apart")
        if self._cut_short:
            fact = f"definitions are known only in the first part of {some_of(self._cut_short)}"
            yield Note("limit", fact, "all of the text is searched")
