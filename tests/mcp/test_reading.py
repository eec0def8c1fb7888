"""One guard for tools and resources, and bounded reads."""

import json
import os
import random
from urllib.parse import quote

import pytest

from semchan.mcp.excerpts import MAX_BYTES, excerpt
from tests.support.repos import SAMPLE, Repo
from tests.support.servers import request, stdio_server, tool_call

SECRET = "hunter2"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    base = tmp_path_factory.mktemp("guarded")
    line = f"password = '{SECRET}'\ndef leak_{SECRET}(): os.system(password)\n"
    Repo(base, {"outside.py": line, "elsewhere/inner.py": line}, git=False)
    files = {"swapped.py": "x = 1", "folder/inner.py": "x = 1", ".gitignore": "ignored.py\n.env\n"}
    repo = Repo(base / "repo", SAMPLE | files | {"vendor/lib.py": line})
    (repo.root / "link.py").symlink_to(base / "outside.py")
    repo.commit()
    repo.write(dict.fromkeys([".env", "ignored.py", "untracked.py", ".git/stash.py"], line))
    repo.run("index", "--also=all")  # the index holds more than this server may show
    with stdio_server(repo) as server:
        server.search("password")
        for name, target in (("swapped.py", "outside.py"), ("folder", "elsewhere")):
            (repo.root / name).rename(base / f"old-{name}")
            (repo.root / name).symlink_to(base / target)
        yield server, base


@pytest.mark.parametrize(
    "path",
    r"""{base}/outside.py ../outside.py app/../../outside.py %2e%2e/outside.py ..%2foutside.py
    %252e%252e/outside.py ..\outside.py link.py swapped.py folder/inner.py .git/stash.py
    .GIT/stash.py .env ignored.py untracked.py config.yml vendor/lib.py app/../config.yml
    config.yml%00.py app""".split(),
)
def test_no_content_comes_back(guarded, path):
    server, base = guarded
    path = path.format(base=base)
    for message in (
        tool_call("semchan_read_file", path=path),
        tool_call("semchan_read_file", places=[f"{path}:1", f"{path}:password"]),
        tool_call("semchan_read_file", path=path, symbol="password"),
        tool_call("semchan_similar", path=path, line=1),
        request("resources/read", {"uri": f"semchan://file/{path}"}),
        request("resources/read", {"uri": f"semchan://snippet/{quote(path, safe='')}?start=1"}),
    ):
        reply = server.ask(message)
        assert reply["result"]["isError"] if "result" in reply else reply["error"]["code"] == -32002
        assert SECRET not in json.dumps(reply)


def test_nor_through_a_search_or_completion(guarded):
    server, _ = guarded
    assert server.search("password", regex="hunter")["results"] == []
    assert server.search("password", paths=["config.yml", "vendor"])["results"] == []
    assert server.tool("semchan_search", query="password", also=["config"])["isError"]
    reference = {"type": "ref/resource", "uri": "semchan://file/{+path}"}
    params = {"ref": reference, "argument": {"name": "path", "value": ""}}
    offered = server.ask(request("completion/complete", params))["result"]["completion"]["values"]
    assert offered == sorted(path for path in SAMPLE if "/" in path)


@pytest.mark.parametrize(
    "path",
    ". vendor/lib.py config.yml untracked.py ignored.py .env link.py swapped.py folder".split(),
)
def test_nor_through_a_list_outline_references_or_audit(guarded, path):
    server, _ = guarded
    for message in (
        tool_call("semchan_search", regex="hunter", paths=[path]),
        tool_call("semchan_outline", path=path),
        tool_call("semchan_references", name="password", paths=[path]),
        tool_call("semchan_read_file", symbol="leak_hunter2"),
        tool_call("semchan_audit", topics=["secrets", "commands"], paths=[path]),
    ):
        reply = json.dumps(server.ask(message)["result"]).replace("defined as leak_hunter2", "")
        assert SECRET not in reply


def test_nor_through_history(repo):
    leak = f"import os\nos.system('login {SECRET}')\n"
    repo.commit({"local.py": leak, "gone.yml": f"debug: true # {SECRET}\n"})
    old = repo.git("rev-parse", "HEAD").decode().strip()
    repo.git("rm", "--cached", "local.py")
    repo.git("rm", "gone.yml")
    repo.write({".gitignore": "local.py\n"})
    repo.git("commit", "-m", "change")
    with stdio_server(repo) as server:
        for diff in ("HEAD~1", "HEAD~2..HEAD~1"):
            assert SECRET not in server.text("audit", topics=["commands", "deployment"], diff=diff)
            assert server.fields("search", regex=SECRET, diff=diff)["total"] == 0
        for path in ("local.py", "gone.yml"):
            assert SECRET not in server.error("read_file", path=f"semchan://file/{path}")
            assert SECRET not in server.error(
                "read_file", path=f"semchan://snippet/{path}?rev={old}"
            )


def test_the_operator_can_widen_or_narrow(shared_repo):
    with stdio_server(shared_repo, "--also=config") as server:
        assert SECRET in server.tool("semchan_read_file", path="config.yml")["content"][0]["text"]
    with stdio_server(shared_repo, "tests") as server:
        assert server.tool("semchan_read_file", path="app/accounts.py")["isError"]
        hits = server.search("password", paths=["."])["results"]
        assert [hit["path"] for hit in hits] == ["tests/test_accounts.py"]
        assert server.fields("references", name="check_password")["definitions"] == []
        assert "is refused" in server.error("outline", path="app")
        assert "orders" not in server.text("audit", topics=["sql"])
        status = server.tool("semchan_index_status")["structuredContent"]
        assert (status["files"], status["skipped"]) == (1, {})


@pytest.mark.parametrize("seed", range(20))
def test_going_on_from_each_cut_reads_everything_once(seed):
    rng = random.Random(seed)
    lines = ["".join(rng.choices("aé密", k=rng.choice([0, 5, 90]))) for _ in range(30)]
    text, place, budget = "", (1, 1), rng.randint(4, 200)
    while place:
        part = excerpt(lines, place[0], None, place[1], budget)
        assert len(part.text.encode()) <= budget
        place = part.resume
        text += part.text + "\n" * (place is None or place[1] == 1)
    assert text == "".join(line + "\n" for line in lines)


def test_a_cut_read_says_where_to_go_on(repo):
    repo.add({"long.py": "x = 123456\n" * 20_000})
    with stdio_server(repo) as server:
        result = server.tool("semchan_read_file", path="long.py", max_bytes=10**9)
        part = result["structuredContent"]
        assert len(part["text"]) <= MAX_BYTES
        assert (part["truncated"], part["next_line"]) == (True, part["end_line"] + 1)
        assert result["content"][0]["text"].endswith(f"start_line={part['next_line']}]")
        reply = server.ask(request("resources/read", {"uri": "semchan://file/long.py"}))
        assert reply["result"]["contents"][0]["text"].endswith("snippet/long.py?start=1455]")


@pytest.mark.parametrize("name", ["a b#c?d%e.py", os.fsdecode(b"\xff.py")])
def test_a_hits_uri_reads_back_whatever_the_name(repo, name):
    repo.add({name: "needle_here()"})
    with stdio_server(repo) as server:
        hit = server.search("needle_here")["results"][0]
        hit["path"].encode()  # no lone surrogate
        reply = server.ask(request("resources/read", {"uri": hit["uri"]}))
        assert reply["result"]["contents"][0]["text"] == "needle_here()"
