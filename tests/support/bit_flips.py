"""Flip one bit of an index at a time, and see that no answer has a line that is not in a file."""

import json
import random
import shutil
from collections import Counter
from pathlib import Path

from tests.support.indexes import random_code


def flip_bits(repo, saved, flips, seed):
    rng, tally = random.Random(seed), Counter()
    repo.commit({f"m{n}.py": random_code(rng, 6) for n in range(30)})
    repo.run("index")
    folder = Path(repo.status()["index_dir"])
    shutil.copytree(folder, saved)
    indexed = {
        path: (repo.root / path).read_text() for path in repo.git("ls-files").decode().split()
    }
    repo.write({"m0.py": "edited = 1\n"})
    for _ in range(flips):
        shutil.rmtree(folder)
        shutil.copytree(saved, folder)
        file = rng.choice(sorted(p for p in folder.rglob("*") if p.is_file() and p.stat().st_size))
        data = bytearray(file.read_bytes())
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        file.write_bytes(data)
        is_stored = rng.random() < 0.3
        result = repo.run("grep", "--json", "-k50", "save invoice", *["--no-update"] * is_stored)
        assert "panic" not in result.stderr
        if result.returncode == 2 and is_stored:
            assert "run `semchan index`" in result.stderr
            tally["reported"] += 1
            continue
        assert result.returncode == 0, (file, result.stderr)
        tally["repaired" if "rebuilding" in result.stderr else "harmless"] += 1
        for hit in json.loads(result.stdout)["results"]:
            text = (
                indexed[hit["path"]] if hit.get("stale") else (repo.root / hit["path"]).read_text()
            )
            assert (
                hit["text"].split("\n") == text.split("\n")[hit["start_line"] - 1 : hit["end_line"]]
            )
    return tally
