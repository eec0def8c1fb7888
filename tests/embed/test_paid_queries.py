"""Queries and examples are paid for once, and stored ones hide no change of model."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from semchan.embed import vector_cache
from semchan.embed.vector_cache import PROBE
from tests.support.fake_endpoint import paid_code, through
from tests.support.indexes import ask, folder_of, found_paths
from tests.support.repos import SAMPLE, Repo

QUERY = "resize an image"


def queries_file(workspace):
    return Path(folder_of(workspace), "paid-queries")


@pytest.mark.parametrize(
    "command",
    ["similar --fix HEAD", "similar app/accounts.py:6", "audit --format=json", "grep thumbnail"],
)
def test_a_second_run_sends_only_the_probe_and_answers_alike(repo, endpoint, command):
    repo.commit({"app/images.py": SAMPLE["app/images.py"].replace("//", "/")})
    first = repo.run(*command.split(), env=endpoint.env)
    assert first.returncode in (0, 1), first.stderr
    paid = [text for text in endpoint.embedded if text != PROBE]
    assert len(paid) == len(set(paid))
    endpoint.embedded.clear()
    assert repo.run(*command.split(), env=endpoint.env).stdout == first.stdout
    assert endpoint.embedded in ([PROBE], [PROBE, PROBE])


def test_another_repository_pays_for_no_query_again(repo, endpoint, tmp_path):
    for each in (repo, Repo(tmp_path / "other", SAMPLE)):
        assert found_paths(through(each, endpoint), QUERY)[0] == "app/images.py"
    assert endpoint.embedded.count(QUERY) == 1


def test_a_server_notices_another_model_behind_a_stored_query(repo, endpoint):
    notes = []
    workspace = through(repo, endpoint, notes)
    for endpoint.shift in (0, 0, 100, 100, 0):
        answer = ask(workspace, QUERY, mode="vector")
        assert (answer.hits[0].path, answer.relaxed) == ("app/images.py", False)
    assert len([note for note in notes if "another model" in note]) == 2
    assert endpoint.embedded.count(QUERY) == 3


def test_a_stored_query_that_was_cut_still_says_so(repo, endpoint):
    endpoint.fault = lambda inputs: (413, "") if max(map(len, inputs)) > 400 else None
    notes = []
    for _ in range(2):
        ask(through(repo, endpoint, notes), f"{QUERY} " * 40)
    assert len([note for note in notes if "query was too long" in note]) == 2
    assert len(paid_code(endpoint, QUERY)) == 1


def test_stored_queries_are_bounded_and_can_be_removed(repo, endpoint, monkeypatch):
    monkeypatch.setattr(vector_cache, "MOST_QUERIES", 4)
    workspace = through(repo, endpoint)
    ask(workspace, QUERY)
    record = queries_file(workspace).stat().st_size // 2
    for n in range(12):
        ask(workspace, f"{QUERY} {n}")
        assert queries_file(workspace).stat().st_size <= (1 + 4) * record
    ask(workspace, f"{QUERY} 11")
    assert endpoint.embedded.count(f"{QUERY} 11") == 1
    repo.run("clean", "--unused")
    assert not queries_file(workspace).exists()


@pytest.mark.parametrize("damage", [b"", b"junk" * 1000])
def test_damaged_queries_are_paid_for_once_more(repo, endpoint, damage):
    workspace = through(repo, endpoint)
    ask(workspace, QUERY)
    queries_file(workspace).write_bytes(damage)
    for _ in range(2):
        assert found_paths(workspace, QUERY)[0] == "app/images.py"
    assert endpoint.embedded.count(QUERY) == 2


def test_concurrent_processes_lose_no_query(repo, endpoint):
    repo.run("index", env=endpoint.env)
    queries = [f"{QUERY} {n}" for n in range(4)]
    for _ in range(2):
        with ThreadPoolExecutor(4) as pool:
            found = pool.map(lambda query: repo.paths(query, env=endpoint.env)[0], queries)
            assert set(found) == {"app/images.py"}
    assert sorted(paid_code(endpoint, QUERY)) == queries
