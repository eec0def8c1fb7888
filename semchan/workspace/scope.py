"""The files that one request is about: which they are, their text, and what was left out."""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple, Self

from semchan.index.meta import FileRecord
from semchan.notes import Note
from semchan.search.filters import OPAQUE, Selector
from semchan.search.request import Filters
from semchan.search.results import Coverage
from semchan.source import coverage, kinds
from semchan.source.content import searchable_text
from semchan.source.files import FileSkipped, Reader, blob_id
from semchan.source.revision import RevisionTree
from semchan.source.survey import Skip, Survey
from semchan.text.chunks import is_part_of
from semchan.text.decoding import decode
from semchan.text.document import Document
from semchan.text.phrases import plural, some_of
from semchan.workspace.history import FileChange, History
from semchan.workspace.repository import Repository
from semchan.workspace.status import all_skipped, stale_paths

if TYPE_CHECKING:
    from semchan.index.index import Snapshot
    from semchan.index.rows import Row

# Hits cluster in files, and an outline is the costly part of a document.
_DOCUMENTS_KEPT = 1024


class _Part(NamedTuple):
    """One repository's share of a scope. Its paths are from that repository's root."""

    repository: Repository
    types: dict[str, str]
    files: Reader
    snapshot: "Snapshot | None"

    @property
    def records(self) -> Mapping[str, FileRecord]:
        return self.snapshot.meta.files if self.snapshot else {}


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
        self._owners: dict[str, _Part] = {}
        self._skipped: dict[str, Skip] = {}
        self._with_bad_bytes: set[str] = set()
        self._with_joined_lines: set[str] = set()
        self._refused: list[str] = []
        self._notes: list[Note] = []
        self._histories: dict[Repository, History] = {}
        self._readers = ExitStack()
        self.stale: set[str] = set()
        """The files that differ from what the index holds."""
        self.document = lru_cache(_DOCUMENTS_KEPT)(self._document)
        self.change = lru_cache(None)(self._change)
        self.is_generated = lru_cache(None)(self._is_generated)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._readers.close()
        self.document.cache_clear()
        self.change.cache_clear()

    def add_files(self, repository: Repository, also: frozenset[str] = frozenset()) -> None:
        """As they are now, with no index. `also` are kinds besides those of the settings."""
        survey = repository.tree.survey()
        types = survey.types(also)
        skipped = {path: skip for path, skip in survey.skipped.items() if path not in types}
        self._add(repository, survey._replace(skipped=skipped), types, None)

    def add_indexed(self, repository: Repository, snapshot: "Snapshot", is_fresh: bool) -> None:
        """As the index holds them."""
        survey, records = snapshot.survey, snapshot.meta.files
        types = survey.types()
        if not is_fresh:
            stale = stale_paths(records, survey, repository.tree)
            self.stale |= {repository.folder + path for path in stale}
            for path in stale - types.keys():  # deleted since, but still in the index
                if (kind := kinds.kind_of(path)).needs <= self._settings.also:
                    types[path] = kind.type
            types = {path: types[path] for path in sorted(types) if path in records}
        self._add(repository, survey, types, snapshot)

    def _add(
        self,
        repository: Repository,
        survey: Survey,
        types: dict[str, str],
        snapshot: "Snapshot | None",
    ) -> None:
        tree, folder = repository.tree, repository.folder
        part = _Part(repository, {}, self._readers.enter_context(tree.open()), snapshot)
        records = part.records
        skipped = all_skipped(repository, self._repositories, records, survey)
        if base := repository.base_of(self._filters):
            changed = repository.changed_paths(base, survey, records)
            if self._filters.diff:
                self._histories[repository] = self._history(part, base, survey, types, changed)
            types = {path: type_name for path, type_name in types.items() if path in changed}
            for path in [path for path in types if folder + path in self._filters.excluded]:
                skipped[path] = Skip("untracked", type=types.pop(path))
            unknown = (*OPAQUE, "too-large")
            skipped = {p: s for p, s in skipped.items() if p in changed or s.reason in unknown}
        keeps, is_generated = self._selector.keeps, partial(_is_generated, part.files)
        part.types.update({p: t for p, t in types.items() if keeps(folder, p, t, is_generated)})
        for path, skip in skipped.items():
            if self._selector.keeps_skipped(folder, path, skip):
                self._skipped[folder + path] = skip
        self._parts[repository] = part
        self._owners |= dict.fromkeys([folder + path for path in part.types], part)
        self._with_bad_bytes |= {
            folder + p for p, r in records.items() if r.has_bad_bytes and p in part.types
        }
        self._refused += [folder + p for p, r in records.items() if r.refused and p in part.types]
        if part.types or len(self._repositories) == 1:
            self._notes += coverage.walk_notes(survey)

    def _history(
        self, part: _Part, base: str, survey: Survey, types: dict[str, str], changed: set[str]
    ) -> History:
        def read_new(path: str) -> str:
            try:
                return decode(part.files.read(path)[0], self._settings.encoding).text
            except FileSkipped:
                return ""

        tree = part.repository.tree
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

    def own_paths(self, repository: Repository) -> Mapping[str, str]:
        """Its files in this scope, from its own root, with their types."""
        return self._parts[repository].types

    def own_path(self, path: str) -> str:
        """From its repository's root."""
        return self._locate(path)[1]

    def content_id(self, path: str) -> str:
        """The same for indexed files that have the same bytes."""
        part, own_path = self._locate(path)
        return part.records[own_path].sha1

    def copies_of(self, path: str) -> list[str]:
        return [other for other in self._paths_by_content[self.content_id(path)] if other != path]

    @cached_property
    def _paths_by_content(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for part in self._parts.values():
            records, folder = part.records, part.repository.folder
            for path in part.types:
                paths.setdefault(records[path].sha1, []).append(folder + path)
        return paths

    def check_row(self, path: str, row: "Row") -> None:
        """A large index is not checked whole unless a chunk differs from its file."""
        part, lines = self._owners[path], self.document(path).lines
        if (
            part.snapshot
            and row.text
            and not is_part_of(lines, row.start_line, row.column, row.text)
        ):
            with part.repository.using_index():
                part.snapshot.check()

    def has(self, path: str) -> bool:
        return path in self._owners

    def types(self) -> dict[str, str]:
        parts = self._parts.values()
        return {p.repository.folder + path: t for p in parts for path, t in p.types.items()}

    def documents(self, skip: Container[str] = ()) -> Iterator[tuple[str, Document]]:
        """In order, without keeping any."""
        for path in sorted(path for path in self._owners if path not in skip):
            document = self._document(path)
            if path not in self._skipped or document.text:
                yield path, document

    def _locate(self, path: str) -> tuple[_Part, str]:
        part = self._owners[path]
        return part, path.removeprefix(part.repository.folder)

    def _is_generated(self, path: str) -> bool:
        part, own_path = self._locate(path)
        return _is_generated(part.files, own_path)

    def _document(self, path: str) -> Document:
        part, own_path = self._locate(path)
        type_name, record = part.types[own_path], part.records.get(own_path)
        try:
            data, stamp = part.files.read(own_path)
            if record is None or (stamp and stamp == record.stamp) or blob_id(data) == record.sha1:
                text, has_bad_bytes, has_joined_lines = searchable_text(
                    data, type_name, self._settings.encoding
                )
                self._with_bad_bytes.update([path] * has_bad_bytes)
                self._with_joined_lines.update([path] * has_joined_lines)
                return Document(text, type_name)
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
        searched = {path: name for path, name in self.types().items() if path not in skipped}
        notes = self._notes + self._selector.scope_notes(searched, skipped)
        notes += coverage.gap_notes(skipped)
        if self._with_bad_bytes:
            notes.append(coverage.bad_bytes_note(self._with_bad_bytes, self._settings.encoding))
        notes += coverage.refused_notes(self._refused)
        if joined := self._with_joined_lines:
            fact = f"a cell's lines are read as one in {some_of(joined)}, as the file has them"
            notes.append(Note("gap", fact, "save it from Jupyter to have them apart"))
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
