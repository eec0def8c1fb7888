"""How an index stands against its tree. Writes nothing, and loads neither LanceDB nor a model."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from semchan.embed.identity import model_name
from semchan.errors import DamagedIndexError
from semchan.index import folders
from semchan.index.meta import FileRecord, Meta, read_meta
from semchan.index.migrations import FORMAT_VERSION
from semchan.index.plan import plan_update
from semchan.notes import Note
from semchan.search.filters import is_under
from semchan.source import coverage
from semchan.source.files import FileSkipped, blob_id
from semchan.source.survey import Skip, Survey
from semchan.source.tree import Tree
from semchan.text.display import valid_unicode
from semchan.workspace.repository import Repository

_Value = TypeVar("_Value")


class Status(NamedTuple):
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

    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = self._asdict() | {"skipped": coverage.count_reasons(self.skipped)}
        del fields["meta"]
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


def stale_paths(records: Mapping[str, FileRecord], survey: Survey, tree: Tree) -> set[str]:
    plan = plan_update(records, survey)

    def has_changed(path: str) -> bool:
        try:
            return path not in records or blob_id(files.read(path)[0]) != records[path].sha1
        except FileSkipped as skipped:
            return records[path].skipped != skipped.reason

    with tree.open() as files:
        return {*plan.gone, *filter(has_changed, plan.maybe_changed)}


def all_skipped(records: Mapping[str, FileRecord], survey: Survey) -> dict[str, Skip]:
    """The survey's skips, and those that only reading the file revealed."""
    return survey.skipped | {
        path: Skip(record.skipped)
        for path, record in records.items()
        if record.skipped and path in survey.files
    }


def _under(prefix: str, by_path: dict[str, _Value]) -> dict[str, _Value]:
    return {path: value for path, value in by_path.items() if is_under(path, prefix)}


def read_status(repository: Repository, prefix: str = "") -> Status:
    """With a prefix, as if the repository held nothing else."""
    tree, folder = repository.tree, repository.index_folder
    survey = tree.survey()
    try:
        meta, state = read_meta(folder), "missing"
    except DamagedIndexError:
        meta, state = None, "damaged"
    if meta and not os.path.isdir(os.path.join(folder, meta.table.name + folders.TABLE_SUFFIX)):
        meta, state = None, "damaged"
    records = _under(prefix, meta.files if meta else {})
    survey = Survey(_under(prefix, survey.files), _under(prefix, survey.skipped), survey.listing)
    stale = stale_paths(records, survey, tree)
    if meta:
        state = "stale" if stale or not meta.table.has_text_index else "ready"
    counts = [
        r.chunks for p, r in records.items() if r.chunks and (p in survey.files or p in stale)
    ]
    return Status(
        tree.root,
        folder,
        model_name(tree.settings.endpoint),
        state,
        len(counts),
        sum(counts),
        len(stale),
        all_skipped(records, survey),
        meta,
        coverage.walk_notes(survey),
    )
