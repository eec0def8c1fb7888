"""The workspace, shared among concurrent calls. A waiting call hears of progress, and times out."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

from semchan.errors import UsageError
from semchan.index.progress import Observer, Progress
from semchan.mcp.backend import StillIndexingError
from semchan.mcp.protocol import Call, CancelledError, Json
from semchan.notes import Note
from semchan.search.request import Example, SearchRequest
from semchan.search.results import Answer
from semchan.source.coverage import gap_notes
from semchan.source.paths import is_under
from semchan.source.tree import Tree

if TYPE_CHECKING:
    from semchan.workspace import Workspace

_Result = TypeVar("_Result")
_POLL_SECONDS = 0.1


class Service:
    def __init__(
        self, root: str, trees: list[Tree], prefixes: tuple[str, ...], wait: float
    ) -> None:
        """Only files under one of the `prefixes` are searched or read."""
        self._root = root
        self._trees = trees
        self._prefixes = prefixes
        self._coverage = "" if "" in prefixes else ", ".join(prefixes)
        self._wait = wait
        self._turn = threading.Lock()
        self._progress: Progress | None = None
        self._notes: list[str] = []
        self._last_error: str | None = None

    def search(self, request: SearchRequest, call: Call) -> Answer:
        prefixes = tuple(chain(*map(self._narrowed, request.filters.prefixes or ("",))))
        scoped = request._replace(filters=request.filters._replace(prefixes=prefixes))

        def job() -> Answer:
            [answer], coverage = self._workspace.search(scoped)
            facts = [
                *self._notes,
                *[f"this server covers only {self._coverage}"] * bool(self._coverage),
            ]
            own = [Note("server", fact) for fact in facts]
            return answer._replace(notes=[*own, *coverage.notes, *answer.notes])

        return self._in_background(job, call)

    def refresh(self, rebuild: bool, call: Call) -> None:
        self._in_background(lambda: self._workspace.refresh(rebuild), call)

    def example(self, path: str, first: int, last: int | None) -> Example:
        return self._workspace.example(self._in_scope(path), first, last)

    def lines(self, path: str) -> list[str]:
        return self._workspace.read(self._in_scope(path)).lines

    def paths(self) -> list[str]:
        return sorted(filter(self._covers, self._workspace.file_types()))

    def index_facts(self) -> Json:
        progress = self._progress
        status = self._workspace.status(self._prefixes)
        facts = status._replace(notes=status.notes + gap_notes(status.skipped)).as_json()
        if self._turn.locked() and (progress or status.state != "ready"):
            done, total = progress[:2] if progress else (0, status.stale)
            facts |= {"state": "indexing", "progress": {"done": int(done), "total": total}}
        if self._last_error:
            facts["error"] = self._last_error
        return facts

    def repository_facts(self) -> Json:
        workspace = self._workspace
        files = workspace.file_types().items()
        types = Counter(type_name or "other" for path, type_name in files if self._covers(path))
        return {
            "root": workspace.root,
            "scope": self._coverage or ".",
            "commit": None if workspace.has_several else workspace.repositories[0].tree.commit(),
            "also": sorted(workspace.settings.also),
            "files": types.total(),
            "types": dict(types.most_common()),
            "repositories": [each.folder.rstrip("/") or "." for each in workspace.repositories],
        }

    def _covers(self, path: str) -> bool:
        return any(is_under(path, prefix) for prefix in self._prefixes)

    def _in_scope(self, path: str) -> str:
        path = path.removeprefix("./")
        if path.startswith("/") or ".." in path.split("/"):
            raise UsageError(
                f"{path} is refused; give a path from the repository's root, without .."
            )
        if not self._covers(path):
            raise UsageError(f"{path} is refused; this server covers only {self._coverage}")
        return path

    def _narrowed(self, prefix: str) -> list[str]:
        """What this server covers of it."""
        folder = "" if prefix == "." else prefix.removeprefix("./").rstrip("/")
        inside = [own for own in self._prefixes if is_under(own, folder) and prefix != "/"]
        return inside or [self._in_scope(folder or prefix)]

    @cached_property
    def _workspace(self) -> "Workspace":
        from semchan.workspace import Workspace  # the handshake should not wait for it

        def on_progress(progress: Progress) -> None:
            self._progress = progress

        return Workspace(self._root, self._trees, Observer(self._notes.append, on_progress))

    def _in_background(self, job: Callable[[], _Result], call: Call) -> _Result:
        """Jobs take turns. One that has begun runs to its end, even if its caller has left."""
        deadline = time.monotonic() + self._wait

        def wait_for(is_over: Callable[[], bool]) -> None:
            while not is_over():
                if call.is_cancelled():
                    raise CancelledError
                if progress := self._progress:
                    call.report(progress.done, progress.total, self._activity())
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
