"""The command refs: how a name is given, what is left out, and where a tree stops."""

import cProfile
import json

import pytest

from semchan.names.references import ReferenceRequest, find_references
from tests.support.audits import topic
from tests.support.indexes import workspace_of
from tests.support.repos import Repo, assert_refused
from tests.support.servers import stdio_server

FILES = {
    "app/monolith.py": "def create_snapshot(url):\n    load(url)\n",
    "app/singlefile.py": "def create_snapshot(url):\n    pass\n",
    "app/tasks.py": "from app import monolith, singlefile\n\n"
    "def one(url):\n    monolith.create_snapshot(url)\n\n"
    "def two(url):\n    singlefile.create_snapshot(url)\n\n"
    "def three(tool):\n    tool.create_snapshot(1)\n    renamed_away()\n",
    "app/checks.py": "import subprocess\n\ndef parse(r):\n    pass\n\n"
    "def check(r):\n    parse(r)\n\ndef build(c):\n    subprocess.run(c, check=True)\n",
    "Makefile": "lint:\n\truff check .\n",
}


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return Repo(tmp_path_factory.mktemp("app"), FILES)


def refs(repo, *arguments, **options):
    return json.loads(repo.run("refs", "--json", *arguments, **options).stdout)


@pytest.mark.parametrize(
    "name",
    [
        "monolith.create_snapshot",
        "app.monolith.create_snapshot",
        "app/monolith.py:create_snapshot",
        "./monolith.py:create_snapshot()",
    ],
)
def test_a_module_or_a_file_picks_one_of_the_namesakes(app, name):
    found = refs(app, name)
    assert [each["path"] for each in found["definitions"]] == ["app/monolith.py"]
    uses = [(use["symbol"], use["certainty"]) for use in found["uses"]]
    assert (uses, found["elsewhere"]) == ([("one", "resolved"), ("three", "possible")], 1)
    assert "1 line left out" in found["notes"][0]


def test_all_lists_the_uses_that_mean_something_else(app):
    last = refs(app, "monolith.create_snapshot", "--all")["uses"][-1]
    assert (last["symbol"], last["means"]) == ("two", "app/singlefile.py:create_snapshot")
    assert "[in three, possible]" in app.run("refs", "monolith.create_snapshot").stdout


def test_a_filter_narrows_the_uses_but_not_what_they_mean(app):
    found = refs(app, "monolith.create_snapshot", "app/tasks.py")
    assert [use["certainty"] for use in found["uses"]] == ["resolved", "possible"]


def test_a_name_that_nothing_defines_is_said_to_be_so(app):
    found = refs(app, "renamed_away")
    assert [use["certainty"] for use in found["uses"]] == ["possible"]
    assert "nothing here defines renamed_away" in found["notes"][0]
    assert_refused(app.run("refs", "gone.py:one"), "gone.py is not a searched file")


def test_a_keyword_or_another_language_is_no_caller(app):
    [use] = refs(app, "parse", "--depth=3")["uses"]
    assert (use["symbol"], "callers" in use) == ("check", False)


def test_a_tree_does_not_climb_through_a_guess_and_says_where_it_stopped(tmp_path):
    model = "class Page:\n    def save(self):\n        load_page()\n\ndef load_page():\n    pass\n"
    few = "def edit(thing):\n    thing.save()\n\ndef view():\n    edit(1)\n"
    repo = Repo(tmp_path, {"a.py": model + few, "b.js": "function f() { form.save(); }\n"})
    assert repo.run("refs", "load_page", "--depth=8").stdout.splitlines()[2:] == [
        "a.py:3:[in Page.save] load_page()",
        "  a.py:8:[in edit, possible, not followed] thing.save()",
    ]
    repo.add({"c.py": "def many(x):\n" + "    x.save()\n" * 9})
    last = repo.run("refs", "load_page", "--depth=8").stdout.splitlines()[-1]
    assert last == "  and 10 possible, by the common name save"


def test_a_tree_climbs_through_an_interface(tmp_path):
    code = (
        "interface Job {\n  void run();\n}\nclass Purge implements Job {\n"
        "  public void run() {\n    wipe();\n  }\n  void wipe() {}\n}\n"
        "class Main {\n  void start(Job job) {\n    job.run();\n  }\n"
        "  void main() {\n    start(null);\n  }\n}\n"
    )
    [use] = refs(Repo(tmp_path, {"Main.java": code}), "wipe", "--depth=5")["uses"]
    [caller] = use["callers"]
    assert (caller["certainty"], caller["callers"][0]["symbol"]) == ("possible", "Main.main")


