"""The Streamable HTTP transport, on http.server, with limits on what a client can tie up."""

import io
import os
import select
import socket
import socketserver
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import Any

from semchan.mcp import protocol
from semchan.mcp.access import Access
from semchan.mcp.dispatch import Channel, Dispatcher, Reply
from semchan.mcp.protocol import MAX_MESSAGE_BYTES, Json, RpcError

ENDPOINT = "/mcp"
MAX_CONNECTIONS = 64
# For a whole request, not for each read, so that a trickle of bytes cannot hold a connection.
REQUEST_SECONDS = 10.0
_MAX_HEAD_BYTES = 64 * 1024
_BUSY = b"HTTP/1.1 503 Busy\r\nRetry-After: 1\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
_STREAM = {"Content-Type": "text/event-stream", "Connection": "close"}


class Server(socketserver.ThreadingTCPServer):
    """A threaded server with a connection limit.

    It is not an HTTPServer, which looks its own name up in DNS.
    """

    daemon_threads = True
    allow_reuse_address = True
    request_queue_size = 128

    def __init__(self, host: str, port: int, dispatcher: Dispatcher, access: Access) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.dispatcher = dispatcher
        self.access = access
        self._slots = threading.BoundedSemaphore(MAX_CONNECTIONS)
        super().__init__((host, port), _Handler)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        if self._slots.acquire(blocking=False):
            return True
        with suppress(OSError):
            request.send(_BUSY)
        return False

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with suppress(OSError):  # the client has gone
                super().finish_request(request, client_address)
        finally:
            self._slots.release()


class _RationedReader(io.RawIOBase):
    """Reads from a socket until the request's time or bytes are spent."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self.renew()

    def renew(self) -> None:
        self._deadline = time.monotonic() + REQUEST_SECONDS
        self._allowance = _MAX_HEAD_BYTES + MAX_MESSAGE_BYTES

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        remaining = self._deadline - time.monotonic()
        if remaining <= 0 or self._allowance <= 0:
            raise TimeoutError
        self._connection.settimeout(remaining)
        try:
            count = self._connection.recv_into(buffer)
        finally:
            self._connection.settimeout(REQUEST_SECONDS)
        self._allowance -= count
        return count


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self) -> None:
        super().setup()
        self.rfile.close()
        self._reader = _RationedReader(self.connection)
        self.rfile = io.BufferedReader(self._reader)

    def handle_one_request(self) -> None:
        self._reader.renew()
        self._is_streaming = False
        super().handle_one_request()

    def version_string(self) -> str:
        return "semchan"

    def log_message(self, *_: Any) -> None:
        """Log nothing: request lines are untrusted text, and may hold a misplaced token."""

    def _serve(self) -> None:
        # A repeated header is joined, so it fails whichever check reads it.
        self._asked = headers = {
            name.lower(): ", ".join(value.strip() for value in self.headers.get_all(name, []))
            for name in self.headers
        }
        access, origin = self.server.access, headers.get("origin", "")
        self._shared = {"Access-Control-Allow-Origin": origin} if access.is_listed(origin) else {}
        length = headers.get("content-length", "")
        if not access.is_welcome(headers):
            self._refuse(403, "this Host or Origin is not allowed; see --allow-origin")
        elif self.path.partition("?")[0] != ENDPOINT:
            # Before the token: hosts take any other answer for /.well-known as an OAuth offer.
            self._refuse(404, f"the endpoint is {ENDPOINT}")
        elif self.command == "OPTIONS" and self._shared:
            self._start(
                200, {"Access-Control-Allow-Headers": "Authorization, *", "Content-Length": "0"}
            )
        elif not access.has_token(headers):
            self._refuse(401, "send the server's bearer token", {"WWW-Authenticate": "Bearer"})
        elif self.command != "POST":
            self._refuse(405, "use POST", {"Allow": "POST"})
        elif "transfer-encoding" in headers or not (length.isascii() and length.isdigit()):
            self._refuse(411, "send a Content-Length")
        elif len(length) > 9 or int(length) > MAX_MESSAGE_BYTES:
            self._refuse(413, f"a message may have {MAX_MESSAGE_BYTES} bytes")
        else:
            self._post(self.rfile.read(int(length)), headers)

    do_POST = do_GET = do_DELETE = do_PUT = do_PATCH = do_HEAD = do_OPTIONS = _serve

    def _post(self, body: bytes, headers: dict[str, str]) -> None:
        can_stream = "text/event-stream" in headers.get("accept", "")
        notify = self._send_event if can_stream else lambda _: None
        channel = Channel(notify, headers, headers.get("mcp-session-id"), self._has_client_left)
        try:
            message = protocol.decode(body)
        except RpcError as error:
            return self._reply(Reply(self.server.dispatcher.refusal(error, headers), error.status))
        reply = self.server.dispatcher.handle(message, channel)
        if isinstance(message, dict) and message.get("method") == "initialize":
            # It carries no state. It only tells whose request a cancellation means.
            self._shared["Mcp-Session-Id"] = os.urandom(16).hex()
        if not self._is_streaming:
            self._reply(reply)
        elif isinstance(reply.body, dict | list):
            self._send_event(reply.body)
        return None

    def _has_client_left(self) -> bool:
        try:
            is_readable = select.select([self.connection], [], [], 0)[0]
            return bool(is_readable) and not self.connection.recv(1, socket.MSG_PEEK)
        except OSError:
            return True

    def _start(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in ({"Cache-Control": "no-store"} | self._shared | headers).items():
            self.send_header(name, value)
        self.end_headers()

    def _reply(self, reply: Reply, headers: dict[str, str] | None = None) -> None:
        body = b"" if reply.body is None else protocol.encode(reply.body)
        kind = {"Content-Type": "application/json"} if body else {}
        self._start(reply.status, kind | {"Content-Length": str(len(body))} | (headers or {}))
        self.wfile.write(body)

    def _refuse(self, status: int, why: str, headers: dict[str, str] | None = None) -> None:
        error = self.server.dispatcher.refusal(RpcError(protocol.INVALID_REQUEST, why), self._asked)
        self._reply(Reply(error, status), {"Connection": "close"} | (headers or {}))
        # Closing on unread data resets the connection, and the client would lose this answer.
        self.connection.shutdown(socket.SHUT_WR)
        self.connection.settimeout(1)
        deadline = time.monotonic() + 1
        while time.monotonic() < deadline and self.connection.recv(1 << 16):
            pass

    def _send_event(self, message: Json | list[Json]) -> None:
        with suppress(OSError):  # to a legacy client, leaving is not cancelling
            if not self._is_streaming:
                self._is_streaming = True
                self._start(200, _STREAM)
            self.wfile.write(b"event: message\ndata: " + protocol.encode(message) + b"\n\n")
