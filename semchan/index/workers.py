"""Turn texts into rows and vectors: here, or for a large build in a process for each core."""

import gc
import os
import pickle
import queue
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import accumulate, groupby, islice
from typing import IO, NamedTuple, cast

import numpy as np

from semchan.embed.base import ChunkText, EmbedDocuments, OnProgress
from semchan.embed.builtin import builtin_embedder
from semchan.errors import EmbedError
from semchan.index.rows import Row, make_rows
from semchan.settings import core_count
from semchan.text.chunks import Chunking, chunk_text

# Beyond this, the one process that reads files and writes the table is the limit.
MOST_WORKERS = 4
# A worker's memory goes by the text that it is given at once.
_PART_CHARS = 500_000
_CHUNKS_AT_ONCE = 4096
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
    vectors: np.ndarray | None


def prepare(job: Job, embed: EmbedDocuments, on_progress: OnProgress) -> Prepared:
    made = list(_rows_and_texts(job))
    if not made:
        return Prepared([], None)
    return Prepared([row for row, _ in made], embed([text for _, text in made], on_progress))


def prepare_built_in(job: Job) -> Prepared:
    """Chunk and embed a job's files with the built-in model.

    It embeds a little at a time, since one large file can have a quarter of a million chunks.
    """
    made, parts = _rows_and_texts(job), []
    while some := list(islice(made, _CHUNKS_AT_ONCE)):
        vectors = builtin_embedder().embed_documents([text for _, text in some], lambda *_: None)
        parts.append(Prepared([row for row, _ in some], vectors.astype(np.float16)))
    return _joined(parts)


def _rows_and_texts(job: Job) -> Iterator[tuple[Row, ChunkText]]:
    for file in job.files:
        yield from make_rows(file.id, file.path, chunk_text(file.text, job.chunking, file.type))


def _joined(parts: Sequence[Prepared]) -> Prepared:
    vectors = [part.vectors for part in parts if part.vectors is not None]
    rows = [row for part in parts for row in part.rows]
    return Prepared(rows, np.concatenate(vectors) if vectors else None)


def _parts(job: Job) -> Iterator[Job]:
    ends = accumulate(len(file.text) for file in job.files)
    for _, own in groupby(zip(ends, job.files, strict=True), lambda pair: pair[0] // _PART_CHARS):
        yield job._replace(files=[file for _, file in own])


def worker_count() -> int:
    return min(core_count(), MOST_WORKERS) if core_count() > 1 else 0


def prepare_in_workers(jobs: Iterable[Job], count: int) -> Generator[Prepared, None, None]:
    """Chunk and embed jobs with the built-in model, in `count` worker processes.

    Results keep their order. With no worker, a thread does it.
    """
    command = [sys.executable, "-I", "-S", "-c", _WORKER, *filter(os.path.isabs, sys.path)]
    pipe, silent = subprocess.PIPE, subprocess.DEVNULL
    # With the usual small pipes, a worker would often wait for this process's busy threads.
    workers = [
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=silent, pipesize=1 << 20)
        for _ in range(count)
    ]
    idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def delegate(job: Job) -> Prepared:
        # Sending a very large file would only make more copies of it.
        if not workers or len(job.files[0].text) > 8 * _PART_CHARS:
            return prepare_built_in(job)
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

    pending: deque[list[Future[Prepared]]] = deque()
    threads = ThreadPoolExecutor(count or 1)
    try:
        for job in jobs:
            pending.append([threads.submit(delegate, part) for part in _parts(job)])
            if len(pending) > 1:
                yield _joined([part.result() for part in pending.popleft()])
        while pending:
            yield _joined([part.result() for part in pending.popleft()])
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
    """A worker's main loop: read jobs from stdin, and write their results to stdout.

    It ends when its input does, so it cannot outlive its parent.
    """
    gc.disable()  # nothing here makes cycles
    with suppress(EOFError):
        while True:
            _send(prepare_built_in(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
