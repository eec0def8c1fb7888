"""The workspace, shared among concurrent calls and held within the server's bounds."""

import math
import os
from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from semchan.errors import UsageError
from semchan.index.progress import Observer, Progress
from semchan.matching.hits import Answer, Results
from semchan.matching.request import MatchRequest
from semchan.mcp.advice import for_agent
from semchan.mcp.bounds import Bounds, Withheld, no_such_path
from semchan.mcp.jobs import Jobs, OverdueError
from semchan.mcp.protocol import Call, Json
from semchan.names.meanings import Defined
from semchan.names.references import ReferenceRequest, References, find_definitions, find_references
from semchan.notes import Note
from semchan.search import answers
from semchan.search.examples import example_at
from semchan.search.request import Example, SearchRequest
from semchan.source.coverage import gap_notes, skipped_notes
from semchan.source.git import has_dot_git, repository_above
from semchan.source.paths import is_under
from semchan.source.survey import SourceFile, Survey
from semchan.source.tree import Tree
from semchan.text.document import Document
from semchan.workspace.caches import Caches
from semchan.workspace.filters import Filters
from semchan.workspace.workspace import Workspace

if TYPE_CHECKING:
    from semchan.audit.name_reach import NameReach
    from semchan.audit.report import Report

_Result = TypeVar("_Result")
_State = dict[str, dict[str, SourceFile]]
_SCANS_AT_ONCE = 2
_SHORT_ID = 12


class UnfinishedError(Exception):
    """The work outlasted the call, and goes on in the background. The text says how far it is."""


class Page(NamedTuple):
    offset: int
    size: int


class Folder(NamedTuple):
    path: str
    """The folder's path; empty for the root."""
    files: list[str]
    """All the files that may be read in and below it."""
    notes: list[Note]


class Revisions(NamedTuple):
    """Functions that give the commit a path's lines are from; empty for the files as they are."""

    searched: Callable[[str], str] = lambda _: ""
    removed: Callable[[str], str] = lambda _: ""


