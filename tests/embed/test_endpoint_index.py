"""Indexing through an endpoint: what is paid for, and which vectors may meet."""

import glob
import threading

import pytest

from semchan.errors import EmbedError
from tests.support.fake_endpoint import add_many, paid_code, through
from tests.support.indexes import ask, folder_of, found_paths, workspace_of
from tests.support.repos import assert_refused


def test_a_second_run_embeds_only_the_query(repo, endpoint):
    assert repo.paths("send an email", env=endpoint.env)[0] == "web/mailer.js"
    endpoint.embedded.clear()
    assert repo.paths("resize an image", env=endpoint.env)[0] == "app/images.py"
    assert endpoint.embedded == ["resize an image"]


def test_renames_and_branch_switches_are_not_paid_for(repo, endpoint):
    through(repo, endpoint).refresh()
    repo.git("checkout", "-qb", "other")
    repo.git("mv", "web/mailer.js", "web/post.js")
    repo.commit({"app/images.py": "something_else = 1\n"})
    assert found_paths(through(repo, endpoint), "send an email")[0] == "web/post.js"
    repo.git("checkout", "-q", "main")
    assert found_paths(through(repo, endpoint), "resize an image")[0] == "app/images.py"
    assert len(paid_code(endpoint, "sendMail")) == len(paid_code(endpoint, '"RGB"')) == 1


def test_a_failed_run_resumes_where_it_stopped(repo, endpoint):
    add_many(repo)
    endpoint.fault = lambda _: (503, "") if len(endpoint.embedded) > 30 else None
    with pytest.raises(EmbedError, match="finished work is kept"):
        through(repo, endpoint, batch=4).refresh()
    assert 0 < len(paid_code(endpoint, "marker_")) < 40
    with open(glob.glob(folder_of(through(repo, endpoint)) + "/paid-*")[0], "ab") as ledger:
        ledger.write(b"half a record")
    endpoint.fault = lambda _: None
    assert found_paths(through(repo, endpoint), "marker_39")[0] == "many/39.py"
    assert len(paid_code(endpoint, "marker_")) == 40 + 1  # and the query


def test_several_requests_are_in_flight(repo, endpoint):
    add_many(repo)
    meeting = threading.Barrier(3, timeout=20)
    arrivals = iter([meeting.wait] * 3)

    def hold_until_three_arrive(inputs):
        if any("marker_" in text for text in inputs):
            next(arrivals, lambda: None)()

    endpoint.fault = hold_until_three_arrive
    through(repo, endpoint, batch=5, concurrency=3).refresh()
    assert not meeting.broken
    assert max(len(payload["input"]) for _, _, payload in endpoint.requests) == 5


@pytest.mark.parametrize("edit", [{}, {"app/new.py": "x = 1\n"}])
def test_another_model_under_the_same_name_is_noticed(repo, endpoint, edit):
    notes = []
    through(repo, endpoint).refresh()
    repo.add(edit)
    for endpoint.shift in (100, 0):
        answer = ask(through(repo, endpoint, notes), "resize an image", mode="vector")
        assert (answer.hits[0].path, answer.relaxed) == ("app/images.py", False)
    assert len([note for note in notes if "another model" in note]) == 2
    assert len(paid_code(endpoint, '"RGB"')) == 2  # the first model's vectors were kept


def test_each_model_has_its_own_index(repo, endpoint):
    workspaces = [workspace_of(repo), through(repo, endpoint), through(repo, endpoint, model="b")]
    workspaces.append(through(repo, endpoint, document_prefix="code: "))
    assert len(set(map(folder_of, workspaces))) == 4


def test_known_models_get_their_prefixes(repo, endpoint):
    ask(through(repo, endpoint, model="intfloat/e5-small-v2"), "send an email")
    assert "query: send an email" in endpoint.embedded
    assert paid_code(endpoint, "sendMail")[0].startswith("passage: ")


@pytest.mark.parametrize("crowding", [0, 2])
def test_the_cutoff_fits_the_model(repo, endpoint, crowding):
    endpoint.crowding = crowding
    workspace = through(repo, endpoint)
    assert ask(workspace, "volcano eruption").hits == []
    answer = ask(workspace, "deliver a mail message")
    assert (answer.hits[0].path, answer.relaxed) == ("web/mailer.js", False)


def test_cutting_an_over_long_input_is_reported(repo, endpoint):
    notes = []
    endpoint.fault = lambda inputs: (413, "") if max(map(len, inputs)) > 200 else None
    assert (
        found_paths(through(repo, endpoint, notes), "AuthenticationError")[0] == "app/accounts.py"
    )
    assert "in app/accounts.py was too long" in notes[0]


def test_no_code_leaves_without_the_url(repo, endpoint):
    env = {"OPENAI_BASE_URL": endpoint.url, "SEMCHAN_EMBED_MODEL": "x", "SEMCHAN_API_KEY": "k"}
    assert repo.paths("thumbnail", env=env)
    assert endpoint.requests == []


def test_the_key_is_stored_nowhere(repo, endpoint):
    env = endpoint.env | {"SEMCHAN_API_KEY": "sk-secret"}
    repo.run("index", env=env)
    for path in glob.glob(repo.status(env=env)["index_dir"] + "/**/*.*", recursive=True):
        if not path.endswith("s.lance") and "chunks-" not in path.rpartition("/")[2]:
            with open(path, "rb") as file:
                assert b"sk-secret" not in file.read()
    assert endpoint.requests[0][1]["Authorization"] == "Bearer sk-secret"


def test_a_dead_endpoint_is_one_line(repo, endpoint):
    endpoint.shutdown()
    endpoint.server_close()
    assert_refused(
        repo.run("grep", "x", env=endpoint.env), "cannot be reached", "SEMCHAN_EMBED_URL"
    )
