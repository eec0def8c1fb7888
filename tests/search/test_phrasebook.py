"""The phrasebook adds the code's words to a question in plain words, and to nothing else."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from semchan.errors import EmbedError
from semchan.search import phrasebook
from semchan.search.rescoring import Rescorer
from tests.support.indexes import ask, workspace_of
from tests.support.repos import MODEL_DIR, PROJECT
from tools.phrasebook import digest, phrasings, read_rows

QUESTION = "let people prove who they are with a secret word"
REMEDY = "the rows or a model have changed; run `make phrasebook`"


@pytest.fixture(scope="module")
def workspace(shared_repo):
    return workspace_of(shared_repo, model_dir=str(MODEL_DIR))


@pytest.mark.parametrize("flags", [[], ["--fast"]])
def test_everyday_words_find_the_code(shared_repo, flags):
    answer = shared_repo.answer(QUESTION, *flags)
    assert answer["results"][0]["path"] == "app/accounts.py"
    assert "password" in answer["terms"]


def test_no_expand_asks_the_question_as_it_stands(shared_repo):
    answer = shared_repo.answer(QUESTION, "--no-expand", "--explain")
    assert "app/accounts.py" not in [hit["path"] for hit in answer["results"]]
    assert (answer["terms"], "expansion" in answer) == ([], False)


@pytest.mark.parametrize(
    "text",
    [
        "throttle",
        "TooManyRequests",
        "counter.increment",
        "who sets retry_after for a visitor",
        "visitor.*banned",
        r"too\s+many",
        "visitor|guest",
        "^ban visitor",
        "if visitor == banned: turn away",
        "ban(visitor)",
        "if (banned) {\n  leave\n}",
    ],
)
def test_identifiers_regexes_and_code_are_never_expanded(workspace, text):
    answer = ask(workspace, text)
    assert answer.source is None
    assert answer == ask(workspace, text, expand=False)


@pytest.mark.parametrize("options", [{"regex": "def "}, {"mode": "keyword"}])
def test_nor_is_a_search_by_pattern_or_by_words(workspace, options):
    assert ask(workspace, QUESTION, **options).source is None


def test_nor_is_an_example_or_a_search_through_an_endpoint(shared_repo, endpoint):
    similar = json.loads(
        shared_repo.run("similar", "app/images.py:1", "--json", "--explain").stdout
    )
    assert "expansion" not in similar
    assert "expansion" not in shared_repo.answer(QUESTION, "--explain", env=endpoint.env)


@pytest.mark.parametrize("text", ["sign in with GitHub", "turn away the pushy visitor(s)"])
def test_a_products_name_or_a_plural_is_still_plain_words(workspace, text):
    assert ask(workspace, text).source.name == "phrasebook"


def test_fast_and_an_install_without_the_transformer_use_the_word_table(
    shared_repo, workspace, monkeypatch
):
    both = ask(workspace, QUESTION)
    monkeypatch.delattr(Rescorer, "_encoder")
    fast = ask(workspace, QUESTION, effort="fast")
    assert fast.source.name == "phrasebook"
    assert fast.source != both.source
    assert ask(workspace_of(shared_repo), QUESTION) == fast


def test_a_question_that_the_phrasebook_has_bridged_is_not_rescored(workspace):
    def is_rescored(**options):
        answer = ask(workspace, QUESTION, **options)
        assert len(answer.hits) > 1
        return "rescoring" in answer.hits[0].shares

    assert not is_rescored()
    assert is_rescored(effort="deep")


def test_one_line_teaches_a_few_terms_that_the_hits_contain(shared_repo):
    answer = shared_repo.answer(QUESTION)
    text = "\n".join(hit["text"] for hit in answer["results"]).lower()
    assert 0 < len(answer["terms"]) <= 8
    assert [term for term in answer["terms"] if term.lower() not in text] == []
    assert set(answer["terms"]).isdisjoint(QUESTION.split())
    result = shared_repo.run("grep", QUESTION)
    assert [line for line in result.stderr.splitlines() if "terms" in line] == [
        f"semchan: added terms in these hits: {', '.join(answer['terms'])}"
    ]
    assert "terms" not in result.stdout


def test_explain_shows_the_nearest_rows(shared_repo):
    rows = {f"{name}: {words}" for each in read_rows().values() for name, words, *_ in each}
    shown = shared_repo.answer(QUESTION, "--explain")["expansion"]
    assert (shown["source"], len(shown["evidence"])) == ("phrasebook", 3)
    assert rows.issuperset(shown["evidence"])
    assert shared_repo.run("grep", QUESTION, "--explain").stdout.splitlines()[:4] == [
        f"# terms from the phrasebook, at strength {shown['strength']:.2f}",
        *(f"#   {row}" for row in shown["evidence"]),
    ]


@pytest.mark.parametrize("effort", ["fast", "normal"])
def test_off_topic_queries_stay_flagged(workspace, effort):
    queries = ["pizza dough", *(PROJECT / "tools/quality/off_topic.txt").read_text().splitlines()]

    def confident(expand):
        answers = (ask(workspace, text, effort=effort, expand=expand) for text in queries)
        return {answer.query for answer in answers if answer.hits and not answer.relaxed}

    assert confident(expand=True) == confident(expand=False) == set()


def test_the_keys_are_those_of_the_rows():
    files = read_rows()
    with open(phrasebook.KEYS_PATH, "rb") as file:
        header, rest = json.loads(file.readline()), file.read()
    assert list(header["files"].items()) == [(n, len(rows)) for n, rows in files.items()], REMEDY
    assert header["digest"] == digest([t for rows in files.values() for t in phrasings(rows)]), (
        REMEDY
    )
    assert len(rest) == header["dimensions"] * (4 + sum(header["files"].values())), REMEDY


def test_damaged_keys_get_a_remedy(workspace, tmp_path, monkeypatch):
    (tmp_path / "keys.bin").write_bytes(Path(phrasebook.KEYS_PATH).read_bytes()[:10_001])
    monkeypatch.setattr(phrasebook, "KEYS_PATH", str(tmp_path / "keys.bin"))
    with pytest.raises(EmbedError, match="phrasebook is damaged"):
        ask(workspace, QUESTION)


def test_a_wheel_has_the_phrasebook(tmp_path):
    # A build leaves files beside its source, so it gets a copy.
    shutil.copytree(PROJECT / "semchan", tmp_path / "semchan")
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(PROJECT / name, tmp_path)
    flags = "--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"
    subprocess.run([sys.executable, "-m", "pip", "wheel", *flags, "."], cwd=tmp_path, check=True)
    [wheel] = tmp_path.glob("*.whl")
    wanted = ["keys.bin", *(f"rows/{name}" for name in read_rows())]
    with zipfile.ZipFile(wheel) as archive:
        assert set(archive.namelist()) >= {f"semchan/search/phrasebook/{name}" for name in wanted}


def test_a_change_is_not_expanded_and_a_title_less_than_a_question(shared_repo):
    def strength(query):
        return shared_repo.answer(query, "--explain").get("expansion", {}).get("strength", 0)

    change, title, question = map(
        strength, ("fix guessing logins", "slow guessing logins", "how is guessing logins slowed")
    )
    assert change == 0 < title < question
