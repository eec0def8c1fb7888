"""The files that one request is about: which they are, their text, and what was left out."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, Self

from semchan.notes import Note
from semchan.search.filters import OPAQUE, Selector
from semchan.search.request import Filters
from semchan.search.results import Coverage
from semchan.source import coverage
from semchan.source.files import Files, FileSkipped, blob_id
from semchan.source.kinds import kind_of
from semchan.source.survey import Skip, Survey
from semchan.text.decoding import decode
from semchan.text.document import Document
from semchan.text.phrases import plural, some_of
from semchan.workspace.repository import Repository
from semchan.workspace.status import all_skipped, stale_paths

if TYPE_CHECKING:
    from semchan.index.index import Snapshot

# Hits cluster in files, and an outline is the costly part of a document.
_DOCUMENTS_KEPT = 1024


class _Part(NamedTuple):
    """One repository's share of a scope."""

    types: dict[str, str]
    files: Files
    snapshot: "Snapshot | None"


class Scope:
    """Paths are from the workspace's root."""

    def __init__(self, filters: Filters) -> None:
        self._filters = filters
        self._selector = Selector(filters)
        self._parts: dict[Repository, _Part] = {}
        self._owners: dict[str, Repository] = {}
        self._skipped: dict[str, Skip] = {}
        self._notes: list[Note] = []
        self._readers = ExitStack()
        self.stale: set[str] = set()
        """The files that differ from what the index holds."""
        self.document = lru_cache(_DOCUMENTS_KEPT)(self._document)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._readers.close()
        self.document.cache_clear()

    def add_files(self, repository: Repository) -> None:
        """As they are now, with no index."""
        survey = repository.tree.survey()
        self._add(
            repository, survey, {path: file.type for path, file in survey.files.items()}, None
        )

    def add_indexed(self, repository: Repository, snapshot: "Snapshot", is_fresh: bool) -> None:
        """As the index holds them."""
        survey, records = snapshot.survey, snapshot.meta.files
        types = {path: file.type for path, file in survey.files.items()}
        if not is_fresh:
            stale = stale_paths(records, survey, repository.tree)
            self.stale |= {repository.folder + path for path in stale}
            for path in stale - types.keys():  # deleted since, but still in the index
                if (kind := kind_of(path)).needs <= repository.tree.settings.also:
                    types[path] = kind.type
            types = {
                path: type_name for path, type_name in sorted(types.items()) if path in records
            }
        self._add(repository, survey, types, snapshot)

    def _add(
        self,
        repository: Repository,
        survey: Survey,
        types: dict[str, str],
        snapshot: "Snapshot | None",
    ) -> None:
        records, folder = snapshot.meta.files if snapshot else {}, repository.folder
        skipped = all_skipped(records, survey)
        if (revision := self._filters.changed_since) is not None:
            changed = repository.changed_paths(
                repository.tree.merge_base(revision), survey, records
            )
            types = {path: type_name for path, type_name in types.items() if path in changed}
            unknown = (*OPAQUE, "too-large")
            skipped = {
                p: skip for p, skip in skipped.items() if p in changed or skip.reason in unknown
            }
        types = {
            p: type_name
            for p, type_name in types.items()
            if self._selector.keeps(folder, p, type_name)
        }
        for path, skip in skipped.items():
            if self._selector.keeps_skipped(folder, path, skip):
                self._skipped[folder + path] = skip
        self._owners |= dict.fromkeys([folder + path for path in types], repository)
        self._parts[repository] = _Part(
            types, self._readers.enter_context(repository.tree.open()), snapshot
        )
        self._notes += coverage.walk_notes(survey)

    def own_paths(self, repository: Repository) -> Mapping[str, str]:
        """Its files in this scope, from its own root, with their types."""
        return self._parts[repository].types

    def documents(self) -> Iterator[tuple[str, Document]]:
        """All of them, in order, without keeping any."""
        for path in sorted(self._owners):
            if (document := self._document(path)).text:
                yield path, document

    def _document(self, path: str) -> Document:
        repository = self._owners[path]
        own_path = path.removeprefix(repository.folder)
        types, files, snapshot = self._parts[repository]
        record = snapshot.meta.files[own_path] if snapshot else None
        try:
            data, stamp = files.read(own_path)
            if record is None or (stamp and stamp == record.stamp) or blob_id(data) == record.sha1:
                text = decode(data)
                if text is None:
                    raise FileSkipped("binary")
                return Document(text, types[own_path])
        except FileSkipped as error:
            if record is None or record.skipped:
                self._skipped[path] = Skip(error.reason)
                return Document("", "")
        # Line numbers in the index are those of the text that it was made from.
        assert snapshot and record
        self.stale.add(path)
        with repository.using_index():
            return Document(snapshot.store.text_of(record.id), types[own_path])

    def coverage(self, is_exhaustive: bool) -> Coverage:
        """Call it last, since reading a file can reveal that it is skipped."""
        skipped = self._skipped
        searched = self._owners.keys() - skipped.keys()
        notes = self._notes + self._selector.scope_notes(searched, skipped)
        notes += coverage.gap_notes(skipped)
        if is_exhaustive and skipped and searched:
            notes.append(coverage.skipped_note(skipped))
        if self.stale:
            fact = (
                f"the index is stale for {plural(len(self.stale), 'file')} ({some_of(self.stale)})"
            )
            notes.append(Note("stale", fact, "drop --no-update to refresh it"))
        return Coverage(len(searched), skipped, notes)
