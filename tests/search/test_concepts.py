"""A question about a well-known concept finds the one line that shows it."""

import pytest

from semchan.embed.builtin import builtin_embedder
from semchan.search.concepts import concept_of

FILLER = "".join(
    f'    {word} = request.form["{word}"].strip()\n'
    for word in "title author publisher isbn shelf genre language cover summary".split()
)
BOOKS = (
    f'@route("/books")\n@limiter.limit("5/hour")\ndef add_book():\n{FILLER}    return shelve()\n'
)


def concept(question):
    return concept_of(question, builtin_embedder().embed_queries)


def test_one_decorator_on_a_handler_about_something_else(repo):
    repo.add({"app/books.py": BOOKS})
    hits = repo.answer("Where do we rate limit?", "--explain")["results"]
    [hit] = [hit for hit in hits[:2] if hit["path"] == "app/books.py"]
    assert hit["line"] == 2
    assert hit["explain"]["sign"] > 0
    assert sum(hit["explain"].values()) == pytest.approx(hit["score"], abs=0.002)


@pytest.mark.parametrize("question", ["resize a thumbnail", "how to bake bread at home"])
def test_other_questions_have_no_concept(question):
    assert concept(question) is None


@pytest.mark.parametrize("question", ["password length", "cookie banner", "upload progress bar"])
def test_a_narrower_question_keeps_its_own_words(question):
    assert concept(question) is None


@pytest.mark.parametrize(
    ("question", "word"),
    [("Where is auth actually implemented?", "login"), ("CSRF protection", "authenticity")],
)
def test_a_short_form_or_filler_does_not_narrow_a_question(question, word):
    assert word in concept(question).words


def test_imports_and_comments_are_no_signs():
    limits = concept("rate limiting")
    assert limits.shows_in("x = 1\n@limiter.limit(DAILY)")
    assert not limits.shows_in("from app import limiter\n# throttle this later\ndelimiter = 1")
