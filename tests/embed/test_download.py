"""A mirror of the model hub that wants a token."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from semchan.embed.transformer.download import download
from semchan.errors import EmbedError

TOKEN = "hf_secret"


@contextmanager
def serving(answer):
    """`answer` turns a path and an Authorization header into a status and a Location."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, location = answer(self.path, self.headers["Authorization"])
            self.send_response(status)
            self.send_header("Location", location)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def seen_elsewhere(monkeypatch):
    """The mirror redirects within itself, and then to a store, whose headers this lists."""
    seen = []

    def store(_, authorization):
        seen.append(authorization)
        return 200, ""

    def mirror(path, authorization):
        if authorization != f"Bearer {TOKEN}":
            return 401, ""
        return (302, store_url) if path == "/cached" else (307, "/cached")

    with serving(store) as store_url, serving(mirror) as mirror_url:
        monkeypatch.setenv("HF_ENDPOINT", mirror_url + "/")
        yield seen


def test_the_token_goes_to_the_mirror_and_no_further(seen_elsewhere, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_TOKEN", TOKEN + "\n")
    with pytest.raises(EmbedError, match="not the pinned file"):
        download(str(tmp_path))
    assert seen_elsewhere == [None]


@pytest.mark.parametrize(
    ("token", "said"),
    [("", "set HF_TOKEN"), (TOKEN + "2", "check HF_TOKEN"), (TOKEN + "\nx", "HF_TOKEN holds")],
)
def test_a_bad_token_is_named_but_not_shown(seen_elsewhere, monkeypatch, tmp_path, token, said):
    monkeypatch.setenv("HF_TOKEN", token)
    with pytest.raises(EmbedError, match=said) as error:
        download(str(tmp_path))
    assert TOKEN not in str(error.value)
