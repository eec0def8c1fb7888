"""The workspace, shared among concurrent calls, none of which waits blind or for too long.

Imports are inside the methods, so that the handshake pays for none of them.
"""

import threading
import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from semchan.errors import UsageError
from semchan.mcp.backend import StillIndexingError
from semchan.mcp.protocol import Call, CancelledError, Json
from semchan.search.filters import is_under
from semchan.search.request import Answer, Options, Query
from semchan.settings import Settings

if TYPE_CHECKING:
    from semchan.workspace import Workspace

_Result = TypeVar("_Result")
_POLL_SECONDS = 0.1


class Service:
    def __init__(self, root: str, prefix: str, settings: Settings, wait: float) -> None:
        """Only files under `prefix` are searched or read."""
        self._root = root
        self._prefix = prefix
        self._settings = settings
        self._wait = wait
        self._turn = threading.Lock()
        self._progress: tuple[float, int] | None = None
        self._notes: list[str] = []
        self._last_error: str | None = None

    def search(self, query: Query, options: Options, call: Call) -> Answer:
        prefixes = tuple(map(self._narrowed, options.filters.prefixes)) or (self._prefix,)
        scoped = options._replace(filters=options.filters._replace(prefixes=prefixes))

        def job() -> Answer:
            [answer] = self._workspace.search([query], scoped).answers
            scope = [f"this server covers only {self._prefix}"] if self._prefix else []
            return answer._replace(notes=[*self._notes, *scope, *answer.notes])

        return self._in_background(job, call)

    def refresh(self, rebuild: bool, call: Call) -> None:
        self._in_background(lambda: self._workspace.refresh(rebuild), call)

    def query_like(self, path: str, first: int, last: int | None) -> Query:
        from semchan.reading import query_like

        return query_like(self._root, self._settings, self._in_scope(path), first, last)

    def lines(self, path: str) -> list[str]:
        from semchan.reading import read_searched_file
        from semchan.text.lines import split_lines

        return split_lines(read_searched_file(self._root, self._settings, self._in_scope(path)))

    def paths(self) -> list[str]:
        from semchan.source.survey import survey_tree

        return sorted(filter(self._covers, survey_tree(self._root, self._settings).files))

    def index_facts(self) -> Json:
        from semchan.source.coverage import gap_notes
        from semchan.status import read_status

        progress = self._progress
        status = read_status(self._root, self._settings, self._prefix)
        facts = status._replace(notes=status.notes + gap_notes(status.skipped)).as_json()
        if self._turn.locked() and (progress or status.state != "ready"):
            done, total = progress or (0, status.stale)
            facts |= {"state": "indexing", "progress": {"done": int(done), "total": total}}
        if self._last_error:
            facts["error"] = self._last_error
        return facts

    def repository_facts(self) -> Json:
        from collections import Counter

        from semchan.source.changes import head_commit
        from semchan.source.survey import survey_tree

        files = survey_tree(self._root, self._settings).files
        types = Counter(file.type or "other" for path, file in files.items() if self._covers(path))
        return {
            "root": self._root,
            "scope": self._prefix or ".",
            "commit": head_commit(self._root),
            "also": sorted(self._settings.also),
            "files": types.total(),
            "types": dict(types.most_common()),
        }

    def _covers(self, path: str) -> bool:
        return is_under(path, self._prefix)

    def _in_scope(self, path: str) -> str:
        path = path.removeprefix("./")
        if path.startswith("/") or ".." in path.split("/"):
            raise UsageError(
                f"{path} is refused; give a path from the repository's root, without .."
            )
        if not self._covers(path):
            raise UsageError(f"{path} is refused; this server covers only {self._prefix}")
        return path

    def _narrowed(self, prefix: str) -> str:
        folder = prefix.removeprefix("./").rstrip("/")
        is_wider = prefix != "/" and (folder in ("", ".") or self._prefix.startswith(folder + "/"))
        return self._prefix if is_wider else self._in_scope(folder or prefix)

    @cached_property
    def _workspace(self) -> "Workspace":
        from semchan.index.index import Observer
        from semchan.workspace import Workspace

        def on_progress(progress: tuple[float, int]) -> None:
            self._progress = progress

        return Workspace(self._root, self._settings, Observer(self._notes.append, on_progress))

    def _in_background(self, job: Callable[[], _Result], call: Call) -> _Result:
        """Jobs take turns. One that has begun runs to its end, even if its caller has left."""
        deadline = time.monotonic() + self._wait

        def wait_for(is_over: Callable[[], bool]) -> None:
            while not is_over():
                if call.is_cancelled():
                    raise CancelledError
                if progress := self._progress:
                    call.report(*progress, self._activity())
                if time.monotonic() > deadline:
                    raise StillIndexingError(self._activity())

        results: list[_Result] = []
        failures: list[Exception] = []
        finished = threading.Event()

        def work() -> None:
            try:
                results.append(job())
                self._last_error = None
            except Exception as error:
                failures.append(error)
                self._last_error = None if isinstance(error, UsageError) else str(error)
            finally:
                self._progress = None
                self._notes.clear()
                self._turn.release()
                finished.set()

        wait_for(lambda: self._turn.acquire(timeout=_POLL_SECONDS))
        threading.Thread(target=work, daemon=True).start()
        wait_for(lambda: finished.wait(_POLL_SECONDS))
        if failures:
            raise failures[0]
        return results[0]

    def _activity(self) -> str:
        if progress := self._progress:
            return f"indexed {int(progress[0]):,} of {progress[1]:,} files"
        return next(iter(self._notes[-1:]), "indexing has begun")
