"""An agent's guess at the code's words, and the words that an answer teaches it."""

import pytest

from tests.search import test_phrasebook
from tests.search.test_terms import ABSENT, QUESTION, TERMS
from tests.support.servers import request, stdio_server


@pytest.fixture(scope="module")
def server(shared_repo):
    with stdio_server(shared_repo) as running:
        yield running


def test_terms_rank_as_on_the_command_line(server, shared_repo):
    answer = server.search(QUESTION, terms=TERMS.split())
    paths = [hit["path"] for hit in answer["results"]]
    assert paths == shared_repo.paths(QUESTION, "--terms", TERMS)
    assert (paths[0], answer["terms"]) == ("app/throttle.py", TERMS.split())


@pytest.mark.parametrize(
    "terms", [TERMS, ["throttle, quota", "", "=>", "retry_after"], [TERMS, ABSENT]]
)
def test_one_string_and_useless_items_are_taken_as_meant(server, terms):
    assert server.search(QUESTION, terms=terms) == server.search(QUESTION, terms=TERMS.split())


@pytest.mark.parametrize("terms", [[], [""], None, ABSENT.split()])
def test_without_terms_that_the_code_has_the_phrasebook_supplies_some(server, terms):
    answer = server.search(test_phrasebook.QUESTION, terms=terms)
    assert answer == server.search(test_phrasebook.QUESTION)
    assert "password" in answer["terms"]


@pytest.mark.parametrize(
    ("terms", "fragment"),
    [
        (["?!", "..."], "the terms are empty"),
        (["word"] * 101, "the limit is 100"),
        (["x" * 121], "up to 120 characters"),
        ([7], "must be of type string"),
    ],
)
def test_unusable_terms_are_refused(server, terms, fragment):
    assert fragment in server.error("search", query=QUESTION, terms=terms)


def test_several_phrasings_share_the_terms(server):
    answer = server.fields("search", queries=[QUESTION, "turn away a pushy caller"], terms=[TERMS])
    assert (answer["results"][0]["path"], answer["terms"]) == ("app/throttle.py", TERMS.split())


def test_each_page_names_the_terms_of_its_own_hits(server):
    pages = [
        server.search("resize an image", terms=["thumbnail", "smtp"], top_k=1, offset=offset)
        for offset in (0, 1)
    ]
    assert [page["terms"] for page in pages] == [["thumbnail"], ["smtp"]]


def test_a_regex_alone_lists_its_lines_whatever_the_terms(server):
    assert server.fields("search", regex="def ", terms=[TERMS]) == server.fields(
        "search", regex="def "
    )


def test_the_compact_form_names_them_in_one_line(shared_repo):
    with stdio_server(shared_repo, "--compact") as compact:
        text = compact.text("search", query=QUESTION, terms=[TERMS])
    assert [line for line in text.splitlines() if "Terms" in line] == [
        f"Terms in these hits: {TERMS}"
    ]


def test_the_instructions_and_the_prompt_ask_for_terms(server):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}}
    assert "`terms`" in server.ask(request("initialize", hello))["result"]["instructions"]
    asked = {"name": "semantic_grep", "arguments": {"question": QUESTION}}
    [message] = server.ask(request("prompts/get", asked))["result"]["messages"]
    assert "`terms`" in message["content"]["text"]
