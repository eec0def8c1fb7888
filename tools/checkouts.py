"""Lay out a public repository's files at a pinned commit, for the benchmarks."""

import io
import os
import subprocess
from pathlib import Path


def commit_all(folder: Path) -> None:
    git = ["git", "-C", str(folder), "-c", "user.name=bench", "-c", "user.email=bench@example.org"]
    for step in (["init", "-q"], ["add", "-f", "."], ["commit", "-qm", "Benchmark corpus"]):
        subprocess.run([*git, "-c", "gc.auto=0", *step], check=True, capture_output=True)


def clone_of(repository: str, clones: Path) -> Path:
    """`clones` holds OWNER+NAME folders, bare or not. A missing one is cloned from GitHub."""
    clone = clones / repository.replace("/", "+")
    if not clone.exists():
        url = f"https://github.com/{repository}"
        subprocess.run(["git", "clone", "-q", "--bare", url, str(clone)], check=True)
    return clone


def check_out(repository: str, commit: str, root: str, clones: Path, target: Path) -> Path:
    if (target / ".git").exists():
        return target
    git = ["git", "-C", str(clone_of(repository, clones))]
    entries = subprocess.check_output([*git, "ls-tree", "-rz", commit, root]).split(b"\0")[:-1]
    files = [entry.split(b"\t", 1) for entry in entries if entry.startswith(b"100")]
    wanted = b"".join(header.split()[2] + b"\n" for header, _ in files)
    blobs = io.BytesIO(subprocess.check_output([*git, "cat-file", "--batch"], input=wanted))
    for _, name in files:
        if (size := blobs.readline().split()[-1]) != b"missing":  # a partial clone may lack it
            path = target / os.fsdecode(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(blobs.read(int(size) + 1)[:-1])
    commit_all(target)
    return target
