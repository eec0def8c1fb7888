"""Decide which files a request is about."""

from collections.abc import Callable, Container, Mapping, Sequence
from typing import NamedTuple

from semchan.errors import UsageError
from semchan.notes import Note
from semchan.source import coverage
from semchan.source.kinds import is_test
from semchan.source.languages import TYPES, type_named
from semchan.source.paths import is_under
from semchan.source.ranges import RevisionRange
from semchan.source.survey import Skip
from semchan.text.globs import Globs

TEST_TYPE, GENERATED_TYPE = "test", "generated"
OPAQUE = (*coverage.WHOLE_TREES, "symlink")
_ALSO_OF_TYPE = {".h": ("cpp", "objc"), ".ipynb": ("py",)}

IsGenerated = Callable[[str], bool]
"""A test for generated files. It reads the file, so it is called only if a filter needs it."""


class Filters(NamedTuple):
    prefixes: tuple[str, ...] = ()
    globs: tuple[str, ...] = ()
    iglobs: tuple[str, ...] = ()
    glob_base: str = ""
    """The current directory, which globs start from."""
    types: tuple[str, ...] = ()
    types_not: tuple[str, ...] = ()
    changed_since: str | None = None
    diff: RevisionRange | None = None
    """A range that limits the request to the definitions it touches.

    Its tip must be the tree that is searched.
    """
    excluded: Container[str] = ()
    """With a diff, the files of which no version may be shown."""

    @property
    def compares(self) -> bool:
        """Whether the filters depend on an earlier commit."""
        return self.changed_since is not None or self.diff is not None


def known_types(added: Sequence[tuple[str, str]]) -> set[str]:
    return {*TYPES, TEST_TYPE, GENERATED_TYPE, *(name for name, _ in added)}


class _Types:
    def __init__(self, names: Sequence[str], added: Sequence[tuple[str, str]]) -> None:
        self.names = frozenset(map(type_named, names))
        if unknown := self.names - known_types(added):
            raise UsageError(
                f"unknown file type {min(unknown)}; `semchan grep --type-list` has them"
            )
        self._globs = [Globs([glob], [], "") for name, glob in added if name in self.names]
        self._endings = tuple(
            end for end, types in _ALSO_OF_TYPE.items() if not self.names.isdisjoint(types)
        )

    def include(self, path: str, type_name: str, is_generated: IsGenerated) -> bool:
        return (
            type_name in self.names
            or path.endswith(self._endings)
            or any(globs.keeps(path) for globs in self._globs)
            or (TEST_TYPE in self.names and is_test(path))
            or (GENERATED_TYPE in self.names and is_generated(path))
        )


class Selector:
    """Applies filters to paths.

    Making one checks the filters, so a mistake in them shows before any indexing.
    """

    def __init__(self, filters: Filters, added_types: Sequence[tuple[str, str]] = ()) -> None:
        self._prefixes = () if "" in filters.prefixes else filters.prefixes
        has_globs = filters.globs or filters.iglobs
        self._globs = Globs(filters.globs, filters.iglobs, filters.glob_base) if has_globs else None
        self._types = _Types(filters.types, added_types)
        self._types_not = _Types(filters.types_not, added_types)
        self._narrows = bool(has_globs or filters.types or filters.types_not)
        self.keeps_all = not (self._prefixes or self._narrows)
        self._is_filtered = self._narrows or filters.compares

    def keeps(self, folder: str, own_path: str, type_name: str, is_generated: IsGenerated) -> bool:
        """Whether a file passes the filters.

        `folder` is that of the file's repository: empty, or ending in a slash.
        """
        path = folder + own_path
        if self._prefixes and not any(is_under(path, prefix) for prefix in self._prefixes):
            return False
        return not self._narrows or (
            (self._globs is None or self._globs.keeps(path))
            and (not self._types.names or self._types.include(own_path, type_name, is_generated))
            and not self._types_not.include(own_path, type_name, is_generated)
        )

    def keeps_skipped(self, folder: str, own_path: str, skip: Skip) -> bool:
        # Nobody knows which types a missing submodule holds, so any filter may be missing it.
        if skip.reason in OPAQUE and self.touches(folder + own_path):
            return True
        return self.keeps(folder, own_path, skip.type, lambda _: False)

    def touches(self, folder: str) -> bool:
        return any(is_under(folder, p) or is_under(p, folder) for p in self._prefixes or ("",))

    def scope_notes(self, searched: Mapping[str, str], skipped: Mapping[str, Skip]) -> list[Note]:
        """Name each PATH or type that selects nothing. `searched` gives each file's type."""
        if not searched:
            where = f"in {', '.join(self._prefixes)}" if self._prefixes else "here"
            return [coverage.nothing_to_search_note(where, skipped, self._is_filtered)]
        notes = []
        for prefix in self._prefixes:
            if not any(is_under(path, prefix) for path in searched):
                beneath = {path: skip for path, skip in skipped.items() if is_under(path, prefix)}
                notes.append(
                    coverage.nothing_to_search_note(f"in {prefix}", beneath, self._is_filtered)
                )
        for name in sorted(self._types.names and self._types.names - set(searched.values())):
            if of_type := {path: skip for path, skip in skipped.items() if skip.type == name}:
                notes.append(coverage.nothing_to_search_note(f"of type {name}", of_type))
        return notes
