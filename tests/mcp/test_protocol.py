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
        values = [0]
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
        assert server.search("kubernetes cluster")["results"][0]["path"] == "README.md"
