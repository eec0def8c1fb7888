"""Hits that name their definition, and the commands outline and refs."""

import json

import pytest

from tests.support.repos import SAMPLE, Repo, assert_refused
from tests.support.servers import stdio_server

API = """import store

class Api:
    @guarded
    def erase(self, key):
        return store.erase(key)

def handle(request):
    # erase it
    return Api().erase(request.key)

def route(request):
    return handle(request) or retry(request)

def retry(request):
    return route(request)
"""
FILLER = "".join(
    f"def total_{n}(cart):\n    cart.tax += {n}\n    return cart.sum\n\n" for n in range(9)
)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    files = {
        "api.py": API,
        "store.py": "def erase(key):\n    del ITEMS[key]\n\nITEMS = {}\nerased = erase(0)\n",
        "shop.py": FILLER + SAMPLE["app/images.py"] + "\n" + FILLER,
        "web.js": 'app.get("/x", (req, res) => {\n  res.send(erase(req));\n});\n',
    }
    return Repo(tmp_path_factory.mktemp("app"), files)


def refs(repo, *arguments):
    return json.loads(repo.run("refs", "--json", *arguments).stdout)


@pytest.mark.parametrize("query", ["thumbnail", "shrink a picture", "resize an image"])
def test_a_hit_for_a_short_function_is_that_function(app, query):
    hit = app.answer(query)["results"][0]
    assert (hit["symbol"], hit["start_line"], hit["end_line"]) == ("thumbnail", 37, 39)


def test_a_comment_belongs_to_the_definition_below_it(tmp_path):
    code = "class A {\n  void a() {}\n\n  // Refunds the order.\n  void b() {}\n}\n"
    hit = Repo(tmp_path, {"A.java": code}).answer("refund")["results"][0]
    assert (hit["symbol"], hit["start_line"], hit["end_line"]) == ("A.b", 4, 5)


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html", "sarif"])
def test_reports_name_the_definition(tmp_path, form):
    code = SAMPLE["store/orders.go"].replace("func ", "func (s *Shop) ")
    report = Repo(tmp_path, {"a.go": code}).run("audit", "--topic=sql", f"--format={form}").stdout
    assert "Shop.FindOrders" in report


def test_outline_in_each_shape(app):
    [file] = map(json.loads, app.run("outline", "--json", "api.py").stdout.splitlines())
    assert file["path"] == "api.py"
    expected = {"name": "erase", "symbol": "Api.erase", "kind": "function"}
    assert file["definitions"][1] == expected | {"line": 5, "start_line": 4, "end_line": 6}
    assert app.run("outline", "web.js", "store.py").stdout == (
        'store.py:1:function erase 1-2\nweb.js:1:handler app.get("/x") 1-3\n'
    )
    shown = app.on_terminal("outline", "api.py", "--color=never")
    assert shown.startswith("api.py\n  3-6  class Api\n  4-6    function erase\n")


def test_refs_gives_definitions_then_uses_and_mentions_last(app):
    found = refs(app, "erase")
    assert [(d["path"], d["symbol"]) for d in found["definitions"]] == [
        ("api.py", "Api.erase"),
        ("store.py", "erase"),
    ]
    uses = [(u["path"], u["line"], u["symbol"], u["certainty"]) for u in found["uses"]]
    assert uses == [
        ("api.py", 6, "Api.erase", "resolved"),
        ("api.py", 10, "handle", "resolved"),
        ("store.py", 5, "", "resolved"),
        ("api.py", 9, "handle", "mention"),
        ("web.js", 2, 'app.get("/x")', "mention"),
    ]
    assert [u["line"] for u in found["uses"] if "in_text" in u] == [9]
    assert "2 definitions share erase" in found["notes"][0]
    assert [d["symbol"] for d in refs(app, "Api::erase()")["definitions"]] == ["Api.erase"]
    assert [d["kind"] for d in refs(app, "ITEMS")["definitions"]] == ["variable"]


def test_callers_form_a_tree_that_ends_at_a_cycle(app):
    assert app.run("refs", "handle", "--depth=20").stdout.splitlines() == [
        "api.py:8:[function handle] def handle(request):",
        "--",
        "api.py:13:[in route] return handle(request) or retry(request)",
        "  api.py:16:[in retry] return route(request)",
        "    api.py:13:[in route, callers shown elsewhere] "
        "return handle(request) or retry(request)",
    ]
    [use] = refs(app, "handle", "--depth=2")["uses"]
    assert [(caller["symbol"], "callers" in caller) for caller in use["callers"]] == [
        ("retry", False)
    ]


