"""Keep what an audit found in each file, for the next audit of that tree and those topics.

The entries are pickles. That is safe only because no other user can write to the home.
"""

import glob
import os
import pickle
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from semchan.audit.checklist import Topic
from semchan.cache_folder import AUDIT_SCANS
from semchan.source.files import stamp_of
from semchan.workspace.scope import Scope

_CHECK_BYTES = 4


class ScanCache:
    """A value for each file, which holds while its stamp and type do. Damage loses them all."""

    def __init__(self, scope: Scope, topics: Sequence[Topic | None]) -> None:
        trees = {each.folder: each.tree for each in scope.selections}
        settings = next(iter(trees.values())).settings
        roots = [(folder, tree.root, bool(tree.revision)) for folder, tree in trees.items()]
        asked = _program(), roots, settings.encoding, settings.max_filesize, topics
        self._path = AUDIT_SCANS.path_for(settings.home, *asked)
        self._scope, self._types = scope, scope.types
        self._entries: dict[str, tuple[str, str, bytes]] = {}
        self._has_changed = False
        with suppress(OSError), open(self._path, "rb") as file:
            check, content = file.read(_CHECK_BYTES), file.read()
            if content and check == _checksum(content):
                self._entries = pickle.loads(content)
                os.utime(self._path)

    def find(self, stamps: Mapping[str, str]) -> dict[str, Any]:
        return {
            path: pickle.loads(entry[2])
            for path, stamp in stamps.items()
            if (entry := self._entries.get(path)) and entry[:2] == (stamp, self._types[path])
        }

    def add(self, found: Mapping[str, tuple[str, object]]) -> None:
        """Add each file's value under its stamp, unless that is empty."""
        for path, (stamp, value) in found.items():
            if stamp:
                self._entries[path] = stamp, self._types[path], pickle.dumps(value)
                self._has_changed = True

    def save(self) -> None:
        if not self._has_changed:
            return
        listed = {r.folder + p for r, s in self._scope.selections.items() for p in s.survey.paths()}
        content = pickle.dumps({p: each for p, each in self._entries.items() if p in listed})
        AUDIT_SCANS.write(self._path, _checksum(content) + content)


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECK_BYTES)


@cache
def _program() -> list[str]:
    """The stamps of semchan's own source, since any other code may find something else."""
    pattern = os.path.join(glob.escape(os.path.dirname(os.path.dirname(__file__))), "**", "*.py")
    return sorted(stamp_of(os.stat(path)) for path in glob.glob(pattern, recursive=True))
