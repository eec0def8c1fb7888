"""List the files of a work tree by git, or those of a plain folder by walking it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from semchan.errors import SourceError
from semchan.source.git import SUBMODULE_MODE, Git, NotARepositoryError, git_for, repository_above

_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")
_OTHER_VERSION_CONTROL = (".git", ".hg", ".svn")


class Listing(NamedTuple):
    tracked: list[str]
    untracked: list[str]
    absent: dict[str, str]
    """Paths that cannot even be listed or are not on disk, with the reason."""
    sparse: set[str]
    submodules: list[str]
    walked_because: str = ""


@contextmanager
def listing_of(root: str) -> Iterator[Listing]:
    """Untracked files are added when the block ends: git walks the tree for them meanwhile."""
    listing = Listing([], [], {}, set(), [])
    try:
        git = git_for(root)
        _list_repository(git, "", listing)
    except NotARepositoryError as error:
        listing = _walk(root, str(error))
    if listing.walked_because:
        yield listing
        return
    with git.running(*_UNTRACKED) as output:
        yield listing
        _add_untracked(output(), "", listing)


def _add_untracked(output: bytes, prefix: str, listing: Listing) -> None:
    for name in _entries(output):
        if name.endswith("/"):
            listing.absent[prefix + name[:-1]] = "nested-repository"
        else:
            listing.untracked.append(prefix + name)


def _entries(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def _list_repository(git: Git, prefix: str, listing: Listing) -> None:
    previous = None
    for entry in _entries(git.run("ls-files", "-z", "-t", "--stage")):
        header, _, name = entry.partition("\t")
        if name == previous:  # a conflict lists a path once for each side
            continue
        previous = name
        if header.startswith(SUBMODULE_MODE, 2):
            _list_submodule(git, name, prefix + name, listing)
            continue
        listing.tracked.append(prefix + name)
        if header[0] == "S":
            listing.sparse.add(prefix + name)


def _list_submodule(parent: Git, name: str, path: str, listing: Listing) -> None:
    root = os.path.join(parent.root, name)
    if root.startswith(parent.root) and repository_above(root) == root:
        try:
            git = Git(parent.program, root)
            untracked = git.run(*_UNTRACKED)
            _list_repository(git, path + "/", listing)
            _add_untracked(untracked, path + "/", listing)
            listing.submodules.append(path)
        except SourceError:
            listing.absent[path] = "broken-submodule"
    else:
        listing.absent[path] = "submodule"


def _walk(root: str, because: str) -> Listing:
    listing = Listing([], [], {}, set(), [], because)
    folders = [""]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(os.path.join(root, folder)) as entries:
                for entry in entries:
                    if entry.name in _OTHER_VERSION_CONTROL:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{folder}{entry.name}/")
                    else:
                        listing.tracked.append(folder + entry.name)
        except OSError as error:
            if not folder:
                raise SourceError(f"cannot list {root}: {error.strerror}") from error
            listing.absent[folder[:-1]] = "unreadable"
    listing.tracked.sort()
    return listing
