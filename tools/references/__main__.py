"""Print how well `semchan refs` agrees with real resolvers, as a Markdown table."""

import argparse
import functools
import json
import subprocess
import sys
from pathlib import Path

from .report import print_misses, print_table
from .scoring import SAMPLE, score
from .truth import APPLICATIONS, read_truth


def ask_build(pyz: Path, folder: Path, name: str) -> dict:
    """A name that the build does not find has no uses. Any other failure ends the run."""
    command = [sys.executable, str(pyz), "refs", "--json", "--", name]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1) or "Traceback (most recent call last)" in done.stderr:
        sys.exit(f"refs {name} failed in {folder}:\n{done.stderr}")
    return json.loads(done.stdout or "{}")


def main() -> None:
    names = [application.name for application in APPLICATIONS]
    parser = argparse.ArgumentParser(prog="python -m tools.references", description=__doc__)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--checkouts", type=Path, required=True)
    parser.add_argument("--pyz", type=Path, default=Path("semchan.pyz"))
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="applications")
    parser.add_argument("--sample", type=int, default=SAMPLE, help="functions per application")
    parser.add_argument("--by-name", action="store_true", help="for a build without FILE:NAME")
    parser.add_argument("--misses", type=int, metavar="N", help="show N of each kind")
    options = parser.parse_args()
    ask = functools.partial(ask_build, options.pyz.resolve())
    results = {}
    for application in APPLICATIONS:
        if application.name in options.only:
            truth = read_truth(application, options.clones, options.checkouts)
            results[application] = score(truth, ask, options.sample, options.by_name)
            if options.misses:
                print_misses(truth.folder, results[application], options.misses)
    print_table(results)


if __name__ == "__main__":
    main()
