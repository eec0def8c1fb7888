"""Find the tree that some paths belong to, and list its files: by git, or else by walking it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from semchan.errors import SourceError, UsageError
from semchan.source.git import Git, NotARepositoryError, find_git

_SUBMODULE_MODE = "160000"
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


def locate(paths: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """The root that holds these paths, and each of them relative to it ("" for the root)."""
    try:
        here = os.getcwd()
    except FileNotFoundError:
        if not paths or not all(map(os.path.isabs, paths)):
            raise UsageError("the current directory no longer exists; change to another") from None
        here = "/"
    places = [_resolve(path) for path in paths] or [here]
    common = os.path.commonpath(places)
    folder = common if os.path.isdir(common) else os.path.dirname(common)
    root = _repository_above(folder)
    # A PATH into a submodule narrows the search of the repository that the user is in.
    if root and not is_within(here, root) and (current := _repository_above(here)):
        root = current if _is_submodule_of(current, root) else root
    if root is None:
        if len(places) > 1 and any(map(_repository_above, places)):
            raise UsageError("those paths are in different repositories; search one at a time")
        root = folder
        if is_too_wide(root) and root not in (places if paths else ()):
            raise UsageError(
                f"{root} is not a repository, and too wide to walk unasked; "
                "go into a project, or name the folder as PATH"
            )
    return root, tuple("" if place == root else os.path.relpath(place, root) for place in places)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def _resolve(path: str) -> str:
    """Symlinks lead to a repository, but one inside a repository does not lead out of it."""
    if not os.path.lexists(path):
        raise UsageError(f"{path}: no such file or directory")
    resolved, named = os.path.realpath(path), os.path.abspath(path)
    start = _repository_above(os.getcwd()) if not os.path.isabs(path) else None
    leaves = start and is_within(named, start) and not is_within(resolved, start)
    return named if leaves and not is_too_wide(start or "") else resolved


def _repository_above(folder: str) -> str | None:
    # Not `git rev-parse`: the repository's own config can point that anywhere.
    while True:
        marker = os.path.join(folder, ".git")
        is_marked = os.path.isfile(marker) or os.path.exists(os.path.join(marker, "HEAD"))
        if is_marked and os.path.realpath(folder) == folder:
            return folder
        if folder == (folder := os.path.dirname(folder)):
            return None


def _is_submodule_of(outer: str, inner: str) -> bool:
    """At any depth."""
    while inner != outer:
        parent = _repository_above(os.path.dirname(inner)) if is_within(inner, outer) else None
        if parent is None or not (program := find_git(parent)):
            return False
        name = ":(literal)" + os.path.relpath(inner, parent)
        entry = Git(program, parent).run("ls-files", "--stage", "--", name)
        if not entry.startswith(_SUBMODULE_MODE.encode()):
            return False
        inner = parent
    return True


def is_too_wide(folder: str) -> bool:
    return folder in ("/", "/home", "/Users", os.path.realpath(os.path.expanduser("~")))


def git_for(root: str) -> Git:
    if _repository_above(root) != root:
        raise NotARepositoryError(f"{root} is not a git repository")
    if program := find_git(root):
        return Git(program, root)
    raise NotARepositoryError("git is not installed")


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
        if header.startswith(_SUBMODULE_MODE, 2):
            _list_submodule(git, name, prefix + name, listing)
            continue
        listing.tracked.append(prefix + name)
        if header[0] == "S":
            listing.sparse.add(prefix + name)


def _list_submodule(parent: Git, name: str, path: str, listing: Listing) -> None:
    root = os.path.join(parent.root, name)
    if root.startswith(parent.root) and _repository_above(root) == root:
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
