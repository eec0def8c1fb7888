"""Sort every listed path into the files to search and the files left out, with the reason."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from semchan import tuples
from semchan.settings import UNTRACKED_CODE, Settings
from semchan.source.files import FileSkipped, Reader
from semchan.source.kinds import CODE_CONTENT, holds_code, kind_of, script_type
from semchan.source.languages import CODE, TYPES
from semchan.source.listing import Listing
from semchan.source.paths import is_under
from semchan.source.vendoring import Vendoring
from semchan.text.decoding import decode
from semchan.text.globs import Globs

_SHEBANG_BYTES = 200
_SNIFFED_BYTES = 65_536
_BY_TYPE = frozenset({"config", "docs", "styles", "other"})
# What a named folder with nothing to search is searched for: the first of these that finds any.
_WIDER_AND_WIDER = (_BY_TYPE, _BY_TYPE | {"untracked"}, _BY_TYPE | {"untracked", "vendored"})


class SourceFile(NamedTuple):
    type: str
    stamp: str


class Skip(NamedTuple):
    reason: str
    also: frozenset[str] = frozenset()
    """The `--also` kinds that would include the file, if that is all it lacks."""
    type: str = ""


class Survey(NamedTuple):
    files: dict[str, SourceFile]
    skipped: dict[str, Skip]
    listing: Listing

    def types(self, also: frozenset[str] = frozenset()) -> dict[str, str]:
        """Each searched file's type, and that of each file that these further kinds bring in."""
        further = self.skipped.items() if also else ()
        return {path: file.type for path, file in self.files.items()} | {
            path: skip.type for path, skip in further if skip.also and skip.also <= also
        }

    def skip_for(self, path: str, error: FileSkipped, type_name: str) -> Skip:
        is_sparse = error.reason == "missing" and path in self.listing.sparse
        return Skip("sparse" if is_sparse else error.reason, type=type_name)

    def paths(self) -> list[str]:
        """Every path in the survey, searched or not."""
        return [*self.files, *self.skipped]

    def packed(self) -> tuple[Any, ...]:
        """The survey in plain tuples, which pickle several times faster."""
        return list(self.files), tuples.plain(self.files.values()), *self[1:]

    @classmethod
    def unpacked(cls, packed: tuple[Any, ...]) -> "Survey":
        paths, files, *rest = packed
        return cls(dict(zip(paths, tuples.named(SourceFile, files), strict=True)), *rest)


class Named(NamedTuple):
    """What the command line asks for by name, which is searched even if it is not code."""

    paths: frozenset[str] = frozenset()
    types: frozenset[str] = frozenset()


def survey_files(
    lister: AbstractContextManager[Listing],
    files: Reader,
    settings: Settings,
    named: Named,
    only: str | None,
) -> Survey:
    """Sort the listed paths into files to search and files to skip.

    With `only`, it gives the same verdict on that one path, at less cost.
    """

    def asked(paths: Iterable[str]) -> Iterable[str]:
        return paths if only is None else filter(only.__eq__, paths)

    with lister as listing:
        judge = _Judge(listing, files, settings, named)
        judge.sort(asked(listing.tracked), settings.also)
    untracked = {"untracked"} if settings.no_ignore else set()
    judge.sort(asked(listing.untracked), settings.also | untracked, tracked=False)
    survey = judge.survey
    survey.skipped.update({path: Skip(reason) for path, reason in listing.absent.items()})
    for path in asked(sorted(named.paths)):
        if not any(is_under(searched, path) for searched in survey.files):
            judge.widen(path)
    return survey


class _Judge:
    def __init__(self, listing: Listing, files: Reader, settings: Settings, named: Named) -> None:
        self.survey = Survey({}, {}, listing)
        self._files = files
        self._named = named
        self._vendoring = Vendoring(listing.tracked)
        self._added = [(name, Globs([glob], [], "")) for name, glob in settings.added_types]

    def sort(self, paths: Iterable[str], also: frozenset[str], tracked: bool = True) -> None:
        for path in paths:
            type_name = ""
            try:
                type_name, needs = self._kind(path, also)
                if not tracked and (needs or UNTRACKED_CODE not in also):
                    needs |= {"untracked"}
                if lacking := needs - also:
                    broadest = (kind for kind in ("untracked", "vendored") if kind in lacking)
                    self.survey.skipped[path] = Skip(
                        next(broadest, min(lacking)), lacking, type_name
                    )
                else:
                    self.survey.files[path] = SourceFile(type_name, self._files.stamp(path))
            except FileSkipped as error:
                type_name = type_name or kind_of(path).type
                self.survey.skipped[path] = self.survey.skip_for(path, error, type_name)

    def widen(self, named: str) -> None:
        """Bring in further kinds of file for a named path of which nothing would be searched."""
        skipped = self.survey.skipped
        beneath = {path: skip for path, skip in skipped.items() if is_under(path, named)}
        if not beneath and self._is_file(named):  # git ignores it
            self.sort([named], _WIDER_AND_WIDER[-1])
        for kinds in _WIDER_AND_WIDER:
            if paths := [
                path for path, skip in beneath.items() if skip.also and skip.also <= kinds
            ]:
                for path in paths:
                    del skipped[path]
                self.sort(paths, _WIDER_AND_WIDER[-1])
                return

    def _is_file(self, path: str) -> bool:
        try:
            return bool(self._files.stamp(path))
        except FileSkipped as error:
            return error.reason == "too-large"

    def _kind(self, path: str, also: frozenset[str]) -> tuple[str, frozenset[str]]:
        type_name, needs = kind_of(path)
        if type_name == "binary":
            raise FileSkipped("binary")
        vendored = self._vendoring.vendored_folder(path.rpartition("/")[0])
        if vendored and not any(
            is_under(named, vendored) and is_under(path, named) for named in self._named.paths
        ):
            needs |= {"vendored"}
        if not needs:
            return type_name, needs
        if added := next((name for name, globs in self._added if globs.keeps(path)), None):
            is_code = added in CODE or added not in TYPES or added in self._named.types
            return added, needs - _BY_TYPE if is_code else needs
        if needs - also <= _BY_TYPE and (found := self._type_of_code(path, type_name)):
            return found, needs - _BY_TYPE
        return type_name, needs - _BY_TYPE if type_name in self._named.types else needs

    def _type_of_code(self, path: str, type_name: str) -> str:
        """A file's type if its content shows code where its name does not; otherwise empty."""
        if not type_name:
            return script_type(self._files.read(path, _SHEBANG_BYTES)[0])
        if type_name not in CODE_CONTENT:
            return ""
        # JSON is plentiful, and what marks a template is at its very start.
        head = self._files.read(path, _SHEBANG_BYTES if type_name == "json" else _SNIFFED_BYTES)[0]
        return type_name if holds_code(type_name, decode(head).text) else ""
