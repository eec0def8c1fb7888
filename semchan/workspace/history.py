"""What a repository's changed files were like at an earlier commit."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import NamedTuple

from semchan.source.content import searchable_text
from semchan.source.files import FileSkipped, Reader
from semchan.source.kinds import kind_of
from semchan.source.revision import RevisionTree
from semchan.text.diffs import Edit, edits_between, touched_lines
from semchan.text.document import Document

# As in git, a new file that has half of a deleted one's lines is that file, renamed.
_RENAMED_SHARE = 0.5
_MOST_PAIRS = 250_000


class FileChange(NamedTuple):
    old_path: str
    old: Document
    """Empty for a new file."""
    edits: list[Edit]
    touched: list[int]


class History:
    """Paths are from the repository's root."""

    def __init__(
        self,
        base: RevisionTree,
        files: Reader,
        changed: Collection[str],
        present: Collection[str],
        read_new: Callable[[str], str],
    ) -> None:
        """`present` are the paths of the newer tree, and `read_new` gives their text."""
        self._base = base
        self._files = files
        self._read_new = read_new
        self._added = sorted(p for p in changed if p in present and not base.has(p))
        self._gone = sorted(p for p in changed if p not in present and base.has(p))
        self.lacking: set[str] = set()
        """The files whose earlier version cannot be read, so that they count as all new."""

    def change_of(self, path: str, new: Document) -> FileChange:
        old_path = self._renames.get(path, path)
        old = self.document(old_path, new.language)
        edits = edits_between(old.lines, new.lines)
        return FileChange(old_path, old, edits, touched_lines(old, new, edits))

    def deleted(self, also: frozenset[str]) -> dict[str, str]:
        """The deleted files that a search of these further kinds would have covered, with types."""
        if not (gone := set(self._gone) - set(self._renames.values())):
            return {}
        types = self._base.survey().types(also)
        return {path: types[path] for path in sorted(gone & types.keys())}

    def document(self, path: str, type_name: str) -> Document:
        try:
            data = self._files.read(path)[0]
            text = searchable_text(data, type_name, self._base.settings.encoding).text
        except FileSkipped as skipped:
            self.lacking.update([path] * (skipped.reason in ("not-fetched", "too-large")))
            text = ""
        return Document(text, type_name)

    @cached_property
    def _renames(self) -> Mapping[str, str]:
        """Each renamed file's earlier path."""
        types = {kind_of(path).type for path in self._added}
        gone = [path for path in self._gone if kind_of(path).type in types - {"binary"}]
        left = {path: _distinct_lines(self.document(path, "").text) for path in gone}
        by_name_only = len(gone) * len(self._added) > _MOST_PAIRS
        renames = {}
        for path in self._added if left else ():
            lines, name = _distinct_lines(self._read_new(path)), "/" + path.rpartition("/")[2]
            shares = (
                (len(lines & old) / max(len(lines), len(old), 1), old_path)
                for old_path, old in left.items()
                if not by_name_only or f"/{old_path}".endswith(name)
            )
            share, old_path = max(shares, default=(0.0, ""))
            if share >= _RENAMED_SHARE:
                renames[path] = old_path
                del left[old_path]
        return renames


def _distinct_lines(text: str) -> set[str]:
    return set(map(str.strip, text.split("\n"))) - {""}
