"""Keep what an audit has worked out, for the next audit of that tree and those topics.

The files hold pickles. That is safe only because no other user can write to the home.
"""

import glob
import hashlib
import json
import os
import pickle
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from semchan.audit.checklist import Topic
from semchan.cache_folder import AUDITS
from semchan.names.occurrences import KeptFiles
from semchan.names.project import Project
from semchan.source.files import stamp_of
from semchan.workspace.scope import Scope

_CHECK_BYTES = 4


class ScanCache:
    """What each file has on its own. An entry holds while the file's stamp and type do."""

    def __init__(self, scope: Scope, topics: Sequence[Topic | None]) -> None:
        self._scope, self._path = scope, _path_for(scope, "scans", topics)
        self._entries: dict[str, tuple[str, str, bytes]] = _read(self._path) or {}
        self._has_changed = False

    def find(self, stamps: Mapping[str, str]) -> dict[str, Any]:
        return {
            path: pickle.loads(entry[2])
            for path, stamp in stamps.items()
            if (entry := self._entries.get(path)) and entry[:2] == (stamp, self._scope.types[path])
        }

    def add(self, path: str, stamp: str, value: object) -> None:
        """Add a file's value, unless its stamp is empty."""
        if stamp:
            self._entries[path] = stamp, self._scope.types[path], pickle.dumps(value)
            self._has_changed = True

    def save(self) -> None:
        if self._has_changed:
            selections = self._scope.selections.items()
            listed = {r.folder + path for r, each in selections for path in each.survey.paths()}
            _write(self._path, {p: each for p, each in self._entries.items() if p in listed})


class NameCache:
    """What the names in each file mean.

    An entry holds while no file that was consulted for it has changed. All are dropped when the
    project's layout changes, as it does when a file or a class is added.
    """

    def __init__(
        self, project: Project, stamps: Mapping[str, str], topics: Sequence[Topic | None]
    ) -> None:
        self._path, self._stamps = _path_for(project.documents.scope, "names", topics), stamps
        self._layout = hashlib.sha256(
            json.dumps(project.layout(), sort_keys=True).encode()
        ).digest()
        self.kept: KeptFiles = {}
        layout, earlier, entries = _read(self._path) or (b"", None, None)
        if layout == self._layout and earlier and entries:
            same = {path for path, stamp in stamps.items() if stamp and earlier.get(path) == stamp}
            self.kept = {key: each for key, each in entries.items() if same.issuperset(each[0])}
        self._loaded = len(self.kept)

    def save(self) -> None:
        if len(self.kept) > self._loaded:
            _write(self._path, (self._layout, self._stamps, self.kept))


def _path_for(scope: Scope, *asked: object) -> str:
    trees = {each.folder: each.tree for each in scope.selections}
    settings = next(iter(trees.values())).settings
    roots = [(folder, tree.root, bool(tree.revision)) for folder, tree in trees.items()]
    read_as = settings.encoding, settings.max_filesize
    return AUDITS.path_for(settings.home, _program(), roots, read_as, *asked)


@cache
def _program() -> list[str]:
    """The stamps of semchan's own source, since any other code may find something else."""
    pattern = os.path.join(glob.escape(os.path.dirname(os.path.dirname(__file__))), "**", "*.py")
    return sorted(stamp_of(os.stat(path)) for path in glob.glob(pattern, recursive=True))


def _read(path: str) -> Any:
    """The value in a file; None if it is missing or damaged."""
    with suppress(OSError), open(path, "rb") as file:
        check, content = file.read(_CHECK_BYTES), file.read()
        if content and check == _checksum(content):
            os.utime(path)  # the least recently used are the first to go
            return pickle.loads(content)
    return None


def _write(path: str, value: object) -> None:
    content = pickle.dumps(value)
    AUDITS.write(path, _checksum(content) + content)


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECK_BYTES)
