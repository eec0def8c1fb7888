"""The asker's guess at the code's words: what it finds, and what a wrong one costs."""

import pytest

from semchan.embed.vector_cache import PROBE
from semchan.search.request import MOST_TERMS, checked_terms
from tests.search.test_rescoring import SENTENCE, is_rescored
from tests.support.repos import assert_refused

QUESTION = "keep one greedy visitor from hogging everything"
TERMS = "throttle quota retry_after"
ABSENT = "zeppelin quokka_marmalade"


def test_terms_find_what_the_question_alone_does_not(shared_repo):
    assert "app/throttle.py" not in shared_repo.paths(QUESTION, "--no-expand")
    answer = shared_repo.answer(QUESTION, "--terms", TERMS)
    assert (answer["results"][0]["path"], answer["relaxed"]) == ("app/throttle.py", False)


@pytest.mark.parametrize(
    "flags", ["--no-expand", "--fast", "--mode=vector", "--mode=keyword", "--regex=def"]
)
def test_terms_count_in_every_kind_of_search(shared_repo, flags):
    assert shared_repo.paths(QUESTION, "--terms", TERMS, flags)[0] == "app/throttle.py"


def test_each_query_of_a_file_gets_the_terms(shared_repo):
    queries = f"{QUESTION}\nturn away a pushy caller\n"
    result = shared_repo.run("grep", "-f-", "--terms", TERMS, "--summary", "-k1", input=queries)
    assert result.stdout.count("app/throttle.py:") == 2


@pytest.mark.parametrize(
    "asked",
    [
        ["where is a password checked"],
        ["where is a password checked", "--no-expand"],
        ["check_password"],
        ["pizza dough"],
        ["Kennwortprüfung fehlgeschlagen bcrypt"],
    ],
)
def test_terms_that_the_repository_lacks_change_nothing(shared_repo, asked):
    assert shared_repo.answer(*asked, "--terms", ABSENT) == shared_repo.answer(*asked)


def test_nor_do_they_beside_terms_that_it_has(shared_repo):
    both = shared_repo.answer(QUESTION, "--terms", f"{ABSENT} {TERMS}")
    assert both == shared_repo.answer(QUESTION, "--terms", TERMS)


def test_a_guessed_identifier_does_not_have_to_win(shared_repo):
    answer = shared_repo.answer("resize an image", "--terms", "check_password", "--explain")
    assert answer["results"][0]["path"] == "app/images.py"
    assert not any("definition" in hit["explain"] for hit in answer["results"])


def test_an_identifier_that_is_asked_for_stays_ahead_of_the_terms(shared_repo):
    assert shared_repo.paths("check_password", "--terms", TERMS)[0] == "app/accounts.py"


def test_an_off_topic_question_with_its_own_terms_stays_flagged(shared_repo):
    answer = shared_repo.answer("pizza dough", "--terms", "flour yeast knead oven total")
    assert answer["relaxed"] or not answer["results"]


def test_a_question_with_guessed_terms_is_still_rescored(shared_repo):
    guided = SENTENCE, "--explain", "--terms=bcrypt check_password"
    assert is_rescored(shared_repo.answer(*guided))
    assert not is_rescored(shared_repo.answer(*guided, "--fast"))


def test_terms_work_through_an_endpoint_and_a_repeat_pays_nothing(repo, endpoint):
    assert "app/throttle.py" not in repo.paths(QUESTION, env=endpoint.env)
    first = repo.answer(QUESTION, "--terms", f"{TERMS} {ABSENT}", env=endpoint.env)
    assert first["results"][0]["path"] == "app/throttle.py"
    assert endpoint.embedded.count(TERMS) == 1
    endpoint.embedded.clear()
    assert repo.answer(QUESTION, "--terms", f"{TERMS} {ABSENT}", env=endpoint.env) == first
    assert set(endpoint.embedded) == {PROBE}


def test_json_has_only_the_added_terms_that_the_hits_contain(shared_repo):
    answer = shared_repo.answer(QUESTION, "--terms", f"{TERMS} {ABSENT} bcrypt", "-k1")
    assert answer["terms"] == TERMS.split()
    assert shared_repo.answer("thumbnail")["terms"] == []
    assert "terms" not in shared_repo.answer("-e", "thumbnail")


def test_one_line_on_stderr_names_them(shared_repo):
    result = shared_repo.run("grep", QUESTION, "--terms", TERMS, "-lk1")
    assert result.stdout == "app/throttle.py\n"
    assert [line for line in result.stderr.splitlines() if "terms" in line] == [
        "semchan: added terms in these hits: throttle, quota, retry_after"
    ]


def test_a_terminal_names_no_term_of_a_weak_hit_that_it_hides(shared_repo):
    asked = "resize an image", "--terms", "thumbnail smtp"
    assert "smtp" in shared_repo.answer(*asked)["terms"]
    screen = shared_repo.on_terminal("grep", *asked)
    assert "weaker hits are not shown" in screen
    assert "added terms in these hits: thumbnail\n" in screen


def test_explain_names_the_asker_and_the_share_of_the_terms(shared_repo):
    answer = shared_repo.answer(QUESTION, "--terms", TERMS, "--explain")
    assert answer["expansion"] == {"source": "asker", "strength": 1.0, "evidence": []}
    hit = answer["results"][0]
    assert hit["explain"]["terms"] > 0
    assert hit["explain"]["terms_in_name"] > 0
    assert sum(hit["explain"].values()) == pytest.approx(hit["score"], abs=2e-3)


@pytest.mark.parametrize(
    "given",
    [["jitter retry_after"], ["jitter,retry_after, jitter"], ["jitter", "", "->", "retry_after"]],
)
def test_terms_are_split_and_items_without_a_word_are_ignored(given):
    assert checked_terms(given) == ("jitter", "retry_after")


def test_the_flag_repeats(shared_repo):
    apart = shared_repo.answer(QUESTION, *(f"--terms={each}" for each in ["", *TERMS.split(), "?"]))
    assert apart == shared_repo.answer(QUESTION, "--terms", TERMS)


@pytest.mark.parametrize(
    ("terms", "fragment"),
    [
        ("", "the terms are empty"),
        (" \t", "the terms are empty"),
        ("?!, ... __", "the terms are empty"),
        pytest.param(" ".join(f"w{n}" for n in range(MOST_TERMS + 1)), "at most 100", id="many"),
        pytest.param("x" * 50_000, "up to 120 characters", id="long"),
    ],
)
def test_unusable_terms_are_refused(shared_repo, terms, fragment):
    assert_refused(shared_repo.run("grep", QUESTION, "--terms", terms), fragment)


def test_slips_get_a_remedy(shared_repo):
    assert_refused(shared_repo.run("grep", QUESTION, "--terms", *TERMS.split()), "quote the terms")
    assert_refused(shared_repo.run("grep", "-e", "quota", "--terms", TERMS), "--terms", "--regex")
