"""A chat server on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from uuid import uuid4

from tests.support.json_handler import JsonHandler


def completion(content, finish_reason="stop", **fields):
    message = {"role": "assistant", "content": content, **fields}
    return 200, {"choices": [{"message": message, "finish_reason": finish_reason}]}


class FakeChat(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        # A port may come round again, and replies are kept by the URL and the model.
        self.env = {"SEMCHAN_CHAT_URL": self.url, "SEMCHAN_CHAT_MODEL": uuid4().hex}
        self.requests = []
        self.reply = lambda payload: completion("throttle quota TooManyRequests")
        """Returns (status, body, headers), or None to send spaces without end."""
        self.closing = threading.Event()

    def answer_with(self, *replies):
        """In turn, and the last one from then on."""
        pending = list(replies)
        self.reply = lambda _: pending.pop(0) if pending[1:] else pending[0]

    def handle_error(self, *_):
        """Clients that time out hang up."""


class _Handler(JsonHandler):
    def do_POST(self):
        payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, payload))
        if (reply := self.server.reply(payload)) is None:
            self.send_response(200)
            self.end_headers()
            while not self.server.closing.wait(0.05):
                self.wfile.write(b" ")
            return
        self.respond(*reply)


@contextmanager
def chat_server():
    with FakeChat() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
