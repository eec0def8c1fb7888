"""A real server: all-MiniLM-L6-v2 in llama.cpp, on loopback."""

import http.client
import socket
import subprocess
import time
from contextlib import suppress

import pytest

from semchan.embed.client import Client
from semchan.settings import Endpoint, Secret
from tests.support.repos import PROJECT, assert_refused

pytestmark = pytest.mark.endpoint
KEY = Secret("llama-test-key")


@pytest.fixture(
    scope="module",
    params=["", "-c 2048 -b 2048 -ub 2048"],
    ids=["too long is 500", "too long is 400"],
)
def env(request):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = f"build/llama/bin/llama-server -m build/minilm.gguf --embeddings {request.param} "
    command += f"--host 127.0.0.1 --port {port} -t 1 --api-key {KEY}"
    with subprocess.Popen(command.split(), cwd=PROJECT, stderr=subprocess.DEVNULL) as server:
        try:
            for _ in range(300):
                with suppress(OSError):
                    connection = http.client.HTTPConnection("127.0.0.1", port)
                    connection.request("GET", "/health")
                    if connection.getresponse().status == 200:
                        break
                time.sleep(0.1)
            yield {"SEMCHAN_EMBED_URL": f"http://127.0.0.1:{port}/v1", "SEMCHAN_API_KEY": KEY}
        finally:
            server.kill()


def test_the_vectors_are_minilms(env):
    texts = ["retry a failed http request", "resend the web call after an error"]
    first, second = Client(Endpoint(env["SEMCHAN_EMBED_URL"], key=KEY)).embed(texts)
    assert first @ second == pytest.approx(0.601, abs=0.005)


def test_index_and_search_with_over_long_input(repo, env):
    repo.add({"dense.js": "a[b](c,{d:e});" * 200 + "needle_here()\n"})
    assert "too long for the model" in repo.run("index", env=env).stderr
    assert repo.status(env=env)["dimensions"] == 384
    assert repo.paths("make a picture smaller", "--mode=vector", env=env)[0] == "app/images.py"
    assert repo.paths("where are passwords checked", env=env)[0] == "app/accounts.py"
    assert repo.paths("needle_here", env=env)[0] == "dense.js"
    assert repo.run("grep", "banana bread recipe", env=env).returncode == 1


def test_a_wrong_key_or_a_missing_v1(repo, env):
    assert_refused(repo.run("index", env=env | {"SEMCHAN_API_KEY": "wrong"}), "401")
    bare = env["SEMCHAN_EMBED_URL"].removesuffix("/v1")
    assert_refused(repo.run("index", "--embed-url", bare, env=env), "/v1")
