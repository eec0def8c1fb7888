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
from semchan.text.document import Analysis, Document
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


class FileReading(NamedTuple):
    """What reading one file has revealed."""

    stamp: str = ""
    """The file's stamp at the time; empty if it cannot be trusted."""
    skip: Skip | None = None
    has_bad_bytes: bool = False
    flaws: tuple[Note, ...] = ()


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
        self.readings: dict[str, FileReading] = {}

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
            if not self.readings[path].skip:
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
        self.readings |= {p: each for p, each in wider.readings.items() if p in self.scope.types}

    def learn(self, path: str, reading: FileReading, analysis: Analysis) -> None:
        """Take over what another process, or an earlier one, has found in a file."""
        repository, own_path = self.scope.locate(path)
        self.readings[path] = reading
        repository.cache.analyses[own_path] = reading.stamp, analysis

    def stamp(self, path: str) -> str:
        """A file's stamp, which changes with its content; empty if the file cannot be read."""
        repository, own_path = self.scope.locate(path)
        if file := self.scope.selections[repository].survey.files.get(own_path):
            return file.stamp
        try:
            return self._readers[repository].stamp(own_path)
        except FileSkipped:
            return ""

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
                self.readings[path] = _reading_of(loaded)
                return loaded.document
        except FileSkipped as error:
            if record is None or record.skipped:
                skip = selection.survey.skip_for(own_path, error, type_name)
                self.readings[path] = FileReading(skip=skip)
                return Document("", "")
        # Line numbers in the index are those of the text that it was made from.
        assert record
        self.stale.add(path)
        self.readings[path] = FileReading()
        with repository.using_index():
            self.snapshots[repository].check()
            return Document(self.snapshots[repository].store.text_of(record.id), type_name)

    @cached_property
    def coverage(self) -> Coverage:
        """What the request searched and skipped, with notes.

        It is known only once the reader is closed, since reading a file can reveal that it is
        skipped.
        """
        assert not self._readers
        unreadable = {path: each.skip for path, each in self.readings.items() if each.skip}
        skipped, searched = self.scope.skipped() | unreadable, dict(self.scope.types)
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
        garbled = {path for path, each in self.readings.items() if each.has_bad_bytes}
        if garbled := garbled | {path for path, each in flawed.items() if each.has_bad_bytes}:
            yield coverage.bad_bytes_note(garbled, settings.encoding)
        for note in sorted({note for each in self.readings.values() for note in each.flaws}):
            paths = {path for path, each in self.readings.items() if note in each.flaws}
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


def _reading_of(loaded: LoadedFile) -> FileReading:
    document = loaded.document
    flaws = {
        _JOINED: bool(document.joints),
        _TRUNCATED: loaded.is_truncated,
        _CONFLICTED: has_conflict(document.text),
        _CUT_SHORT: is_cut_short(document.text, document.language),
    }
    return FileReading(loaded.stamp, None, loaded.has_bad_bytes, tuple(filter(flaws.get, flaws)))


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
    analysed_at, analysis = cache.analyses.get(path, ("", None))
    known_analysis = analysis if stamp and analysed_at == stamp else None
    document = Document(decoded.text, file.type, decoded.joints, known_analysis)
    loaded = LoadedFile(document, decoded.has_bad_bytes, decoded.is_truncated, stamp)
    if stamp:
        cache.add_file(path, stamp, loaded)
    return loaded
