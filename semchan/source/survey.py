"""Sort every listed path into the files to search and the files left out, with the reason."""

from contextlib import AbstractContextManager
from typing import NamedTuple

from semchan.settings import Settings
from semchan.source.files import Files, FileSkipped
from semchan.source.kinds import kind_of, script_type
from semchan.source.listing import Listing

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


def survey_files(
    lister: AbstractContextManager[Listing], files: Files, settings: Settings, only: str | None
) -> Survey:
    """With `only`, the same verdict on one path, at less cost."""
    searched: dict[str, SourceFile] = {}
    skipped: dict[str, Skip] = {}

    def sort(paths: list[str], tracked: bool) -> None:
        for path in paths if only is None else filter(only.__eq__, paths):
            try:
                verdict = _judge(files, path, tracked, settings.also)
            except FileSkipped as error:
                is_sparse = error.reason == "missing" and path in listing.sparse
                verdict = Skip("sparse" if is_sparse else error.reason)
            if isinstance(verdict, SourceFile):
                searched[path] = verdict
            else:
                skipped[path] = verdict

    with lister as listing:
        sort(listing.tracked, tracked=True)
    sort(listing.untracked, tracked=False)
    skipped |= {path: Skip(reason) for path, reason in listing.absent.items()}
    return Survey(searched, skipped, listing)


def _judge(files: Files, path: str, tracked: bool, also: frozenset[str]) -> SourceFile | Skip:
    type_name, needs = kind_of(path)
    if type_name == "binary":
        return Skip("binary")
    if not type_name and needs - also <= {"other"}:
        type_name = script_type(files.read(path, _SHEBANG_BYTES)[0])
        if type_name:
            needs -= {"other"}
    if not tracked:
        needs |= {"untracked"}
    if needs and (lacking := needs - also):
        broadest = next((kind for kind in ("untracked", "vendored") if kind in lacking), None)
        return Skip(broadest or min(lacking), lacking)
    return SourceFile(type_name, files.stamp(path))
