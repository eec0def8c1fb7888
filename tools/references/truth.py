"""The applications, and what a real resolver says of their calls."""

import hashlib
import json
import os
import subprocess
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tools.checkouts import check_out
from tools.quality.labels import AUDIT_LABELS, read_labels

SCRIPTS = Path(__file__).resolve().with_name("resolvers")
BUILD = SCRIPTS.parents[2] / "build"
CACHE = BUILD / "references"
INSTALLED = BUILD / "resolvers"
RESOLVERS = {
    "TypeScript": (["node"], "typescript_calls.cjs"),
    "Go": ([INSTALLED / "go/bin/go", "run"], "go_calls.go"),
    "Java": (["java"], "JavaCalls.java"),
    "Python": ([INSTALLED / "python/bin/python"], "python_calls.py"),
}
ENVIRONMENT = {
    "NODE_PATH": str(INSTALLED / "node_modules"),
    "CGO_ENABLED": "0",
    "GOPROXY": "off",
    "GOTOOLCHAIN": "local",
    "GO111MODULE": "off",  # so that the application's go.mod has no say in building the script
}


class Application(NamedTuple):
    name: str
    language: str
    held_out: bool
    root: str = "."

    @property
    def is_typed(self) -> bool:
        return self.language != "Python"


APPLICATIONS = [
    Application("umami", "TypeScript", held_out=False),
    Application("miniflux", "Go", held_out=False),
    Application("traccar", "Java", held_out=False),
    Application("redash", "Python", held_out=False),
    Application("memos", "TypeScript", held_out=True, root="web"),
    Application("wings", "Go", held_out=True),
    Application("healthchecks", "Python", held_out=True),
]


class Place(NamedTuple):
    path: str
    line: int


class Function(NamedTuple):
    """A function with its overloads, which `refs` has no way to ask for apart."""

    path: str
    name: str
    symbol: str
    places: frozenset[Place]


class Call(NamedTuple):
    place: Place
    names: frozenset[str]  # as written, and as defined
    targets: frozenset[Place]
    through: frozenset[Place]


class Truth(NamedTuple):
    folder: Path
    functions: list[Function]
    calls: list[Call]


def resolver_rows(application: Application, commit: str, folder: Path) -> list[dict]:
    """The resolver runs again only if its script or the commit has changed."""
    runner, script = RESOLVERS[application.language]
    key = f"{commit} {hashlib.sha256((SCRIPTS / script).read_bytes()).hexdigest()}"
    file = CACHE / f"{application.name}.json"
    if file.exists() and (cached := json.loads(file.read_text()))["key"] == key:
        return cached["rows"]
    output = subprocess.check_output(
        [*runner, SCRIPTS / script], cwd=folder / application.root, env=os.environ | ENVIRONMENT
    )
    rows = [json.loads(line) for line in output.splitlines()]
    CACHE.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({"key": key, "rows": rows}))
    return rows


def read_truth(application: Application, clones: Path, checkouts: Path) -> Truth:
    labels = read_labels(next(AUDIT_LABELS.parent.glob(f"*/{application.name}.tsv")))
    folder = checkouts / application.name
    check_out(labels.repository, labels.commit, labels.root, clones, folder)
    rows = resolver_rows(application, labels.commit, folder)

    def place(path: str, line: int) -> Place:
        return Place(str(PurePosixPath(application.root, path)), line)

    overloads: dict[tuple[str, str, str, int], set[Place]] = {}
    names: dict[Place, set[str]] = {}
    for row in rows:
        if "symbol" in row:
            at = place(row["path"], row["line"])
            key = at.path, row["name"], row["symbol"], 0 if row["symbol"] else at.line
            overloads.setdefault(key, set()).add(at)
            names.setdefault(at, set()).add(row["name"])
    calls = []
    for row in rows:
        if "targets" in row:
            targets = frozenset(place(*target) for target in row["targets"])
            through = frozenset(place(*target) for target in row["through"]) - targets
            defined = {name for at in targets for name in names.get(at, ())}
            is_alias = row["name"] not in defined
            known_as = frozenset([row["name"], *(defined if is_alias else ())])
            calls.append(Call(place(row["path"], row["line"]), known_as, targets, through))
    functions = [Function(*key[:3], frozenset(overloads[key])) for key in sorted(overloads)]
    return Truth(folder, functions, calls)
