"""The command clean. It removes only what semchan made, whatever else is in the home."""

import glob
import os
import shutil
from contextlib import AbstractContextManager, suppress

from semchan.cache_folder import AUDITS, CHAT_REPLIES
from semchan.cli import console
from semchan.cli.flags.commands import Clean
from semchan.embed.identity import BUILT_IN
from semchan.embed.transformer.location import MODELS, SUGGESTED, WEIGHTS_NAME, cache_path
from semchan.errors import StorageError, UsageError
from semchan.home import RUNTIMES, candidate_homes, remove_runtimes, trust_problem
from semchan.index import folders
from semchan.index.meta import read_meta
from semchan.source.locate import locate
from semchan.text.display import plural, visible


def run(arguments: Clean, home: str) -> bool:
    if arguments.operands and (arguments.all or arguments.orphans):
        raise UsageError("--all and --orphans take no PATH; leave out one or the other")
    if arguments.unused:
        if arguments.orphans:
            raise UsageError("--unused and --orphans remove different things; give one of them")
        roots = [] if arguments.all else _roots(arguments.operands)
        own = [each for root in roots for each in _indexes_of(home, root)]
        _trim(_indexes_in(home) if arguments.all else own)
        return True
    if arguments.all:
        # An earlier run may have fallen back to another home.
        for candidate in dict.fromkeys([home, *candidate_homes()]):
            if os.path.isdir(candidate) and not trust_problem(candidate):
                _clean_home(candidate)
    elif arguments.orphans:
        _remove_indexes(
            list(filter(_is_orphan, _indexes_in(home))), "of repositories that are gone"
        )
    else:
        for root in _roots(arguments.operands):
            _remove_indexes(_indexes_of(home, root), f"of {root}")
    _remove_caches(home)
    return True


def _remove_caches(home: str) -> None:
    """These tell of every repository's code and of what was asked, and are quick to fill again."""
    with suppress(FileNotFoundError):
        os.remove(cache_path(home))
    for folder in (AUDITS, CHAT_REPLIES):
        folder.remove_all(home)


def _roots(paths: list[str]) -> list[str]:
    """The roots whose indexes these paths name.

    Bare clones have indexes too, and so may the folder that holds some clones.
    """
    for path in paths:
        if not os.path.lexists(path):
            raise UsageError(f"{path}: no such file or directory")
    location = locate(paths, at_revision=True)
    return sorted({*location.trees, location.root} if "" in location.prefixes else location.trees)


def _subfolders(folder: str, pattern: str) -> list[str]:
    return sorted(filter(os.path.isdir, glob.glob(os.path.join(glob.escape(folder), pattern))))


def _indexes_in(home: str) -> list[str]:
    return _subfolders(folders.indexes_folder(home), "*-" + "[0-9a-f]" * 16 + "/*")


def _indexes_of(home: str, root: str) -> list[str]:
    return _subfolders(folders.repository_folder(home, root), "*")


def _lock(index: str) -> AbstractContextManager[None]:
    return folders.writer_lock(index, lambda: console.note("waiting for an update to finish"))


def _trim(indexes: list[str]) -> None:
    from semchan.embed.vector_cache import remove_unused  # numpy and pyarrow are slow to import
    from semchan.index.index import vectors_in_use

    before = sum(map(folders.folder_bytes, indexes))
    for index in indexes:
        with _lock(index):
            meta = read_meta(index)
            # An unfinished index has yet to take in some of its vectors.
            if meta and meta.table.has_text_index and meta.model.name != BUILT_IN:
                remove_unused(index, meta.model, vectors_in_use(index, meta))
    freed = before - sum(map(folders.folder_bytes, indexes))
    print(f"removed unused vectors ({freed / 1e6:.1f} MB)")


def _is_orphan(index: str) -> bool:
    try:
        meta = read_meta(index)
    except StorageError:
        return False  # whose it is cannot be told
    return meta is not None and not os.path.isdir(meta.root)


def _remove_indexes(indexes: list[str], whose: str) -> None:
    freed = sum(map(folders.folder_bytes, indexes))
    for index in indexes:
        with _lock(index):
            shutil.rmtree(index)
        with suppress(OSError):
            os.rmdir(os.path.dirname(index))
    count = plural(len(indexes), "index")
    print(visible(f"removed {count} {whose} ({freed / 1e6:.1f} MB)"))


def _clean_home(home: str) -> None:
    _remove_indexes(_indexes_in(home), f"in {home}")
    _remove_caches(home)
    for name in (WEIGHTS_NAME, SUGGESTED):
        with suppress(FileNotFoundError):
            os.remove(os.path.join(home, MODELS, name))
    runtimes = os.path.join(home, RUNTIMES)
    if os.path.isdir(runtimes):
        spared = remove_runtimes(runtimes)
        for runtime in spared:
            console.note(f"kept {runtime}, which a running semchan uses; stop it and clean again")
        if not spared:
            shutil.rmtree(runtimes)
    parent = os.path.dirname(home)
    made_for_us = [parent] if os.path.basename(parent) == ".cache" else []
    for folder in (folders.indexes_folder(home), os.path.join(home, MODELS), home, *made_for_us):
        with suppress(OSError):
            os.rmdir(folder)
