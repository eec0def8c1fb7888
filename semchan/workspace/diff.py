"""Compare the files of a scope with their versions at an earlier commit."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property
from typing import NamedTuple

from semchan.source.content import searchable_text
from semchan.source.files import FileSkipped, Reader
from semchan.source.kinds import kind_of
from semchan.source.revision import RevisionTree
from semchan.text.decoding import decode
from semchan.text.diffs import Edit, edits_between, touched_lines
from semchan.text.document import Document
from semchan.workspace.filters import Selector
from semchan.workspace.repository import Repository
from semchan.workspace.scope import Scope
from semchan.workspace.selection import Selection

# As in git, a new file that has half of a deleted one's lines is that file, renamed.
_RENAMED_SHARE = 0.5
_MOST_PAIRS = 250_000


class FileChange(NamedTuple):
    old_path: str
    old: Document
    """The earlier version; empty for a new file."""
    edits: list[Edit]
    touched: list[int]


class Diff:
    """The changes to a scope's files since an earlier commit. Paths are from the workspace root."""

    def __init__(self, scope: Scope, read: Callable[[str], Document], readers: ExitStack) -> None:
        """`read` gives a file's newer version."""
        self._scope = scope
        self._read = read
        self._changes: dict[str, FileChange] = {}
        self._bases = {r: _Base(r, each, readers) for r, each in scope.selections.items()}

    def of(self, path: str) -> FileChange:
        if path not in self._changes:
            (repository, own_path), new = self._scope.locate(path), self._read(path)
            base = self._bases[repository]
            old_path = base.renames.get(own_path, own_path)
            old = base.document(old_path, new.language)
            edits = edits_between(old.lines, new.lines)
            touched = touched_lines(old, new, edits)
            self._changes[path] = FileChange(repository.folder + old_path, old, edits, touched)
        return self._changes[path]

    def deleted(self, also: frozenset[str]) -> Iterator[tuple[str, Document]]:
        """The deleted files that a search of these further kinds would have covered."""
        filters = self._scope.filters
        for repository, base in self._bases.items():
            selector, folder = Selector(filters, base.tree.settings.added_types), repository.folder
            for path, type_name in base.deleted(also).items():
                is_kept = selector.keeps(folder, path, type_name, lambda _: False)
                if is_kept and folder + path not in filters.excluded:
                    yield folder + path, base.document(path, type_name)

    @property
    def lacking(self) -> list[str]:
        """The files whose earlier version could not be read, so that they count as all new."""
        return [r.folder + path for r, base in self._bases.items() for path in base.lacking]


class _Base:
    """One repository at the earlier commit. Paths are from its root."""

    def __init__(self, repository: Repository, selection: Selection, readers: ExitStack) -> None:
        tree, survey = repository.tree, selection.survey
        self.tree = RevisionTree(tree.root, tree.settings, selection.base or "", tree.named)
        self._old_files: Reader = readers.enter_context(self.tree.open())
        self._new_files: Reader = readers.enter_context(tree.open())
        present = {*survey.files, *(p for p, s in survey.skipped.items() if s.reason != "missing")}
        self._added = sorted(p for p in selection.changed & present if not self.tree.has(p))
        self._gone = sorted(p for p in selection.changed - present if self.tree.has(p))
        self.lacking: set[str] = set()

    def deleted(self, also: frozenset[str]) -> dict[str, str]:
        if not (gone := set(self._gone) - set(self.renames.values())):
            return {}
        types = self.tree.survey().types(also)
        return {path: types[path] for path in sorted(gone & types.keys())}

    def document(self, path: str, type_name: str) -> Document:
        try:
            data = self._old_files.read(path)[0]
            decoded = searchable_text(data, type_name, self.tree.settings.encoding)
        except FileSkipped as skipped:
            if skipped.reason in ("not-fetched", "too-large"):
                self.lacking.add(path)
            return Document("", type_name)
        return Document(decoded.text, type_name, decoded.joints)

    def _read_new(self, path: str) -> str:
        try:
            return decode(self._new_files.read(path)[0], self.tree.settings.encoding).text
        except FileSkipped:
            return ""

    @cached_property
    def renames(self) -> Mapping[str, str]:
        """Each renamed file's earlier path."""
        types = {kind_of(path).type for path in self._added}
        gone = [path for path in self._gone if kind_of(path).type in types - {"binary"}]
        left = {path: _distinct_lines(self.document(path, "").text) for path in gone}
        by_name_only = len(gone) * len(self._added) > _MOST_PAIRS
        renames = {}
        for path in self._added:
            if not left:
                break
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
