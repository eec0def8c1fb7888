"""Each stage of a search on its own, with made-up candidates: no model, index or file."""

import pytest

from semchan.embed.identity import ModelIdentity
from semchan.index.rows import Row
from semchan.matching.passages import Passage
from semchan.search import grouping, narrowing
from semchan.search.candidates import Candidate, Candidates, FileFacts, pooled
from semchan.search.cutoff import apply_cutoff
from semchan.search.grouping import Choice
from semchan.search.key_line import key_line
from semchan.search.query import parse_query
from semchan.search.ranking import REPEAT_FACTOR, rank
from semchan.search.request import Question, SearchRequest
from semchan.text.document import Document
from semchan.text.words import terms

MODEL = ModelIdentity("made-up", 2, "", cutoff=0.6, relaxed_cutoff=0.7, unrelated=1.0)


def query(text):
    return parse_query(Question(text))


def row(text="x = 1", start=1, names=""):
    return Row(1, start, start + text.count("\n"), -1, text, names, terms(text))


def candidate(path="a.py", distance=0.5, bm25=0.0, folder="", **fields):
    return Candidate(FileFacts(folder + path, path, 1), row(**fields), distance, bm25)


def chunk(score, start=1, lines=10, path="a.py", text=None):
    return candidate(path, text=text or "\n".join(["x"] * lines), start=start)._replace(score=score)


def scores(text, *found):
    return [each.score for each in rank(query(text), found, "hybrid", MODEL.unrelated)]


@pytest.mark.parametrize(
    ("distances", "options", "kept", "is_relaxed"),
    [
        ([0.3, 0.64, 0.9], {}, [0.3, 0.64], False),
        ([0.65, 0.9], {}, [0.65], True),
        ([0.65], {"relax": False}, [], False),
        ([0.75], {}, [], False),
        ([0.3, 0.5], {"max_distance": 0.4}, [0.3], False),
        ([0.99], {"mode": "keyword"}, [0.99], False),
    ],
)
def test_the_cutoff(distances, options, kept, is_relaxed):
    found = [candidate(distance=distance) for distance in distances]
    verdict = apply_cutoff(found, query("send mail"), MODEL, SearchRequest((), **options), False)
    assert ([each.distance for each in verdict.kept], bool(verdict.relaxed)) == (kept, is_relaxed)


def test_a_far_chunk_passes_with_all_the_words_or_a_match():
    found = [candidate(distance=0.95, text=text) for text in ("send(mail)", "send(parcel)")]
    asked = query("send mail"), MODEL, SearchRequest(())
    assert apply_cutoff(found, *asked, False).kept == found[:1]
    assert apply_cutoff(found, *asked, True).kept == found


@pytest.mark.parametrize(
    "worse",
    [
        {"distance": 0.7},
        {"bm25": 1.0},
        {"names": ""},
        {"path": "tests/b.py"},
    ],
)
def test_each_signal_lowers_the_score(worse):
    base = {"distance": 0.4, "bm25": 5.0, "text": "def send_mail(): pass", "names": "send_mail"}
    good, bad = scores("send_mail", candidate(**base), candidate(**base | {"path": "b.py"} | worse))
    assert good > bad


@pytest.mark.parametrize("worse", [{"path": "examples/b.py"}, {"text": "import send_mail"}])
def test_a_use_is_discounted_in_an_example_or_an_import(worse):
    base = {"distance": 0.4, "bm25": 5.0, "text": "send_mail()"}
    good, bad = scores("send_mail", candidate(**base), candidate(**base | {"path": "b.py"} | worse))
    assert good > bad


def test_a_repositorys_folder_does_not_make_its_files_tests():
    first, second = scores("x", candidate(folder="shop/"), candidate(folder="tests/"))
    assert first == second


def test_pooling_keeps_the_best_of_all_indexes_and_not_of_each():
    strong = [candidate(f"s{n}.py", distance=0.1 * n, bm25=9.0 - n) for n in range(3)]
    weak = [candidate(f"w{n}.py", distance=0.8, bm25=1.0) for n in range(3)]
    pool = pooled([Candidates(weak, True, 0.8), Candidates(strong, False, 0.2)], limit=3)
    assert (pool.found, pool.is_complete) == (strong, False)


