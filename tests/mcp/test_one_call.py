"""What lets an agent end a task in one call, and spend no character twice."""

import json
import os
import subprocess

import pytest

from tests.audit.test_reach import APP, TOOLS
from tests.support.repos import SAMPLE, Repo
from tests.support.servers import Stdio, request, stdio_server, tool_call

CALLS = "def first():\n    a = 1\n    pay(a)\n    pay(2)\n    b = 2\n"
CALLS += "\n\n\n\ndef second():\n    pay(3)\n"
FILES = SAMPLE | {
    "calls.py": CALLS,
    "app.py": APP,
    "tools.py": TOOLS,
    "notes.md": "pay\n",
    "a b.py": "odd()\n",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Repo(tmp_path_factory.mktemp("shop"), FILES)


@pytest.fixture(scope="module")
def plain(shop):
    with stdio_server(shop, "--plain") as server:
        server.text("search", query="thumbnail")  # the first answer has the notes
        yield server


def test_unasked_a_search_gives_no_code_and_read_gives_the_first_definitions(shop, plain):
    body = SAMPLE["app/images.py"].rstrip().split("\n")[-1]
    assert f":{body}" not in plain.text("search", query="thumbnail")
    text = plain.text("search", query="thumbnail", read=1)
    assert text.startswith("app/images.py:") and text.count(body.strip()) == 1
    with stdio_server(shop) as server:
        fields = server.fields("search", query="thumbnail", read=1)
        assert "excerpts" not in server.fields("search", query="thumbnail")
        assert "at most 5" in server.error("search", query="thumbnail", read=6)
    assert body in fields["excerpts"][0]["text"]


def test_context_joins_the_lines_around_matches(plain):
    text = plain.text("search", regex=r"pay\(", context=1, paths=["calls.py"])
    assert text.split("\n") == [
        *("calls.py:2-5 first", "2:    a = 1", "3:    pay(a)", "4:    pay(2)", "5:    b = 2"),
        *("calls.py:10-11 second", "10:def second():", "11:    pay(3)"),
        "3 matching lines in all.",
    ]


def test_read_and_context_keep_to_the_byte_limit(tmp_path):
    long = "".join(f"def f{n}():\n" + f"    pay('{'x' * 400}')\n" * 60 for n in range(5))
    with stdio_server(Repo(tmp_path, {"a.py": long}), "--plain") as server:
        for arguments in ({"query": "pay", "read": 5}, {"regex": "def ", "context": 50}):
            text = server.text("search", **arguments)
            assert len(text) < 19_000 and "[cut here; go on with a.py:" in text


def test_plain_places_can_be_read_and_an_odd_path_keeps_its_uri(plain):
    place = plain.text("search", query="thumbnail").split()[0]
    assert "://" not in place
    assert "def thumbnail" in plain.text("read_file", places=[place])
    assert plain.text("search", regex="odd").startswith("semchan://snippet/a%20b.py")


def test_the_note_on_skipped_files_comes_once_and_then_only_when_in_doubt(shop):
    with stdio_server(shop, "--compact") as server:
        texts = [server.text("search", regex=each) for each in ("def ", "def ", "xqzv")]
        assert ["Note: skipped" in each for each in texts] == [True, False, True]
        assert "skipped file" in server.text("search", regex="pay")
    with stdio_server(shop) as server:
        assert "0.00" not in server.text("search", regex="def ")


def test_a_weak_answer_says_so_first(plain):
    terms = ["saml", "assertion", "idp", "x509", "login"]
    assert plain.text("search", query="saml login", terms=terms).startswith("WEAK: ")
    assert "WEAK" not in plain.text("search", query="thumbnail", terms=["resize", "image"])


def test_minified_code_ranks_below_the_same_code_as_written(tmp_path):
    code = "function renderSchema(schema){return schemaTable(schema)};"
    repo = Repo(
        tmp_path, {"redoc.standalone.js": "// a library\n" * 900 + code * 60, "a.js": code + "\n"}
    )
    assert repo.paths("render schema")[0] == "a.js"


def test_references_put_calls_first_and_offer_reach(shop, plain):
    with stdio_server(shop, "--compact") as server:
        text = server.text("references", name="probe")
    assert text.index('return probe("localhost")') < text.index("Imports:")
    assert "mentions are not listed: 1" in plain.text("references", name="probe")
    reached = plain.text("references", name="probe", reach=True, without="login_required")
    assert "GET /ping: ping > probe" in reached and "/admin/ping" not in reached
    assert "<- GET /ping" in plain.text("audit", topics=["commands"], reach=True)


def test_a_diff_alone_lists_the_changed_definitions(tmp_path):
    repo = Repo(tmp_path, {"calls.py": CALLS})
    repo.write({"calls.py": CALLS.replace("pay(3)", "pay(4)")})
    with stdio_server(repo) as server:
        results = server.fields("search", diff="HEAD")["results"]
        assert "second" in server.text("audit", diff="HEAD").partition("Other changes")[2]
    assert [each["symbol"] for each in results] == ["second"]


def test_a_server_on_a_commit_says_which(shop):
    commit = shop.git("rev-parse", "HEAD").decode()[:12]
    with stdio_server(shop, "--rev=HEAD") as server:
        assert commit in server.text("search", regex="def ")


def started(repo, host, folder):
    entry = json.loads(repo.run("mcp", "--print-config", host).stdout)
    [entry] = next(iter(entry.values())).values()
    env = {k: v.replace("${workspaceFolder}", str(folder)) for k, v in entry["env"].items()}
    cwd = "/" if str(folder) in env.values() else folder
    command = [entry["command"], *entry["args"]]
    return subprocess.Popen(command, cwd=cwd, env=os.environ | env, stdin=-1, stdout=-1)


@pytest.fixture
def worktree(repo):
    repo.git("worktree", "add", "-q", folder := repo.root / ".worktrees/next")
    (folder / "fresh.py").write_text("only_here()\n")
    return folder


@pytest.mark.parametrize("host", ["claude-code", "cursor", "vscode", "gemini"])
def test_a_projects_entry_serves_the_worktree_that_the_host_is_in(repo, worktree, host):
    with started(repo, host, worktree) as process:
        assert "fresh.py" in Stdio(process).text("search", regex="only_here")


def test_a_server_that_names_a_path_warns_if_the_host_is_elsewhere(repo, worktree):
    command = repo.command("mcp", repo.root)
    with subprocess.Popen(command, cwd=worktree, stdin=-1, stdout=-1) as process:
        assert f"your folder is {worktree}" in Stdio(process).text("search", regex="def ")
    with stdio_server(repo, repo.root) as server:
        hello = {"protocolVersion": "2025-11-25", "capabilities": {"roots": {}}}
        server.ask(request("initialize", hello))
        asked = server.ask({"jsonrpc": "2.0", "method": "notifications/initialized"})
        assert asked["method"] == "roots/list"
        roots = {"roots": [{"uri": worktree.as_uri()}]}
        server.send({"jsonrpc": "2.0", "id": asked["id"], "result": roots})
        first = server.ask(tool_call("semchan_read_file", path=str(worktree / "fresh.py")))[
            "result"
        ]
        assert first["isError"] and "your folder is" in first["content"][0]["text"]
        assert "your folder" not in server.text("search", regex="def ")
