"""Kills and concurrent use, at a size that the caller picks."""

import glob
import json
import random
import signal
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from semchan.index.meta import read_meta
from tests.support.indexes import contents, folder_of, fresh_contents, random_code, workspace_of


def kill_runs(repo, fresh_home, kills, seed):
    """Each round rewrites enough files to force a compaction, and is killed while it writes."""
    rng = random.Random(seed)
    repo.commit({f"m{n}.py": random_code(rng, 12) for n in range(120)})
    workspace = workspace_of(repo)
    folder, tally = folder_of(workspace), Counter()

    def start():
        repo.write({f"m{n}.py": random_code(rng, 12) for n in rng.sample(range(120), 80)})
        flags = ["--rebuild"] * (rng.random() < 0.15)
        return subprocess.Popen(repo.command("index", *flags), cwd=repo.root, **_CAPTURED)

    repo.run("index")
    began = time.monotonic()
    start().communicate()
    duration = time.monotonic() - began
    while tally["killed"] < kills:
        process = start()
        time.sleep(duration * rng.uniform(0.35, 1))
        process.send_signal(rng.choice([signal.SIGKILL] * 5 + [signal.SIGINT]))
        errors = process.communicate()[1]
        assert process.returncode in (0, 130, -signal.SIGKILL, -signal.SIGINT), errors
        assert errors == ""
        tally[
            {0: "finished", -signal.SIGKILL: "killed"}.get(process.returncode, "interrupted")
        ] += 1
        if process.returncode == 0:
            duration *= 0.95

        tally["left a second table"] += _tables(folder) > 1
        if rng.random() < 0.7:  # else the next victim starts on this one's leavings
            assert repo.run("index").stderr == ""  # a rebuild would say so
            assert contents(workspace) == fresh_contents(repo, fresh_home)
            assert _tables(folder) == 1
            tally["checked"] += 1
    assert repo.run("index").stderr == ""
    assert contents(workspace) == fresh_contents(repo, fresh_home)
    assert read_meta(folder).table.has_text_index
    return tally


def _tables(folder):
    return len(glob.glob(f"{folder}/*.lance"))


_CAPTURED = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def share_index(repo, fresh_home, writers, readers, rounds):
    """Writers must each see their own edit, and readers the file that nobody edits, once."""
    repo.commit({f"w{n}.py": "x = 0\n" for n in range(writers)})

    def search(query):
        result = repo.run("grep", "--json", query)
        assert result.returncode == 0, result.stderr
        assert "rebuilding" not in result.stderr
        hits = json.loads(result.stdout)["results"]
        assert len({(hit["path"], hit["start_line"]) for hit in hits}) == len(hits)
        return hits

    def write(number):
        for turn in range(rounds):
            line = f"writer{number}_turn{turn} = 1"
            (repo.root / f"w{number}.tmp").write_text(line + "\n")
            (repo.root / f"w{number}.tmp").replace(repo.root / f"w{number}.py")
            assert [h["text"] for h in search(line[:-4]) if h["path"] == f"w{number}.py"] == [line]

    def read(_):
        for _ in range(rounds):
            assert search("thumbnail")[0]["path"] == "app/images.py"

    with ThreadPoolExecutor(writers + readers) as pool:
        list(zip(pool.map(write, range(writers)), pool.map(read, range(readers)), strict=True))
    repo.run("index")
    assert contents(workspace_of(repo)) == fresh_contents(repo, fresh_home)
