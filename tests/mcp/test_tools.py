"""What each tool answers, in both forms, and the slips that it takes as meant."""

import json
import random
import re

import pytest

from tests.support.indexes import random_code
from tests.support.repos import SAMPLE, Repo
from tests.support.servers import request, stdio_server

API = """class Api:
    @login_required
    def erase(self, name):
        record_event("erase")
        record_event("again")
        return wipe(name)

    def show(self):
        record_event("show")


def wipe(name):
    os.system("rm " + name)


@app.route("/reset", methods=["POST"])
def reset():
    return Api().erase("all")
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    rng = random.Random(0)
    files = {f"src/services/billing/module_{n}.py": random_code(rng, 9) for n in range(20)}
    return Repo(tmp_path_factory.mktemp("shop") / "repo", SAMPLE | files | {"app/api.py": API})


@pytest.fixture(scope="module")
def full(shop):
    with stdio_server(shop) as server:
        yield server


@pytest.fixture(scope="module")
def compact(shop):
    with stdio_server(shop, "--compact") as server:
        yield server


def without_notes(text):
    return [line for line in text.splitlines() if not line.startswith("Note: ")]


def every_page(server, tool, field, **arguments):
    found, offset = [], 0
    while offset is not None:
        page = server.fields(tool, offset=offset, **arguments)
        found += page[field]
        offset = page.get("next_offset")
    return found


def test_a_regex_alone_lists_every_line_with_a_total(full, compact):
    assert without_notes(compact.text("search", regex=r"record_event\(", top_k=2, offset=1)) == [
        "semchan://snippet/app/api.py?start=5&end=9",
        '5 Api.erase: record_event("again")',
        '9 Api.show: record_event("show")',
        "3 matching lines in all.",
    ]
    lines = every_page(full, "search", "results", regex=r"record_event\(", top_k=1)
    assert [(each["line"], each["symbol"]) for each in lines] == [
        (4, "Api.erase"),
        (5, "Api.erase"),
        (9, "Api.show"),
    ]


def test_pages_of_ranked_matches_hold_each_line_once(full):
    asked = {"query": "save the invoice", "regex": "^def "}
    hits = every_page(full, "search", "results", top_k=37, **asked)
    lines = [(hit["path"], match["line"]) for hit in hits for match in hit["matches"]]
    assert len(lines) == len(set(lines)) == full.fields("search", **asked)["total"] > 100


def test_several_phrasings_give_one_answer(full):
    answer = full.fields("search", queries=["resize an image", "send an email"], top_k=2)
    assert {hit["path"] for hit in answer["results"]} == {"app/images.py", "web/mailer.js"}


def test_the_compact_form_is_short(compact):
    listed = compact.ask(request("tools/list"))["result"]
    assert len(json.dumps(listed)) < 8000
    assert "outputSchema" not in json.dumps(listed)
    result = compact.tool("semchan_search", query="save the invoice")
    assert list(result) == ["content"]
    [block] = result["content"]
    uris = re.findall(r"^semchan://\S+", block["text"], re.M)
    assert len(set(uris)) == 10
    assert len(block["text"]) <= 1700
    assert compact.text("read_file", places=uris).count("src/services/billing") == 10


@pytest.mark.parametrize(
    "arguments",
    [
        {"symbol": "erase"},
        {"symbol": "Api::erase()", "path": "app/api.py"},
        {"path": "app/api.py:2-6"},
        {"path": "app/api.py#L2-L6"},
        {"path": "./app/api.py:4"},
        {"path": "{root}/app/api.py:Api.erase"},
        {"path": "file://{root}/app/api.py", "start_line": "2", "end_line": 6.0},
        {"path": "semchan://snippet/app/api.py?start=2&end=6", "wait_for_previous": True},
        {"places": "Api.erase"},
        {"places": ["app.api.Api.erase", "Api@erase", "app/api.py:L2-L6"]},
        {"places": ["app/api.py"], "start_line": 2, "end_line": 6},
        {"places": '["app/api.py:2-6"]', "path": "", "symbol": None},
    ],
    ids=str,
)
def test_each_spelling_of_a_place_reads_it(compact, shop, arguments):
    given = json.loads(json.dumps(arguments).replace("{root}", str(shop.root)))
    numbered = [f"{n}:{line}" for n, line in enumerate(API.splitlines(), 1)][1:6]
    assert compact.text("read_file", **given).splitlines() == ["app/api.py:2-6 of 18", *numbered]


def test_several_places_share_one_limit_and_one_failure_costs_only_itself(full):
    read = full.fields("read_file", places=["wipe", "config.yml", "app/api.py:8-9"])
    assert (read["symbol"], read["more_places"][0]["start_line"]) == ("wipe", 8)
    assert read["notes"][0].startswith("config.yml is not searched")
    text = full.text("read_file", places=["app/api.py", "throttle"], max_bytes=60)
    assert "go on with semchan://snippet/app/api.py?start=4]" in text
    assert text.endswith("lack of room: semchan://snippet/app/throttle.py?start=1&end=4")


def test_outlines_of_a_file_and_a_folder(full, compact):
    assert compact.text("outline", path="app/api.py").splitlines() == [
        "semchan://snippet/app/api.py?start=1&end=18",
        "1-9 class Api",
        "2-6 Api.erase",
        "8-9 Api.show",
        "12-13 wipe",
        "16-18 reset",
    ]
    assert full.fields("outline", path="src/")["entries"] == [
        {"path": "src/services", "kind": "folder", "files": 20}
    ]
    assert "app/ (4)" in compact.text("outline")


def test_references_climb_to_callers(full, compact):
    assert without_notes(compact.text("references", name="wipe", depth=2)) == [
        "semchan://snippet/app/api.py?start=12&end=13 function wipe",
        "12: def wipe(name):",
        "1 use:",
        "semchan://snippet/app/api.py?start=6&end=6",
        "6 Api.erase: return wipe(name)",
        "Uses of erase:",
        "semchan://snippet/app/api.py?start=18&end=18",
        '18 reset: return Api().erase("all")',
    ]
    uses = every_page(full, "references", "uses", name="record_event", top_k=2)
    assert [use["line"] for use in uses] == [4, 5, 9]


def test_an_audit_lists_topics_and_then_places(full, compact):
    totals = {topic["id"]: topic["total"] for topic in full.fields("audit")["topics"]}
    assert (totals["entry-points"], totals["xml"]) == (1, 0)
    assert "16: POST /reset -> reset" in compact.text("audit", topics="entry-points,sql")
    [topic] = full.fields("audit", topics=["commands"], offset=1, top_k=1)["topics"]
    assert [(place["line"], place["via"]) for place in topic["results"]] == [(6, "wipe")]


@pytest.mark.parametrize(
    ("tool", "arguments", "remedy"),
    [
        (
            "search",
            {"query": "x", "paths": ["ap"]},
            "no such path: ap (or git ignores it); did you mean app?",
        ),
        ("search", {"regex": "x", "paths": "billing"}, "did you mean src/services/billing?"),
        ("search", {"query": "x", "types": ["tsx"]}, "of type ts; valid: abap"),
        ("search", {"query": "x", "glob": ["*"]}, "did you mean globs?"),
        ("search", {"regex": "x", "paths": "app/*.py"}, "belongs in globs"),
        ("read_file", {"places": ["a.py", "b.py"], "end_line": 2}, "end_line goes with path"),
        ("read_file", {"symbol": "other.wipe"}, "nothing is defined"),
        ("search", {"regex": r"a\nb"}, "add a query"),
        ("search", {"query": "x", "diff": "nowhere"}, "give a branch, tag or id"),
        ("search", {}, "query or queries or regex or diff is required"),
        ("read_file", {"path": "app"}, "semchan_outline lists it"),
        ("read_file", {"path": "api.py"}, "did you mean app/api.py?"),
        ("read_file", {"path": "app/api.py", "symbol": "wipes"}, "did you mean wipe?"),
        ("read_file", {"path": "README.md"}, "ask the user to start this server with --also docs"),
        ("references", {"name": "two words"}, "is not a name"),
        ("audit", {"topics": ["sqli"]}, "choose from entry-points"),
    ],
    ids=str,
)
def test_an_error_says_what_an_agent_can_do(compact, tool, arguments, remedy):
    error = compact.error(tool, **arguments)
    assert remedy in error
    assert "`semchan" not in error


def test_a_hosts_own_argument_is_ignored(compact):
    assert "state: " in compact.text("index_status", random_string="dummy")


def test_changes_only_and_reading_the_version_that_was_searched(repo):
    repo.commit({"app/api.py": API})
    repo.commit({"app/api.py": API.replace("    @login_required\n", "")})
    repo.write({"app/api.py": "moved = 1\n" * 5 + API})
    with stdio_server(repo) as server:
        assert server.fields("search", regex="^def |^moved", changed=True)["total"] == 7
        assert server.fields("search", regex="^def |^moved", diff="HEAD")["total"] == 5
        past = {"diff": "HEAD~1..HEAD"}
        hit = server.fields("search", regex="def ", **past)["results"][0]
        assert server.fields("read_file", path=hit["uri"])["text"] == "    def erase(self, name):"
        topics = server.fields("audit", **past)["topics"]
        removed = next(p for t in topics for p in t.get("results", ()) if p.get("removed"))
        assert "@login_required" in server.fields("read_file", path=removed["uri"])["text"]


def test_clones_beside_a_loose_file_are_outlined(tmp_path):
    folder = Repo(tmp_path / "work", {"loose.py": "x = 1\n"}, git=False)
    Repo(folder.root / "one", SAMPLE)
    with stdio_server(folder) as server:
        assert "nested" not in server.text("outline")
        assert "app/ (3)" in server.text("outline", path="one")
