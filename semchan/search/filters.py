"""Decide which files a search is about."""

from collections.abc import Collection, Mapping, Sequence

from semchan.errors import UsageError
from semchan.notes import Note
from semchan.search.globs import Globs
from semchan.search.request import Filters
from semchan.source import coverage
from semchan.source.kinds import is_test, kind_of
from semchan.source.languages import ALIASES, TYPES
from semchan.source.survey import Skip

TEST_TYPE = "test"
OPAQUE = (*coverage.WHOLE_TREES, "symlink")


def is_under(path: str, prefix: str) -> bool:
    return not prefix or path == prefix or path.startswith(prefix + "/")


def _type_names(names: Sequence[str]) -> frozenset[str]:
    resolved = frozenset(ALIASES.get(name.lower(), name.lower()) for name in names)
    if unknown := resolved - TYPES.keys() - {TEST_TYPE}:
        raise UsageError(f"unknown file type {min(unknown)}; `semchan grep --type-list` has them")
    return resolved


def _has_type(path: str, type_name: str, names: frozenset[str]) -> bool:
    return (
        type_name in names
        or (TEST_TYPE in names and is_test(path))
        or (path.endswith(".h") and not names.isdisjoint(("cpp", "objc")))
    )


class Selector:
    """Making one checks the filters, so a mistake in them shows before any indexing."""

    def __init__(self, filters: Filters) -> None:
        self._prefixes = () if "" in filters.prefixes else filters.prefixes
        has_globs = filters.globs or filters.iglobs
        self._globs = Globs(filters.globs, filters.iglobs, filters.glob_base) if has_globs else None
        self._types = _type_names(filters.types)
        self._types_not = _type_names(filters.types_not)
        self._narrows = bool(has_globs or self._types or self._types_not)
        self._is_filtered = self._narrows or filters.changed_since is not None

    def keeps(self, folder: str, own_path: str, type_name: str) -> bool:
        """`folder` is that of the file's repository: empty, or ending in a slash."""
        path = folder + own_path
        if self._prefixes and not any(is_under(path, prefix) for prefix in self._prefixes):
            return False
        return not self._narrows or (
            (not self._types or _has_type(own_path, type_name, self._types))
            and not _has_type(own_path, type_name, self._types_not)
            and (self._globs is None or self._globs.keeps(path))
        )

    def keeps_skipped(self, folder: str, own_path: str, skip: Skip) -> bool:
        # Nobody knows which types a missing submodule holds, so any filter may be missing it.
        if skip.reason in OPAQUE and self.touches(folder + own_path):
            return True
        return self.keeps(folder, own_path, kind_of(own_path).type if self._narrows else "")

    def touches(self, folder: str) -> bool:
        return any(is_under(folder, p) or is_under(p, folder) for p in self._prefixes or ("",))

    def scope_notes(self, searched: Collection[str], skipped: Mapping[str, Skip]) -> list[Note]:
        """Name each PATH or type that selects nothing. `skipped` is already in scope."""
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
        for name in sorted(self._types):
            of_type = {p: skip for p, skip in skipped.items() if kind_of(p).type == name}
            if of_type and not any(kind_of(path).type == name for path in searched):
                notes.append(coverage.nothing_to_search_note(f"of type {name}", of_type))
        return notes
