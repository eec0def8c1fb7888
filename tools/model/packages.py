"""Download the pinned training packages, and read the files inside them. Nothing is installed."""

import hashlib
import io
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Package(NamedTuple):
    registry: str
    name: str
    version: str
    licence: str
    sha256: str


def pinned_packages() -> list[Package]:
    rows = Path(__file__).with_name("packages.tsv").read_text().splitlines()
    return [Package(*row.split("\t")) for row in rows if not row.startswith("#")]


def _download_commands(package: Package) -> list[list[str]]:
    name, version = package.name, package.version
    if package.registry == "npm":
        return [["npm", "pack", "--silent", "--ignore-scripts", f"{name}@{version}"]]
    if package.registry == "debian":
        return [["apt-get", "download", "-qq", f"{name}={version}"]]
    pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:"]
    return [
        [*pip, "--ignore-requires-python", "--python-version", python, f"{name}=={version}"]
        for python in ("3.13", "2.7")
    ]


def download(package: Package, folder: Path) -> Path:
    target = folder / package.sha256
    if target.exists():
        return target
    folder.mkdir(parents=True, exist_ok=True)
    for command in _download_commands(package):
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run(command, cwd=scratch, capture_output=True, check=False)
            for file in Path(scratch).iterdir():
                if hashlib.sha256(file.read_bytes()).hexdigest() == package.sha256:
                    shutil.move(file, target)
                    return target
    raise SystemExit(f"cannot get {package.name} {package.version} with the pinned hash")


def files_in(package: Package, archive: Path) -> Iterator[tuple[str, bytes]]:
    if package.registry == "pypi":
        with zipfile.ZipFile(archive) as wheel:
            for name in wheel.namelist():
                yield name, wheel.read(name)
        return
    if package.registry == "debian":
        data = subprocess.check_output(["dpkg-deb", "--fsys-tarfile", archive])
    else:
        data = archive.read_bytes()
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        for member in tar:
            if member.isfile() and (file := tar.extractfile(member)):
                yield member.name, file.read()
