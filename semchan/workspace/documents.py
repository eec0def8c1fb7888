"""Read the files of a scope, and tell afterwards what was covered."""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property, lru_cache
from itertools import product
from typing import TYPE_CHECKING, NamedTuple, Self

from semchan.index.meta import FileRecord
from semchan.notes import Note
from semchan.source import coverage
from semchan.source.content import searchable_text
from semchan.source.files import FileSkipped, Reader, blob_id
from semchan.source.survey import Skip, SourceFile
from semchan.text.display import plural, some_of
from semchan.text.document import Document
from semchan.text.outline import has_conflict, is_cut_short
from semchan.workspace.caches import LoadedFile, TreeCache
from semchan.workspace.diff import Diff
from semchan.workspace.filters import Selector
from semchan.workspace.repository import Repository
from semchan.workspace.scope import Scope
from semchan.workspace.selection import is_generated

if TYPE_CHECKING:
    from semchan.index.index import Snapshot

# Hits cluster in files, and an outline is the costly part of a document.
_DOCUMENTS_KEPT = 1024
# For each flaw that reading can reveal: the note, with a gap for the paths.
_JOINED = Note(
    "gap",
    "a cell's lines are read as one in {}, as the file has them",
    "save it from Jupyter to have them apart",
)
_TRUNCATED = Note("gap", "the notebook is cut off in {}, so cells may be missing")
_CONFLICTED = Note(
    "limit", "a merge conflict is outlined by its first side in {}", "all of the text is searched"
)
_CUT_SHORT = Note(
    "limit", "definitions are known only in the first part of {}", "all of the text is searched"
)


class Coverage(NamedTuple):
    """What a request looked at, within its filters."""

    searched: int
    skipped: Mapping[str, Skip]
    notes: Sequence[Note]


