"""Real servers on loopback: all-MiniLM-L6-v2 in llama.cpp and in Ollama, and SmolLM2 for chat."""

import http.client
import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest

from semchan.embed.chat import ChatClient
from semchan.embed.client import Client
from semchan.settings import Endpoint, Secret
from tests.support.repos import PROJECT, assert_refused

pytestmark = pytest.mark.endpoint
KEY = Secret("llama-test-key")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def serving(command, port, health, env=None):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command.split(), cwd=PROJECT, env=env, **quiet) as server:
        try:
            for _ in range(300):
                with suppress(OSError):
                    connection = http.client.HTTPConnection("127.0.0.1", port)
                    connection.request("GET", health)
                    if connection.getresponse().status == 200:
                        break
                time.sleep(0.1)
            yield {"SEMCHAN_EMBED_URL": f"http://127.0.0.1:{port}/v1"}
        finally:
            server.terminate()  # Ollama then ends its own children


@pytest.fixture(
    scope="module",
    params=["", "-c 2048 -b 2048 -ub 2048"],
    ids=["too long is 500", "too long is 400"],
)
def env(request):
    port = free_port()
    command = f"build/llama/bin/llama-server -m build/minilm.gguf --embeddings {request.param} "
    command += f"--host 127.0.0.1 --port {port} -t 1 --api-key {KEY}"
    with serving(command, port, "/health") as variables:
        yield variables | {"SEMCHAN_API_KEY": KEY}


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    home, port = tmp_path_factory.mktemp("ollama"), free_port()
    own = {"HOME": str(home), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    own["PATH"] = os.environ["PATH"]
    (home / "Modelfile").write_text(f"FROM {PROJECT}/build/minilm.gguf\n")
    with serving("build/ollama/bin/ollama serve", port, "/", own) as variables:
        create = [PROJECT / "build/ollama/bin/ollama", "create", "minilm", "-f", home / "Modelfile"]
        subprocess.run(create, env=own, check=True, capture_output=True)
        yield variables | {"SEMCHAN_EMBED_MODEL": "minilm"}


def assert_is_minilm(env):
    texts = ["retry a failed http request", "resend the web call after an error"]
    endpoint = Endpoint(env["SEMCHAN_EMBED_URL"], env.get("SEMCHAN_EMBED_MODEL", ""), KEY)
    first, second = Client(endpoint).embed(texts)
    assert first @ second == pytest.approx(0.601, abs=0.005)


def test_the_vectors_are_minilms(env):
    assert_is_minilm(env)


def test_ollama_indexes_searches_and_rebuilds(repo, ollama):
    assert_is_minilm(ollama)
    repo.add({"dense.js": "// " + "密碼é " * 600 + "\nneedle_here()\n"})
    for flags in ([], ["--rebuild"]):
        assert repo.run("index", *flags, env=ollama).returncode == 0
        assert repo.paths("make a picture smaller", env=ollama)[0] == "app/images.py"
        assert repo.paths("needle_here", env=ollama)[0] == "dense.js"
    assert "agree" in repo.run("doctor", "--verify", env=ollama).stdout
    assert_refused(repo.run("index", "--embed-model=absent", env=ollama), "404", "EMBED_MODEL")


def test_index_and_search_with_over_long_input(repo, env):
    # With the URL in it, the text is not one that another server was paid for.
    repo.add({"dense.js": "a[b](c,{d:e});" * 200 + f"needle_here('{env['SEMCHAN_EMBED_URL']}')\n"})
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


def test_a_chat_model_in_llama_cpp(repo):
    """This model is too small to guess well, so only the wiring is checked."""
    port = free_port()
    command = "build/llama/bin/llama-server -m build/smollm.gguf -c 1024 "
    command += f"--host 127.0.0.1 --port {port} -t 1 --api-key {KEY}"
    with serving(command, port, "/health") as variables:
        url = variables["SEMCHAN_EMBED_URL"]
        env = {"SEMCHAN_CHAT_URL": url, "SEMCHAN_CHAT_KEY": KEY}
        # A faulty conversion would give gibberish, which still has words.
        assert "Paris" in ChatClient(Endpoint(url, key=KEY)).answer(
            "What is the capital of France?"
        )
        assert "ok   chat" in repo.run("doctor", env=env).stdout
        assert "401" in repo.run("doctor", env=env | {"SEMCHAN_CHAT_KEY": "wrong"}).stdout
        answer = repo.answer("where is the password checked", "--explain", env=env)
        assert answer["expansion"]["source"] == "chat", answer["notes"]
        assert answer["results"][0]["path"] == "app/accounts.py"
    assert repo.answer("where is the password checked", "--explain", env=env) == answer
