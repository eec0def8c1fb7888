"""The stdio transport: one message a line. Slow requests get threads, so a cancel is heard."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, BinaryIO

from semchan.mcp import protocol
from semchan.mcp.dispatch import Channel, Dispatcher, Reply
from semchan.mcp.protocol import MAX_MESSAGE_BYTES, RpcError

_SLOW_METHODS = ("tools/call", "resources/read", "completion/complete")
_MOST_THREADS = 64
# A script may write its requests and close the pipe. Their answers get this long.
_GRACE_SECONDS = 3.0


def _lines(source: BinaryIO) -> Iterator[bytes | None]:
    """Yield each input line; None for one over the limit, which is dropped without being held."""
    while line := source.readline(MAX_MESSAGE_BYTES + 1):
        if len(line) <= MAX_MESSAGE_BYTES:
            yield line
            continue
        while line and not line.endswith(b"\n"):
            line = source.readline(MAX_MESSAGE_BYTES)
        yield None


def serve_stdio(dispatcher: Dispatcher) -> None:
    # From here on, whatever any library prints goes to stderr.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    writing = threading.Lock()

    def send(message: Any) -> None:
        if message is not None:
            with writing, suppress(BrokenPipeError):
                output.write(protocol.encode(message) + b"\n")
                output.flush()

    def respond(answer: Callable[[], Reply]) -> None:
        send(answer().body)

    pool = ThreadPoolExecutor(_MOST_THREADS)
    working: list[Future[None]] = []
    for line in _lines(sys.stdin.buffer):
        try:
            if line is None:
                raise RpcError(protocol.INVALID_REQUEST, f"over {MAX_MESSAGE_BYTES} bytes")
            if not line.strip():
                continue
            message = protocol.decode(line)
        except RpcError as error:
            send(dispatcher.refusal(error))
            continue
        answer = dispatcher.accept(message, Channel(send))
        working = [each for each in working if not each.done()]
        is_quick = isinstance(message, dict) and message.get("method") not in _SLOW_METHODS
        if is_quick or len(working) >= _MOST_THREADS:
            respond(answer)
        else:
            working.append(pool.submit(respond, answer))
    wait(working, _GRACE_SECONDS)
    writing.acquire(timeout=1)  # so that no answer is cut in half by the exit
