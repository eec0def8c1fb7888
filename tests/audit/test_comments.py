"""A comment neither hides a call nor guards one."""

import json

import pytest

from tests.support.audits import lines, report, topic
from tests.support.repos import Repo

CALLS = {
    "a.go": 'func f() {\n\t/* #nosec */ exec.Command("sh", x)\n'
    '\t/*\n\texec.Command("a", x)\n\t*/\n}\n',
    "b.js": 'import { execSync } from "child_process";\nclass A {\n'
    "  #run(cmd) { return execSync(cmd); }\n  b() {} // execSync(cmd)\n}\n",
    "c.c": "#define RUN(x) system(x)\n/*\nsystem(y);\n*/\n",
    "d.py": 'page = f"""\n{os.popen(x)}\nos.popen(y)\n"""\n"""os.popen(z)"""\n',
}
ROUTES = {
    "a.py": """@app.get("/trailing")
def trailing():
    os.system(x)  # check_permission

@app.get("/docstring")
def docstring():
    'Call check_permission first.'
    os.system(x)

@app.get("/real")
def real():
    require("check_permission")
    os.system(x)
""",
    "b.js": 'app.get("/block", /* check_permission, */ show);\n'
    'app.get("/on", check_permission, show);\n',
}


def test_only_live_calls_are_listed(tmp_path):
    found = topic(Repo(tmp_path, CALLS), "commands")
    calls = [place for place in lines(found) if place != ("b.js", 1)]
    assert calls == [("a.go", 2), ("b.js", 3), ("c.c", 1), ("d.py", 2)]


def test_a_guard_in_a_comment_guards_nothing(tmp_path):
    repo = Repo(tmp_path, ROUTES)
    routes = topic(repo, "entry-points", "--without=check_permission")
    paths = {place["entry_point"]["path"] for place in routes["results"]}
    assert (paths, routes["guarded"]) == ({"/trailing", "/docstring", "/block"}, 2)
    assert lines(topic(repo, "commands", "--without=check_permission")) == [
        ("a.py", 3),
        ("a.py", 8),
    ]


def test_a_place_found_by_meaning_is_not_guarded_by_a_comment(tmp_path):
    code = "def login(user, password):\n    # check_permission\n    authenticate(user, password)\n"
    (checklist := tmp_path / "list.txt").write_text("login with username and password\n")
    repo = Repo(tmp_path / "repo", {"a.py": code})
    assert report(repo, "--checklist", checklist, "--without=check_permission")["topics"][0][
        "total"
    ]


@pytest.mark.parametrize("flags", [["-e", "system"], ["run a command", "--regex", "system"]])
def test_grep_drops_it_and_counts_it(tmp_path, flags):
    answer = Repo(tmp_path, ROUTES).answer(*flags, "--without=check_permission")
    assert answer["results"] == []
    assert "same definition, 2 of them only in a comment" in answer["notes"][0]


def cell(source, kind="code", **fields):
    return {"cell_type": kind, "source": source, **fields}


@pytest.mark.parametrize(
    ("cells", "indent"),
    [
        ([cell("# comment\nos.system(x)\n# os.popen(y)")], 1),
        ([cell(["Do not use os.popen(y)"], "markdown"), cell(["os.system(x)"])], None),
        ([cell(["os.system(x)"], outputs=[{"cells": [cell(["os.popen(y)"])]}])], 1),
    ],
)
def test_a_notebooks_calls_are_listed_however_it_is_saved(tmp_path, cells, indent):
    repo = Repo(tmp_path, {"a.ipynb": json.dumps({"cells": cells}, indent=indent)})
    [[match]] = [place["matches"] for place in topic(repo, "commands")["results"]]
    assert "os.system(x)" in match["text"][match["column"] - 1 :][:14]


def test_a_notebook_that_is_cut_off_keeps_its_calls_and_gets_a_note(tmp_path):
    text = json.dumps({"cells": [cell(["os.system(x)\n", "more()"])]}, indent=1)
    found = report(Repo(tmp_path, {"a.ipynb": text[: text.index("more") + 2]}), "--topic=commands")
    assert found["topics"][0]["total"] == 1
    assert found["notes"] == ["the notebook is cut off in a.ipynb, so cells may be missing"]
