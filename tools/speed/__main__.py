"""Measure the built file beside semble, with ripgrep and a bare Python as the floors."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from itertools import cycle
from pathlib import Path

from semchan.embed.transformer.location import cache_path
from semchan.index.folders import folder_bytes
from tools.speed import corpora
from tools.speed.measure import Cost, Server, medians, run

QUERIES = (
    "where are passwords checked",
    "parse a date from text",
    "retry after a connection failure",
    "escape special characters",
    "expire old cache entries",
    "verify a signature",
    "read a file line by line",
)
# Too short to be rescored.
SHORT_QUERIES = (
    "check passwords",
    "parse a date",
    "retry a connection",
    "escape characters",
    "expire cache entries",
    "verify a signature",
    "read lines",
)
RIPGREP = ["rg", "--no-config", "-i", "password", "."]


def row(name: str, ours: float, theirs: float, unit: str, against: str) -> None:
    figures = (
        f"{ours:9.3f} {unit:3}{theirs:9.3f} {unit:3}"
        if unit == "s"
        else f"{ours:9.0f} {unit:3}{theirs:9.0f} {unit:3}"
    )
    print(f"  {name:26}{figures}{ours / theirs:6.2f} of {against}", flush=True)


class Bench:
    def __init__(self, pyz: Path, semble: Path, scratch: Path) -> None:
        self.semchan = [sys.executable, str(pyz)]
        self.commands = [*self.semchan, "grep", "--fast"], [str(semble / "bin/semble"), "search"]
        self.caches = scratch / "semchan/indexes", scratch / "semble"
        os.environ["SEMCHAN_HOME"] = os.environ["XDG_CONFIG_HOME"] = str(scratch / "semchan")
        os.environ["SEMBLE_CACHE_LOCATION"] = str(scratch / "semble")

    def first_search(self, tool: int, folder: Path) -> Cost:
        shutil.rmtree(self.caches[tool], ignore_errors=True)
        return run([*self.commands[tool], QUERIES[0]], folder)

    def start_up(self, folder: Path) -> None:
        print(f"first start, unpacking: {run([*self.semchan, '--version'], folder).seconds:.1f} s")
        bare, *others = medians(
            15,
            partial(run, [sys.executable, "-c", "pass"], folder),
            partial(run, [*self.semchan, "--help"], folder),
            partial(run, [*self.semchan, "--version"], folder),
            lambda: Server(self.semchan, folder).close().handshake,
        )
        for name, cost in zip(("--help", "--version", "MCP handshake"), others, strict=True):
            row(name, cost.seconds, bare.seconds, "s", "a bare Python")

    def compare(self, folder: Path, builds: int, searches: int) -> None:
        listing = subprocess.check_output(
            ["rg", "--no-config", "-c", "", "."], cwd=folder, text=True
        )
        counts = dict(line.rsplit(":", 1) for line in listing.splitlines())
        print(f"{folder.name}: {sum(map(int, counts.values())):,} lines in {len(counts):,} files")
        ours, theirs = medians(
            builds, *(partial(self.first_search, tool, folder) for tool in (0, 1))
        )
        row("first search", ours.seconds, theirs.seconds, "s", "semble")
        row("peak memory, indexing", ours.megabytes, theirs.megabytes, "MB", "semble")
        row(
            "index size", *(folder_bytes(str(cache)) / 1e6 for cache in self.caches), "MB", "semble"
        )

        code = sorted(name for name in counts if name.endswith((".php", ".java")))
        edited = folder / code[len(code) // 2]
        original = edited.read_bytes()

        def search(tool: int, edit: bool) -> Cost:
            if edit:
                edited.write_bytes(original + f"// {os.urandom(8).hex()}\n".encode())
            return run([*self.commands[tool], QUERIES[1]], folder)

        try:
            for name, edit in (("later search", False), ("search after an edit", True)):
                ours, theirs = medians(searches, partial(search, 0, edit), partial(search, 1, edit))
                row(name, ours.seconds, theirs.seconds, "s", "semble")
        finally:
            edited.write_bytes(original)

        sentences = cycle(QUERIES)

        def rescored() -> Cost:
            Path(cache_path(os.environ["SEMCHAN_HOME"])).unlink(missing_ok=True)
            return run([*self.semchan, "grep", next(sentences)], folder)

        ours, theirs = medians(searches, rescored, partial(search, 1, False))
        row("a new sentence, rescored", ours.seconds, theirs.seconds, "s", "semble")
        row("peak memory, rescoring", ours.megabytes, theirs.megabytes, "MB", "semble")

        server, queries = Server(self.semchan, folder), cycle(SHORT_QUERIES)
        server.search("warm the cache")
        ours, theirs = medians(
            len(SHORT_QUERIES), lambda: server.search(next(queries)), partial(run, RIPGREP, folder)
        )
        server.close()
        row("search in a running server", ours.seconds, theirs.seconds, "s", "ripgrep")

    def against(self, previous: Path, folder: Path) -> None:
        """Each build needs its own home, or they would remove each other's runtime."""
        home = f"SEMCHAN_HOME={os.environ['SEMCHAN_HOME']}-previous"
        trials = self.commands[0], ["env", home, sys.executable, str(previous), "grep"]
        searches = [partial(run, [*command, QUERIES[1]], folder) for command in trials]
        medians(1, *searches)
        ours, theirs = medians(15, *searches)
        row("later search", ours.seconds, theirs.seconds, "s", "the previous release")

    def audit(self, folder: Path) -> None:
        trials = [*self.semchan, "audit"], [*self.commands[0], QUERIES[0]]
        run([*self.semchan, "index"], folder)
        audit, search = medians(7, *(partial(run, command, folder) for command in trials))
        row(f"audit of {folder.name}", audit.seconds, search.seconds, "s", "a search")

    def scaling(self, tenth: Path, whole: Path) -> None:
        small, large = medians(1, *(partial(self.first_search, 0, f) for f in (tenth, whole)))
        print("ten times the code")
        row("first search", large.seconds, small.seconds, "s", "a tenth")
        row("peak memory, indexing", large.megabytes, small.megabytes, "MB", "a tenth")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--checkouts", type=Path, required=True)
    parser.add_argument("--semble", type=Path, required=True, help="its virtual environment")
    parser.add_argument("--semble-model", help="default: the stand-in inside that environment")
    parser.add_argument("--pyz", type=Path, default=Path("semchan.pyz"))
    parser.add_argument("--previous", type=Path, help="the previous release's semchan.pyz")
    parser.add_argument("--small-only", action="store_true")
    parser.add_argument("--large-builds", type=int, default=1, help="each takes semble minutes")
    given = parser.parse_args()
    semble, checkouts = given.semble.resolve(), given.checkouts.resolve()
    os.environ["SEMBLE_MODEL_NAME"] = given.semble_model or str(semble / "model")
    small = corpora.laravel(given.clones, checkouts)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(given.pyz.resolve(), semble, Path(scratch))
        bench.start_up(small)
        bench.compare(small, builds=3, searches=7)
        if given.previous:
            bench.against(given.previous.resolve(), small)
        bench.audit(small)
        for application in corpora.applications(given.clones, checkouts):
            bench.audit(application)
        if not given.small_only:
            bench.compare(corpora.jdk(checkouts), builds=given.large_builds, searches=3)
            bench.audit(corpora.jdk(checkouts))
            bench.scaling(corpora.jdk(checkouts, every=10), corpora.jdk(checkouts))


if __name__ == "__main__":
    main()