def test_a_constructors_callers_are_those_of_its_class(tmp_path):
    code = "class Job:\n    def __init__(self):\n        f'{spawn()}'\n\ndef main():\n    Job()\n"
    [use] = refs(Repo(tmp_path, {"a.py": code}), "spawn", "--depth=2")["uses"]
    assert [caller["symbol"] for caller in use["callers"]] == ["main"]


def test_a_vast_tree_is_bounded_and_says_so(tmp_path):
    code = "def f():\n" + "    log()\n" * 30_000 + "def g():\n" + "    f()\n" * 99
    found = refs(Repo(tmp_path, {"a.py": code}), "log", "--depth=3")
    assert (len(found["uses"]), found["total"]) == (20_000, 30_000)
    assert (len(found["uses"][0]["callers"]), found["uses"][0]["omitted_callers"]) == (25, 74)
    assert "stopped at the limit" in " ".join(found["notes"])


def test_refs_that_cannot_be_answered(app):
    assert app.run("refs", "xqzvbn").returncode == 1
    assert_refused(app.run("refs"), "no name")
    assert_refused(app.run("refs", "who calls erase"), "not a name")


@pytest.mark.parametrize("command", [["outline"], ["refs", "req"], ["grep", "-e", "req"]])
def test_a_hostile_symbol_stays_text(tmp_path, command):
    repo = Repo(tmp_path, {"a.js": 'app.get("\x1b[2J\u202e", (req) => {\n  go(req);\n});\n'})
    shown = repo.on_terminal(*command)
    assert "\\x1b[2J\\u202e" in shown
    assert "\x1b[2J" not in shown


def test_similar_takes_its_size_from_the_index(repo):
    repo.add({"long.py": "def long():\n" + "    step()\n" * 99})
    repo.run("index", "--chunk-lines=8")
    assert json.loads(repo.run("similar", "--json", "long.py:12").stdout)["query"] == "long.py:9-16"


def test_interpolated_calls_are_code_and_a_question_mark_is_part_of_a_name(tmp_path):
    ruby = 'def user?\nend\ndef show\n  "#{user}" if user? # user\nend\n'
    repo = Repo(tmp_path, {"a.rb": ruby, "a.sh": 'x="$(user 1)"\necho "no user"\n'})
    uses = [(use["path"], use["line"], "in_text" in use) for use in refs(repo, "user")["uses"]]
    assert uses == [("a.rb", 4, False), ("a.sh", 1, False), ("a.sh", 2, True)]


def test_callers_are_followed_through_a_wrapped_function(tmp_path):
    code = "const save = logged(async (req) => {\n  wipe(req);\n});\nrouter.post('/x', save);\n"
    [use] = refs(Repo(tmp_path, {"a.js": code}), "wipe", "--depth=2")["uses"]
    assert (use["symbol"], [caller["line"] for caller in use["callers"]]) == ("save", [4])


def test_a_huge_file_is_outlined_in_part_and_says_so(repo):
    repo.add({"huge.js": "".join(f"function f{n}(value) {{}}\n" for n in range(100_001))})
    result = repo.run("refs", "f99999")
    assert "[function f99999]" in result.stdout
    assert "only in the first part of huge.js" in result.stderr


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rs", "macro_rules! target {\n    () => {};\n}\n"),
        ("a.java", 'class A {\n  @Get("x") List<B> target() {\n    a.target();\n  }\n}\n'),
        ("a.go", "func (s *S) target() {\n\treturn target()\n}\n"),
        ("a.php", "<?php\n/*\n * target */ function target() {\n}\n"),
    ],
)
def test_a_definition_is_found_among_uses(repo, name, text):
    repo.add({name: text})
    assert len(json.loads(repo.run("refs", "--json", "target").stdout)["definitions"]) == 1


UPLOADS = """package uploads

func ReadUpload(name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(root, name))
}

// The caller has checked the name.
// It is relative to the root.
func RemoveUpload(name string) error {
	return os.Remove(filepath.Join(root, name))
}
"""


def test_a_hit_of_two_functions_is_named_after_the_better_and_shows_both(tmp_path):
    repo, query = Repo(tmp_path, {"a.go": UPLOADS}), "delete an uploaded file"
    [hit] = repo.answer(query)["results"]
    assert (hit["symbol"], hit["others"]) == ("RemoveUpload", [{"symbol": "ReadUpload", "line": 3}])
    assert hit["line"] in (9, 10)
    screen = repo.on_terminal("grep", query, "--color=never")
    assert "RemoveUpload, with ReadUpload" in screen
    assert "func ReadUpload" in screen
    with stdio_server(repo) as server:
        assert "RemoveUpload, with ReadUpload" in server.text("search", query=query)
