#!/usr/bin/env python3
"""Build semchan.pyz with shiv: one file for several Pythons, from wheels pinned by hash."""

import argparse
import filecmp
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from shiv.bootstrap.environment import Environment
from shiv.builder import create_archive

from semchan import COMMIT_DIGITS, COMMIT_FILE
from semchan.embed.transformer.download import download
from semchan.embed.transformer.location import WEIGHTS_NAME
from semchan.errors import SemchanError

PROJECT = Path(__file__).resolve().parent
LOCK = PROJECT / "requirements" / "bundle.txt"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
# For each target: sys.platform, the machine's name, and the wheel tag that it takes.
PLATFORMS = {
    "linux-x86_64": ("linux", "x86_64", "manylinux_2_28_x86_64"),
    "linux-aarch64": ("linux", "aarch64", "manylinux_2_28_aarch64"),
    "macos-arm64": ("darwin", "arm64", "macosx_14_0_arm64"),
}
BUILT_AT = (2020, 1, 1, 0, 0, 0)

# What semchan never loads. The end-to-end tests run against what remains.
UNUSED = re.compile(
    r"""/(tests|include|includes|src|__pycache__|sboms)/
    | \.(pyi|pxd|pxi|pyx|a|pc|ini)$ | /(py\.typed|RECORD|conftest\.py)$ | _tests\.
    | ^lancedb/(?!__init__\.py|_lancedb\.)
    | ^numpy/(_pyinstaller|core|ctypeslib|distutils|doc|f2py|fft|polynomial|random|testing)/
    | ^pyarrow/(interchange|parquet)/
    | ^pyarrow/_(?!compute|generated_version)[a-z]
    | ^pyarrow/libarrow_(flight|s3|gcs|azure|python_flight|python_parquet_encryption)\.
    | ^pyarrow/libarrow_python\.(so|so\.\d+\.\d+\.\d+|dylib|\d+\.\d+\.\d+\.dylib)$
    """,
    re.VERBOSE,
)


# These only attach docstrings to numpy's functions, which takes a tenth of its import.
EMPTIED = ("numpy/_core/_add_newdocs.py", "numpy/_core/_add_newdocs_scalars.py")


def commit_of(project: Path) -> str:
    """The checkout's commit, with `.dirty` if it has changes. Empty outside a checkout."""

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "--git-dir=.git", *arguments]
        return subprocess.check_output(command, cwd=project, text=True, stderr=subprocess.DEVNULL)

    try:
        commit = git("rev-parse", "HEAD")[:COMMIT_DIGITS]
        changed = git("status", "--porcelain", "--untracked-files=no")
        # An untracked file matters only where it would be shipped.
        added = git("ls-files", "--others", "--exclude-standard", "semchan")
    except (OSError, subprocess.CalledProcessError):
        return ""
    return f"{commit}.dirty" if changed or added else commit


def is_shipped(name: str) -> bool:
    return not name.endswith("/") and ("/licenses/" in name or not UNUSED.search(name))


def unpack_wheels(cache: Path, platform: str, python: str) -> Path:
    """The shipped files of one Python's wheels. Kept between builds."""
    key = hashlib.sha256(LOCK.read_bytes() + f"{UNUSED.pattern}{EMPTIED}".encode()).hexdigest()[:12]
    target = cache / f"{platform}-{python}-{key}"
    if not target.exists():
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
            pip += ["--require-hashes", "-r", str(LOCK), "--only-binary=:all:", "--dest", scratch]
            pip += ["--platform", PLATFORMS[platform][2], "--python-version", python]
            fetched = subprocess.run(pip, capture_output=True, text=True, check=False)
            if fetched.returncode:
                sys.exit(f"{fetched.stderr}cannot get the wheels for {platform}, Python {python}")
            for path in Path(scratch).glob("*.whl"):
                with zipfile.ZipFile(path) as wheel:
                    wheel.extractall(
                        Path(scratch, "files"), [n for n in wheel.namelist() if is_shipped(n)]
                    )
            for name in EMPTIED:
                Path(scratch, "files", name).write_bytes(b"")
            Path(scratch, "files").rename(target)
    return target


def files_under(folder: Path) -> dict[str, Path]:
    return {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}


