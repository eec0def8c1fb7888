"""List the files of a work tree by git, or those of a plain folder by walking it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import NamedTuple

from semchan.errors import SourceError
from semchan.source.git import (
    SUBMODULE_MODE,
    Git,
    NotARepositoryError,
    git_for,
    has_dot_git,
    is_bare,
    repository_above,
)
from semchan.source.vendoring import DEPENDENCY_FOLDERS

_OTHERS = ("ls-files", "-z", "--others")
_UNTRACKED = (*_OTHERS, "--exclude-standard")
_IGNORED = (*_UNTRACKED, "--ignored", "--directory")
# In each ignored folder, breadth first. Build output can have millions.
_IGNORED_FOLDERS_VISITED = 200
_OTHER_VERSION_CONTROL = (".git", ".hg", ".svn")


class Listing(NamedTuple):
    tracked: list[str]
    untracked: list[str]
    absent: dict[str, str]
    """Paths that cannot even be listed or are not on disk, with the reason."""
    sparse: dict[str, str]
    """The blob id of each path that a sparse checkout may leave out."""
    submodules: list[str]
    ignored_folders: list[str]
    walked_because: str = ""


@contextmanager
def listing_of(root: str, no_ignore: bool) -> Iterator[Listing]:
    """List a work tree's files, or walk the folder if it is no repository.

    Untracked files are added when the block ends: git walks the tree for them meanwhile.
    """
    listing = Listing([], [], {}, {}, [], [])
    others = _OTHERS if no_ignore else _UNTRACKED
    try:
        git = git_for(root)
        _list_repository(git, "", listing, others)
    except NotARepositoryError as error:
        listing = walk(root, str(error))
    if listing.walked_because:
        yield listing
        return
    with git.started(*others) as untracked, git.started(*_IGNORED) as ignored:
        yield listing
        _add_untracked(git.finish(untracked), "", listing)
        for entry in _entries(git.finish(ignored)):
            if entry.endswith("/"):
                listing.ignored_folders.append(entry[:-1])
                listing.absent.update(
                    dict.fromkeys(_clones_in(root, entry[:-1]), "nested-repository")
                )


def _clones_in(root: str, ignored: str) -> Iterator[str]:
    """Find the clones inside an ignored folder.

    git does not look into one, but that is where people keep related clones.
    """
    folders = [ignored]
    for folder in islice(folders, _IGNORED_FOLDERS_VISITED):
        if has_dot_git(os.path.join(root, folder)):
            yield folder
        elif os.path.basename(folder) not in DEPENDENCY_FOLDERS:
            with suppress(OSError), os.scandir(os.path.join(root, folder)) as entries:
                inner = (
                    each
                    for each in islice(entries, _IGNORED_FOLDERS_VISITED)
                    if each.is_dir(follow_symlinks=False)
                )
                folders += (f"{folder}/{each.name}" for each in inner)


def _add_untracked(output: bytes, prefix: str, listing: Listing) -> None:
    for name in _entries(output):
        if name.endswith("/"):
            listing.absent[prefix + name[:-1]] = "nested-repository"
        else:
            listing.untracked.append(prefix + name)


def _entries(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def _list_repository(git: Git, prefix: str, listing: Listing, others: tuple[str, ...]) -> None:
    previous = None
    for entry in _entries(git.run("ls-files", "-z", "-t", "--stage")):
        header, _, name = entry.partition("\t")
        if name == previous:  # a conflict lists a path once for each side
            continue
        previous = name
        if header.startswith(SUBMODULE_MODE, 2):
            _list_submodule(git, name, prefix + name, listing, others)
            continue
        listing.tracked.append(prefix + name)
        if header[0] == "S":
            listing.sparse[prefix + name] = header.split()[2]


def _list_submodule(
    parent: Git, name: str, path: str, listing: Listing, others: tuple[str, ...]
) -> None:
    root = os.path.join(parent.root, name)
    if root.startswith(parent.root) and repository_above(root) == root:
        try:
            git = Git(parent.program, root)
            untracked = git.run(*others)
            _list_repository(git, path + "/", listing, others)
            _add_untracked(untracked, path + "/", listing)
            listing.submodules.append(path)
        except SourceError:
            listing.absent[path] = "broken-submodule"
    else:
        listing.absent[path] = "submodule"


def walk(root: str, because: str) -> Listing:
    """List a plain folder's files by walking it. `because` says why git does not list them.

    It does not go into repositories, which have their own tracked sets.
    """
    listing = Listing([], [], {}, {}, [], [], because)
    folders = [""]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(os.path.join(root, folder)) as entries:
                for entry in entries:
                    if entry.name in _OTHER_VERSION_CONTROL:
                        continue
                    if not entry.is_dir(follow_symlinks=False):
                        listing.tracked.append(folder + entry.name)
                    elif has_dot_git(entry.path) or is_bare(entry.path):
                        listing.absent[folder + entry.name] = "nested-repository"
                    else:
                        folders.append(f"{folder}{entry.name}/")
        except OSError as error:
            if not folder:
                raise SourceError(f"cannot list {root}: {error.strerror}") from error
            listing.absent[folder[:-1]] = "unreadable"
    listing.tracked.sort()
    return listing
