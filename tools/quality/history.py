"""Label files from real histories: each row is asked at its own commit."""

import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tools.checkouts import clone_of
from tools.quality.labels import Question, parse_target


def is_history(file: Path) -> bool:
    """Its first line names only a repository."""
    return len(file.read_text().partition("\n")[0].split()) == 2


def questions_by_checkout(file: Path, clones: Path) -> Iterator[tuple[Path, list[Question]]]:
    """One scratch work tree moves from commit to commit, so its index is only updated."""
    header, *rows = file.read_text().splitlines()
    by_commit = defaultdict(list)
    for commit, text, targets, *_ in (row.split("\t") for row in rows if row.strip()):
        by_commit[commit].append(
            Question("history", text, list(map(parse_target, targets.split())))
        )
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(
            ["git", "clone", "-qns", clone_of(header.split()[1], clones), scratch], check=True
        )
        for commit, questions in by_commit.items():
            # A clone may lack its largest files, so git's complaints are not errors.
            for step in (["read-tree", "--reset", "-u", commit], ["reset", "-q", commit]):
                subprocess.run(["git", "-C", scratch, *step], capture_output=True, check=False)
            yield Path(scratch), questions
