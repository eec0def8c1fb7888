"""Send many texts in batches, several at once, and split a failed batch down to the text at fault.

Whether the server or a text is to blame is decided by sending a text that any model takes.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from itertools import count

import numpy as np

from semchan.embed.base import Vectors
from semchan.embed.client import BatchError, Client
from semchan.embed.vector_cache import PROBE
from semchan.errors import EmbedError
from semchan.settings import Endpoint

# Code can cost a token a character, and OpenAI takes 300,000 tokens in a request.
_BATCH_CHARS = 100_000
_SHORTEST_CUT = 16
# A text is blamed only after this many failures of its own, so that a passing fault is not.
_ATTEMPTS = 3
_FAILURES_BETWEEN_CHECKS = 4
# For a server that takes the check's text, but has never taken one from the repository.
_MOST_FAILURES_AT_FIRST = 48
# After Ctrl-C, replies that are on their way get this long to arrive and be kept.
GRACE_SECONDS = 3.0

Keep = Callable[[list[str], Vectors], None]


class _StoppedError(Exception):
    """Another batch has ended the run."""


class Sender:
    """Sends the texts of one run to the endpoint, in concurrent batches.

    `keep` gets each vector as soon as it arrives, from one thread at a time.
    """

    def __init__(self, client: Client, endpoint: Endpoint, keep: Keep, is_proven: bool) -> None:
        """`is_proven` says that the server has taken such texts before."""
        self._client = client
        self._endpoint = endpoint
        self._keep = keep
        self._is_proven = is_proven
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._numbers = count()
        self._failures = 0
        self._batch_size = endpoint.batch
        self.cut: set[str] = set()
        """The texts that had to be cut short, so that their vector is that of their start."""
        self.refused: dict[str, str] = {}
        """The texts that got no vector, each with what the server said."""

    def send(self, texts: Sequence[str], on_batch: Callable[[], None] = lambda: None) -> None:
        pool = ThreadPoolExecutor(self._endpoint.concurrency)
        futures = [pool.submit(self._run, each) for each in _batches(texts, self._endpoint.batch)]
        try:
            for _ in as_completed(futures):
                on_batch()
        except BaseException:
            self._stop.set()
            wait(futures, GRACE_SECONDS)
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        for future in futures:
            future.result()

    def _run(self, batch: list[str]) -> None:
        try:
            self._resolve(batch)
        except _StoppedError:
            pass
        except Exception:
            is_first = not self._stop.is_set()
            self._stop.set()
            if is_first:
                raise

    def _resolve(self, batch: list[str]) -> None:
        # Breadth first, so that good texts are through before much is spent on a bad one.
        waiting = deque(_batches(batch, self._batch_size))
        failures, largest_taken = 0, 0
        while waiting:
            texts = waiting.popleft()
            left, cause = self._try(texts, texts, has_failed=failures > 0)
            if not left:
                largest_taken = max(largest_taken, len(texts))
                continue
            if failures % _FAILURES_BETWEEN_CHECKS == 0:
                self._check_server()
            failures += 1
            if len(texts) == 1:
                self._resolve_one(texts[0], cause)
            else:
                middle = (len(left) + 1) // 2
                waiting += filter(None, (left[:middle], left[middle:]))
        # If several parts failed and yet no text is at fault, the server wants smaller batches.
        if failures > 1 and largest_taken > 1 and {*self.cut, *self.refused}.isdisjoint(batch):
            self._batch_size = min(self._batch_size, largest_taken)

    def _resolve_one(self, text: str, cause: str) -> None:
        for _ in range(_ATTEMPTS - 1):
            self._check_server()
            if not self._try([text], [text])[0]:
                return
        start = text
        while len(start := start[: len(start) // 2]) >= _SHORTEST_CUT:
            if not self._try([text], [start])[0]:
                self.cut.add(text)
                return
        self._check_server()
        self.refused[text] = cause

    def _try(
        self, texts: list[str], sent: list[str], has_failed: bool = True
    ) -> tuple[list[str], str]:
        """Send one batch, and return the texts that are still without a vector, and why."""
        if self._stop.is_set():
            raise _StoppedError
        try:
            vectors = self._client.attempt(sent, self._stop, has_failed)
        except BatchError as error:
            if len(texts) == 1 or not error.is_too_large:
                self._count_failure(error.cause)
            return texts, error.cause
        good = ~np.isnan(vectors[:, 0])
        if good.any():
            with self._lock:
                self._is_proven = True
                self._keep([t for t, ok in zip(texts, good, strict=True) if ok], vectors[good])
        cause = "gave values that are not finite"
        if not good.any():
            self._count_failure(cause)
        return [text for text, ok in zip(texts, good, strict=True) if not ok], cause

    def _count_failure(self, cause: str) -> None:
        self._failures += 1
        if self._failures > _MOST_FAILURES_AT_FIRST and not self._is_proven:
            raise self.takes_nothing(cause)

    def takes_nothing(self, cause: str) -> EmbedError:
        return self._client.error(f"takes none of this code: it {cause}", "check the server")

    def _check_server(self) -> None:
        """Send a text that any model takes, and raise if the server fails even that.

        The text is new each time, so no cache answers.
        """
        if self._stop.is_set():
            raise _StoppedError
        self._client.embed([f"{PROBE}  # {next(self._numbers)}"], self._stop)


def _batches(texts: Sequence[str], size: int) -> Iterator[list[str]]:
    batch: list[str] = []
    chars = 0
    for text in texts:
        if batch and (len(batch) == size or chars + len(text) > _BATCH_CHARS):
            yield batch
            batch, chars = [], 0
        batch.append(text)
        chars += len(text)
    if batch:
        yield batch
