import copy
import json
import random
import threading
import time
import tomllib

import pytest

from tests.support.indexes import random_code
from tests.support.servers import MODERN_META, request, stdio_server, tool_call


@pytest.fixture(scope="module")
def server(shared_repo):
    with stdio_server(shared_repo) as server:
        yield server


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (b"{", -32700),
        (b"\xff\xfe", -32700),
        (b'{"id": NaN}', -32700),
        (b"[" * 100_000, -32600),
        (b"[" * 70 + b"]" * 70, -32600),
        (b" " * 3_000_000, -32600),
        ([request("ping")], -32600),
        (request("ping", id=None), -32600),
        (request("ping", id=True), -32600),
        (request("ping") | {"jsonrpc": "1.0"}, -32600),
        (request("nothing"), -32601),
        (request("ping", {"_meta": MODERN_META}), -32601),
        (request("server/discover"), -32602),
        (request("tools/list", {"cursor": ""}), -32602),
        (tool_call("nothing"), -32602),
        (request("prompts/get", {"name": "trace_symbol"}), -32602),
        (request("resources/read", {"uri": "semchan://x"}), -32002),
        (request("resources/read", {"uri": "semchan://x", "_meta": MODERN_META}), -32602),
        (
            request(
                "ping",
                {"_meta": dict.fromkeys(MODERN_META, "1") | dict(list(MODERN_META.items())[1:])},
            ),
            -32022,
        ),
    ],
    ids=lambda value: str(value)[:40],
)
def test_each_mistake_gets_its_error(server, message, code):
    assert server.ask(message)["error"]["code"] == code
    assert server.ask(request("ping", id=0)) == {"jsonrpc": "2.0", "id": 0, "result": {}}


JUNK = [
    None,
    True,
    -1,
    0,
    1e300,
    10**30,
    "",
    "\0",
    "\ud800",
    "../x",
    "(",
    "[",
    [],
    [[]],
    ["\ud800"],
    {},
]
VALID = [
    tool_call(
        "semchan_search", query="x", top_k=1, paths=["app"], globs=["*"], regex="a", types=["py"]
    ),
    tool_call(
        "semchan_read_file",
        path="app/images.py",
        start_line=1,
        end_line=2,
        max_bytes=9,
        start_column=1,
    ),
    tool_call("semchan_similar", path="app/images.py", line=1, end_line=2, max_distance=1),
    tool_call("semchan_search", regex="a", offset=1, diff="HEAD", without="b"),
    tool_call("semchan_search", queries=["a", "b"], mode="fast", changed="HEAD"),
    tool_call("semchan_read_file", places=["app/images.py:1", "thumbnail"], symbol="throttle"),
    tool_call("semchan_references", name="thumbnail", depth=2, offset=0),
    tool_call("semchan_outline", path="app", offset=0),
    request(
        "prompts/get", {"name": "trace_symbol", "arguments": {"symbol": "x"}, "_meta": MODERN_META}
    ),
    request(
        "completion/complete",
        {
            "ref": {"type": "ref/prompt", "name": "trace_symbol"},
            "argument": {"name": "symbol", "value": ""},
        },
    ),
]


