"""An audit's work grows with its input, and no faster. Work is counted in calls, not seconds."""

import cProfile
import os
import tracemalloc
from unittest.mock import Mock

import pytest

from semchan.audit.checklist import BUILT_IN, pick, read_checklist
from semchan.audit.runner import AuditRequest, run_checklist
from semchan.cache_folder import AUDITS
from semchan.index.progress import Observer
from tests.support.indexes import workspace_of
from tests.support.repos import Repo
from tools.speed.growth import INPUTS


@pytest.fixture(autouse=True)
def in_one_process(monkeypatch):
    """The work of a forked process would not be counted."""
    monkeypatch.setattr("os.fork", Mock(side_effect=BlockingIOError))


def audited(repo, topics, without=()):
    AUDITS.remove_all(os.environ["SEMCHAN_HOME"])
    listed = read_checklist(BUILT_IN)
    request = AuditRequest(listed, pick(listed, topics.split(",")), without=without)
    return run_checklist(workspace_of(repo), request).sections[0].places


def calls_to_audit(repo, topics, count):
    with cProfile.Profile() as profile:
        assert len(audited(repo, topics, ("auth",))) >= count
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("name", [name for name in INPUTS if name != "open brackets"])
def test_twice_the_input_takes_at_most_twice_the_calls(name, tmp_path):
    files, topics, _ = INPUTS[name]
    small, large = (Repo(tmp_path / str(count), files(count)) for count in (200, 400))
    audited(small, topics)  # the first run compiles patterns
    assert calls_to_audit(large, topics, 400) < 2.05 * calls_to_audit(small, topics, 200)


def test_open_brackets_cost_little_more_than_closed_ones(tmp_path):
    files, topics, _ = INPUTS["open brackets"]
    closed = {path: text.replace("+(\n", "+(a)) })\n") for path, text in files(400).items()}
    repos = Repo(tmp_path / "open", files(400)), Repo(tmp_path / "closed", closed)
    audited(repos[1], topics)
    assert calls_to_audit(repos[0], topics, 400) < 2 * calls_to_audit(repos[1], topics, 400)


def test_without_takes_no_more_memory_in_a_long_function(tmp_path):
    files, topics, _ = INPUTS["one long function"]
    repo = Repo(tmp_path, files(1500))

    def peak(without):
        tracemalloc.start()
        audited(repo, topics, without)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    audited(repo, topics, ("auth",))
    assert peak(("auth",)) < 1.5 * peak(())


def test_an_audit_reports_its_progress(repo):
    listed, heard = read_checklist(BUILT_IN), []
    request = AuditRequest(
        listed, pick(listed, ["commands"]), observer=Observer(progress=heard.append)
    )
    run_checklist(workspace_of(repo), request)
    assert [each.unit for each in heard] == ["files", "topics", "topics"]
    assert heard[0].total > 0
