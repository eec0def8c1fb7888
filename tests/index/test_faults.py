import json
import random
import resource
import shutil
import subprocess
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from semchan.embed.builtin import BuiltinEmbedder, builtin_embedder
from semchan.errors import StorageError
from semchan.index import checksums, folders, lance, update
from semchan.index.meta import read_meta, write_meta
from semchan.index.progress import Observer
from semchan.index.store import Store, StoreQuery
from tests.support import bit_flips, stress
from tests.support.indexes import (
    ask,
    contents,
    folder_of,
    found_paths,
    fresh_contents,
    random_code,
    workspace_of,
)
from tests.support.repos import assert_refused


def overwrite(pattern, change):
    def damage(folder):
        paths = [path for path in folder.glob(pattern) if path.is_file()]
        assert paths
        for path in paths:
            path.write_bytes(change(path.read_bytes()))

    return damage


def resealed(data, version):
    fields = json.loads(data) | {"format_version": version}
    del fields["checksum"]
    content = json.dumps(fields).encode().removesuffix(b"}")
    return content + b', "checksum": "%08x"}\n' % zlib.crc32(content)


DAMAGE = {
    "empty meta": overwrite("meta.json", lambda _: b""),
    "cut meta": overwrite("meta.json", lambda data: data[:200]),
    "altered meta": overwrite("meta.json", lambda data: data.replace(b"images", b"imagez")),
    "a format that no release wrote": overwrite("meta.json", lambda data: resealed(data, 0)),
    "meta of the wrong shape": overwrite("meta.json", lambda _: b"[1]"),
    "empty manifests": overwrite("*.lance/_versions/*", lambda _: b""),
    "cut data": overwrite("*.lance/data/*", lambda data: data[:50]),
    "garbled text index": overwrite("*.lance/_indices/*/*", lambda data: data[::-1]),
    "no table": lambda folder: shutil.rmtree(next(folder.glob("*.lance"))),
}


