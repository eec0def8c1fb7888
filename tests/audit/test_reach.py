"""--reach, the guards of routes in reports, and what a diff did to them."""

import json

import pytest

from tests.support.audits import report, topic
from tests.support.repos import Repo, assert_refused

APP = """from flask import Flask
from tools import checked_probe, probe

app = Flask(__name__)


@app.get("/ping")
def ping():
    return probe(request.args["host"])


@app.post("/admin/ping")
@login_required
def admin_ping():
    return probe("localhost")


@app.get("/checked")
def checked():
    return checked_probe(request)
"""
TOOLS = """import os


def probe(host):
    os.system("ping " + host)


def checked_probe(request):
    login_required(request)
    probe(request.host)


def nightly():
    os.system("backup")
"""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return Repo(tmp_path_factory.mktemp("app"), {"app.py": APP, "tools.py": TOOLS})


def reaching(found):
    direct = (hit for hit in found["results"] if "via" not in hit)
    return {hit["symbol"]: [each["path"] for each in hit["reached_from"]] for hit in direct}


def test_each_place_has_the_shortest_chain_of_each_entry_point(app):
    document = report(app, "--topic=commands", "--reach", "-k0")
    [found] = document["topics"]
    assert reaching(found) == {"probe": ["/ping", "/admin/ping", "/checked"], "nightly": []}
    [first, *_] = next(hit for hit in found["results"] if hit["symbol"] == "probe")["reached_from"]
    assert (first["method"], first["certainty"]) == ("GET", "resolved")
    assert first["chain"] == [
        {"path": "app.py", "line": 9, "symbol": "ping"},
        {"path": "tools.py", "line": 5, "symbol": "probe"},
    ]
    assert "no chain is no proof" in " ".join(document["notes"])
    assert "reached_from" not in topic(app, "commands")["results"][0]


def test_without_drops_a_chain_that_has_a_guard_on_its_route_or_on_its_way(app):
    found = topic(app, "commands", "--reach", "--without=login_required")
    assert reaching(found) == {"probe": ["/ping"], "nightly": []}
    text = app.run("audit", "--topic=commands", "--reach", "--without=login_required").stdout
    assert "from GET /ping: ping > probe" in text
    assert "(no chain found)" in text


@pytest.mark.parametrize("name", ["probe", "os.system"])
def test_refs_gives_the_entry_points_of_a_function_or_of_a_librarys(app, name):
    found = json.loads(
        app.run("refs", name, "--reach", "--without=login_required", "--json").stdout
    )
    assert [each["path"] for each in found["reached_from"]] == ["/ping"]
    assert "2 entry points left out" in found["notes"][-1]


def test_refs_says_when_it_finds_no_chain(app):
    result = app.run("refs", "nightly", "--reach")
    assert (result.returncode, "No chain" in result.stdout) == (1, True)
    assert "no proof" in result.stderr
    assert_refused(app.run("refs", "probe", "--without=x"), "--reach")


def test_guards_have_their_origin_and_the_common_ones_are_named(app):
    found = topic(app, "entry-points")
    guards = {hit["entry_point"]["path"]: hit["entry_point"]["guards"] for hit in found["results"]}
    expected = {"text": "@login_required", "path": "app.py", "line": 13, "from": "handler"}
    assert guards == {"/ping": [], "/checked": [], "/admin/ping": [expected]}
    assert "@login_required on 1; none on 2" in app.run("audit", "--topic=entry-points").stdout


def test_the_page_has_the_table_by_path_with_guards_and_what_each_reaches(app):
    page = app.run("audit", "--format=html", "--topic=entry-points,commands", "-k1").stdout
    rows = [row for row in page.split("<tr>") if "<code>/" in row]
    assert [row.split("<code>")[1].split("<")[0] for row in rows] == [
        "/admin/ping",
        "/checked",
        "/ping",
    ]
    assert "@login_required" in rows[0] and "commands&nbsp;" in rows[0]


def test_an_unknown_router_and_rules_by_url_are_named(tmp_path):
    plain = Repo(tmp_path / "a", {"a.py": 'if path == "/x":\n    serve()\n'})
    assert "No router that semchan knows" in plain.run("audit", "--topic=entry-points").stdout
    plain.add(
        {"Security.java": "class S {\n  void f() {\n    http.authorizeHttpRequests(a);\n  }\n}\n"}
    )
    assert (
        "Spring Security at Security.java:3" in report(plain, "--topic=entry-points")["notes"][-1]
    )


