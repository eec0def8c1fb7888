"""A chat model's answers on disk, one file each, named by a hash of all that was asked."""

import glob
import hashlib
import json
import os
import tempfile
from contextlib import suppress

from semchan.home import make_private

# The longest batch fits in the half that stays. At a block each, that is 80 MB.
_MOST_KEPT = 20_000
_PREFIX = "reply-"


def _folder(home: str) -> str:
    return os.path.join(home, "chat")


def _files(home: str) -> list[str]:
    return glob.glob(os.path.join(glob.escape(_folder(home)), f"{_PREFIX}*"))


def path_for(home: str, *asked: str) -> str:
    digest = hashlib.sha256(json.dumps(asked).encode()).hexdigest()
    return os.path.join(_folder(home), _PREFIX + digest)


def read(path: str) -> str | None:
    """Read a stored answer; None if it is missing or damaged."""
    with suppress(OSError, ValueError), open(path, "rb") as file:
        answer = json.load(file)
        return answer if isinstance(answer, str) else None
    return None


def keep(home: str, path: str, answer: str) -> None:
    """Store an answer, dropping the older half when there are too many.

    Errors are ignored: a full disk must not fail a search that has its answer.
    """
    with suppress(OSError):
        make_private(_folder(home))
        if len(files := _files(home)) >= _MOST_KEPT:
            _remove(sorted(files, key=os.path.getmtime)[: _MOST_KEPT // 2])
        descriptor, scratch = tempfile.mkstemp(prefix=_PREFIX, dir=_folder(home))
        with open(descriptor, "w") as file:
            json.dump(answer, file)
        os.replace(scratch, path)


def remove_all(home: str) -> None:
    _remove(_files(home))
    with suppress(OSError):
        os.rmdir(_folder(home))


def _remove(files: list[str]) -> None:
    for path in files:
        with suppress(FileNotFoundError):
            os.remove(path)