class Documents:
    """One request's reader. Paths are from the workspace's root.

    With snapshots, a file's text is the one that its index was made from.
    """

    def __init__(self, scope: Scope, snapshots: Mapping[Repository, "Snapshot"]) -> None:
        self.scope = scope
        self.snapshots = snapshots
        self.stale = {r.folder + path for r, s in scope.selections.items() for path in s.stale}
        """The files that differ from what the index holds."""
        self.get = lru_cache(_DOCUMENTS_KEPT)(self._read)
        self.diff: Diff | None = None
        self._stack = ExitStack()
        self._readers: dict[Repository, Reader] = {}
        self._unreadable: dict[str, Skip] = {}
        self._with_bad_bytes: set[str] = set()
        self._flawed: dict[Note, set[str]] = {}

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._readers = {r: stack.enter_context(r.tree.open()) for r in self.scope.selections}
            if self.scope.filters.diff:
                self.diff = Diff(self.scope, self.get, stack)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
        self._readers = {}
        self.get.cache_clear()

    def each(self, skip: Container[str] = ()) -> Iterator[tuple[str, Document]]:
        """Every file that can be read, in order."""
        for path in sorted(path for path in self.scope.types if path not in skip):
            document = self._read(path)
            if path not in self._unreadable:
                yield path, document

    def skipped(self, kinds: Sequence[str]) -> Iterator[tuple[str, Skip, Document]]:
        """The files that only these `--also` kinds would bring in, in the order of the kinds."""
        for kind, (repository, selection) in product(kinds, self.scope.selections.items()):
            files = self._readers[repository]
            for path, skip in selection.skipped.items():
                if skip.reason == kind and skip.also.issubset(kinds):
                    with suppress(FileSkipped):
                        file = SourceFile(skip.type, files.stamp(path))
                        if loaded := load(repository.cache, files, path, file):
                            yield repository.folder + path, skip, loaded.document

    def touched_among(self, path: str, lines: list[int]) -> list[int]:
        """Those of the lines that the diff touches; all of them if there is no diff."""
        return sorted(set(self.diff.of(path).touched) & set(lines)) if self.diff else lines

    def adopt_findings(self, wider: "Documents") -> None:
        """Take over what another reader has learned of this one's files."""
        own = self.scope.types
        self._unreadable |= {path: skip for path, skip in wider._unreadable.items() if path in own}
        self._with_bad_bytes |= wider._with_bad_bytes & own.keys()
        for note, paths in wider._flawed.items():
            if shared := paths & own.keys():
                self._flawed.setdefault(note, set()).update(shared)

    def is_generated(self, path: str) -> bool:
        repository, own_path = self.scope.locate(path)
        known = self.scope.selections[repository].generated
        if own_path not in known:
            known[own_path] = is_generated(self._readers[repository], own_path)
        return known[own_path]

    def _read(self, path: str) -> Document:
        repository, own_path = self.scope.locate(path)
        selection = self.scope.selections[repository]
        type_name, record = selection.types[own_path], selection.records.get(own_path)
        file = selection.survey.files.get(own_path) or SourceFile(type_name, "")
        try:
            if loaded := load(repository.cache, self._readers[repository], own_path, file, record):
                self._note_flaws(path, loaded)
                return loaded.document
        except FileSkipped as error:
            if record is None or record.skipped:
                self._unreadable[path] = selection.survey.skip_for(own_path, error, type_name)
                return Document("", "")
        # Line numbers in the index are those of the text that it was made from.
        assert record
        self.stale.add(path)
        with repository.using_index():
            self.snapshots[repository].check()
            return Document(self.snapshots[repository].store.text_of(record.id), type_name)

    def _note_flaws(self, path: str, loaded: LoadedFile) -> None:
        document = loaded.document
        if loaded.has_bad_bytes:
            self._with_bad_bytes.add(path)
        flaws = {
            _JOINED: bool(document.joints),
            _TRUNCATED: loaded.is_truncated,
            _CONFLICTED: has_conflict(document.text),
            _CUT_SHORT: is_cut_short(document.text, document.language),
        }
        for note, applies in flaws.items():
            if applies:
                self._flawed.setdefault(note, set()).add(path)

    @cached_property
    def coverage(self) -> Coverage:
        """What the request searched and skipped, with notes.

        It is known only once the reader is closed, since reading a file can reveal that it is
        skipped.
        """
        assert not self._readers
        skipped, searched = self.scope.skipped() | self._unreadable, dict(self.scope.types)
        for path in skipped:
            searched.pop(path, None)
        return Coverage(len(searched), skipped, list(self._notes(searched, skipped)))

    def _notes(self, searched: Mapping[str, str], skipped: Mapping[str, Skip]) -> Iterator[Note]:
        selections = self.scope.selections
        settings = next(iter(selections)).tree.settings
        for repository, selection in selections.items():
            if selection.types or not (repository.folder or selections.keys() - {repository}):
                yield from coverage.walk_notes(selection.survey)
        yield from Selector(self.scope.filters, settings.added_types).scope_notes(searched, skipped)
        yield from coverage.gap_notes(skipped)
        flawed = {r.folder + p: each for r, s in selections.items() for p, each in s.flawed.items()}
        if garbled := self._with_bad_bytes | {p for p, r in flawed.items() if r.has_bad_bytes}:
            yield coverage.bad_bytes_note(garbled, settings.encoding)
        for note, paths in sorted(self._flawed.items()):
            yield note._replace(fact=note.fact.format(some_of(paths)))
        yield from coverage.refused_notes([path for path, r in flawed.items() if r.refused])
        if lacking := self.diff and self.diff.lacking:
            fact = f"the earlier version of {some_of(lacking)} cannot be read, so all counts as new"
            yield Note("gap", fact, "`git diff --stat` fetches it; or raise --max-filesize", "")
        if stale := self.stale:
            fact = f"the index is stale for {plural(len(stale), 'file')} ({some_of(stale)})"
            yield Note("stale", fact, "drop --no-update to refresh it", "")
        if searched:
            yield from coverage.skipped_notes(skipped)


def load(
    cache: TreeCache, files: Reader, path: str, file: SourceFile, record: FileRecord | None = None
) -> LoadedFile | None:
    """Read one file, or give None if it is not the one in the record. Raises FileSkipped."""
    if (record is None or record.stamp == file.stamp) and (known := cache.file(path, file.stamp)):
        return known
    data, stamp = files.read(path)
    if record and not (stamp and stamp == record.stamp) and blob_id(data) != record.sha1:
        return None
    decoded = searchable_text(data, file.type, cache.tree.settings.encoding)
    document = Document(decoded.text, file.type, decoded.joints)
    loaded = LoadedFile(document, decoded.has_bad_bytes, decoded.is_truncated)
    if stamp:
        cache.add_file(path, stamp, loaded)
    return loaded
