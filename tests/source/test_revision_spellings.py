"""A revision or a range means what it does to git."""

import pytest

from tests.support.repos import Repo, assert_refused


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("history"))

    def commit(name, message):
        repo.add({f"{name}.py": f"def {name}():\n    return 1\n"})
        repo.git("commit", "-qm", message)

    commit("first", "begin")
    commit("second", "allow .. in a path")
    repo.git("tag", "-am", "release", "v1")
    repo.git("checkout", "-qb", "side")
    commit("aside", "count 1..9")
    repo.git("checkout", "-q", "main")
    commit("third", "mend the parser")
    repo.git("merge", "-qm", "join", "side")
    commit("fourth", "finish")
    repo.git("branch", "-qu", "side")
    return repo


def listed(repo, flag):
    result = repo.run("grep", "-le", "return", flag)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


@pytest.mark.parametrize(
    "revision", [":/mend the", ":/allow .. in", ":/^count", ":/!-finish", "v1", "@{1}", "@{u}"]
)
def test_a_revision(history, revision):
    expected = history.git("ls-tree", "--name-only", revision).decode().split()
    assert listed(history, f"--rev={revision}") == expected


@pytest.mark.parametrize(
    "spelling",
    [
        *("HEAD^!", "v1^!", ":/mend^!", "HEAD^-", "HEAD~^-1", "HEAD~^-2", "HEAD^@"),
        *(":/allow .. in", ":/count 1..9", ":/begin..v1", ":/begin..:/mend the", "v1..:/mend"),
        *("HEAD^{/allow .. in}", "HEAD^{/allow}..side", "@{2}..@{1}", "@{u}...", "v1..@"),
    ],
)
def test_a_range(history, spelling):
    expected = history.git("diff", "--name-only", spelling, "--").decode().split()
    assert listed(history, f"--diff={spelling}") == expected


def test_a_merge_alone_is_compared_with_its_first_parent(history):
    assert listed(history, "--diff=HEAD~^!") == ["aside.py"]


@pytest.mark.parametrize(
    ("flag", "said"),
    [
        ("--rev=:/no such words", "no commit"),
        ("--rev=^HEAD", "is a range"),
        ("--rev=v1..HEAD", "is a range"),
        ("--rev=HEAD^!", "is a range"),
        ("--diff=:/begin^!", "has no parent"),
    ],
)
def test_what_names_no_commit_gets_its_cause(history, flag, said):
    assert_refused(history.run("grep", "-e", "return", flag), said)
