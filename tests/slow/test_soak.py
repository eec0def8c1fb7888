import random
import time
from statistics import median

import pytest

from semchan.index.folders import folder_bytes
from tests.support import stress
from tests.support.indexes import (
    contents,
    folder_of,
    found_paths,
    fresh_contents,
    random_code,
    workspace_of,
)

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