def test_a_secret_in_a_guard_or_a_path_is_hidden(tmp_path):
    code = 'const app = express();\napp.get("/a", basic({ password: "hunter2go" }), show);\n'
    repo = Repo(tmp_path, {"a.js": code})
    for form in ("text", "json", "markdown", "html", "sarif"):
        shown = repo.run("audit", "--topic=entry-points", f"--format={form}").stdout
        assert "basic(" in shown and "hunter2go" not in shown


ROUTER = """const app = express();
app.use(session);
app.get("/a", show);
app.get("/b", show);
function show() {}
"""


def changed_routes(repo):
    results = topic(repo, "entry-points", "--diff=HEAD")["results"]
    keys = ("guards_added", "guards_removed", "removed")
    return sorted((hit["entry_point"]["path"], *map(hit.get, keys)) for hit in results)


def test_a_guard_that_came_or_went_is_one_row(tmp_path):
    repo = Repo(tmp_path, {"a.js": ROUTER})
    repo.write({"a.js": ROUTER.replace('"/a", show', '"/a", admin_view(show)')})
    assert changed_routes(repo) == [("/a", ["admin_view"], None, None)]
    text = repo.run("audit", "--diff=HEAD", "--topic=entry-points,sql,xml").stdout
    assert text.count("a.js:3") == 1 and "(guard added: admin_view)" in text
    assert "No place in the diff for: sql, xml." in text and "No good match" not in text
    repo.write(
        {"a.js": ROUTER.replace("app.use(session);\n", "").replace('app.get("/b", show);\n', "")}
    )
    assert changed_routes(repo) == [("/a", None, ["session"], None), ("/b", None, None, True)]


def test_every_changed_function_is_shown_with_checks_first_and_like_edits_folded(tmp_path):
    def code(log, check, factor):
        alike = "".join(f"def step{n}(x):\n    {log}(x)\n\n" for n in range(5))
        area = f"def area(w):\n    return w * {factor}\n\n"
        return f"{alike}{area}def parse(url):\n{check}    return url\n"

    repo = Repo(tmp_path, {"a.py": code("say", "", 2)})
    repo.write({"a.py": code("tell", "    if not is_valid(url):\n        return None\n", 3)})
    other = report(repo, "--diff=HEAD", "--topic=sql")["changes"]["other"]
    assert [(each["symbol"], each["check"], len(each["alike"])) for each in other] == [
        ("parse", "added", 0),
        ("step0", None, 4),
        ("area", None, 0),
    ]
    for form in ("text", "markdown", "html"):
        shown = repo.run("audit", "--diff=HEAD", "--topic=sql", f"--format={form}").stdout
        assert "adds a check" in shown and "4 like edits" in shown and "area" in shown


def test_constant_calls_fold_in_a_review_but_stay_in_json(tmp_path):
    repo = Repo(tmp_path, {"a.py": "x = 1\n"})
    repo.add(
        {
            "m.py": "".join(
                f'def up{n}(cursor):\n    cursor.execute("DROP t{n}")\n' for n in range(6)
            )
        }
    )
    assert "6 constant folded" in repo.run("audit", "--diff=HEAD", "--topic=sql").stdout
    assert len(topic(repo, "sql", "--diff=HEAD")["results"]) == 6


def test_a_removed_authorization_is_under_no_other_topic(tmp_path):
    code = "class A\n{\n    [Authorize(Policy = Policies.Admin)]\n    public void F() { }\n}\n"
    repo = Repo(tmp_path, {"a.cs": code})
    repo.write({"a.cs": code.replace("Policies.Admin", "Rules.Any")})
    assert topic(repo, "headers", "--diff=HEAD")["total"] == 0
    assert topic(repo, "authorization", "--diff=HEAD")["total"] == 2


def test_a_baseline_with_one_place_for_a_line_knows_all_of_its_routes(tmp_path):
    code = '@app.route("/a", methods=["GET", "POST"])\ndef a():\n    pass\n'
    repo, old = Repo(tmp_path / "repo", {"a.py": code}), tmp_path / "old.json"
    document = report(repo, "--topic=entry-points")
    del document["topics"][0]["results"][1:]
    old.write_text(json.dumps(document))
    found = topic(repo, "entry-points", "--baseline", old)
    assert (found["total"], found["known"]) == (0, 2)
