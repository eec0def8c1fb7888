import json
import os
import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import pytest

from semchan.embed.transformer.location import cache_path
from semchan.index.folders import folder_bytes
from tests.releases.record import INDEXED, RELEASES
from tests.releases.test_promises import restore
from tests.support import bit_flips, endpoint_stress, stress
from tests.support.indexes import (
    contents,
    folder_of,
    found_paths,
    fresh_contents,
    random_code,
    workspace_of,
)
from tests.support.repos import SAMPLE, Repo

pytestmark = pytest.mark.soak


def test_200_kills(repo, tmp_path):
    print(f"\n{dict(stress.kill_runs(repo, tmp_path / 'fresh', kills=200, seed=2))}")


def test_four_writers_and_four_readers(repo, tmp_path):
    stress.share_index(repo, tmp_path / "fresh", writers=4, readers=4, rounds=25)


def test_500_rounds_of_edit_and_search(repo, tmp_path):
    """The size is asserted. The time is only reported, as a ratio within this run."""
    rng, workspace, fresh_home = random.Random(0), workspace_of(repo), tmp_path / "fresh"
    repo.commit({f"m{n}.py": random_code(rng, 20) for n in range(400)})
    largest = 0
    for turn in range(500):
        name = f"m{rng.randrange(400)}.py"
        repo.write({name: f"edit_{turn} = 1\n" + random_code(rng, 20)})
        assert found_paths(workspace, f"edit_{turn}")[0] == name
        largest = max(largest, folder_bytes(folder_of(workspace)))
    assert contents(workspace) == fresh_contents(repo, fresh_home)
    fresh = folder_bytes(folder_of(workspace_of(repo, home=fresh_home)))
    assert largest <= 2 * fresh

    def seconds(**env):
        started = time.perf_counter()
        repo.run("grep", "save the invoice", env=env)
        return time.perf_counter() - started

    pairs = [(seconds(), seconds(SEMCHAN_HOME=str(fresh_home))) for _ in range(9)]
    worn, new = map(median, zip(*pairs, strict=True))
    size = folder_bytes(folder_of(workspace)) / fresh
    print(f"\nsize {size:.2f} of fresh (at most {largest / fresh:.2f}), time {worn / new:.2f}")


def test_200_flipped_bits(repo, tmp_path):
    print(f"\n{dict(bit_flips.flip_bits(repo, tmp_path / 'saved', flips=200, seed=1))}")


def test_an_endpoint_that_fails_at_random(repo, endpoint, tmp_path):
    tally = endpoint_stress.drive(repo, endpoint, tmp_path / "fresh", rounds=60, seed=7)
    assert all(tally[fault] for fault in endpoint_stress.FAULTS)


def killed(repo, rng, *arguments):
    """At a random moment of a run that takes under a second, or not at all."""
    with subprocess.Popen(repo.command(*arguments), cwd=repo.root, stdout=-1, stderr=-1) as run:
        time.sleep(rng.uniform(0.15, 0.8))
        run.kill()
        assert b"Traceback" not in run.communicate()[1]


def test_kills_while_format_1_is_migrated(tmp_path):
    rng, repo = random.Random(0), Repo(tmp_path / "repo", INDEXED)
    expected = fresh_contents(repo, tmp_path / "fresh")
    for _ in range(30):
        shutil.rmtree(folder_of(workspace_of(repo)), ignore_errors=True)
        restore(RELEASES / "5d9240f", "built-in", repo)
        killed(repo, rng, "index")
        assert repo.paths("resize an image", "--no-update")[0] == "app/images.py"
        assert repo.run("index").stderr == ""
        assert contents(workspace_of(repo)) == expected


def test_the_rescoring_cache_under_kills_sharing_and_damage(repo):
    rng, cache = random.Random(0), Path(cache_path(os.environ["SEMCHAN_HOME"]))
    repo.commit({f"m{n}.py": random_code(rng, 6) for n in range(30)})
    questions = [f"where do we save the {noun}" for noun in ("order", "token", "report")]
    expected = list(map(repo.answer, questions))
    for turn in range(15):
        if turn % 3:
            data = bytearray(cache.read_bytes())
            for offset in rng.sample([at for at, byte in enumerate(data) if byte], 20):
                data[offset] ^= 1 << rng.randrange(8)
            cache.write_bytes(data)
        else:
            cache.unlink()
        killed(repo, rng, "grep", rng.choice(questions))
        with ThreadPoolExecutor(3) as pool:
            assert list(pool.map(repo.answer, questions)) == expected


def test_revisions_of_several_repositories_under_kills_and_sharing(tmp_path):
    rng, folder = random.Random(0), Repo(tmp_path / "work", git=False)
    clones = [Repo(folder.root / name, SAMPLE) for name in ("one", "two")]
    for version in range(4):
        for clone in clones:
            files = {f"m{n}.py": random_code(rng, 6) for n in rng.sample(range(30), 10)}
            clone.commit(files | {"v.py": f"release_tag = '{clone.root.name} {version}'\n"})

    def search(back):
        result = folder.run("grep", "--json", "release_tag", *[f"--rev=HEAD~{back}"] * bool(back))
        assert "rebuilding" not in result.stderr
        hits = json.loads(result.stdout)["results"]
        texts = {hit["text"] for hit in hits if hit["path"].endswith("v.py")}
        assert texts == {f"release_tag = '{name} {3 - back}'" for name in ("one", "two")}

    for _ in range(20):
        killed(folder, rng, "index", f"--rev=HEAD~{rng.randrange(4)}")
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(search, rng.sample(range(4), 3)))