@pytest.mark.parametrize("edit", [{}, {"new.py": "x = 1\n"}], ids=["unchanged", "edited"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt_with_a_note(repo, damage, edit):
    workspace_of(repo).refresh()
    DAMAGE[damage](Path(folder_of(workspace_of(repo))))
    repo.add(edit)
    result = repo.run("grep", "-lk1", "thumbnail")
    assert result.stdout == "app/images.py\n"
    assert "rebuilding the index" in result.stderr
    assert ".rs:" not in result.stderr


@pytest.mark.parametrize("damage", ["cut data", "no table"])
def test_the_index_command_repairs_too(repo, damage):
    repo.run("index")
    DAMAGE[damage](Path(repo.status()["index_dir"]))
    assert damage != "no table" or repo.status()["state"] == "damaged"
    assert "6 indexed" in repo.run("index").stdout


def test_a_few_flipped_bits(repo, tmp_path):
    assert bit_flips.flip_bits(repo, tmp_path / "saved", flips=10, seed=0)["repaired"] > 3


@pytest.mark.parametrize("fault", [{"text": "invented()"}, {"start_line": 900}, {"file_id": 77}])
def test_a_wrong_row_in_a_large_index_is_repaired(repo, monkeypatch, fault):
    add = Store.add
    with monkeypatch.context() as patch:
        patch.setattr(
            Store, "add", lambda s, rows, *rest: add(s, [r._replace(**fault) for r in rows], *rest)
        )
        workspace_of(repo).refresh()
    assert repo.run("doctor", "--verify").returncode == 2
    # As if the rows had changed after they were written, in a file too large to check each time.
    folder, notes = folder_of(workspace_of(repo)), []
    meta = read_meta(folder)
    wrong = {name: (size, 0) for name, (size, _) in meta.checksums.items()}
    write_meta(folder, meta._replace(checksums=wrong))
    monkeypatch.setattr(checksums, "QUICK_BYTES", 0)
    hit = ask(workspace_of(repo, Observer(notes.append)), "thumbnail").hits[0]
    assert hit.lines[0] == "def thumbnail(image, width):"
    assert "rebuilding" in notes[0]
    assert "6 chunks agree" in repo.run("doctor", ".").stdout


def test_status_and_doctor_see_a_flipped_bit(repo):
    repo.run("index")
    overwrite("*.lance/data/*", lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:])(
        Path(repo.status()["index_dir"])
    )
    assert repo.status()["state"] == "damaged"
    assert "`semchan index` repairs it" in repo.run("doctor", "--verify").stdout


def test_an_error_that_is_not_damage_rebuilds_nothing(repo, monkeypatch):
    async def fail(*_):
        raise RuntimeError("something that no release has seen")

    workspace_of(repo).refresh()
    table = read_meta(folder_of(workspace_of(repo))).table
    monkeypatch.setattr(lance, "read_batches", fail)
    with pytest.raises(StorageError, match="is not damaged"):
        ask(workspace_of(repo), "thumbnail")
    assert read_meta(folder_of(workspace_of(repo))).table == table


def test_a_killed_writers_table_is_removed_but_not_a_live_ones(repo):
    repo.run("index")
    folder = repo.status()["index_dir"]
    leftover = Path(folder, "chunks-0.lance")
    leftover.mkdir()
    with folders.writer_lock(folder, None):
        assert repo.paths("thumbnail")
        assert leftover.exists()
    assert repo.paths("thumbnail")
    assert not leftover.exists()


def test_a_newer_format_is_left_alone(repo):
    repo.run("index")
    meta = Path(repo.status()["index_dir"], "meta.json")
    meta.write_text(content := json.dumps(json.loads(meta.read_text()) | {"format_version": 99}))
    for command in (["grep", "x"], ["index", "--rebuild"], ["status"]):
        assert_refused(repo.run(*command), "newer semchan")
    assert meta.read_text() == content


def test_a_write_that_was_never_committed_is_rolled_back(repo, tmp_path, monkeypatch):
    workspace_of(repo).refresh()
    repo.write({"app/images.py": "half_done = 1\n"})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(update, "write_meta", lambda *_: exec("raise KeyboardInterrupt"))
        workspace_of(repo).refresh()
    repo.git("checkout", ".")
    repo.write({"app/throttle.py": "later = 1\n"})
    notes = []
    workspace_of(repo, Observer(notes.append)).refresh()
    assert notes == []
    assert contents(workspace_of(repo)) == fresh_contents(repo, tmp_path / "fresh")


def test_an_interrupted_first_build_keeps_its_finished_batches(repo, monkeypatch):
    monkeypatch.setattr(update, "BATCH_CHARS", 1)
    monkeypatch.setattr(update, "COMMIT_SECONDS", 0)

    def interrupt(progress):
        if progress.done > 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        workspace_of(repo, Observer(progress=interrupt)).refresh()
    assert repo.status()["state"] == "stale"
    assert workspace_of(repo).refresh().indexed == 2
    assert found_paths(workspace_of(repo), "thumbnail", mode="keyword") == ["app/images.py"]


def test_a_failing_write_is_one_line_and_the_next_run_is_right(repo, tmp_path):
    repo.run("index")
    rng = random.Random(0)
    repo.add({f"m{n}.py": random_code(rng, 20) for n in range(50)})
    result = repo.run(
        "index", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
    )
    assert_refused(result, "free some space")
    assert repo.run("index").stderr == ""
    assert contents(workspace_of(repo)) == fresh_contents(repo, tmp_path / "fresh")


def test_a_reader_keeps_its_table_through_a_rebuild(repo):
    reader = workspace_of(repo)
    [repository] = reader.repositories
    with closing(repository.index.refreshed(repository.tree.survey())) as snapshot:
        repo.run("index", "--rebuild")
        probe = StoreQuery(builtin_embedder().embed_queries(["image"])[0], True, "thumbnail")
        assert len(snapshot.store.search([probe], None, 99)[0].rows) == 6
    repo.add({"new.py": "x = 1\n"})
    reader.refresh()
    assert len(list(Path(folder_of(reader)).glob("*.lance"))) == 1


def test_a_search_waits_for_the_writer_and_says_so(repo):
    with folders.writer_lock(folder_of(workspace_of(repo)), lambda: None):
        command = repo.command("grep", "-lk1", "added_meanwhile")
        process = subprocess.Popen(command, cwd=repo.root, stdout=-1, stderr=-1, text=True)
        assert "waiting for another semchan" in process.stderr.readline()
        repo.add({"late.py": "added_meanwhile = 1\n"})
    assert process.communicate()[0] == "late.py\n"


def test_another_built_in_table_never_meets_old_vectors(repo):
    workspace_of(repo).refresh()
    later = workspace_of(repo)
    later.repositories[0].index.embedder = BuiltinEmbedder(
        builtin_embedder()._table._replace(checksum="later")
    )
    assert later.refresh().indexed == 6


def test_a_few_kills(repo, tmp_path):
    assert stress.kill_runs(repo, tmp_path / "fresh", kills=6, seed=1)["killed"] == 6


def test_two_writers_and_two_readers(repo, tmp_path):
    stress.share_index(repo, tmp_path / "fresh", writers=2, readers=2, rounds=4)
