"""Nothing in the searched tree runs, configures, escapes or gets written."""

import os
import resource
import shutil

import pytest

from semchan.source.files import Files, FileSkipped
from tests.support.indexes import ask, found_paths, workspace_of
from tests.support.repos import Repo, assert_refused


@pytest.fixture
def trap(tmp_path):
    """A program that leaves a mark if anything runs it."""
    program = tmp_path / "trap"
    program.write_text(f"#!/bin/sh\n: > {tmp_path}/ran\nexit 1\n")
    program.chmod(0o755)
    yield program
    assert not (tmp_path / "ran").exists()


def snapshot(root):
    return {path: path.lstat().st_mtime_ns for path in [root, *root.rglob("*")]}


def test_configured_programs_do_not_run_and_nothing_is_written(repo, trap):
    repo.commit({".gitattributes": "* filter=x diff=x\n"})
    for key in "core.fsmonitor core.pager pager.ls-files filter.x.clean filter.x.smudge".split():
        repo.git("config", key, trap)
    repo.git("config", "diff.x.textconv", trap)
    for hook in ("post-index-change", "reference-transaction"):
        shutil.copy(trap, repo.root / ".git/hooks" / hook)
    repo.write({"app/images.py": "def thumbnail(): return 2\n"})
    before = snapshot(repo.root)
    assert repo.paths("thumbnail", "--changed", "HEAD") == ["app/images.py"]
    assert repo.paths("thumbnail", "--rev", "HEAD")[0] == "app/images.py"
    assert "dirty" in repo.on_terminal("audit")
    assert repo.status()["stale"] == 0
    assert snapshot(repo.root) == before


def test_a_partial_clone_fetches_nothing(repo, trap):
    tree = repo.git("rev-parse", "HEAD:app").decode().strip()
    (repo.root / ".git/objects" / tree[:2] / tree[2:]).unlink()
    repo.git("config", "remote.origin.url", repo.root)
    repo.git("config", "remote.origin.promisor", "true")
    repo.git("config", "remote.origin.uploadpack", trap)
    assert_refused(repo.run("grep", "thumbnail", "--changed", "HEAD"), "partial clone", "git diff")
    assert_refused(repo.run("grep", "thumbnail", "--rev", "HEAD"), "partial clone")
    assert "app/images.py" not in repo.run("audit", "--topic=sql").stderr


def test_a_git_or_module_in_the_tree_is_not_used(repo, trap):
    shutil.copy(trap, repo.root / "git")
    code = f"import os; os.system({str(trap)!r})"
    repo.write(dict.fromkeys(["numpy.py", "argparse.py", "json.py", "semchan/__init__.py"], code))
    env = {"PATH": f".::{repo.root}:{os.environ['PATH']}", "PYTHONPATH": "."}
    assert repo.paths("thumbnail", env=env)[0] == "app/images.py"


def test_settings_in_the_tree_are_ignored(repo, endpoint):
    setting = f'embed-url = "{endpoint.url}"\n'
    repo.commit({"config.toml": setting, "semchan/config.toml": setting})
    assert repo.paths("thumbnail", env={"XDG_CONFIG_HOME": ".", "HOME": str(repo.root.parent)})
    assert endpoint.requests == []


def test_core_worktree_cannot_point_elsewhere(repo, tmp_path):
    outside = Repo(tmp_path / "outside", {"app/images.py": "outside_secret = 1"}, git=False)
    repo.git("config", "core.worktree", outside.root)
    assert "outside_secret" not in repo.run("grep", "outside_secret", "-k0").stdout
    assert repo.status()["root"] == str(repo.root)


@pytest.mark.parametrize("linked", ["app", "app/images.py"])
def test_a_link_swapped_in_is_not_followed(repo, tmp_path, linked):
    workspace = workspace_of(repo)
    workspace.refresh()
    (repo.root / linked).rename(tmp_path / "moved")
    (repo.root / linked).symlink_to(tmp_path / "moved")
    assert "app/images.py" not in found_paths(workspace, "thumbnail")


