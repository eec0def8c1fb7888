"""The documents that were used last. Their outlines cost far more than reading them does."""

import threading
from collections import OrderedDict
from typing import NamedTuple

from semchan.text.document import Document

# With its lines and its outline, a document takes some six bytes for each character.
_MOST_CHARS = 24_000_000


class Entry(NamedTuple):
    document: Document
    has_bad_bytes: bool
    has_joined_lines: bool
    is_cut_short: bool


class DocumentCache:
    """By a file's path and stamp."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: OrderedDict[tuple[str, str], Entry] = OrderedDict()
        self._chars = 0

    def get(self, path: str, stamp: str) -> Entry | None:
        with self._lock:
            if entry := self._entries.get((path, stamp)):
                self._entries.move_to_end((path, stamp))
            return entry

    def add(self, path: str, stamp: str, entry: Entry) -> None:
        with self._lock:
            if self._entries.setdefault((path, stamp), entry) is entry:
                self._chars += len(entry.document.text)
            while self._chars > _MOST_CHARS:
                self._chars -= len(self._entries.popitem(last=False)[1].document.text)
