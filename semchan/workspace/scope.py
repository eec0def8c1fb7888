"""The files that one request is about: which they are, their text, and what was left out."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple, Self

from semchan.index.meta import FileRecord
from semchan.notes import Note
from semchan.search.filters import OPAQUE, Selector
from semchan.search.request import Filters
from semchan.search.results import Coverage
from semchan.source import coverage, kinds
from semchan.source.files import FileSkipped, Reader
from semchan.source.revision import RevisionTree
from semchan.source.survey import Skip, SourceFile, Survey
from semchan.source.tree import Tree
from semchan.text.chunks import is_part_of
from semchan.text.decoding import decode
from semchan.text.document import Document
from semchan.text.phrases import plural, some_of
from semchan.workspace.documents import Flaws
from semchan.workspace.history import FileChange, History
from semchan.workspace.repository import Repository
from semchan.workspace.selection import Remembered, Selection
from semchan.workspace.status import all_skipped, stale_paths

if TYPE_CHECKING:
    from semchan.index.index import Snapshot
    from semchan.index.rows import Row

# Hits cluster in files, and an outline is the costly part of a document.
_DOCUMENTS_KEPT = 1024
_NO_RECORDS: Mapping[str, FileRecord] = {}


class _Part(NamedTuple):
    """One repository's share of a scope. Its paths are from that repository's root."""

    repository: Repository
    selection: Selection
    files: Reader
    snapshot: "Snapshot | None"
    surveyed: Mapping[str, SourceFile]


def _is_generated(files: Reader, path: str) -> bool:
    try:
        return kinds.is_generated(path, files.read(path, kinds.HEADER_BYTES)[0])
    except FileSkipped:
        return False


class Scope:
    """Paths are from the workspace's root."""

    def __init__(self, filters: Filters, repositories: Sequence[Repository]) -> None:
        """`repositories` are all those of the workspace. None is in the scope until it is added."""
        self._filters = filters
        self._repositories = repositories
        self._settings = repositories[0].tree.settings
        self._selector = Selector(filters, self._settings.added_types)
        self._parts: dict[Repository, _Part] = {}
        self._skipped: dict[str, Skip] = {}
        self._flaws = Flaws()
        self._refused: list[str] = []
        self._notes: list[Note] = []
        self._histories: dict[Repository, History] = {}
        self._readers = ExitStack()
        self.stale: set[str] = set()
        """The files that differ from what the index holds."""
        self.document = lru_cache(_DOCUMENTS_KEPT)(self._document)
        self.change = lru_cache(None)(self._change)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._readers.close()
        self.document.cache_clear()
        self.change.cache_clear()

    def add_files(self, repository: Repository, also: frozenset[str] = frozenset()) -> None:
        """As they are now, with no index. `also` are kinds besides those of the settings."""
        survey = repository.tree.survey()
        self._add(repository, survey, None, also, lambda: survey.types(also))

    def add_indexed(self, repository: Repository, snapshot: "Snapshot", is_fresh: bool) -> None:
        """As the index holds them."""
        survey, records = snapshot.survey, snapshot.meta.files
        stale = set() if is_fresh else stale_paths(records, survey, repository.tree)
        self.stale |= {repository.folder + path for path in stale}

        def indexed_types() -> dict[str, str]:
            types = survey.types()
            for path in stale - types.keys():  # deleted since, but still in the index
                if (kind := kinds.kind_of(path)).needs <= self._settings.also:
                    types[path] = kind.type
            return types if is_fresh else {p: types[p] for p in sorted(types) if p in records}

        self._add(repository, survey, snapshot, frozenset(), indexed_types)

    def _add(
        self,
        repository: Repository,
        survey: Survey,
        snapshot: "Snapshot | None",
        also: frozenset[str],
        all_types: Callable[[], dict[str, str]],
    ) -> None:
        files, folder = self._readers.enter_context(repository.tree.open()), repository.folder
        records = snapshot.meta.files if snapshot else _NO_RECORDS
        # What a commit's name means can change while the tree does not.
        is_lasting = self._filters.changed_since is None and not self._filters.diff
        asked = id(records), self._filters, also
        known = repository.last_selection
        if is_lasting and known and known.survey is survey and known.asked == asked:
            selection = known.selection
        else:
            selection = self._select(repository, survey, records, all_types(), files)
            repository.last_selection = Remembered(survey, asked, selection)
        self._parts[repository] = _Part(repository, selection, files, snapshot, survey.files)
        self._skipped |= {folder + path: skip for path, skip in selection.skipped.items()}
        self._flaws.with_bad_bytes |= {folder + path for path in selection.with_bad_bytes}
        self._refused += (folder + path for path in selection.refused)
        if selection.types or len(self._repositories) == 1:
            self._notes += coverage.walk_notes(survey)

    def _select(
        self,
        repository: Repository,
        survey: Survey,
        records: Mapping[str, FileRecord],
        types: dict[str, str],
        files: Reader,
    ) -> Selection:
        folder = repository.folder
        if records is _NO_RECORDS:
            unused = {path: skip for path, skip in survey.skipped.items() if path not in types}
            survey = survey._replace(skipped=unused)
        skipped = all_skipped(repository, self._repositories, records, survey)
        if base := repository.base_of(self._filters):
            changed = repository.changed_paths(base, survey, records)
            if self._filters.diff:
                history = self._history(repository.tree, files, base, survey, types, changed)
                self._histories[repository] = history
            types = {path: type_name for path, type_name in types.items() if path in changed}
            for path in [path for path in types if folder + path in self._filters.excluded]:
                skipped[path] = Skip("untracked", type=types.pop(path))
            unknown = (*OPAQUE, "too-large")
            skipped = {p: s for p, s in skipped.items() if p in changed or s.reason in unknown}
        if not self._selector.keeps_all:
            keeps, is_generated = self._selector.keeps, partial(_is_generated, files)
            types = {p: t for p, t in types.items() if keeps(folder, p, t, is_generated)}
            skipped = {
                p: s for p, s in skipped.items() if self._selector.keeps_skipped(folder, p, s)
            }
        return Selection(types, skipped, records)

    def _history(
        self,
        tree: Tree,
        files: Reader,
        base: str,
        survey: Survey,
        types: dict[str, str],
        changed: set[str],
    ) -> History:
        def read_new(path: str) -> str:
            try:
                return decode(files.read(path)[0], self._settings.encoding).text
            except FileSkipped:
                return ""

        old = RevisionTree(tree.root, self._settings, base, tree.named)
        present = {*types, *(p for p, skip in survey.skipped.items() if skip.reason != "missing")}
        return History(old, self._readers.enter_context(old.open()), changed, present, read_new)

    @property
    def has_diff(self) -> bool:
        return self._filters.diff is not None

    def _change(self, path: str) -> FileChange:
        part, own_path = self._locate(path)
        change = self._histories[part.repository].change_of(own_path, self.document(path))
        return change._replace(old_path=part.repository.folder + change.old_path)

    def touched_among(self, path: str, lines: list[int]) -> list[int]:
        """Those of the lines that the diff touches, if there is one."""
        return sorted(set(self.change(path).touched) & set(lines)) if self.has_diff else lines

    def deleted_files(self, also: frozenset[str]) -> Iterator[tuple[str, Document]]:
        for repository, history in self._histories.items():
            for path, type_name in history.deleted(also).items():
                if repository.folder + path in self._filters.excluded:
                    continue
                if self._selector.keeps(repository.folder, path, type_name, lambda _: False):
                    yield repository.folder + path, history.document(path, type_name)

    def selection(self, repository: Repository) -> Selection:
        return self._parts[repository].selection

    def own_path(self, path: str) -> str:
        """From its repository's root."""
        return self._locate(path)[1]

    def content_id(self, path: str) -> str:
        """The same for indexed files that have the same bytes."""
        part, own_path = self._locate(path)
        return part.selection.records[own_path].sha1

    def copies_of(self, path: str) -> list[str]:
        content = self.content_id(path)
        copies = (
            repository.folder + own_path
            for repository, part in self._parts.items()
            for own_path in part.selection.paths_by_content.get(content, ())
        )
        return [other for other in copies if other != path]

    def check_row(self, path: str, row: "Row") -> None:
        """A large index is not checked whole unless a chunk differs from its file."""
        part, lines = self._locate(path)[0], self.document(path).lines
        if (
            part.snapshot
            and row.text
            and not is_part_of(lines, row.start_line, row.column, row.text)
        ):
            with part.repository.using_index():
                part.snapshot.check()

    def has(self, path: str) -> bool:
        return self._part_with(path) is not None

    def types(self) -> Mapping[str, str]:
        if len(self._repositories) == 1 and not self._repositories[0].folder and self._parts:
            return self.selection(self._repositories[0]).types
        parts = self._parts.items()
        return {r.folder + path: t for r, p in parts for path, t in p.selection.types.items()}

    def documents(
        self, skip: Container[str] = (), matching: Sequence[str] = ()
    ) -> Iterator[tuple[str, Document]]:
        """In order. It may leave out files in which none of the `matching` patterns matches."""
        paths: list[str] = []
        for repository, part in self._parts.items():
            own: Iterable[str] = part.selection.types
            if matching and self._settings.resident:
                own = part.selection.types.keys() - repository.corpus.ruled_out(
                    matching, part.surveyed
                )
            paths += (repository.folder + path for path in own)
        for path in sorted(path for path in paths if path not in skip):
            document = self._document(path)
            if path not in self._skipped or document.text:
                yield path, document

    def _locate(self, path: str) -> tuple[_Part, str]:
        if (part := self._part_with(path)) is None:
            raise KeyError(path)
        return part, path.removeprefix(part.repository.folder)

    def _part_with(self, path: str) -> _Part | None:
        for repository, part in self._parts.items():
            folder = repository.folder
            if path.startswith(folder) and path[len(folder) :] in part.selection.types:
                return part
        return None

    def is_generated(self, path: str) -> bool:
        part, own_path = self._locate(path)
        known = part.selection.generated
        if own_path not in known:
            known[own_path] = _is_generated(part.files, own_path)
        return known[own_path]

    def _document(self, path: str) -> Document:
        part, own_path = self._locate(path)
        type_name, record = part.selection.types[own_path], part.selection.records.get(own_path)
        try:
            file = part.surveyed.get(own_path) or SourceFile(type_name, "")
            if entry := part.repository.documents.read(part.files, own_path, file, record):
                self._flaws.add(path, entry)
                return entry.document
        except FileSkipped as error:
            if record is None or record.skipped:
                self._skipped[path] = Skip(error.reason, type=type_name)
                return Document("", "")
        # Line numbers in the index are those of the text that it was made from.
        assert part.snapshot and record
        self.stale.add(path)
        with part.repository.using_index():
            part.snapshot.check()
            return Document(part.snapshot.store.text_of(record.id), type_name)

    def coverage(self) -> Coverage:
        """Call it last, since reading a file can reveal that it is skipped."""
        skipped = self._skipped
        searched = dict(self.types())
        for path in skipped:
            searched.pop(path, None)
        notes = self._notes + self._selector.scope_notes(searched, skipped)
        notes += coverage.gap_notes(skipped)
        notes += self._flaws.notes(self._settings.encoding)
        notes += coverage.refused_notes(self._refused)
        if lacking := [r.folder + p for r, each in self._histories.items() for p in each.lacking]:
            fact = f"the earlier version of {some_of(lacking)} cannot be read, so all counts as new"
            notes.append(
                Note("gap", fact, "`git diff --stat` fetches it; or raise --max-filesize", "")
            )
        if self.stale:
            fact = (
                f"the index is stale for {plural(len(self.stale), 'file')} ({some_of(self.stale)})"
            )
            notes.append(Note("stale", fact, "drop --no-update to refresh it", ""))
        notes += coverage.skipped_notes(skipped) if searched else []
        return Coverage(len(searched), skipped, notes)
