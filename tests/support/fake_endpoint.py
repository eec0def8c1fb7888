"""An embeddings server on loopback that can misbehave in each way that real ones do."""

import json
import random
import threading
from http.server import ThreadingHTTPServer

import numpy as np

from semchan.embed.builtin import builtin_embedder
from semchan.index.progress import Observer
from semchan.settings import Endpoint
from tests.support.indexes import random_code, workspace_of
from tests.support.json_handler import JsonHandler


class FakeEndpoint(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.env = {"SEMCHAN_EMBED_URL": self.url, "SEMCHAN_EMBED_MODEL": "fake"}
        self.requests = []
        self.embedded = []
        self.fault = lambda inputs: None
        """May return (status, body, headers), or raw bytes to send before hanging up."""
        self.shift = 0
        """Another value is another model of the same width."""
        self.crowding = 0.0
        """Pulls all vectors together, as in models whose unrelated texts score 0.8."""
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def fail_once_with(self, *faults):
        pending = list(faults)
        self.fault = lambda inputs: pending.pop(0) if pending else None

    def vectors(self, inputs):
        vectors = np.roll(builtin_embedder().embed_code(inputs), self.shift, axis=1)
        return np.hstack([vectors, np.full((len(inputs), 1), self.crowding + 1e-3)]) * 3

    def reply(self, inputs):
        rows = enumerate(self.vectors(inputs).tolist())
        return {"data": [{"index": index, "embedding": vector} for index, vector in rows]}

    def handle_error(self, *_):
        """Clients that time out hang up."""


class _Handler(JsonHandler):
    def do_POST(self):
        payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, payload))
        fault = self.server.fault(payload["input"])
        if isinstance(fault, bytes):
            self.wfile.write(fault)
            return
        if fault is None:
            self.server.embedded += payload["input"]
        self.respond(*(fault or (200, self.server.reply(payload["input"]))))


def through(repo, endpoint, notes=None, home=None, **settings):
    observer = Observer(notes.append) if notes is not None else None
    settings = {"model": "fake", "retries": 0} | settings
    return workspace_of(repo, observer, home, endpoint=Endpoint(endpoint.url, **settings))


def paid_code(endpoint, marker):
    return [text for text in endpoint.embedded if marker in text]


def add_many(repo):
    rng = random.Random(1)
    repo.commit({f"many/{n}.py": f"marker_{n} = 1\n" + random_code(rng, 1) for n in range(40)})