@pytest.mark.parametrize(
    ("second", "extents"),
    [
        (chunk(0.8, start=9), [(1, 18)]),
        (chunk(0.3, start=9), [(1, 10), (11, 18)]),
        (chunk(0.8, start=11, lines=55), [(1, 10), (11, 65)]),
        (chunk(0.8, start=11, path="b.py"), [(1, 10), (11, 20)]),
    ],
)
def test_neighbours_merge_if_about_as_good_and_short_enough(second, extents):
    assert [s.passage[:2] for s in grouping.merge([second, chunk(0.9)])] == extents


def test_a_files_second_snippet_gives_way_to_another_file():
    snippets = grouping.merge([chunk(0.9), chunk(0.8, start=50), chunk(0.75, path="b.py")])
    assert [snippet.score for snippet in snippets] == [0.9, 0.75, 0.8 * REPEAT_FACTOR]


FUNCTIONS = Document(
    "".join(f"def {name}():\n    step()\n    return 1\n\n" for name in ("aa", "bb", "cc", "dd")),
    "py",
)


def narrowed(meanings, text="zz"):
    [snippet] = grouping.merge([chunk(1.0, text=FUNCTIONS.text.rstrip())])
    passages = narrowing.split_snippet(snippet, FUNCTIONS)
    fits = narrowing.fits(FUNCTIONS, passages, query(text), lambda _: meanings)
    choice = max(narrowing.good_together(snippet, passages, fits), key=lambda each: each.score)
    return choice.passage.definition.name, *choice.passage[:2]


def test_a_snippet_narrows_to_what_fits():
    assert narrowed([0.2, 0.6, 0.2, 0.1]) == ("bb", 5, 7)
    assert narrowed([0.25, 0.6, 0.25, 0.1]) == ("bb", 1, 11)
    assert narrowed([0.1, 0.6, 0.5, 0.1]) == ("bb", 5, 11)
    assert narrowed([0.5, 0.01, 0.6, 0.1]) == ("cc", 9, 11)
    assert narrowed([0.6, 0.6, 0.5, 0.6], "cc") == ("cc", 9, 11)


def test_a_passage_grows_to_its_definition_but_not_into_a_better_hit():
    passage = Passage(6, 6, FUNCTIONS.definitions[1])
    assert narrowing.widened(FUNCTIONS, passage, set())[:2] == (5, 7)
    assert narrowing.widened(FUNCTIONS, passage, {7})[:2] == (6, 6)
    assert narrowing.widened(FUNCTIONS, passage, {6}) is None


def test_choices_come_best_first_and_later_snippets_stay_unread():
    snippets, read = grouping.merge(chunk(1 - n / 10, path=f"{n}.py") for n in range(9)), []

    def choose(snippet):
        read.append(snippet)
        return [
            Choice(snippet.best, Passage(1, 1, None), snippet.score * share) for share in (1, 0.85)
        ]

    chosen = narrowing.best_choices(snippets, choose, lambda choice: choice, 3)
    assert ([choice.score for choice in chosen], len(read)) == ([1.0, 0.9, 0.85], 2)


def key_line_in(lines, text, matched=(), closeness=None):
    choice = Choice(chunk(1.0), Passage(1, len(lines), None), 1.0)
    return key_line(choice, Document("\n".join(lines), "py"), matched, query(text), closeness)


def test_the_key_line_does_the_thing():
    lines = ["import mailer", "# mailer", "'" * 3, "mailer", "'" * 3, "mailer()", "other()"]
    assert key_line_in(lines, "mailer") == 6
    assert key_line_in(["mailer = 1", "mailer(1)"], "the mailer", (), lambda _: [0, 0]) == 2
    assert key_line_in(lines, "post", [6, 7], lambda _: [0.1, 0.2]) == 7
