"""The adapter to LanceDB's extension module.

`import lancedb` takes seconds, most of them on a REST client. The extension alone does all that
is needed here, but it is private: LanceDB is pinned, and a test compares this with the public API.
"""

import asyncio
import ctypes
import importlib.machinery
import importlib.util
import os
import re
import sys
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from semchan.errors import SemchanError, StorageError, TableError

_Result = TypeVar("_Result")
_M_ARENA_MAX = -8
_BATCH_ROWS = 8192
_EXTENSION = "lancedb._lancedb"
# ENOSPC, EDQUOT, EFBIG, EACCES, EPERM, EROFS, EMFILE, ENOMEM: rebuilding would not help.
_HOST_FAULT = re.compile(r"os error (28|122|27|13|1|30|24|12)\)|code: (28|122|27|13|1|30|24|12),")


@cache
def extension() -> Any:
    if _EXTENSION in sys.modules:
        return sys.modules[_EXTENSION]
    os.environ.setdefault("LANCEDB_LOG", "off")
    if sys.platform == "linux":
        # glibc would give each of LanceDB's threads a heap of its own, which costs some 60 MB.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
    package = importlib.util.find_spec("lancedb")
    folders = package.submodule_search_locations if package else None
    spec = importlib.machinery.PathFinder.find_spec(_EXTENSION, folders or [])
    if spec is None or spec.loader is None:
        raise StorageError("LanceDB is missing; reinstall semchan, or run `semchan clean --all`")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    sys.modules[_EXTENSION] = module
    return module


def release_memory() -> None:
    """Return freed memory to the system, on Linux.

    glibc keeps what a step has freed, though the next one seldom can use it.
    """
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit, GeneratorExit, MemoryError, SemchanError):
        raise
    except BaseException as error:  # a Rust panic is no Exception
        if fault := _HOST_FAULT.search(str(error)):
            code = int(fault[1] or fault[2])
            raise OSError(code, os.strerror(code)) from error
        cause = re.sub(r",? \S+\.rs:\d+(:\d+)?", "", " ".join(str(error).split()))[:200]
        raise TableError(f"LanceDB cannot use the table ({cause})") from error


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """The event loop for LanceDB's calls, on a thread of its own.

    It lasts for the life of the process: Rust may still post to it after a failure.
    """
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="lancedb", daemon=True).start()
    return loop


def start(operation: Callable[[], Awaitable[_Result]]) -> Future[_Result]:
    """Start an operation on LanceDB's event loop.

    The extension's futures need a running loop when they are made, hence the callable.
    """

    async def inside_loop() -> _Result:
        return await operation()

    return asyncio.run_coroutine_threadsafe(inside_loop(), _loop())


def run(operation: Callable[[], Awaitable[_Result]]) -> _Result:
    """Run an operation on LanceDB's event loop, and wait for its result."""
    with translated_errors():
        return start(operation).result()


def arrow_array(values: np.ndarray) -> pa.Array:
    """Wrap a numpy array as an Arrow array.

    `pa.array` would import numpy.ma, which takes longer than a search does.
    """
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


async def read_batches(query: Any, rows: int = _BATCH_ROWS) -> list[Any]:
    return [batch async for batch in await query.execute(rows, None)]


# The extension knows the classes below by their names and attributes.


class Scannable:
    rescannable = True

    def __init__(self, table: Any) -> None:
        self.schema = table.schema
        self.num_rows = table.num_rows
        self.reader = table.to_reader


class MatchQuery:
    boost = 1.0
    fuzziness = 0
    max_expansions = 50
    operator = "OR"
    prefix_length = 0
    document_granularity = None

    def __init__(self, query: str, column: str) -> None:
        self.query = query
        self.column = column


class FTS:
    """Options for the full-text index. The column holds finished terms, so it splits at spaces."""

    base_tokenizer = "whitespace"
    with_position = lower_case = stem = remove_stop_words = ascii_folding = prefix_only = False
    language = "English"
    max_token_length = None
    ngram_min_length = ngram_max_length = 3
    block_size = 128
    custom_stop_words = None
    memory_limit = 128
    num_workers = min(os.cpu_count() or 1, 4)
    document_granularity = "row"
    analyzer = split_identifiers = split_on_numerics = preserve_original = index_operators = None
