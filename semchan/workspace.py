"""One repository and its index. The command line, the MCP server and audits all search here."""

import errno
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache
from typing import NamedTuple, TypeVar

from semchan.errors import DamagedIndexError, StorageError
from semchan.index.index import Index, Observer, Redo, Snapshot
from semchan.index.meta import Meta
from semchan.index.update import Changes
from semchan.retrieval import Retrieval
from semchan.search.filters import Selector
from semchan.search.ranking import FileFacts
from semchan.search.request import Answer, Hit, Options, Query
from semchan.settings import Settings
from semchan.source import changes, coverage
from semchan.source.files import Files, FileSkipped
from semchan.source.kinds import kind_of
from semchan.source.survey import Skip, Survey, survey_tree
from semchan.status import all_skipped, changed_paths, stale_paths, walk_notes
from semchan.text.chunks import MAX_CHUNK_CHARS
from semchan.text.decoding import decode
from semchan.text.lines import split_lines
from semchan.text.phrases import plural, some_of

_Result = TypeVar("_Result")


class Results(NamedTuple):
    answers: list[Answer]
    searched: int
    skipped: dict[str, Skip]
    """Both within the search's filters."""
    notes: list[str]
    """Those that hold for every query. Each answer repeats them."""
    meta: Meta
    survey: Survey


class Workspace:
    """For one thread at a time."""

    def __init__(self, root: str, settings: Settings, observer: Observer | None = None) -> None:
        self.root = root
        self.settings = settings
        self._observer = observer or Observer()
        self._index = Index(root, settings, self._observer)

    def preload(self) -> None:
        self._index.preload()

    def refresh(self, rebuild: bool = False) -> Changes:
        redo: Redo = "everything" if rebuild else "nothing"

        def verify(snapshot: Snapshot) -> Changes:
            snapshot.store.exercise(snapshot.meta.model.dimensions)
            return snapshot.changes

        return self._with_snapshot(verify, None, True, redo)

    def search(
        self, queries: Sequence[Query], options: Options, survey: Survey | None = None
    ) -> Results:
        """`survey` is one that the caller has just made."""
        Selector(options.filters)
        since = options.filters.changed_since
        base = None if since is None else changes.merge_base(self.root, since)

        def search_in(snapshot: Snapshot) -> Results:
            with Files(self.root, self.settings.max_filesize) as files:
                return self._search(snapshot, files, queries, options, base)

        return self._with_snapshot(search_in, survey, options.update, "nothing")

    def _with_snapshot(
        self, use: Callable[[Snapshot], _Result], survey: Survey | None, update: bool, redo: Redo
    ) -> _Result:
        survey = survey or survey_tree(self.root, self.settings)

        def attempt(redo: Redo) -> _Result:
            index = self._index
            with closing(
                index.refreshed(survey, redo) if update else index.as_stored(survey)
            ) as snapshot:
                return use(snapshot)

        try:
            try:
                return attempt(redo)
            except DamagedIndexError as error:
                if not update:
                    raise StorageError(f"{error}; run `semchan index` to rebuild it") from error
                self._observer.notify(f"{error}; rebuilding the index")
                return attempt("table")
        except DamagedIndexError as error:
            raise StorageError(f"{error}; set SEMCHAN_HOME to a folder on a local disk") from error
        except OSError as error:
            if error.filename == self.root:
                raise
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            raise StorageError(
                f"cannot use the index in {self._index.folder}: {error.strerror}; "
                f"{'free some space, or ' if is_full else ''}set SEMCHAN_HOME to another folder"
            ) from error

    def _search(
        self,
        snapshot: Snapshot,
        files: Files,
        queries: Sequence[Query],
        options: Options,
        base: str | None,
    ) -> Results:
        meta, survey = snapshot.meta, snapshot.survey
        changed = None if base is None else changed_paths(self.root, base, meta, survey, files)
        selector = Selector(options.filters, changed)
        stale = set() if options.update else stale_paths(meta.files, survey, files)
        types = {path: file.type for path, file in survey.files.items()}
        for path in stale - types.keys():  # deleted since, but still in the index
            if (kind := kind_of(path)).needs <= self.settings.also:
                types[path] = kind.type
        paths = {
            record.id: FileFacts(path, record.chunks)
            for path, record in meta.files.items()
            if record.chunks and path in types and selector.keeps(path, types[path])
        }
        skipped = selector.skipped_in_scope(all_skipped(meta.files, survey))
        notes = walk_notes(survey) + selector.scope_notes(
            [facts.path for facts in paths.values()], skipped
        )
        notes += coverage.gap_notes(skipped)
        if options.regex is not None and not options.top and skipped:  # it passes for a full list
            notes.append(coverage.left_out(skipped))
        if stale:
            notes.append(
                f"the index is stale for {plural(len(stale), 'file')} "
                f"({some_of(stale)}); drop --no-update to refresh it"
            )
        if paths:
            found = Retrieval(snapshot, self._index.embedder, paths, options).answer(queries)
        else:
            found = (Answer(query.label, [], False, False, []) for query in queries)
        lines_of = cache(lambda path: _read_lines(files, path))
        answers = []
        for answer in found:
            hits = [
                hit._replace(stale=True)
                if hit.path in stale
                else _in_context(hit, options, lines_of)
                for hit in answer.hits
            ]
            if paths and not hits:
                answer.notes.append(coverage.nothing_found_note(len(paths), skipped))
            answers.append(answer._replace(hits=hits, notes=notes + answer.notes))
        return Results(answers, len(paths), skipped, notes, meta, survey)


def _read_lines(files: Files, path: str) -> list[str]:
    try:
        return split_lines(decode(files.read(path)[0]) or "")
    except FileSkipped:
        return []


def _in_context(hit: Hit, options: Options, lines_of: Callable[[str], list[str]]) -> Hit:
    if not options.before and not options.after:
        return hit
    lines, start = lines_of(hit.path), hit.start_line - 1
    if hit.column < 0 and lines[start : hit.end_line] != hit.lines:
        return hit._replace(stale=True)  # edited during the search
    before = lines[max(0, start - options.before) : start]
    after = lines[hit.end_line : hit.end_line + options.after]
    return hit._replace(
        before=tuple(line[:MAX_CHUNK_CHARS] for line in before),
        after=tuple(line[:MAX_CHUNK_CHARS] for line in after),
    )
