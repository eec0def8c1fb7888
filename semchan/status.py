"""How an index stands against its tree. Writes nothing, and loads neither LanceDB nor a model."""

import os
from typing import Any, NamedTuple, TypeVar

from semchan.embed.identity import model_name
from semchan.errors import DamagedIndexError
from semchan.index import folders
from semchan.index.meta import FORMAT_VERSION, FileRecord, Meta, read_meta
from semchan.index.plan import plan_update
from semchan.search.filters import is_under
from semchan.settings import Settings
from semchan.source import changes, coverage
from semchan.source.files import Files, FileSkipped, blob_id
from semchan.source.survey import Skip, Survey, survey_tree
from semchan.source.tree import git_for
from semchan.text.display import valid_unicode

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
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = self._asdict() | {"skipped": coverage.count_reasons(self.skipped)}
        del fields["meta"]
        fields |= {"root": valid_unicode(self.root), "index_dir": valid_unicode(self.index_dir)}
        fields["notes"] = list(map(valid_unicode, self.notes))
        if self.meta:
            fields |= {
                "format_version": FORMAT_VERSION,
                "dimensions": self.meta.model.dimensions,
                "max_distance": self.meta.model.cutoff,
                "chunk_lines": self.meta.chunking.lines,
                "chunk_overlap": self.meta.chunking.overlap,
            }
        return fields


def stale_paths(records: dict[str, FileRecord], survey: Survey, files: Files) -> set[str]:
    plan = plan_update(records, survey)

    def has_changed(path: str) -> bool:
        try:
            return path not in records or blob_id(files.read(path)[0]) != records[path].sha1
        except FileSkipped as skipped:
            return records[path].skipped != skipped.reason

    return {*plan.gone, *filter(has_changed, plan.suspects)}


def changed_paths(root: str, commit: str, meta: Meta, survey: Survey, files: Files) -> set[str]:
    """The paths, searched or not, whose content is not what the commit has."""
    blobs = changes.blobs_at(git_for(root), commit, survey.listing)
    known = {
        path: record.sha1
        for path, file in survey.files.items()
        if (record := meta.files.get(path)) and record.stamp == file.stamp
    }
    paths = {*blobs, *survey.listing.tracked, *survey.listing.untracked}
    paths -= {path for path, skip in survey.skipped.items() if skip.reason == "sparse"}
    return {path for path in sorted(paths) if changes.differs(files, path, blobs.get(path), known)}


def all_skipped(records: dict[str, FileRecord], survey: Survey) -> dict[str, Skip]:
    """The survey's skips, and those that only reading the file revealed."""
    return survey.skipped | {
        path: Skip(record.skipped)
        for path, record in records.items()
        if record.skipped and path in survey.files
    }


def walk_notes(survey: Survey) -> list[str]:
    because = survey.listing.walked_because
    return [f"{because}, so the folder was walked"] if because else []


def _under(prefix: str, by_path: dict[str, _Value]) -> dict[str, _Value]:
    return {path: value for path, value in by_path.items() if is_under(path, prefix)}


def read_status(root: str, settings: Settings, prefix: str = "") -> Status:
    """With a prefix, as if the repository held nothing else."""
    folder = folders.index_folder(settings, root)
    survey = survey_tree(root, settings)
    try:
        meta, state = read_meta(folder), "missing"
    except DamagedIndexError:
        meta, state = None, "damaged"
    if meta and not os.path.isdir(os.path.join(folder, meta.table.name + folders.TABLE_SUFFIX)):
        meta, state = None, "damaged"
    records = _under(prefix, meta.files if meta else {})
    survey = Survey(_under(prefix, survey.files), _under(prefix, survey.skipped), survey.listing)
    with Files(root, settings.max_filesize) as files:
        stale = stale_paths(records, survey, files)
    if meta:
        state = "stale" if stale or not meta.table.has_text_index else "ready"
    counts = [
        r.chunks for p, r in records.items() if r.chunks and (p in survey.files or p in stale)
    ]
    return Status(
        root,
        folder,
        model_name(settings.endpoint),
        state,
        len(counts),
        sum(counts),
        len(stale),
        all_skipped(records, survey),
        meta,
        walk_notes(survey),
    )
