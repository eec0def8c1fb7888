import subprocess
import sys

import pytest

from semchan.search import grouping, rescoring
from semchan.search.request import Question
from semchan.search.rescoring import DEEP, NORMAL
from tests.search.test_stages import chunk
from tests.support.repos import MODEL_DIR, PROJECT, assert_refused

# In the code's own words, so that the phrasebook leaves it to the transformer.
SENTENCE = "compare a password with the stored hash"


@pytest.mark.parametrize(
    ("query", "mode", "effort", "depth"),
    [
        (Question(SENTENCE), "hybrid", "normal", NORMAL),
        (Question(SENTENCE), "hybrid", "fast", None),
        (Question(SENTENCE), "keyword", "normal", None),
        (Question(SENTENCE, ("def",)), "hybrid", "normal", None),
        (Question("check a password"), "hybrid", "normal", None),
        (Question(f"{SENTENCE} " * 5), "hybrid", "normal", None),
        (Question(f"{SENTENCE} " * 5), "hybrid", "deep", DEEP),
        (Question("check_password"), "hybrid", "deep", DEEP),
    ],
)
def test_what_is_rescored(query, mode, effort, depth):
    assert rescoring.depth_for(query, mode, effort) == depth


def test_a_digest_has_the_path_and_each_identifier_once():
    lines = ["if (user.isAdmin) {", "  return user.role_2;"]
    assert rescoring.digest("a/b/c/d.js", None, lines) == "b/c/d: user is admin role"


def test_rescoring_reorders_the_first_hits_and_keeps_the_rest_behind():
    choices = grouping.merge(chunk(score, path=f"{score}.py") for score in (1.0, 0.9, 0.5, 0.49))
    mixed = rescoring.rescored(choices, [0.70, 0.80, 0.70])
    assert [choice.path for choice in mixed] == ["0.9.py", "1.0.py", "0.5.py", "0.49.py"]
    assert all(0 < choice.score <= 1 for choice in mixed)
    assert [c.score - c.rescoring for c in mixed] == pytest.approx([0.9, 1.0, 0.5, 0.49])


def test_the_better_of_a_files_two_hits_is_no_longer_the_repeat():
    choices = grouping.merge([chunk(0.8), chunk(0.79, start=50), chunk(0.78, path="b.py")])
    mixed = rescoring.rescored(choices, [0.70, 0.70, 0.71])
    assert [(c.path, c.passage.start_line) for c in mixed] == [
        ("a.py", 50),
        ("b.py", 1),
        ("a.py", 1),
    ]


def is_rescored(answer):
    assert len(answer["results"]) > 1
    for hit in answer["results"]:
        assert sum(hit["explain"].values()) == pytest.approx(hit["score"], abs=2e-3)
    return "rescoring" in answer["results"][0]["explain"]


def test_the_built_file_rescores_and_explains_it(shared_repo, endpoint):
    first = shared_repo.answer(SENTENCE, "--explain")
    assert is_rescored(first)
    assert shared_repo.answer(SENTENCE, "--explain") == first  # now from the cache
    assert not is_rescored(shared_repo.answer(SENTENCE, "--explain", "--fast"))
    assert is_rescored(shared_repo.answer("password", "--explain", "--deep"))
    assert not is_rescored(shared_repo.answer(SENTENCE, "--explain", env=endpoint.env))
    assert "granite-small" in shared_repo.run("download").stdout
    assert_refused(shared_repo.run("grep", SENTENCE, "--model-dir=app"), "semchan download")


def test_without_the_weights_it_works_and_says_once_how_to_get_them(
    shared_repo, own_home, monkeypatch
):
    monkeypatch.setenv("SEMCHAN_HOME", str(own_home))

    def run(*flags):
        command = [sys.executable, "-m", "semchan", "grep", SENTENCE, shared_repo.root, "--explain"]
        return subprocess.run(
            [*command, *flags], cwd=PROJECT, capture_output=True, text=True, check=True
        )

    assert ["semchan download" in run().stderr for _ in range(2)] == [True, False]
    assert "rescoring" in run("--model-dir", MODEL_DIR).stdout
