"""Turn texts into rows and vectors: here, or for a large build in a process for each core."""

import gc
import os
import pickle
import queue
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, NamedTuple, cast

from semchan.embed.base import EmbedDocuments, OnProgress, Vectors
from semchan.embed.builtin import builtin_embedder
from semchan.errors import EmbedError
from semchan.index.rows import Row, make_rows
from semchan.settings import core_count
from semchan.text.chunks import Chunking, chunk_text

# Beyond this, the one process that reads files and writes the table is the limit.
MOST_WORKERS = 4
# Fresh interpreters, since forking after LanceDB has loaded can hang.
_WORKER = "import sys; sys.path[:] = sys.argv[1:]; from semchan.index.workers import work; work()"


class Source(NamedTuple):
    id: int
    path: str
    type: str
    text: str


class Job(NamedTuple):
    chunking: Chunking
    files: list[Source]


class Prepared(NamedTuple):
    rows: list[Row]
    vectors: Vectors | None


def prepare(job: Job, embed: EmbedDocuments, on_progress: OnProgress) -> Prepared:
    made = [
        pair
        for file in job.files
        for pair in make_rows(file.id, file.path, chunk_text(file.text, job.chunking, file.type))
    ]
    if not made:
        return Prepared([], None)
    return Prepared(
        [row for row, _ in made], embed([document for _, document in made], on_progress)
    )


def worker_count() -> int:
    return min(core_count(), MOST_WORKERS)


def prepare_in_workers(jobs: Iterable[Job], count: int) -> Generator[Prepared, None, None]:
    """With the built-in model. Results keep their order, and few jobs are read ahead."""
    command = [sys.executable, "-I", "-S", "-c", _WORKER, *filter(os.path.isabs, sys.path)]
    pipe, silent = subprocess.PIPE, subprocess.DEVNULL
    workers = [
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=silent) for _ in range(count)
    ]
    idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def delegate(job: Job) -> Prepared:
        worker = idle.get()
        try:
            _send(job, cast(IO[bytes], worker.stdin))
            return cast(Prepared, pickle.load(cast(IO[bytes], worker.stdout)))
        except (OSError, EOFError, pickle.UnpicklingError):
            raise EmbedError(
                "an indexing process was killed; free some memory, run again"
            ) from None
        finally:
            idle.put(worker)

    pending: deque[Future[Prepared]] = deque()
    threads = ThreadPoolExecutor(count)
    try:
        for job in jobs:
            pending.append(threads.submit(delegate, job))
            if len(pending) > count + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for worker in workers:
            worker.kill()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            with suppress(OSError), worker:
                pass  # closes its pipes, and reaps it


def _send(value: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def work() -> None:
    """A worker's life. It ends when its input does, so it cannot outlive its parent."""
    gc.disable()  # nothing here makes cycles
    with suppress(EOFError):
        while True:
            job = pickle.load(sys.stdin.buffer)
            _send(
                prepare(job, builtin_embedder().embed_documents, lambda *_: None), sys.stdout.buffer
            )
