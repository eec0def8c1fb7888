import json

import pytest

from tests.support.audits import lines, report, topic
from tests.support.repos import Repo, assert_refused

QUERIES = "".join(
    f'def count_{n}(cursor):\n    cursor.execute("SELECT count(*) FROM t{n}")\n\n\n'
    for n in range(40)
)
FLASK = """from flask import Flask, request

app = Flask(__name__)


@app.get("/orders")
@login_required
def orders():
    return fetch_remote(request.args["url"])


@app.route("/orders/<id>", methods=["POST", "DELETE"])
def erase(id):
    # @login_required
    cursor.execute("DELETE FROM orders WHERE id = " + id)
"""
CLIENT = """import requests


def fetch_remote(url):
    return requests.get(url, timeout=3)


def unrelated(cursor, name):
    cursor.execute("SELECT 1 FROM things WHERE name = " + name)
"""
ROUTES = {
    "web/app.py": FLASK,
    "routes/web.php": "<?php\nRoute::post('/books/{id}', [BookController::class, 'update']);\n"
    "Route::get('/books', [BookController::class, 'index']);\n",
    "app/BookController.php": "<?php\nclass BookController\n{\n    public function update($id)\n"
    "    {\n        login_required();\n    }\n\n    public function index()\n    {\n    }\n}\n",
    "server.go": 'package main\n\nimport "net/http"\n\nfunc serve(mux *http.ServeMux) {\n'
    '\tmux.HandleFunc("PUT /feeds", login_required(saveFeed))\n'
    '\tmux.HandleFunc("GET /health", health)\n}\n',
    "src/app/api/(v1)/teams/route.ts": "export async function POST(request) {\n  return 1;\n}\n",
    "Users.java": '@RestController\n@RequestMapping("/users")\nclass Users {\n'
    '    @GetMapping("/{id}")\n    User show(long id) {\n        return null;\n    }\n}\n',
    "Pets.cs": 'using Microsoft.AspNetCore.Mvc;\n[Route("pets")]\n'
    "class PetsController : Controller\n{\n"
    '    [HttpPost("add")]\n    public IActionResult Add()\n    {\n    }\n}\n',
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    files = ROUTES | {"web/counts.py": QUERIES, "web/client.py": CLIENT}
    return Repo(tmp_path_factory.mktemp("shop"), files)


def test_k_only_cuts_the_list_and_patterns_need_no_index(shop):
    everything = topic(shop, "sql")
    assert everything["total"] == len(everything["results"]) == 42
    [five] = report(shop, "--topic=sql")["topics"]
    assert (five["total"], five["results"]) == (42, everything["results"][:5])
    assert "[sql] 5 of 42" in shop.run("audit", "--topic=sql").stdout
    assert shop.status()["state"] == "missing"


def test_a_built_statement_in_a_handler_comes_first_and_constants_last(shop):
    results = topic(shop, "sql")["results"]
    assert [hit["symbol"] for hit in results[:2]] == ["erase", "unrelated"]
    assert [hit["argument"] for hit in results] == ["built"] * 2 + ["constant"] * 40


def test_a_wrappers_callers_are_listed_even_if_the_filters_leave_it_out(shop):
    found = topic(shop, "outbound-requests")["results"]
    assert {(hit["symbol"], hit.get("via")) for hit in found} == {
        ("fetch_remote", None),
        ("orders", "fetch_remote"),
    }
    assert lines(topic(shop, "outbound-requests", "web/app.py")) == [("web/app.py", 9)]
    assert "(via fetch_remote)" in shop.run("audit", "--topic=outbound-requests").stdout


WRAPPED = {
    "sponge.rb": "class Sponge\n  def fetch(url)\n    Net::HTTP.get(url)\n  end\n\n"
    "  def try_fetch(url)\n    fetch(url)\n  end\nend\n",
    "jobs.rb": "def run(link, params)\n  s = Sponge.new\n  s.fetch(link)\n  params.fetch(:id)\n"
    "  s.try_fetch(link)\nend\n",
    "builder.go": "func (b *RequestBuilder) Do() error {\n\thttp.Get(b.target)\n}\n",
    "notify.go": "func notify() {\n\tNewRequestBuilder().\n\t\tWith(card{\n\t\t\tA: 1,\n"
    "\t\t}).\n\t\tDo()\n\tonce.Do(setUp)\n}\n",
}


def test_a_common_name_is_a_wrapper_only_on_its_owner_and_wrappers_nest(tmp_path):
    found = topic(Repo(tmp_path, WRAPPED), "outbound-requests")["results"]
    assert {(hit["path"], hit["line"], hit["via"]) for hit in found if "via" in hit} == {
        ("sponge.rb", 7, "fetch"),
        ("jobs.rb", 3, "fetch"),
        ("jobs.rb", 5, "try_fetch"),
        ("notify.go", 6, "Do"),
    }


def routes(found):
    fields = (hit["entry_point"] for hit in found["results"])
    return sorted(f"{each['method']} {each['path']} {each['handler']}" for each in fields)


def test_entry_points_have_method_path_and_handler(shop):
    assert routes(topic(shop, "entry-points")) == [
        "DELETE /orders/<id> erase",
        "GET /books BookController.index",
        "GET /health health",
        "GET /orders orders",
        "GET /users/{id} Users.show",
        "POST /api/teams POST",
        "POST /books/{id} BookController.update",
        "POST /orders/<id> erase",
        "POST /pets/add PetsController.Add",
        "PUT /feeds saveFeed",
    ]


def test_without_reads_the_route_and_its_handler(shop):
    document = report(shop, "--topic=entry-points", "--without=login_required", "-k0")
    [found] = document["topics"]
    dropped = set(routes(topic(shop, "entry-points"))) - set(routes(found))
    assert {each.split()[-1] for each in dropped} == {"orders", "BookController.update", "saveFeed"}
    assert found["guarded"] == 3


def test_the_page_has_true_totals_and_every_entry_point(shop):
    page = shop.run("audit", "--format=html", "--topic=sql,entry-points", "-k1").stdout
    assert '<td class="total">42</td>' in page
    assert "The table of 10 entry points" in page
    assert shop.run("audit", "--format=html", "--topic=sql", "-k0").stdout.count("<article") == 10


def test_ones_own_patterns_and_signs_are_exhaustive(tmp_path):
    calls = "".join(f"legacy_pay({n})\n" for n in range(300))
    repo = Repo(tmp_path / "repo", {"a.py": calls, "b.js": calls, "tests/c.py": "legacy_pay(1)\n"})
    (tmp_path / "own").mkdir()
    (tmp_path / "own/js.toml").write_text("types = ['js']\n[[filed]]\nregex = 'pay\\(29\\d'")
    (tmp_path / "list.toml").write_text(
        "patterns_from = 'own'\n"
        "[[topic]]\nid = 'all'\nqueries = 'pay'\npatterns = ['legacy_pay\\(']\n"
        "[[topic]]\nid = 'py'\npatterns = [{ regex = '_pay', types = ['python'], unless = '7' }]\n"
        "[[topic]]\nid = 'signs'\nqueries = 'pay'\nsigns = ['legacy_pay(']\n"
        "[[topic]]\nid = 'filed'\n"
    )
    topics = report(repo, "--checklist", tmp_path / "list.toml")["topics"]
    totals = {each["id"]: each["total"] for each in topics}
    assert totals == {"all": 601, "py": 244, "signs": 601, "filed": 10}


def test_a_bad_pattern_is_refused_before_any_indexing(repo, tmp_path):
    (tmp_path / "list.toml").write_text("[[topic]]\nqueries = 'a'\npatterns = ['foo(']")
    assert_refused(repo.run("audit", "--checklist", tmp_path / "list.toml"), "foo(", "unclosed")
    assert_refused(repo.run("audit", "--without=a)"), "a)")
    assert repo.status()["state"] == "missing"


def test_raw_output_and_hashing_are_found_among_other_code(tmp_path):
    fields = "".join(f"        $user->field{n} = $data['field{n}'];\n" for n in range(20))
    files = {
        "show.blade.php": "<h1>{{ $book->name }}</h1>\n<p>{!! $book->description !!}</p>\n",
        "Users.php": f"<?php\nfunction store($data)\n{{\n{fields}    Hash::make($password);\n}}\n",
    }
    repo = Repo(tmp_path, files)
    assert lines(topic(repo, "html-output")) == [("show.blade.php", 2)]
    assert lines(topic(repo, "passwords")) == [("Users.php", 24)]


def test_topics_are_listed_as_json(shared_repo):
    listed = json.loads(shared_repo.run("audit", "--list-topics", "--format=json").stdout)
    assert {"id": "sql", "cwe": 89}.items() <= next(
        each for each in listed["topics"] if each["id"] == "sql"
    ).items()
