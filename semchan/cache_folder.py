"""Folders in the home that keep a bounded number of files, each named by a hash of its key."""

import glob
import hashlib
import json
import os
from contextlib import suppress
from typing import NamedTuple

from semchan.home import make_private


class CacheFolder(NamedTuple):
    """Its errors are ignored: a full disk must not fail a request that has its answer."""

    name: str
    prefix: str
    most_files: int

    def path_for(self, home: str, *key: object) -> str:
        """The file for a key, which is anything that JSON can hold, or sets of that."""
        digest = hashlib.sha256(json.dumps(key, default=sorted).encode()).hexdigest()
        return os.path.join(home, self.name, self.prefix + digest)

    def write(self, path: str, content: bytes) -> None:
        """Replace a file whole. When there are too many, the older half goes."""
        folder, scratch = os.path.dirname(path), f"{path}.{os.urandom(6).hex()}"
        with suppress(OSError):
            make_private(folder)
            if len(files := self._files(folder)) >= self.most_files:
                _remove(sorted(files, key=os.path.getmtime)[: self.most_files // 2])
            try:
                with open(os.open(scratch, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                    file.write(content)
                os.replace(scratch, path)
            finally:
                _remove([scratch])

    def remove_all(self, home: str) -> None:
        _remove(self._files(folder := os.path.join(home, self.name)))
        with suppress(OSError):
            os.rmdir(folder)

    def _files(self, folder: str) -> list[str]:
        return glob.glob(os.path.join(glob.escape(folder), f"{self.prefix}*"))


def _remove(files: list[str]) -> None:
    for path in files:
        with suppress(FileNotFoundError):
            os.remove(path)


# The longest batch of questions fits in the half that stays. At a block each, that is 80 MB.
CHAT_REPLIES = CacheFolder("chat", "reply-", 20_000)
AUDITS = CacheFolder("audits", "audit-", 32)
