"""Decide which files a search is about."""

from collections.abc import Collection, Mapping, Sequence

from semchan.errors import UsageError
from semchan.search.globs import Globs
from semchan.search.request import Filters
from semchan.source import coverage
from semchan.source.kinds import is_test, kind_of
from semchan.source.languages import ALIASES, TYPES
from semchan.source.survey import Skip

TEST_TYPE = "test"
_WHOLE_TREES = (*coverage.WHOLE_TREES, "symlink")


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

    def __init__(self, filters: Filters, changed: Collection[str] | None = None) -> None:
        self._prefixes = () if "" in filters.prefixes else filters.prefixes
        has_globs = filters.globs or filters.iglobs
        self._globs = Globs(filters.globs, filters.iglobs, filters.glob_base) if has_globs else None
        self._types = _type_names(filters.types)
        self._types_not = _type_names(filters.types_not)
        self._changed = changed
        self._narrows = bool(has_globs or self._types or self._types_not or changed is not None)

    def keeps(self, path: str, type_name: str, may_have_changed: bool = False) -> bool:
        if self._prefixes and not any(is_under(path, prefix) for prefix in self._prefixes):
            return False
        return not self._narrows or (
            (self._changed is None or may_have_changed or path in self._changed)
            and (not self._types or _has_type(path, type_name, self._types))
            and not _has_type(path, type_name, self._types_not)
            and (self._globs is None or self._globs.keeps(path))
        )

    def skipped_in_scope(self, skipped: Mapping[str, Skip]) -> dict[str, Skip]:
        return {
            path: skip
            for path, skip in skipped.items()
            # Nobody knows which types a missing submodule holds, so any filter may be missing it.
            if (skip.reason in _WHOLE_TREES and self._touches(path))
            or self._keeps_skipped(path, skip)
        }

    def _keeps_skipped(self, path: str, skip: Skip) -> bool:
        type_name = kind_of(path).type if self._narrows else ""
        return self.keeps(path, type_name, may_have_changed=skip.reason == "too-large")

    def _touches(self, path: str) -> bool:
        return any(is_under(path, p) or is_under(p, path) for p in self._prefixes or ("",))

    def scope_notes(self, searched: Collection[str], skipped: Mapping[str, Skip]) -> list[str]:
        """Name each PATH or type that selects nothing. `skipped` is already in scope."""
        if not searched:
            where = f"in {', '.join(self._prefixes)}" if self._prefixes else "here"
            return [coverage.nothing_to_search_note(where, skipped, self._narrows)]
        notes = []
        for prefix in self._prefixes:
            if not any(is_under(path, prefix) for path in searched):
                beneath = {path: skip for path, skip in skipped.items() if is_under(path, prefix)}
                notes.append(
                    coverage.nothing_to_search_note(f"in {prefix}", beneath, self._narrows)
                )
        for name in sorted(self._types):
            of_type = {p: skip for p, skip in skipped.items() if kind_of(p).type == name}
            if of_type and not any(kind_of(path).type == name for path in searched):
                notes.append(coverage.nothing_to_search_note(f"of type {name}", of_type))
        return notes
