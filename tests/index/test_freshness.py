import os
import random

import pytest

from semchan.index import folders, update
from semchan.index.meta import read_meta
from tests.support.indexes import (
    ask,
    contents,
    folder_of,
    found_paths,
    fresh_contents,
    random_code,
    workspace_of,
)


def test_a_new_process_shows_only_current_code(repo):
    repo.run("index")
    repo.write({"app/throttle.py": "def shrink_window(): pass\n"})
    repo.git("rm", "-q", "store/orders.go")
    repo.git("mv", "web/mailer.js", "web/post.js")
    assert repo.status()["stale"] == 4
    everything = repo.run("grep", "code", "-k0", "--max-distance=2").stdout
    assert [gone for gone in ("TooMany", "orders.go", "mailer.js") if gone in everything] == []
    assert "app/throttle.py:1:def shrink_window" in everything
    assert "web/post.js:1:" in everything
    assert repo.status()["stale"] == 0


def test_unchanged_content_is_not_embedded_again(repo):
    workspace = workspace_of(repo)
    assert workspace.refresh().indexed == 6
    os.utime(repo.root / "app/images.py")
    assert workspace.refresh().indexed == 0
    record = read_meta(folder_of(workspace)).files["app/images.py"]
    assert record.sha1 == repo.git("rev-parse", "HEAD:app/images.py").decode().strip()


@pytest.mark.parametrize("by_rename", [False, True])
def test_an_edit_of_equal_size_and_time_is_seen(repo, by_rename):
    workspace, path = workspace_of(repo), repo.root / "app/images.py"
    for number in range(5):
        written = path.with_suffix(".tmp") if by_rename else path
        written.write_text(f"version_{number} = 1\n")
        os.utime(written, (1, 1))
        written.replace(path)
        assert ask(workspace, f"version_{number}").hits[0].lines == [f"version_{number} = 1"]


@pytest.mark.parametrize("seed", range(3))
def test_an_updated_index_equals_a_fresh_one(repo, tmp_path, seed, monkeypatch):
    monkeypatch.setattr(update, "BATCH_CHARS", 2000)
    monkeypatch.setattr(update, "COMMIT_SECONDS", 0)
    rng = random.Random(seed)
    repo.commit({f"m{n}.py": random_code(rng) for n in range(25)})
    commits, workspace = [], workspace_of(repo)
    for step in range(24):
        victim = rng.choice(sorted(repo.root.glob("m*.py")))
        match rng.choice(["edit", "edit", "empty", "add", "rename", "delete", "checkout"]):
            case "edit":
                victim.write_text(random_code(rng, rng.randint(1, 9)))
            case "empty":
                victim.write_text("")
            case "add":
                repo.write({f"m_new{step}.py": random_code(rng)})
            case "rename":
                victim.rename(repo.root / f"m{rng.randrange(40)}.py")
            case "delete":
                victim.unlink()
            case "checkout":
                repo.git("checkout", "-q", rng.choice(commits or ["main"]))
        repo.commit()
        commits.append(repo.git("rev-parse", "HEAD").decode().strip())
        workspace.refresh()
        if step % 4 == 3:
            assert contents(workspace) == fresh_contents(repo, tmp_path / "fresh")


def test_edits_do_not_grow_the_index(repo, tmp_path):
    rng, workspace = random.Random(0), workspace_of(repo)
    repo.commit({f"m{n}.py": random_code(rng) for n in range(60)})
    fresh_contents(repo, tmp_path / "fresh")
    fresh = folders.folder_bytes(tmp_path / "fresh")
    for number in range(40):
        repo.write({f"m{number}.py": f"edit_{number} = 1\n" + random_code(rng)})
        assert found_paths(workspace, f"edit_{number}")[0] == f"m{number}.py"
        assert folders.folder_bytes(folder_of(workspace)) < 2 * fresh


def test_also_is_a_filter_once_a_kind_is_indexed(repo):
    narrow, wide = workspace_of(repo), workspace_of(repo, also=frozenset({"docs"}))
    narrow.refresh()
    assert wide.refresh().indexed == 1
    assert "README.md" not in found_paths(narrow, "kubernetes cluster")
    assert wide.refresh().indexed == 0
    assert found_paths(wide, "kubernetes cluster")[0] == "README.md"


def test_chunk_settings_stay_with_the_index(repo):
    repo.run("index", "--chunk-lines=3", "--chunk-overlap=1")
    chunks = repo.status()["chunks"]
    repo.run("index", "--rebuild")
    status = repo.status()
    assert (status["chunk_lines"], status["chunk_overlap"], status["chunks"]) == (3, 1, chunks)
    assert chunks > status["files"]


def test_no_update_marks_stale_hits(repo):
    assert repo.run("grep", "x", "--no-update").returncode == 2
    repo.run("index")
    repo.write({"app/images.py": "gone = 1\n"})
    answer = repo.answer("thumbnail", "--no-update")
    assert answer["results"][0]["stale"] is True
    assert "stale for 1 file" in answer["notes"][0]


def test_worker_processes_build_the_same_index(repo, tmp_path, monkeypatch):
    rng = random.Random(0)
    repo.add({f"m{n}.py": random_code(rng) for n in range(40)})
    expected = fresh_contents(repo, tmp_path / "fresh")
    for name, value in {"WORKERS_FROM_BYTES": 0, "BATCH_CHARS": 3000, "prepare": None}.items():
        monkeypatch.setattr(update, name, value)
    monkeypatch.setattr(update, "worker_count", lambda: 2)
    assert fresh_contents(repo, tmp_path / "by workers") == expected