def slots(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


@pytest.mark.parametrize("seed", range(3))
def test_mangled_messages_never_cause_an_internal_error(server, seed):
    rng = random.Random(seed)
    for _ in range(200):
        message = copy.deepcopy(rng.choice(VALID))
        node, key = rng.choice(list(slots(message)))
        node[key] = rng.choice(JUNK)
        reply = server.ask(message)
        assert "result" in reply or reply["error"]["code"] in (-32600, -32601, -32602, -32022), (
            message
        )
        assert "LanceDB" not in json.dumps(reply), message


def test_mangled_uris_are_refused_or_read_within_bounds(server):
    rng = random.Random(0)
    parts = r"semchan:// file/ app/ images.py ../ %2e %ff %00 % ? # & start= end= 0 2 -1".split()
    parts.append("\ud800")
    for _ in range(300):
        uri = rng.choice(["", "semchan://snippet/app/images.py?", "semchan://file/"])
        uri += "".join(rng.choices(parts, k=rng.randint(1, 5)))
        reply = server.ask(request("resources/read", {"uri": uri}))
        assert "app/images.py" in uri if "result" in reply else reply["error"]["code"] == -32002


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_each_revision_gets_only_what_it_has(shared_repo, revision):
    with stdio_server(shared_repo) as server:
        greeting = server.ask(request("initialize", {"protocolVersion": revision}))["result"]
        assert greeting["protocolVersion"] == revision
        result = server.tool("semchan_search", query="thumbnail")
        has_structure = revision >= "2025-06-18"
        assert ("structuredContent" in result) == (len(result["content"]) > 1) == has_structure
        assert ("error" in server.ask(tool_call("semchan_search"))) == (revision < "2025-11-25")
        batch = server.ask([request("ping"), {"jsonrpc": "2.0", "method": "notifications/x"}])
        assert (batch == [{"jsonrpc": "2.0", "id": 1, "result": {}}]) == (revision == "2025-03-26")
        modern = server.ask(request("tools/list", {"_meta": MODERN_META}))["result"]
        assert (modern["resultType"], modern["ttlMs"]) == ("complete", 0)


def test_ten_hits_are_brief_and_links_can_be_turned_off(repo):
    rng = random.Random(0)
    repo.add({f"app/services/billing/m{n}.py": random_code(rng, 9) for n in range(20)})
    with stdio_server(repo, "--no-links") as server:
        result = server.tool("semchan_search", query="save the invoice")
    [block] = result["content"]
    assert len(result["structuredContent"]["results"]) == 10
    assert len(block["text"]) < 2000


def test_a_search_sees_edits_and_other_processes_and_names_untracked_code(repo):
    with stdio_server(repo) as server:
        server.search("thumbnail")
        repo.write({"app/images.py": "first_edit = 1\n", "fresh.py": "x = 1\n"})
        answer = server.search("first_edit")
        assert answer["results"][0]["preview"] == "first_edit = 1"
        assert "untracked code file not searched: fresh.py" in answer["notes"][0]
        repo.write({"app/images.py": "second_edit = 1\n"})
        repo.run("index", "--rebuild")
        assert server.search("second_edit")["results"][0]["preview"] == "second_edit = 1"


@pytest.fixture
def stalled(endpoint):
    """The endpoint embeds all but the last file, and that only once the event is set."""
    release = threading.Event()
    endpoint.fault = lambda inputs: (release.wait(60) and None) if "sendMail" in inputs[0] else None
    yield release
    release.set()


def test_a_long_first_build_goes_on_in_the_background(repo, endpoint, stalled):
    with stdio_server(repo, "--wait=0.3", "--embed-batch=1", env=endpoint.env) as server:
        for _ in range(200):
            answer = server.search("thumbnail")
            assert (answer["state"], answer["results"]) == ("indexing", [])
            if "5 of 6" in answer["notes"][0]:
                break
        status = server.tool("semchan_index")["structuredContent"]
        assert (status["state"], status["progress"]) == ("indexing", {"done": 5, "total": 6})
        stalled.set()
        while (answer := server.search("thumbnail"))["state"] != "ready":
            time.sleep(0.05)
        assert answer["results"][0]["path"] == "app/images.py"


def test_progress_then_cancellation_then_exit_at_end_of_input(repo, endpoint, stalled):
    with stdio_server(repo, "--embed-batch=1", env=endpoint.env) as server:
        call = tool_call("semchan_search", id="slow", query="x")
        call["params"]["_meta"] = {"progressToken": 0}
        server.send(call)
        values = [-1]
        while values[-1] < 5:
            values.append(server.receive()["params"]["progress"])
        assert values == sorted(set(values))
        cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled"}
        server.send(cancel | {"params": {"requestId": "slow"}})
        assert server.ask(request("ping", id=2))["id"] == 2
        server.process.stdin.close()
        assert server.process.stdout.read() == b""
        assert server.process.wait(30) == 0


@pytest.mark.parametrize("host", ["claude-code", "codex", "cursor", "vscode", "gemini"])
def test_a_printed_entry_starts_the_server(shared_repo, endpoint, host, monkeypatch):
    def entry(*flags):
        env = endpoint.env | {"SEMCHAN_API_KEY": "sk-secret", "SEMCHAN_MCP_TOKEN": "sk-secret"}
        text = shared_repo.run("mcp", "--print-config", host, *flags, env=env).stdout
        assert "sk-secret" not in text
        key = {"codex": "mcp_servers", "vscode": "servers"}.get(host, "mcpServers")
        return (tomllib if host == "codex" else json).loads(text)[key]["semchan"]

    assert entry("--http")["httpUrl" if host == "gemini" else "url"] == "http://127.0.0.1:8765/mcp"
    stdio = entry("--also=docs")
    assert "SEMCHAN_API_KEY" in stdio.get("env_vars", stdio["env"])
    monkeypatch.setattr(shared_repo, "command", lambda *_: [stdio["command"], *stdio["args"]])
    with stdio_server(shared_repo) as server:
        [block] = server.tool("semchan_search", query="kubernetes cluster")["content"]
        assert block["text"].startswith("README.md:1-3")


@pytest.mark.parametrize("flags", [[], ["--also=config"]])
def test_a_printed_entry_reads_new_code_but_no_new_secret(repo, flags, monkeypatch):
    printed = repo.run("mcp", "--print-config", "claude-code", *flags)
    assert "approve the server" in printed.stderr
    entry = json.loads(printed.stdout)["mcpServers"]["semchan"]
    monkeypatch.setattr(repo, "command", lambda *_: [entry["command"], *entry["args"]])
    secrets = [".env", ".env.local", "credentials.json", "id_rsa"]
    with stdio_server(repo) as server:
        repo.write({"fresh.py": "x = 1\n"} | dict.fromkeys(secrets, "KEY=1\n"))
        assert server.text("read_file", path="fresh.py") == "fresh.py:1-1 of 1\n1:x = 1"
        assert all("is not searched" in server.error("read_file", path=each) for each in secrets)


@pytest.mark.parametrize("host", ["claude-code", "codex"])
@pytest.mark.parametrize("url", ["http://u:SECRET@h/v1", "http://h/v1?api-key=SECRET"])
def test_a_printed_entry_names_a_url_with_a_secret_by_its_variable(shared_repo, host, url):
    printed = shared_repo.run("mcp", "--print-config", host, env={"SEMCHAN_EMBED_URL": url})
    assert "SECRET" not in printed.stdout + printed.stderr
    assert "SEMCHAN_EMBED_URL" in printed.stdout


@pytest.mark.parametrize(("revision", "has_id"), [("2025-06-18", True), ("2025-11-25", False)])
def test_an_error_has_a_null_id_only_where_the_revision_demands_one(shared_repo, revision, has_id):
    with stdio_server(shared_repo) as server:
        server.ask(request("initialize", {"protocolVersion": revision}))
        for message in (b"{", b"[]", request("ping", id=None)):
            assert ("id" in server.ask(message)) == has_id


def test_a_search_that_outlasts_the_wait_is_answered_when_repeated(repo, endpoint):
    repo.run("index", env=endpoint.env)
    endpoint.fault = lambda _: time.sleep(0.5)

    def finished(server):
        for _ in range(100):
            if (answer := server.search("thumbnail"))["state"] == "ready":
                return answer["results"][0]
        pytest.fail("each repeat began again")

    with stdio_server(repo, "--wait=0.1", env=endpoint.env) as server:
        assert finished(server)["path"] == "app/images.py"
        asked = len(endpoint.embedded)
        assert server.search("thumbnail")["state"] == "indexing"
        while len(endpoint.embedded) == asked:
            time.sleep(0.05)
        repo.write({"app/images.py": "thumbnail = None\n"})
        assert finished(server)["preview"] == "thumbnail = None"
