"""Find the tree that some paths belong to."""

import os
from collections.abc import Sequence

from semchan.errors import UsageError
from semchan.source.git import SUBMODULE_MODE, Git, find_git, repository_above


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
    root = repository_above(folder)
    # A PATH into a submodule narrows the search of the repository that the user is in.
    if root and not is_within(here, root) and (current := repository_above(here)):
        root = current if _is_submodule_of(current, root) else root
    if root is None:
        if len(places) > 1 and any(map(repository_above, places)):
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
    start = repository_above(os.getcwd()) if not os.path.isabs(path) else None
    leaves = start and is_within(named, start) and not is_within(resolved, start)
    return named if leaves and not is_too_wide(start or "") else resolved


def _is_submodule_of(outer: str, inner: str) -> bool:
    """At any depth."""
    while inner != outer:
        parent = repository_above(os.path.dirname(inner)) if is_within(inner, outer) else None
        if parent is None or not (program := find_git(parent)):
            return False
        name = ":(literal)" + os.path.relpath(inner, parent)
        entry = Git(program, parent).run("ls-files", "--stage", "--", name)
        if not entry.startswith(SUBMODULE_MODE.encode()):
            return False
        inner = parent
    return True


def is_too_wide(folder: str) -> bool:
    return folder in ("/", "/home", "/Users", os.path.realpath(os.path.expanduser("~")))
