"""Repositories as they really arrive, and what is said about the files left out."""

import os
import shutil

import pytest

from semchan.source import files
from tests.support.indexes import ask, found_paths, workspace_of
from tests.support.repos import SAMPLE, Repo, assert_refused

LIBRARY = {"zip.py": "def extract_archive(path): pass\n"}


def test_every_tracked_file_is_searched_or_listed(repo):
    (repo.root / "link.py").symlink_to("app/images.py")
    extra = {"logo.png": b"\x89PNG", "blob.c": bytes(range(9)) * 9, "empty.py": "", "gone.py": "x"}
    extra |= {"big.py": "x = 1\n" * 999, "dist/a.js": "a()", "run": "#!/bin/sh\nls", "NOTES": "hi"}
    repo.commit(extra)
    (repo.root / "gone.py").unlink()
    repo.run("index", "--max-filesize=2K")
    rows = repo.run("status", "--skipped", "--max-filesize=2K").stdout.splitlines()
    listed = {path: rest for path, *rest in (row.split("\t") for row in rows)}
    assert {path: reason for path, (reason, _) in listed.items()} == {
        "README.md": "docs",
        "NOTES": "other",
        "config.yml": "config",
        "dist/a.js": "vendored",
        "logo.png": "binary",
        "blob.c": "binary",
        "empty.py": "empty",
        "gone.py": "missing",
        "big.py": "too-large",
        "link.py": "symlink",
    }
    assert listed["dist/a.js"][1] == "--also vendored"
    assert "--max-filesize" in listed["big.py"][1]
    status = repo.status("--max-filesize=2K")
    assert status["files"] + len(listed) == len(repo.git("ls-files").splitlines())


@pytest.mark.parametrize(
    ("narrowing", "flag"),
    [
        ({"prefixes": ("README.md",)}, "--also docs"),
        ({"prefixes": ("app", "README.md")}, "--also docs"),
        ({"types": ("yaml",)}, "--also config"),
        ({"types": ("py", "yaml")}, "--also config"),
        ({"globs": ("*.md",)}, "--also docs"),
    ],
)
def test_naming_only_skipped_files_is_pointed_out(shared_repo, narrowing, flag):
    notes = ask(workspace_of(shared_repo), "password", **narrowing).notes
    assert any("no file was searched" in note and flag in note for note in notes)


def test_untracked_code_is_mentioned_and_can_be_added(repo):
    repo.write(LIBRARY | {".gitignore": "secret.py", "secret.py": "def extract_archive(): pass"})
    answer = ask(workspace_of(repo), "extract_archive")
    assert "1 untracked code file not searched: zip.py" in answer.notes[0]
    widened = found_paths(workspace_of(repo, also=frozenset({"untracked"})), "extract_archive")
    assert widened[0] == "zip.py"
    assert "secret.py" not in widened


def test_code_that_passes_for_binary_is_mentioned(repo):
    repo.add({"shell.php": b"<?php eval($x); __halt_compiler();" + bytes(range(256)) * 9})
    assert "not searched (binary): shell.php" in ask(workspace_of(repo), "password").notes[0]


def test_a_full_list_by_regex_says_what_it_skipped(shared_repo):
    assert "1 config" in ask(workspace_of(shared_repo), "x", regex="password", top=0).notes[0]


def test_filters_that_select_nothing_are_blamed(shared_repo):
    assert "none passes" in ask(workspace_of(shared_repo), "x", changed_since="HEAD").notes[0]


def test_ignore_files_cannot_hide_tracked_code(repo):
    repo.commit({".gitignore": "*\n", ".ignore": "*\n"})
    assert found_paths(workspace_of(repo), "thumbnail")[0] == "app/images.py"


