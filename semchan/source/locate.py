"""Find the repositories and plain folders that some paths name."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from semchan.errors import UsageError
from semchan.source.git import SUBMODULE_MODE, Git, find_git, has_dot_git, is_bare, repository_above
from semchan.source.kinds import kind_of
from semchan.source.languages import ARCHIVES
from semchan.source.listing import walk
from semchan.source.paths import is_under
from semchan.source.vendoring import Vendoring


class Location(NamedTuple):
    root: str
    """The folder that holds all the trees."""
    trees: list[str]
    """The root of each tree."""
    prefixes: tuple[str, ...]
    """Each path, relative to `root`; "" for that itself."""


def relative(path: str, folder: str) -> str:
    return path[len(folder) :].lstrip("/")


def locate(paths: Sequence[str], at_revision: bool = False) -> Location:
    """Find the trees that these paths lie in or hold, and their common root.

    At a revision, a path need not be on disk, and a bare clone is a repository too.
    """
    try:
        here = os.getcwd()
    except FileNotFoundError:
        if not paths or not all(map(os.path.isabs, paths)):
            raise UsageError("the current directory no longer exists; change to another") from None
        here = "/"
    _check_searchable(paths, at_revision)
    places = [_resolve(path) for path in paths] or [here]
    owners = [_repository_of(place, at_revision) for place in places]
    # A PATH into a submodule narrows the search of the repository that is searched anyway.
    outer = sorted(filter(None, {repository_above(here), *owners}))
    trees = {_with_superproject(owner, outer, here) for owner in owners if owner}
    roots = set(trees)
    for place, owner in zip(places, owners, strict=True):
        if owner and place != owner and os.path.isdir(place) and (clones := _clones_in(place)):
            trees.update(clone for clone in clones if not _is_submodule_of(owner, clone))
    plain = [place for place, owner in zip(places, owners, strict=True) if not owner]
    for folder in _plain_roots(plain):
        if is_too_wide(folder) and folder not in (places if paths else ()):
            raise UsageError(
                f"{folder} is not a repository, and too wide to walk unasked; "
                "go into a project, or name the folder as PATH"
            )
        roots.add(folder)
        trees.update(_trees_in(folder, plain, at_revision))
    root = os.path.commonpath(list(roots))
    return Location(root, sorted(trees), tuple(relative(place, root) for place in places))


def _check_searchable(paths: Sequence[str], at_revision: bool) -> None:
    for path in paths:
        if not at_revision and not os.path.lexists(path):
            raise UsageError(f"{path}: no such file or directory")
    # Among other paths, as from a shell's *, such a file is only skipped.
    if paths and all(os.path.isfile(path) and kind_of(path).type == "binary" for path in paths):
        if paths[0].lower().endswith(ARCHIVES):
            raise UsageError(f"{paths[0]} is an archive; unpack it, and search that folder")
        raise UsageError(f"{paths[0]} is not text; name a source file or a folder")


def _repository_of(place: str, at_revision: bool) -> str | None:
    folder = place
    while not has_dot_git(folder) and folder != "/":
        if is_bare(folder) and os.path.basename(folder) != ".git":
            if at_revision:
                return folder
            if not repository_above(folder):
                raise UsageError(f"{folder} is a bare clone; name a commit, as with --rev HEAD")
        folder = os.path.dirname(folder)
    return repository_above(place)


def _with_superproject(root: str, candidates: Sequence[str], here: str) -> str:
    outer = (each for each in candidates if is_under(root, each) and not is_under(here, root))
    return next((each for each in outer if _is_submodule_of(each, root)), root)


def _clones_in(folder: str) -> list[str]:
    """The clones that lie directly in a folder of a repository, as in an ignored services/."""
    with suppress(OSError), os.scandir(folder) as entries:
        return [e.path for e in entries if e.is_dir(follow_symlinks=False) and has_dot_git(e.path)]
    return []


def _plain_roots(places: Sequence[str]) -> set[str]:
    folders = {place if os.path.isdir(place) else os.path.dirname(place) for place in places}
    common = os.path.commonpath(list(folders)) if folders else "/"
    return folders if is_too_wide(common) else {common}


def _trees_in(folder: str, places: Sequence[str], at_revision: bool) -> list[str]:
    """The clones in a plain folder, and the folder itself if it has other files."""
    listing = walk(folder, "")
    vendoring = Vendoring(listing.tracked)
    nested = [path for path, reason in listing.absent.items() if reason == "nested-repository"]
    own = (
        os.path.join(folder, p) for p in nested if not vendoring.vendored_folder(os.path.dirname(p))
    )
    named = (clone for clone in own if any(is_under(clone, place) for place in places))
    clones = [clone for clone in named if at_revision or has_dot_git(clone)]
    has_more = listing.tracked or len(listing.absent) > len(clones)
    return clones if clones and not has_more else [*clones, folder]


def _resolve(path: str) -> str:
    """Make a path absolute, resolving its symlinks.

    They may lead to a repository, but one inside the current repository does not lead out of it.
    """
    resolved, named = os.path.realpath(path), os.path.abspath(path)
    start = repository_above(os.getcwd()) if not os.path.isabs(path) else None
    leaves = start and is_under(named, start) and not is_under(resolved, start)
    return named if leaves and not is_too_wide(start or "") else resolved


def _is_submodule_of(outer: str, inner: str) -> bool:
    """Whether `inner` is a submodule of `outer`, at any depth."""
    while inner != outer:
        parent = repository_above(os.path.dirname(inner)) if is_under(inner, outer) else None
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
