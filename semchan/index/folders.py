"""Where indexes live, and the locks that let processes share them."""

import fcntl
import glob
import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from semchan.embed.identity import as_first_released, model_key
from semchan.home import make_private
from semchan.settings import Endpoint, Settings
from semchan.source.tree import Tree

TABLE_SUFFIX = ".lance"


def indexes_folder(home: str) -> str:
    return os.path.join(home, "indexes")


def repository_folder(home: str, root: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", os.path.basename(root))[:40].strip("-") or "root"
    digest = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
    return os.path.join(indexes_folder(home), f"{name}-{digest}")


def endpoint_of(settings: Settings) -> Endpoint | None:
    """The endpoint to embed with; None for the built-in model.

    Where vectors were paid for without a document prefix, they go on being used without one.
    """
    if settings.endpoint is None:
        return None
    earlier = as_first_released(settings.endpoint)
    differs = model_key(earlier) != model_key(settings.endpoint)
    return earlier if differs and _folders_of(settings.home, earlier) else settings.endpoint


def index_folder(settings: Settings, root: str) -> str:
    return os.path.join(repository_folder(settings.home, root), model_key(endpoint_of(settings)))


def folder_for(tree: Tree) -> str:
    """The folder of a tree's index.

    All revisions of a repository take turns in one index, so they do not pile up.
    """
    return index_folder(tree.settings, tree.root) + "@revision" * bool(tree.revision)


def same_model_folders(settings: Settings) -> list[str]:
    """The indexes of every repository on this machine that has one for this model."""
    return _folders_of(settings.home, endpoint_of(settings))


def _folders_of(home: str, endpoint: Endpoint | None) -> list[str]:
    pattern = os.path.join(glob.escape(indexes_folder(home)), "*", f"{model_key(endpoint)}*")
    return sorted(glob.glob(pattern))


def folder_bytes(folder: str) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total


def _is_still(descriptor: int, path: str) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), os.stat(path))
    except FileNotFoundError:
        return False


@contextmanager
def writer_lock(folder: str, on_wait: Callable[[], None] | None) -> Iterator[None]:
    """Hold an index's exclusive lock for the block.

    If it is taken, call `on_wait` and wait; without `on_wait`, raise BlockingIOError.
    """
    path = os.path.join(folder, "lock")
    while True:
        make_private(folder)  # an index holds the source text
        with open(path, "ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if on_wait is None:
                    raise
                on_wait()
                fcntl.flock(file, fcntl.LOCK_EX)
            if _is_still(file.fileno(), path):  # else `clean` held the lock, and removed it
                yield
                return


def pin_table(folder: str, name: str) -> int | None:
    """Keep a table from being removed until the descriptor is closed. None if it is gone."""
    path = os.path.join(folder, name + TABLE_SUFFIX)
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    except (FileNotFoundError, NotADirectoryError):
        return None
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    if _is_still(descriptor, path):
        return descriptor
    os.close(descriptor)
    return None


def table_names(folder: str) -> list[str]:
    return [name for name in os.listdir(folder) if name.endswith(TABLE_SUFFIX)]


def remove_other_tables(folder: str, current: str) -> None:
    """Delete every table but the current one. The caller must hold the writer lock.

    A table that a reader has pinned is left for a later run.
    """
    for name in table_names(folder):
        if name != current + TABLE_SUFFIX:
            path = os.path.join(folder, name)
            descriptor = os.open(path, os.O_RDONLY)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(path, ignore_errors=True)
            except BlockingIOError:
                pass
            finally:
                os.close(descriptor)