def test_one_unreadable_file_does_not_end_the_run(repo, monkeypatch):
    real_open = os.open

    def refusing_open(path, *arguments, **options):  # root can read anything, so chmod will not do
        if path == "images.py":
            raise PermissionError(13, "Permission denied")
        return real_open(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(files.os, "open", refusing_open)
        answer = ask(workspace_of(repo), "check_password")
    assert answer.hits
    assert "not searched (unreadable): app/images.py" in answer.notes[0]
    assert found_paths(workspace_of(repo), "thumbnail")[0] == "app/images.py"


def test_a_submodule_is_searched_or_declared(repo, tmp_path):
    repo.git("submodule", "add", Repo(tmp_path / "library", LIBRARY).root, "lib")
    repo.commit()
    assert found_paths(workspace_of(repo), "extract_archive")[0] == "lib/zip.py"
    index = repo.root / ".git/modules/lib/index"
    index.write_text("junk")
    assert "(broken-submodule): lib" in ask(workspace_of(repo), "archive").notes[0]
    index.unlink()
    repo.git("submodule", "deinit", "-f", "lib")
    answer = ask(workspace_of(repo), "extract_archive", types=("py",))
    assert "lib/zip.py" not in [hit.path for hit in answer.hits]
    assert "git submodule update" in answer.notes[0]


def test_a_linked_worktree_is_its_own_tree(repo, tmp_path):
    repo.git("worktree", "add", tmp_path / "linked")
    linked = Repo(tmp_path / "linked", git=False)
    linked.add(LIBRARY)
    assert linked.paths("extract_archive")[0] == "zip.py"
    assert "zip.py" not in repo.paths("extract_archive")


def test_no_commits_yet(tmp_path):
    repo = Repo(tmp_path)
    assert ask(workspace_of(repo), "anything").hits == []
    repo.add(LIBRARY)
    assert found_paths(workspace_of(repo), "extract_archive") == ["zip.py"]


def test_a_conflicted_file_is_indexed_once(repo):
    repo.git("checkout", "-qb", "other")
    repo.commit({"app/images.py": "theirs_version = 1\n"})
    repo.git("checkout", "-q", "main")
    repo.commit({"app/images.py": "ours_version = 1\n"})
    repo.git("merge", "other", check=False)
    workspace = workspace_of(repo)
    assert "<<<<<<<" in ask(workspace, "theirs_version").hits[0].lines[0]
    assert workspace.status().chunks == 6


def test_a_shallow_sparse_clone_declares_what_it_lacks(repo, tmp_path):
    repo.git("clone", "--depth=1", "--sparse", f"file://{repo.root}", tmp_path / "clone")
    clone = Repo(tmp_path / "clone", git=False)
    clone.git("sparse-checkout", "set", "--sparse-index", "app")
    answer = ask(workspace_of(clone), "thumbnail")
    assert answer.hits[0].path == "app/images.py"
    assert "not searched (sparse): store/orders.go" in answer.notes[0]


def test_a_repository_reached_through_a_link_shares_its_index(repo, tmp_path):
    (tmp_path / "link").symlink_to(repo.root)
    repo.run("index")
    assert repo.status("link", cwd="..")["state"] == "ready"


def test_a_plain_folder_is_walked_by_the_same_rules(tmp_path):
    folder = Repo(tmp_path / "plain", SAMPLE | {"node_modules/x.js": "thumbnail()"}, git=False)
    answer = folder.answer("thumbnail")
    assert answer["results"][0]["path"] == "app/images.py"
    assert "walked" in answer["notes"][0]
    assert folder.status()["skipped"] == {"config": 1, "docs": 1, "vendored": 1}
    assert folder.status("app")["root"] == str(folder.root / "app")  # its siblings stay unread


def test_a_box_without_git(repo):
    answer = repo.answer("thumbnail", env={"PATH": "/nonexistent"})
    assert answer["results"][0]["path"] == "app/images.py"
    assert "git is not installed" in answer["notes"][0]


def test_a_broken_git_folder_is_walked_too(repo):
    shutil.rmtree(repo.root / ".git" / "objects")
    assert "walked" in ask(workspace_of(repo), "thumbnail").notes[0]


def test_a_home_is_walked_only_when_named(tmp_path):
    home = Repo(tmp_path / "me", LIBRARY, git=False)
    env = {"HOME": str(home.root)}
    assert_refused(home.run("grep", "archive", env=env), "too wide")
    assert home.paths("archive", ".", env=env) == ["zip.py"]


def test_gits_ownership_remedy_is_passed_on(shared_repo):
    result = shared_repo.run("grep", "x", env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"})
    assert_refused(result, "git config --global --add safe.directory")
