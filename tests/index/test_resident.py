"""What a server keeps in memory changes no answer."""

import os
import random
import shutil
import time

import pytest

from semchan.matching import corpus
from semchan.matching.listing import list_matches
from semchan.matching.request import MatchRequest
from semchan.names.references import ReferenceRequest, find_references
from tests.support.indexes import ask, random_code, workspace_of
from tests.support.repos import SAMPLE, Repo


def settle():
    """A change is trusted only once the file system's clock has moved on."""
    time.sleep(0.06)


def same_size_and_time(repo):
    path = repo.root / "app/images.py"
    status = path.stat()
    path.write_text(path.read_text().replace("width", "depth"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def linked_folder(repo):
    (repo.root / "app").rename(repo.root.parent / "moved")
    (repo.root / "app").symlink_to(repo.root.parent / "moved")


CHANGES = {
    "an edit that keeps size and time": same_size_and_time,
    "a file in an empty folder": lambda repo: repo.write({"empty/inner/new.py": "x = 1"}),
    "a file beside ignored ones": lambda repo: repo.write({"old/inner/new.py": "x = 1"}),
    "git add": lambda repo: repo.git("add", "loose.py"),
    "git rm --cached": lambda repo: repo.git("rm", "--cached", "app/images.py"),
    "an ignore file that ignores itself": lambda repo: repo.write({"own/.gitignore": ".gitignore"}),
    "a shebang": lambda repo: repo.write({"script": "#!/bin/sh\n"}),
    "a clone in an ignored folder": lambda repo: Repo(repo.root / "ignored/clone", SAMPLE),
    "a removed folder": lambda repo: shutil.rmtree(repo.root / "web"),
    "a folder that becomes a link": linked_folder,
    "git's exclude file": lambda repo: repo.write({".git/info/exclude": "loose.py"}),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_kept_survey_gives_way_to_any_change(repo, change):
    repo.commit({"script": "plain text\n", ".gitignore": "ignored/\n*.pyc\n"})
    repo.write({"loose.py": "x = 1", "own/.gitignore": "*", "own/a.py": "", "ignored/a": ""})
    repo.write({"old/inner/a.pyc": "x"})
    (repo.root / "empty/inner").mkdir(parents=True)
    settle()
    kept, fresh = (workspace_of(repo, resident=each).repositories[0] for each in (True, False))
    before = kept.survey()
    assert kept.survey() is before
    CHANGES[change](repo)
    assert kept.survey() == fresh.survey() != before


def test_answers_are_those_of_a_fresh_process(repo, monkeypatch):
    monkeypatch.setattr(corpus, "_FEWEST_BYTES", 0)
    monkeypatch.setattr(corpus, "_SEGMENT_BYTES", 20_000)
    rng, server = random.Random(0), workspace_of(repo, resident=True)
    repo.commit({f"m{n}.py": random_code(rng, 12) for n in range(110)} | {"bad.py": b"\xff = 1\n"})
    for turn in range(6):
        edits = {f"m{rng.randrange(120)}.py": f"save_token({turn})\n" for _ in range(turn * 9)}
        repo.add(edits)
        settle()
        for filters in ({}, {"globs": ("m1*",)}):
            question = f"{rng.choice(['send', 'parse'])} {rng.choice(['invoice', 'socket'])}"
            assert ask(server, question, **filters) == ask(workspace_of(repo), question, **filters)
        for pattern in (r"save_token\(\d", r"\Adef load_order", "^$", "absent"):
            request = MatchRequest((pattern,))
            assert list_matches(server, request) == list_matches(workspace_of(repo), request)
        request = ReferenceRequest("save_token", depth=2)
        assert find_references(server, request) == find_references(workspace_of(repo), request)