def model_files(folder: Path, wheels: Path) -> dict[str, Path]:
    """The rescoring model, kept between builds, and its licence."""
    if not (folder / WEIGHTS_NAME).exists():
        try:
            download(str(folder))
        except SemchanError as error:
            sys.exit(str(error))
    # The model's repository names Apache-2.0 but has no copy of it. LanceDB's is the plain text.
    [licence] = wheels.glob("lancedb-*.dist-info/licenses/LICENSE")
    package = "semchan/embed/transformer"
    return {f"{package}/{WEIGHTS_NAME}": folder / WEIGHTS_NAME, f"{package}/LICENSE.txt": licence}


def stage_layers(trees: dict[str, dict[str, Path]], stage: Path) -> None:
    """Store each distinct file once, in a folder named for the Pythons that use it."""
    for name in {name for tree in trees.values() for name in tree}:
        sharing: dict[Path, list[str]] = {}
        for tag, tree in trees.items():
            if path := tree.get(name):
                same = (seen for seen in sharing if filecmp.cmp(seen, path, shallow=False))
                sharing.setdefault(next(same, path), []).append(tag)
        for path, tags in sharing.items():
            staged = stage / "-".join(tags) / name
            staged.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, staged)
            staged.chmod(0o644)


def settle_archive(archive: Path, target: dict[str, str]) -> None:
    """Add the launcher, which shiv's __main__.py calls in place of its own bootstrap."""
    described = "".join(f"{key}={value}\n" for key, value in target.items()).encode()
    added = {f"_{n}": (PROJECT / "semchan" / n).read_bytes() for n in ("launcher.py", "home.py")}
    with zipfile.ZipFile(archive, "a") as file:
        for entry in file.infolist():
            entry.external_attr = 0o100644 << 16  # or the builder's umask would show
        for name, content in (added | {"target.txt": described}).items():
            file.writestr(zipfile.ZipInfo(name, BUILT_AT), content)


def build(output: Path, platform: str, pythons: list[str], cache: Path, compress: bool) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    own = {
        f"semchan/{name}": path
        for name, path in files_under(PROJECT / "semchan").items()
        if path.suffix in (".py", ".bin", ".toml", ".css", ".txt", ".tsv")
    }
    with ThreadPoolExecutor() as pool:
        wheels = list(pool.map(lambda python: unpack_wheels(cache, platform, python), pythons))
    own |= model_files(cache.parent / "model", wheels[0])
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        stage, archive, commit = (Path(scratch, name) for name in ("stage", "archive", "commit"))
        commit.write_text(commit_of(PROJECT))
        own[f"semchan/{COMMIT_FILE}"] = commit
        trees = {
            "cp" + python.replace(".", ""): files_under(folder) | own
            for python, folder in zip(pythons, wheels, strict=True)
        }
        stage_layers(trees, stage)
        built_at = "{}-{:02}-{:02} {:02}:{:02}:{:02}".format(*BUILT_AT)
        environment = Environment(built_at, shiv_version="1.0.8", reproducible=True)
        create_archive(
            [stage], archive, "/usr/bin/env python3", "_launcher:main", environment, compress
        )
        system, machine, _ = PLATFORMS[platform]
        target = {"system": system, "machine": machine, "pythons": " ".join(pythons)}
        settle_archive(archive, target | {"build": environment.build_id[:16]})
        archive.replace(output)
    with output.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    Path(f"{output}.sha256").write_text(f"{digest}  {output.name}\n")
    print(
        f"{output}: {output.stat().st_size / 1e6:.0f} MB, {platform}, Python {', '.join(pythons)}"
    )


def main() -> None:
    native = f"{'macos' if sys.platform == 'darwin' else sys.platform}-{os.uname().machine}"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", "-o", type=Path, default=PROJECT / "semchan.pyz")
    parser.add_argument(
        "--platform", choices=PLATFORMS, default=native, required=native not in PLATFORMS
    )
    parser.add_argument(
        "--python", choices=PYTHONS, action="append", help="repeatable; default all"
    )
    parser.add_argument("--cache", type=Path, default=PROJECT / "build" / "wheels")
    parser.add_argument("--no-compress", action="store_true", help="a larger file, built sooner")
    given = parser.parse_args()
    pythons = sorted(set(given.python or PYTHONS))
    build(given.output, given.platform, pythons, given.cache, not given.no_compress)


if __name__ == "__main__":
    main()
