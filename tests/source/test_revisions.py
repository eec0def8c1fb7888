"""--rev, and what --changed takes for a change."""

import json
import random
from pathlib import Path

import pytest

from tests.support.indexes import random_code
from tests.support.repos import Repo, assert_refused

OLD = {"old/legacy.py": "def md5_digest(data):\n    return md5(data)\n"}


@pytest.fixture
def history(repo):
    rng = random.Random(0)
    (repo.root / "link.py").symlink_to("/etc/passwd")
    repo.commit(OLD | {f"m{n}.py": random_code(rng) for n in range(20)})
    repo.git("tag", "v1")
    repo.git("rm", "-rq", "old")
    repo.commit({f"m{n}.py": random_code(rng) for n in range(15, 25)})
    return repo


def test_a_revision_gives_a_checkouts_answers_and_leaves_the_index_alone(history, tmp_path):
    history.run("index")
    meta = Path(history.status()["index_dir"], "meta.json")
    before = meta.read_bytes()
    assert " 6 indexed, 5 removed" in history.run("index", "--rev=v1").stdout
    history.git("clone", "-q", "--branch=v1", history.root, tmp_path / "checkout")
    for query in ("save the invoice", "md5_digest"):
        assert history.answer(query, "--rev=v1") == Repo(tmp_path / "checkout", git=False).answer(
            query
        )
    assert meta.read_bytes() == before
    for revision in ("HEAD", "v1~1", "v1"):
        history.run("index", "--rev", revision)
    assert len(list(meta.parent.parent.glob("*/*.lance"))) == 2


def test_every_command_in_a_bare_clone(history, tmp_path):
    history.git("clone", "-q", "--bare", history.root, tmp_path / "bare.git")
    bare = Repo(tmp_path / "bare.git", git=False)
    assert_refused(bare.run("grep", "x"), "bare clone", "--rev")
    commands = "grep md5_digest old", "grep -e md5", "refs md5", "outline old/legacy.py", "audit"
    for command in (*commands, "grep md5 --changed=v1~1", "similar m1.py:1 --max-distance=2 old"):
        assert "old/legacy.py" in bare.run(*command.split(), "--rev=v1").stdout, command
    assert bare.status("--rev=v1")["skipped"]["symlink"] == 1
    report = json.loads(bare.run("audit", "--rev=v1", "--format=json").stdout)
    assert (report["commit"], report["dirty"]) == (
        history.git("rev-parse", "v1").decode().strip(),
        False,
    )
    assert_refused(bare.run("grep", "x", "--rev=v9"), "no commit")
    assert "removed 1 index " in bare.run("clean").stdout


def test_files_that_a_partial_clone_lacks_are_named(history, tmp_path):
    history.git("config", "uploadpack.allowFilter", "true")
    history.git("clone", "-q", "--filter=blob:none", f"file://{history.root}", tmp_path / "thin")
    answer = Repo(tmp_path / "thin", git=False).answer("thumbnail", "--rev=v1")
    assert answer["results"][0]["path"] == "app/images.py"
    assert "not searched (not-fetched): m15.py" in answer["notes"][0]


def test_changed_agrees_with_git_about_converted_files(repo):
    attributes = "id*.py ident\nwide*.py working-tree-encoding=UTF-16\n"
    wide = "x = 1\n".encode("utf-16")
    repo.commit(
        {
            ".gitattributes": attributes,
            "id.py": "# $Id$\n",
            "id2.py": "# $Id$\n",
            "wide.py": wide,
            "wide2.py": wide,
        }
    )
    (repo.root / "id.py").unlink()
    repo.git("checkout", ".")
    repo.write({"id2.py": "# $Id$ edited\n", "wide2.py": "x = 2\n".encode("utf-16")})
    assert "$Id: " in (repo.root / "id.py").read_text()
    expected = repo.git("diff", "--name-only", "HEAD").decode()
    assert repo.run("grep", "-le.", "--changed=HEAD").stdout == expected == "id2.py\nwide2.py\n"


def test_git_dir_is_named_as_the_cause(repo, tmp_path):
    (repo.root / ".git").rename(tmp_path / "elsewhere")
    result = repo.run("grep", "x", "--changed=HEAD", env={"GIT_DIR": str(tmp_path / "elsewhere")})
    assert_refused(result, "GIT_DIR", "gitdir: PATH")


def test_a_missing_path_or_commit_gets_its_cause(history, tmp_path):
    assert_refused(history.run("grep", "x", "old", "--rev=HEAD"), "old: no such file", "HEAD")
    history.git("clone", "-q", "--depth=1", f"file://{history.root}", tmp_path / "shallow")
    assert_refused(history.run("grep", "x", "../shallow", "--rev=HEAD~1"), "shallow, so deepen")


def test_a_change_outside_a_sparse_checkout_is_named(tmp_path):
    repo = Repo(tmp_path, {"api/a.py": "x = 1\n", "web/b.py": "x = 1\n", "web/same.py": "x = 1\n"})
    repo.git("tag", "v1")
    repo.commit({"api/a.py": "eval(a)\n", "web/b.py": "eval(b)\n", "web/new.py": "eval(c)\n"})
    repo.git("sparse-checkout", "set", "api")
    note = "not searched (sparse): web/b.py, web/new.py;"
    assert note in repo.run("grep", "-e", "eval", "--changed", "v1").stderr
    assert note in repo.run("grep", "eval", "--diff", "v1").stderr
    assert note in repo.run("audit", "--topic=commands", "--diff", "v1").stdout


def test_a_fix_that_a_partial_clone_lacks_is_named(repo, tmp_path):
    repo.commit({"app/images.py": "def thumbnail(image):\n    return checked(image)\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", f"file://{repo.root}", tmp_path / "thin")
    thin = Repo(tmp_path / "thin", git=False)
    assert_refused(thin.run("similar", "--fix", "HEAD"), "lacks a version of app/images.py")
