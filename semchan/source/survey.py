"""Sort every listed path into the files to search and the files left out, with the reason."""

from typing import NamedTuple

from semchan.settings import Settings
from semchan.source.files import Files, FileSkipped
from semchan.source.kinds import nature_of, script_type
from semchan.source.tree import Listing, list_tree

_SHEBANG_BYTES = 200


class SourceFile(NamedTuple):
    type: str
    stamp: str


class Skip(NamedTuple):
    reason: str
    also: frozenset[str] = frozenset()
    """The `--also` kinds that would include the file, if that is all it lacks."""


class Survey(NamedTuple):
    files: dict[str, SourceFile]
    skipped: dict[str, Skip]
    listing: Listing


def survey_tree(root: str, settings: Settings, only: str | None = None) -> Survey:
    """With `only`, the same verdict on one path, at less cost."""
    listing = list_tree(root)
    survey = Survey({}, {path: Skip(why) for path, why in listing.absent.items()}, listing)
    with Files(root, settings.max_filesize) as files:
        for paths, tracked in ((listing.tracked, True), (listing.untracked, False)):
            for path in paths if only is None else filter(only.__eq__, paths):
                try:
                    verdict = _judge(files, path, tracked, settings.also)
                except FileSkipped as skipped:
                    is_sparse = skipped.reason == "missing" and path in listing.sparse
                    verdict = Skip("sparse" if is_sparse else skipped.reason)
                if isinstance(verdict, Skip):
                    survey.skipped[path] = verdict
                else:
                    survey.files[path] = verdict
    return survey


def _judge(files: Files, path: str, tracked: bool, also: frozenset[str]) -> SourceFile | Skip:
    type_name, needs = nature_of(path)
    if type_name == "binary":
        return Skip("binary")
    if not type_name and needs - also <= {"other"}:
        type_name = script_type(files.read(path, _SHEBANG_BYTES)[0])
        if type_name:
            needs -= {"other"}
    if not tracked:
        needs |= {"untracked"}
    if lacking := needs - also:
        broadest = next((kind for kind in ("untracked", "vendored") if kind in lacking), None)
        return Skip(broadest or min(lacking), lacking)
    return SourceFile(type_name, files.stamp(path))
