"""Spread work over copies of this process, which start with all that it has read and imported."""

import gc
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO, NoReturn, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@contextmanager
def forked_map(
    function: Callable[[_Item], _Result], items: Sequence[_Item], workers: int
) -> Iterator[Iterator[_Result]]:
    """Start `function` on the items in the background, and give its results in order.

    The items are dealt out in turn, so the same ones always share a process. What no copy has
    finished is done here, so an error is raised here too, and `function` must be safe to repeat.

    Forking a process that has threads can hang. So there are no copies in a server, or once LanceDB
    has run.
    """
    count = min(workers, len(items)) if threading.active_count() == 1 else 0
    with ExitStack() as stack:
        pipes = [stack.enter_context(_worker(function, items[n::count])) for n in range(count)]

        def result(number: int) -> _Result:
            if pipes:
                with suppress(EOFError, pickle.UnpicklingError):
                    received: _Result = pickle.load(pipes[number % count])
                    return received
            return function(items[number])

        yield map(result, range(len(items)))


@contextmanager
def _worker(function: Callable[[_Item], object], items: Sequence[_Item]) -> Iterator[BinaryIO]:
    reader, writer = os.pipe()
    parent, child = os.getpid(), None
    with suppress(OSError):
        child = os.fork()
    if child == 0:
        _work(function, items, parent, reader, writer)
    os.close(writer)
    try:
        with open(reader, "rb") as pipe:
            yield pipe
    finally:
        if child:
            with suppress(ChildProcessError, ProcessLookupError):  # if SIGCHLD is ignored
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _work(
    function: Callable[[_Item], object],
    items: Sequence[_Item],
    parent: int,
    reader: int,
    writer: int,
) -> NoReturn:
    try:
        os.close(reader)
        gc.disable()  # it would copy all shared memory, to free little in so short a life
        from concurrent.futures import ThreadPoolExecutor

        # A thread writes, so that a full pipe does not hold up the next item.
        with open(writer, "wb") as pipe, ThreadPoolExecutor(1) as sender:
            for item in items:
                if os.getppid() != parent:
                    os._exit(0)
                sender.submit(pipe.write, pickle.dumps(function(item)))
                sender.submit(pipe.flush)
    finally:
        os._exit(0)
