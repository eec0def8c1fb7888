"""Measure the built file beside semble, with ripgrep and a bare Python as the floors."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle, tee
from pathlib import Path
from statistics import mean

from semchan.cache_folder import AUDITS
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
# Both corpora have each of these, from a few times to a few thousand.
NAMES = ("encrypt", "verify", "normalize", "decode", "flush", "resolve", "getHost")
PATTERNS = (
    r"exec\(",
    "(?i)password",
    r"md5|sha1",
    r"catch \(\w+Error",
    "@deprecated",
    r"https?://\w+",
    r"\bsleep\(",
)
RIPGREP = ["rg", "--no-config", "-n"]


def row(name: str, ours: float, theirs: float, unit: str, against: str) -> None:
    figures = (
        f"{ours:9.3f} {unit:3}{theirs:9.3f} {unit:3}"
        if unit == "s"
        else f"{ours:9.0f} {unit:3}{theirs:9.0f} {unit:3}"
    )
    print(f"  {name:26}{figures}{ours / theirs:6.2f} of {against}", flush=True)


@contextmanager
def editing(folder: Path) -> Iterator[Callable[[], None]]:
    """Give a function that edits the middle file of code. The file is restored afterwards."""
    code = sorted(path for ending in ("php", "java") for path in folder.rglob(f"*.{ending}"))
    file = code[len(code) // 2]
    original = file.read_bytes()

    def edit() -> None:
        file.write_bytes(original + f"// {os.urandom(8).hex()}\n".encode())

    try:
        yield edit
    finally:
        file.write_bytes(original)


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

        def search(tool: int, edit: Callable[[], None]) -> Cost:
            edit()
            return run([*self.commands[tool], QUERIES[1]], folder)

        with editing(folder) as edit:
            for name, step in (("later search", lambda: None), ("search after an edit", edit)):
                ours, theirs = medians(searches, *(partial(search, t, step) for t in (0, 1)))
                row(name, ours.seconds, theirs.seconds, "s", "semble")

    def in_server(self, folder: Path) -> None:
        server = Server(self.semchan, folder)
        queries, names, patterns = cycle(SHORT_QUERIES), cycle(NAMES), cycle(PATTERNS)
        server.call("search", query="warm the cache")

        def pair(tool: str, argument: str, values: Iterator[str], *flags: str) -> list[Cost]:
            """Each value is new to the server, and ripgrep then gets the same one."""
            ours, theirs = tee(values)
            return medians(
                len(SHORT_QUERIES),
                lambda: server.call(tool, **{argument: next(ours)}),
                lambda: run([*RIPGREP, *flags, next(theirs)], folder),
            )

        trials = {
            "search": medians(
                len(SHORT_QUERIES),
                lambda: server.call("search", query=next(queries)),
                partial(run, [*RIPGREP, "-i", "password"], folder),
            ),
            "refs": pair("references", "name", names, "-w"),
            "-e": pair("search", "regex", patterns),
        }
        server.close()
        for name, (ours, theirs) in trials.items():
            row(f"{name} in a running server", ours.seconds, theirs.seconds, "s", "ripgrep")

    def against(self, previous: Path, folder: Path, audits: int) -> None:
        """The previous release gets a home of its own. Both have their index at the start."""
        homes = os.environ["SEMCHAN_HOME"], f"{os.environ['SEMCHAN_HOME']}-previous"
        programs = self.semchan, ["env", f"SEMCHAN_HOME={homes[1]}", sys.executable, str(previous)]

        def anew(release: int, *arguments: str) -> Cost:
            """Run it with nothing left of earlier rescoring or audits."""
            Path(cache_path(homes[release])).unlink(missing_ok=True)
            AUDITS.remove_all(homes[release])
            return run([*programs[release], *arguments], folder)

        def both(repeats: int, *arguments: str) -> list[Cost]:
            return medians(repeats, *(partial(anew, release, *arguments) for release in (0, 1)))

        both(1, "grep", QUERIES[0])
        ours, theirs = both(15, "grep", "--fast", QUERIES[1])
        row("later search", ours.seconds, theirs.seconds, "s", "the previous release")
        sentences = list(zip(*(both(3, "grep", query) for query in QUERIES), strict=True))
        seconds = (mean(cost.seconds for cost in own) for own in sentences)
        row("a new sentence", *seconds, "s", "the previous release")
        peaks = (max(cost.megabytes for cost in own) for own in sentences)
        row("its peak memory", *peaks, "MB", "the previous release")

        with editing(folder) as edit:

            def after_an_edit() -> Cost:
                edit()
                return run([*self.semchan, "audit"], folder)

            first, second = (partial(anew, release, "audit") for release in (0, 1))
            ours, again, theirs = medians(audits, first, after_an_edit, second)
        row("a whole audit", ours.seconds, theirs.seconds, "s", "the previous release")
        row("its peak memory", ours.megabytes, theirs.megabytes, "MB", "the previous release")
        row("again, after an edit", again.seconds, ours.seconds, "s", "the first")

    def scaling(self, tenth: Path, whole: Path) -> None:
        costs = []
        for folder in (tenth, whole):
            first = self.first_search(0, folder)
            costs.append(
                [first, *medians(3, partial(run, [*self.commands[0], QUERIES[1]], folder))]
            )
        print(f"{whole.name}: ten times the code")
        for name, small, large in zip(("first search", "later search"), *costs, strict=True):
            row(name, large.seconds, small.seconds, "s", "a tenth")
            row("its peak memory", large.megabytes, small.megabytes, "MB", "a tenth")

    def hostile(self, scratch: Path) -> None:
        print("one hostile file")
        for name, (content, command) in corpora.hostile_files().items():
            (folder := scratch / "hostile").mkdir()
            (folder / "hostile.js").write_text(content)
            cost = run([*self.semchan, *command], folder)
            print(f"  {name:26}{cost.seconds:9.3f} s  {cost.megabytes:9.0f} MB", flush=True)
            shutil.rmtree(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--checkouts", type=Path, required=True)
    parser.add_argument("--semble", type=Path, required=True, help="its virtual environment")
    parser.add_argument("--semble-model", help="default: the stand-in inside that environment")
    parser.add_argument("--pyz", type=Path, default=Path("semchan.pyz"))
    parser.add_argument("--previous", type=Path, help="the previous release's semchan.pyz")
    parser.add_argument("--small-only", action="store_true")
    parser.add_argument("--huge", action="store_true", help="also 50 M lines, in 10 GB of disk")
    parser.add_argument("--large-builds", type=int, default=1, help="each takes semble minutes")
    given = parser.parse_args()
    semble, checkouts = given.semble.resolve(), given.checkouts.resolve()
    os.environ["SEMBLE_MODEL_NAME"] = given.semble_model or str(semble / "model")
    small = corpora.laravel(given.clones, checkouts)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(given.pyz.resolve(), semble, Path(scratch))
        bench.start_up(small)
        sizes = [(small, 3, 7)]
        sizes += [] if given.small_only else [(corpora.jdk(checkouts), given.large_builds, 5)]
        for folder, builds, searches in sizes:
            bench.compare(folder, builds, searches)
            bench.in_server(folder)
            if given.previous:
                bench.against(given.previous.resolve(), folder, builds)
        bench.hostile(Path(scratch))
        if given.huge:
            bench.scaling(corpora.jdk(checkouts), corpora.jdk(checkouts, copies=10))


if __name__ == "__main__":
    main()