class Service:
    """Runs the tools' requests on the workspace, within the server's bounds.

    Paths are from the root. An answer's notes include those on its coverage.
    """

    def __init__(
        self,
        root: str,
        find_trees: Callable[[], list[Tree]],
        prefixes: tuple[str, ...],
        wait: float,
    ) -> None:
        """`find_trees` is asked before each use, since a folder's clones come and go."""
        self._find_trees = find_trees
        self._trees = find_trees()
        self._caches = Caches(is_resident=True)
        self._latest: Workspace | None = None
        self.added_types: Sequence[tuple[str, str]] = self._trees[0].settings.added_types
        self._bounds = Bounds(root, prefixes)
        # Scans need no index, so they are answered while one is being built.
        self._indexed = Jobs(1, wait, self._report)
        self._scans = Jobs(_SCANS_AT_ONCE, math.inf, lambda _: None)
        self._progress: Progress | None = None
        self._notes: list[str] = []
        self._last_error: str | None = None
        self._told: set[str] = set()
        self._warnings: list[str] = []
        self._observer = Observer(self._notes.append, self._set_progress)

    def is_news(self, subject: str) -> bool:
        """Whether this is the first time that the subject comes up. It is then remembered."""
        is_new = subject not in self._told
        self._told.add(subject)
        return is_new

    def note_host_folders(self, folders: Sequence[str]) -> None:
        """Warn if the host works elsewhere. That changes nothing about what may be read."""
        root = self._bounds.root
        tops = [repository_above(folder) or folder for folder in map(os.path.realpath, folders)]
        # A worktree may lie inside its main checkout, so lying inside the root says nothing.
        served = {root, *(tree.root for tree in self._trees)}
        if tops and not any(
            top in served or (is_under(root, top) and not has_dot_git(top)) for top in tops
        ):
            self._warnings.append(
                f"this server reads {root}, but your folder is {tops[0]}, so it does not see the "
                "code there; ask the user to run `semchan mcp --print-config` in that folder"
            )

    def first_notes(self) -> list[str]:
        """The notes that only the first answer needs. Each is returned once."""
        notes, commit = list(self._warnings), self._trees[0].revision
        if commit and len(self._trees) == 1:
            notes.append(f"this server reads commit {commit[:_SHORT_ID]}, not the files on disk")
        return list(filter(self.is_news, notes))

    def search(self, request: SearchRequest, page: Page, call: Call) -> Answer:
        def job(workspace: Workspace, filters: Filters) -> Answer:
            from semchan.search.searching import search  # the handshake should not wait for numpy

            def answer_of_length(top: int) -> Answer:
                return self._noted(
                    search(workspace, request._replace(filters=filters, top=top, is_trusted=False))
                )

            answer = answers.page(answer_of_length, *page)
            return answer._replace(notes=[*self._index_notes(), *answer.notes])

        return self._with_index((request, page), request.filters, job, call)

    def matches(self, request: MatchRequest, call: Call) -> Answer:
        def job(workspace: Workspace, filters: Filters) -> Answer:
            from semchan.matching.listing import list_matches

            return self._noted(
                list_matches(workspace, request._replace(filters=filters, is_trusted=False))
            )

        return self._scan(request.filters, job, call)

    def references(self, request: ReferenceRequest, call: Call) -> References:
        def job(workspace: Workspace, filters: Filters) -> References:
            found = find_references(
                workspace, request._replace(filters=filters, within=self._bounds.prefixes)
            )
            return found._replace(notes=[*self._own_notes, *found.coverage.notes, *found.notes])

        return self._scan(request.filters, job, call)

    def reach(self, request: ReferenceRequest, guards: tuple[str, ...], call: Call) -> "NameReach":
        from semchan.audit.name_reach import find_reach  # the handshake should not wait for it

        def job(workspace: Workspace, filters: Filters) -> "NameReach":
            scoped = request._replace(filters=filters, within=self._bounds.prefixes)
            found = (answer := find_reach(workspace, scoped, guards)).references
            notes = [*self._own_notes, *found.coverage.notes, *found.notes]
            return answer._replace(references=found._replace(notes=notes))

        return self._scan(request.filters, job, call)

    def definitions(self, name: str, call: Call) -> list[Defined]:
        return self._scan(Filters(), lambda w, filters: find_definitions(w, name, filters), call)

    def audit(
        self,
        topics: tuple[str, ...],
        filters: Filters,
        without: tuple[str, ...],
        reach: bool,
        call: Call,
    ) -> "Report":
        from semchan.audit import checklist, runner  # the handshake should not wait for them

        listed = checklist.read_checklist(checklist.BUILT_IN)
        request = runner.AuditRequest(
            listed,
            checklist.pick(listed, topics),
            without=without,
            with_configuration=False,
            within=self._bounds.prefixes,
            reach="all" if reach else "none",
        )

        def job(workspace: Workspace, scoped: Filters) -> "Report":
            report = runner.run_checklist(workspace, request._replace(filters=scoped))
            return report._replace(notes=[*self._index_notes(), *self._own_notes, *report.notes])

        return self._with_index((topics, filters, without, reach), filters, job, call)

    def revisions(self, filters: Filters) -> Revisions:
        if not filters.diff:
            return Revisions()
        workspace = self._workspace_for(filters)
        base_of = lru_cache(None)(lambda repository: repository.base_of(filters))

        is_served = workspace is self._latest

        def searched(path: str) -> str:
            revision = workspace.repository_of(path).tree.revision
            return "" if is_served else (revision or "")[:_SHORT_ID]

        return Revisions(searched, lambda path: base_of(workspace.repository_of(path))[:_SHORT_ID])

    def refresh(self, rebuild: bool, call: Call) -> None:
        self._with_index(rebuild, Filters(), lambda workspace, _: workspace.refresh(rebuild), call)

    def example(self, path: str, first: int, last: int | None) -> Example:
        return example_at(self._workspace, self._bounds.checked(path), first, last)

    def relative(self, path: str) -> str:
        return self._bounds.relative(path)

    def covers(self, path: str) -> bool:
        return self._bounds.covers(path)

    def document(self, path: str, revision: str = "") -> Document:
        """Read one file. Raises UsageError unless a search would cover it.

        This is the server's one guard on reading.
        """
        path, workspace = self._bounds.checked(path), self._workspace
        if revision and path not in self._withheld():
            workspace = workspace.at(revision, path)
        return workspace.read(path)

    def paths(self) -> list[str]:
        return sorted(filter(self._bounds.covers, self._workspace.file_types()))

    def folder(self, path: str) -> Folder:
        folder, prefixes = self._bounds.relative(path), self._bounds.narrowed([path])

        def is_asked(path: str) -> bool:
            return any(is_under(path, prefix) for prefix in prefixes)

        with self._workspace.surveyed() as surveys:
            served = self.paths()
        every = ((f + path, s) for f, each in surveys.items() for path, s in each.skipped.items())
        skipped = {p: skip for p, skip in every if is_asked(p) and f"{p}/" not in surveys}
        files = list(filter(is_asked, served))
        if not files and not skipped:
            raise UsageError(no_such_path(folder, served))
        return Folder(
            folder, files, [*self._own_notes, *gap_notes(skipped), *skipped_notes(skipped)]
        )

    def index_facts(self) -> Json:
        progress = self._progress
        status = self._workspace.status(self._bounds.prefixes)
        notes = [*status.notes, *gap_notes(status.skipped)]
        facts = status._replace(notes=list(map(for_agent, notes))).as_json()
        if self._indexed.is_busy and (progress or status.state != "ready"):
            done, total = progress[:2] if progress else (0, status.stale)
            facts |= {"state": "indexing", "progress": {"done": int(done), "total": total}}
        if self._last_error:
            facts["error"] = self._last_error
        return facts

    def repository_facts(self) -> Json:
        workspace = self._workspace
        files = workspace.file_types().items()
        types = Counter(name or "other" for path, name in files if self._bounds.covers(path))
        return {
            "root": workspace.root,
            "scope": self._bounds.described or ".",
            "commit": None if workspace.has_several else workspace.repositories[0].tree.commit(),
            "also": sorted(workspace.settings.also),
            "files": types.total(),
            "types": dict(types.most_common()),
            "repositories": [each.folder.rstrip("/") or "." for each in workspace.repositories],
        }

    @property
    def _workspace(self) -> Workspace:
        trees = self._find_trees()
        if self._latest is None or trees != self._trees:
            self._latest = Workspace(self._bounds.root, trees, self._observer, self._caches)
            self._trees = trees
        return self._latest

    def _set_progress(self, progress: Progress) -> None:
        self._progress = progress

    def _workspace_for(self, filters: Filters) -> Workspace:
        """The workspace to search: the files on disk, or the commit that a diff's range ends in."""
        workspace = self._workspace
        if not (filters.diff and filters.diff.tip):
            return workspace
        tips = workspace.commit_ids(filters.diff.tip)
        is_on_disk = [*workspace.commits().values()] == [(tip, False) for tip in tips]
        return workspace if is_on_disk else workspace.at(filters.diff.tip)

    def _withheld(self) -> Container[str]:
        is_on_disk = self._trees[0].revision is None
        return Withheld(self._bounds.root, self._workspace.file_types()) if is_on_disk else ()

    def _scoped(
        self, filters: Filters, job: Callable[[Workspace, Filters], _Result]
    ) -> tuple[_Result, _State]:
        workspace = self._workspace_for(filters)
        with workspace.surveyed() as surveys:
            filters = filters._replace(prefixes=self._bounds.narrowed(filters.prefixes))
            if filters.diff:  # it may name a file that the change deletes
                filters = filters._replace(excluded=self._withheld())
            else:
                self._bounds.check_listed(filters.prefixes, surveys)
            return job(workspace, filters), _state(surveys)

    def _scan(
        self, filters: Filters, job: Callable[[Workspace, Filters], _Result], call: Call
    ) -> _Result:
        return self._scans.run("", lambda: self._scoped(filters, job)[0], call)

    def _with_index(
        self,
        key: object,
        filters: Filters,
        job: Callable[[Workspace, Filters], _Result],
        call: Call,
    ) -> _Result:
        def work() -> tuple[_Result, _State]:
            try:
                outcome = self._scoped(filters, job)
                self._last_error = None
                return outcome
            except Exception as error:
                self._last_error = None if isinstance(error, UsageError) else str(error)
                raise
            finally:
                self._progress = None
                self._notes.clear()

        def is_current(outcome: tuple[_Result, _State]) -> bool:
            with self._workspace_for(filters).surveyed() as surveys:
                return outcome[1] == _state(surveys)

        try:
            return self._indexed.run(repr(key), work, call, is_current)[0]
        except OverdueError:
            raise UnfinishedError(self._activity()) from None

    def _noted(self, results: Results) -> Answer:
        [answer], coverage = results
        return answer._replace(notes=[*self._own_notes, *coverage.notes, *answer.notes])

    @cached_property
    def _own_notes(self) -> list[Note]:
        covered = self._bounds.described
        return [Note("server", f"this server covers only {covered}")] if covered else []

    def _index_notes(self) -> list[Note]:
        return [Note("server", fact) for fact in dict.fromkeys(self._notes)]

    def _report(self, call: Call) -> None:
        if progress := self._progress:
            call.report(progress.done, progress.total, self._activity())

    def _activity(self) -> str:
        if (progress := self._progress) and progress.unit == "files":
            return f"indexed {int(progress.done):,} of {progress.total:,} files"
        return next(iter(self._notes[-1:]), "the search is still running")


def _state(surveys: Mapping[str, Survey]) -> _State:
    return {folder: survey.files for folder, survey in surveys.items()}
