"""Run a call's work on a pool, so that the call can report progress, be cancelled or time out."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from semchan.mcp.protocol import Call, CancelledError

_Result = TypeVar("_Result")
_POLL_SECONDS = 0.1
# Each holds an answer, or a place in the queue.
_MOST_KEPT = 16


class OverdueError(Exception):
    """The job outlasted the call."""


class Jobs:
    def __init__(self, workers: int, seconds: float, on_poll: Callable[[Call], None]) -> None:
        """A call waits for `seconds` at most."""
        self._pool = ThreadPoolExecutor(workers)
        self._seconds = seconds
        self._on_poll = on_poll
        self._lock = threading.Lock()
        self._kept: dict[str, Future[Any]] = {}
        self._unfinished: set[Future[Any]] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._unfinished)

    def run(
        self,
        key: str,
        job: Callable[[], _Result],
        call: Call,
        is_current: Callable[[_Result], bool] = lambda _: True,
    ) -> _Result:
        """Run a job, and wait for its result. Raises OverdueError if that takes too long.

        An overdue job goes on, and the next call with its key gets its result if `is_current`
        accepts it.
        """
        deadline = time.monotonic() + self._seconds
        with self._lock:
            earlier: Future[_Result] | None = self._kept.pop(key, None)
        if earlier and is_current(result := self._await(key, earlier, call, deadline)):
            return result
        future = self._pool.submit(job)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return self._await(key, future, call, deadline)

    def _await(self, key: str, future: Future[_Result], call: Call, deadline: float) -> _Result:
        while not wait([future], _POLL_SECONDS).done:
            if call.is_cancelled():
                future.cancel()  # one that has begun runs to its end, so that no indexing is lost
                raise CancelledError
            self._on_poll(call)
            if time.monotonic() > deadline:
                self._keep(key, future)
                raise OverdueError
        self._unfinished.discard(future)
        return future.result()

    def _keep(self, key: str, future: Future[Any]) -> None:
        with self._lock:
            if self._kept.setdefault(key, future) is not future:
                future.cancel()
            if len(self._kept) > _MOST_KEPT:
                self._kept.pop(next(iter(self._kept))).cancel()
