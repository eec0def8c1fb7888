"""How an index stands against its tree. Writes nothing, and loads neither LanceDB nor a model."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from semchan.embed.identity import model_name
from semchan.errors import DamagedIndexError
from semchan.index import checksums, folders
from semchan.index.meta import Meta, read_meta
from semchan.index.migrations import FORMAT_VERSION
from semchan.notes import Note
from semchan.source import coverage
from semchan.source.content import searchable_text
from semchan.source.files import FileSkipped
from semchan.source.paths import is_under
from semchan.source.survey import Skip, Survey
from semchan.source.tree import Tree
from semchan.text.display import valid_unicode
from semchan.workspace.repository import Repository
from semchan.workspace.selection import all_skipped, stale_paths

_Value = TypeVar("_Value")
_WORST_FIRST = ("damaged", "missing", "stale", "ready")


class IndexStatus(NamedTuple):
    root: str
    index_dir: str
    model: str
    state: str
    """One of missing, damaged, stale and ready."""
    files: int
    chunks: int
    stale: int
    skipped: dict[str, Skip]
    meta: Meta | None
    notes: list[Note]
    repositories: Sequence["IndexStatus"] = ()
    """Each repository's own status, if this is the sum of several."""

    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = self._asdict() | {"skipped": coverage.count_reasons(self.skipped)}
        del fields["meta"], fields["repositories"]
        if self.repositories:
            fields["repositories"] = [each.as_json() for each in self.repositories]
        fields |= {"root": valid_unicode(self.root), "index_dir": valid_unicode(self.index_dir)}
        fields["notes"] = [valid_unicode(str(note)) for note in self.notes]
        if self.meta:
            fields |= {
                "format_version": FORMAT_VERSION,
                "dimensions": self.meta.model.dimensions,
                "max_distance": self.meta.model.cutoff,
                "chunk_lines": self.meta.chunking.lines,
                "chunk_overlap": self.meta.chunking.overlap,
            }
        return fields


def _is_damaged(meta: Meta, folder: str) -> bool:
    if (pin := folders.pin_table(folder, meta.table.name)) is None:
        return True
    try:
        table = checksums.table_path(folder, meta.table.name)
        return bool(checksums.damaged_file(meta.checksums, table, checksums.QUICK_BYTES))
    finally:
        os.close(pin)


def _without_text(tree: Tree, survey: Survey, paths: set[str]) -> dict[str, Skip]:
    """Those of the files that the next update will skip for their content."""
    skipped = {}
    with tree.open() as files:
        for path in sorted(paths & survey.files.keys()):
            type_name = survey.files[path].type
            try:
                if not searchable_text(
                    files.read(path)[0], type_name, tree.settings.encoding
                ).text.strip():
                    skipped[path] = Skip("empty", type=type_name)
            except FileSkipped as error:
                skipped[path] = Skip(error.reason, type=type_name)
    return skipped


def read_status(
    repository: Repository, others: Sequence[Repository], prefixes: Sequence[str]
) -> IndexStatus:
    """The status of a repository's index, counting only the files under the prefixes."""

    def narrowed(by_path: Mapping[str, _Value]) -> dict[str, _Value]:
        folder = repository.folder
        return {
            p: value
            for p, value in by_path.items()
            if any(is_under(folder + p, each) for each in prefixes)
        }

    tree, folder = repository.tree, repository.index_folder
    survey = repository.survey()
    try:
        meta, state = read_meta(folder), "missing"
    except DamagedIndexError:
        meta, state = None, "damaged"
    if meta and _is_damaged(meta, folder):
        meta, state = None, "damaged"
    records = narrowed(meta.files if meta else {})
    survey = Survey(narrowed(survey.files), narrowed(survey.skipped), survey.listing)
    stale = stale_paths(records, survey, tree)
    if meta:
        state = "stale" if stale or not meta.table.has_text_index else "ready"
    counts = [
        r.chunks for p, r in records.items() if r.chunks and (p in survey.files or p in stale)
    ]
    skipped = all_skipped(repository, others, records, survey)
    for path in stale & survey.files.keys():  # the index's verdict on it is out of date
        skipped.pop(path, None)
    skipped |= _without_text(tree, survey, stale)
    notes = coverage.walk_notes(survey)
    if garbled := [
        repository.folder + p for p, r in records.items() if r.has_bad_bytes and p in survey.files
    ]:
        notes.append(coverage.bad_bytes_note(garbled, tree.settings.encoding))
    notes += coverage.refused_notes(
        [repository.folder + p for p, r in records.items() if r.refused]
    )
    return IndexStatus(
        tree.root,
        folder,
        model_name(tree.settings.endpoint),
        state,
        len(counts),
        sum(counts),
        len(stale),
        {repository.folder + path: skip for path, skip in skipped.items()},
        meta,
        notes,
    )


def summed(root: str, home: str, parts: list[IndexStatus]) -> IndexStatus:
    return IndexStatus(
        root,
        folders.indexes_folder(home),
        parts[0].model,
        min((part.state for part in parts), key=_WORST_FIRST.index),
        sum(part.files for part in parts),
        sum(part.chunks for part in parts),
        sum(part.stale for part in parts),
        {path: skip for part in parts for path, skip in part.skipped.items()},
        parts[0].meta,
        [note for part in parts for note in part.notes],
        parts,
    )
