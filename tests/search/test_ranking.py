import random
from itertools import combinations

import pytest

from semchan.matching.passages import MAX_HIT_LINES
from semchan.text.words import terms
from tests.support.indexes import ask, found_paths, random_code, workspace_of
from tests.support.repos import SAMPLE, Repo


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("rate limiting", "app/throttle.py"),
        ("shrink a picture", "app/images.py"),
        ("login credentials", "app/accounts.py"),
        ("database lookup of purchases", "store/orders.go"),
    ],
)
def test_meaning_alone_finds_code_that_shares_no_word_with_the_query(shared_repo, query, path):
    assert not set(terms(query).split()) & set(terms(f"{path} {SAMPLE[path]}").split())
    workspace = workspace_of(shared_repo)
    assert found_paths(workspace, query)[0] == path
    assert found_paths(workspace, query, mode="vector")[0] == path
    assert found_paths(workspace, query, mode="keyword") == []


@pytest.mark.parametrize("query", ["xqzvbn plorfk", "volcano eruption", "???", '"" AND NOT *'])
def test_nonsense_finds_nothing_and_says_what_was_searched(shared_repo, query):
    answer = ask(workspace_of(shared_repo), query, prefixes=("store", "config.yml"))
    assert answer.hits == []
    assert "skipped 1 config" in answer.notes[0]
    assert "no match in 1 file" in answer.notes[-1]


@pytest.mark.parametrize("name", ["zqxjk", "zq_xjk9", "A" + "VeryLongName" * 12, "密码"])
def test_an_exact_identifier_is_always_found(repo, name):
    repo.add({"app/odd.py": SAMPLE["app/images.py"] + f"call({name})\n"})
    answer = ask(workspace_of(repo), name)
    assert "app/odd.py" in [hit.path for hit in answer.hits if name in hit.key_text]
    assert not answer.relaxed


def test_a_definition_comes_before_any_number_of_uses(repo):
    repo.add({f"use{n}.py": "load_widget(load_widget(widget))\n" for n in range(250)})
    repo.add({"z.py": SAMPLE["app/images.py"] + "def load_widget():\n    pass\n"})
    hit = ask(workspace_of(repo), "load_widget").hits[0]
    assert (hit.path, hit.key_text) == ("z.py", "def load_widget():")


def test_a_definition_comes_first_in_front_end_code_too(repo):
    uses = "export function get(api) {\n  if (api.use) return useApi(api);\n}\n"
    repo.add({f"server/api{n}.ts": uses * 9 for n in range(12)})
    repo.add({"src/components/hooks.tsx": "export function useApi() {}\n"})
    assert ask(workspace_of(repo), "useApi").hits[0].path == "src/components/hooks.tsx"


def test_the_cutoff_relaxes_once_within_a_bound(shared_repo):
    workspace, query = workspace_of(shared_repo), "shrink a picture"
    distance = ask(workspace, query).hits[0].distance
    assert not ask(workspace, query, max_distance=distance + 0.01).relaxed
    relaxed = ask(workspace, query, max_distance=distance - 0.02)
    assert relaxed.relaxed
    assert "relaxed" in relaxed.notes[-1]
    assert ask(workspace, query, max_distance=distance - 0.02, relax=False).hits == []
    assert ask(workspace, query, max_distance=distance - 0.2).hits == []


def test_enforcing_code_comes_first_unless_the_query_asks_otherwise(tmp_path):
    places = ["lib/a.js", "test/a.js", "examples/a.js", "lib/a.jsx"]
    workspace = workspace_of(Repo(tmp_path, dict.fromkeys(places, SAMPLE["web/mailer.js"])))
    assert found_paths(workspace, "send email")[0] == "lib/a.js"
    assert found_paths(workspace, "test that sends email")[0] == "test/a.js"


def test_one_word_of_many_counts_for_less_than_all_of_them(shared_repo):
    workspace = workspace_of(shared_repo)
    whole, part = (
        ask(workspace, query).hits[0] for query in ("thumbnail", "shrink a photo to a thumbnail")
    )
    assert whole.path == part.path == "app/images.py"
    assert part.shares["words"] < whole.shares["words"] / 2


def test_equal_scores_go_by_path(tmp_path):
    names = [f"{number}.zig" for number in range(70001, 70009)]
    workspace = workspace_of(
        Repo(tmp_path, {name: SAMPLE["app/images.py"] + "\n" * n for n, name in enumerate(names)})
    )
    assert found_paths(workspace, "thumbnail") == names


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    rng = random.Random(0)
    files = {f"src/m{n}.py": random_code(rng, 25) for n in range(60)}
    files["weak/only.rb"] = "def tally\n  count += save(1)\nend\n"
    return workspace_of(Repo(tmp_path_factory.mktemp("large"), files)), files


@pytest.mark.parametrize("top", [1, 10, 200, 0])
def test_snippets_are_true_bounded_apart_and_as_many_as_asked(large, top):
    workspace, files = large
    answer = ask(workspace, "save the invoice", top=top)
    assert (len(answer.hits) == top and answer.more) if top else not answer.more
    assert [hit.score for hit in answer.hits] == sorted(
        (h.score for h in answer.hits), reverse=True
    )
    for hit in answer.hits:
        assert hit.lines == files[hit.path].split("\n")[hit.start_line - 1 : hit.end_line]
        assert hit.start_line <= hit.line <= hit.end_line < hit.start_line + MAX_HIT_LINES
        assert sum(hit.shares.values()) == pytest.approx(hit.score, abs=1e-3)
    for a, b in combinations(answer.hits, 2):
        assert a.path != b.path or a.end_line < b.start_line or b.end_line < a.start_line


@pytest.mark.parametrize(
    "narrowing",
    [{"prefixes": ("weak",)}, {"types": ("rb",)}, {"types_not": ("py",)}, {"iglobs": ("*.RB",)}],
)
def test_a_filter_never_costs_a_match(large, narrowing):
    assert "weak/only.rb" not in found_paths(large[0], "save", top=50)
    assert found_paths(large[0], "save", **narrowing) == ["weak/only.rb"]