def test_a_path_that_is_a_link_does_not_leave_the_repository(repo, tmp_path):
    outside = Repo(tmp_path / "outside", {"a.py": "outside_secret = 1"}, git=False)
    (repo.root / "out").symlink_to(outside.root)
    repo.commit()
    answer = repo.answer("outside_secret", "out")
    assert answer["results"] == []
    assert "symlink" in answer["notes"][0]


@pytest.mark.parametrize(
    "path", ["../x.py", "app/../../x.py", "/etc/passwd", ".git/config", "app//x.py"]
)
def test_a_forged_listing_cannot_climb_out(shared_repo, path):
    with Files(str(shared_repo.root), 9999) as files, pytest.raises(FileSkipped, match="unsafe"):
        files.read(path)


def memory_cap(megabytes):
    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)


def test_a_pipe_or_a_vast_file_is_skipped_without_being_read(repo):
    (repo.root / "app/images.py").unlink()
    os.mkfifo(repo.root / "app/images.py")
    os.truncate(repo.root / "app/throttle.py", 1 << 36)
    answer = repo.answer("check_password", preexec_fn=memory_cap(4000))
    assert answer["results"]
    assert "too-large" in answer["notes"][0]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["grep", "x" * 100_000], "10,000"),
        (["grep", "x", "--regex", "x" * 100_000], "10,000"),
        (["grep", "x", "-k", "999999999"], "20000"),
        (["grep", "x", "--max-filesize", "64G"], "--max-filesize"),
        (["grep", "-f", "/dev/zero"], "over 8 MB"),
        (["audit", "--checklist", "/dev/zero"], "over 8 MB"),
    ],
)
def test_limits_refuse_under_a_cap_on_memory(shared_repo, arguments, said):
    shared_repo.run("--version")  # unpacks the runtime
    assert_refused(shared_repo.run(*arguments, preexec_fn=memory_cap(100)), said)


def test_one_file_with_more_hits_than_the_limit_does_not_stall_the_search(tmp_path):
    repo = Repo(tmp_path, {"a.py": "def needle(): pass\n" * 30_000})
    answer = repo.answer("needle", "--regex=needle", "-k0", "--chunk-lines=1")
    assert len(answer["results"]) == 20_000
    assert answer["total"] == 30_000
    assert "stopped at the limit" in answer["notes"][-1]


@pytest.mark.parametrize("flags", [[], ["--summary"], ["-l"], ["--vimgrep"], ["--full"]])
def test_a_terminal_sees_escapes_and_bidi_marks_spelled_out(repo, flags):
    repo.commit({"e\x1b[2J\u202e.py": "needle_here('\x1b]0;title\x07 \u2066 \x9b \r')\n"})
    repo.write({"u\x1b[2J.py": "untracked = 1"})
    shown = repo.on_terminal("grep", "needle_here", "-k1", *flags)
    assert "e\\x1b[2J\\u202e.py" in shown
    assert [
        raw for raw in ("\x1b[2J", "\x1b]", "\x07", "\u202e", "\u2066", "\x9b") if raw in shown
    ] == []


def test_a_name_cannot_forge_a_result_line(repo):
    repo.commit({"a\nfake.py:1:x.py": "needle_here()\n"})
    assert repo.run("grep", "needle_here", "-k1").stdout == "a\\x0afake.py:1:x.py:1:needle_here()\n"


@pytest.mark.parametrize("hostile", ["x') OR (1=1", "' OR ''='", '"; DROP TABLE chunks; --', "%"])
def test_filters_stay_text(shared_repo, hostile):
    workspace = workspace_of(shared_repo)
    assert ask(workspace, "password", globs=(hostile,)).hits == []
    assert ask(workspace, "password", prefixes=(hostile,)).hits == []
    assert (
        ask(workspace, "password", regex=hostile.replace("(", r"\(").replace(")", r"\)")).hits == []
    )
