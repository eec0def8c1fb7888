"""The code that speed is measured on."""

import zipfile
from pathlib import Path

from tools.checkouts import check_out, commit_all
from tools.quality.labels import AUDIT_LABELS, read_labels

LARAVEL_COMMIT = "0dcc8d2ba7f41bc8376a08e9ccd5d7b83e6a6d90"
JDK_SOURCE = Path("/usr/lib/jvm/openjdk-17/lib/src.zip")


def laravel(clones: Path, checkouts: Path) -> Path:
    return check_out("laravel/framework", LARAVEL_COMMIT, ".", clones, checkouts / "laravel-whole")


def applications(clones: Path, checkouts: Path) -> list[Path]:
    """Those of the quality benchmark."""
    return [
        check_out(labels.repository, labels.commit, labels.root, clones, checkouts / labels.name)
        for labels in map(read_labels, sorted(AUDIT_LABELS.glob("*.tsv")))
    ]


def jdk(checkouts: Path, every: int = 1) -> Path:
    """With `every`, an evenly spread share of its files."""
    target = checkouts / f"jdk-1-in-{every}"
    if not (target / ".git").exists():
        if not JDK_SOURCE.exists():
            raise SystemExit(f"{JDK_SOURCE} is missing; install Debian's openjdk-17-source")
        with zipfile.ZipFile(JDK_SOURCE) as archive:
            names = sorted(name for name in archive.namelist() if name.endswith(".java"))
            archive.extractall(target, names[::every])
        commit_all(target)
    return target