def test_edits_and_commits_are_seen_with_no_index(tmp_path):
    repo = Repo(tmp_path, FILES)
    repo.commit()
    repo.write({"app/tasks.py": "from app.monolith import create_snapshot as shot\nshot(1)\n"})
    name = "monolith.create_snapshot"
    assert [use["line"] for use in refs(repo, name)["uses"]] == [2, 1]
    assert [use["line"] for use in refs(repo, name, "--rev=HEAD")["uses"]] == [4, 10]
    assert repo.status()["state"] == "missing"


def test_an_agent_gets_the_same_certainty(app):
    with stdio_server(app) as server:
        answer = server.tool("semchan_references", name="monolith.create_snapshot")
    uses = answer["structuredContent"]["uses"]
    assert [use["certainty"] for use in uses] == ["resolved", "possible"]
    assert "tool.create_snapshot(1)" in answer["content"][0]["text"].partition("Possible:")[2]


def test_a_wrappers_callers_are_found_however_long_the_innermost_is(tmp_path):
    process = (
        'package process\n\nimport "os/exec"\n\n'
        "func ExecDirEnv(dir, desc string, env []string, program string, args ...string) {\n"
        "\tcmd := exec.Command(program, args...)\n" + "\tstep()\n" * 40 + "}\n\n"
        "func ExecDir(dir, desc, program string, args ...string) {\n"
        "\tExecDirEnv(dir, desc, nil, program, args...)\n}\n\n"
        "func Exec(desc, program string, args ...string) {\n"
        '\tExecDir("", desc, program, args...)\n}\n'
    )
    user = (
        'package db\n\nimport (\n\t"database/sql"\n\n\t"example.org/app/process"\n)\n\n'
        'func mirror(db *sql.DB, r Repo) {\n\tprocess.Exec("sync", "git", "fetch", r.URL)\n'
        '\tdb.Exec("select 1")\n}\n'
    )
    files = {"go.mod": "module example.org/app\n", "process/a.go": process, "db/b.go": user}
    found = topic(Repo(tmp_path, files), "commands")["results"]
    assert sorted((hit["symbol"], hit.get("via", "")) for hit in found) == [
        ("Exec", "ExecDir"),
        ("ExecDir", "ExecDirEnv"),
        ("ExecDirEnv", ""),
        ("mirror", "Exec"),
    ]


NAMESAKES = {
    "py": lambda n: (
        f"class C{n}(Base):\n    def fetch(self, x):\n        self.fetch(1)\n"
        f"        x.fetch(C{n}().fetch(2))\n"
    ),
    "go": lambda n: (
        f"package a\ntype C{n} struct{{}}\nfunc (c *C{n}) fetch(x Any) {{\n"
        "\tc.fetch(1)\n\tx.y().fetch(2)\n}\n"
    ),
    "java": lambda n: (
        f"class C{n} extends C0 {{\n  void fetch(C0 x) {{\n    fetch(1);\n"
        "    x.fetch(2);\n  }\n}\n"
    ),
}


@pytest.mark.parametrize("ending", NAMESAKES)
@pytest.mark.parametrize("name", ["fetch", "C7.fetch"])
def test_twice_the_namesakes_take_at_most_twice_the_calls(tmp_path, ending, name):
    def calls(count):
        files = {f"c{n}.{ending}": NAMESAKES[ending](n) for n in range(count)}
        workspace = workspace_of(Repo(tmp_path / str(count), files))
        with cProfile.Profile() as profile:
            assert find_references(workspace, ReferenceRequest(name, depth=2)).total >= count
        return sum(entry.callcount for entry in profile.getstats())

    calls(10)  # the first run compiles patterns
    assert calls(600) < 2.1 * calls(300)


def test_a_terminal_shows_only_the_first_mentions(tmp_path):
    repo = Repo(tmp_path, {"a.py": "def work():\n    pass\n" + "# work\n" * 9})
    assert "and 4 more mentions" in repo.on_terminal("refs", "work")
    assert repo.run("refs", "work").stdout.count("comment or string") == 9
