"""Score semchan on folders of label files, by category, and list its worst misses."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

from tools.checkouts import check_out
from tools.quality.history import is_history, questions_by_checkout
from tools.quality.labels import (
    AUDIT_LABELS,
    Guesses,
    Lines,
    Question,
    figures,
    guess_for,
    read_guesses,
    read_labels,
)

OFF_TOPIC = Path(__file__).with_name("off_topic.txt").read_text().splitlines()


def ask(command: list[str], repository: Path, queries: list[str]) -> list[dict[str, Any]]:
    run = subprocess.run(
        command, cwd=repository, input="\n".join(queries), capture_output=True, text=True
    )
    answers = [json.loads(line) for line in run.stdout.splitlines()]
    if len(answers) != len(queries):
        sys.exit(f"{repository}: {run.stderr}")
    return answers


def ask_labelled(
    command: list[str], repository: Path, questions: list[Question], guesses: Guesses | None
) -> list[dict[str, Any]]:
    if guesses is None:
        return ask(command, repository, [question.text for question in questions])
    # --terms holds for all the queries of a process.
    return [
        ask([*command, f"--terms={guess_for(each, guesses)}"], repository, [each.text])[0]
        for each in questions
    ]


def checkouts(file: Path, given: argparse.Namespace) -> Iterator[tuple[Path, list[Question]]]:
    if is_history(file):
        yield from questions_by_checkout(file, given.clones)
    else:
        name, repository, commit, root, questions = read_labels(file)
        yield check_out(repository, commit, root, given.clones, given.checkouts / name), questions


def score(labels: Path, given: argparse.Namespace, command: list[str]) -> None:
    by_category = defaultdict(list)
    outcomes, labelled, stray = [], [], []
    for file in sorted(labels.glob("*.tsv")):
        for folder, questions in checkouts(file, given):
            labelled += (answers := ask_labelled(command, folder, questions, given.guessed))
            if not is_history(file):
                # Rescoring only reorders hits, so it cannot change which queries find any.
                stray += ask([*command, "--fast"], folder, OFF_TOPIC)
            for question, answer in zip(questions, answers, strict=True):
                hits = [Lines(h["path"], h["start_line"], h["end_line"]) for h in answer["results"]]
                earned = figures(hits, question.targets)
                by_category[question.category].append(earned)
                by_category["all"].append(earned)
                outcomes.append((earned[0], file.stem, question, hits))
    if not outcomes:
        sys.exit(f"{labels} holds no label files")

    print(f"{labels.name:14}{'queries':>8}{'NDCG@10':>9}{'top-5':>7}{'MRR@10':>8}")
    for category, earned in sorted(by_category.items()):
        ndcg, top5, mrr = map(mean, zip(*earned, strict=True))
        print(f"{category:14}{len(earned):8}{ndcg:9.3f}{top5:7.3f}{mrr:8.3f}")
    print(f"labelled queries that find nothing: {mean(not a['results'] for a in labelled):.1%}")
    print(f"labelled queries that are relaxed: {mean(a['relaxed'] for a in labelled):.1%}")
    if stray:
        print(f"off-topic queries that find nothing: {mean(not a['results'] for a in stray):.1%}")
        print(f"  or are relaxed: {mean(a['relaxed'] or not a['results'] for a in stray):.1%}")
    for ndcg, name, question, hits in sorted(outcomes)[: given.misses]:
        print(f"\n{ndcg:.2f} {name}: {question.text}")
        print("  wanted", *dict.fromkeys(target.path for target in question.targets))
        print("  got   ", *(f"{hit.path}:{hit.first}" for hit in hits[:3]))
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to semchan grep.")
    parser.add_argument("--labels", type=Path, nargs="+", default=[AUDIT_LABELS])
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--checkouts", type=Path, required=True)
    parser.add_argument("--pyz", type=Path, default=Path("semchan.pyz"))
    parser.add_argument(
        "--guessed",
        type=lambda name: read_guesses(Path(name)),
        metavar="FILE",
        help="each query's terms: lines of a query, its terms and perhaps a language, with tabs",
    )
    parser.add_argument("--misses", type=int, default=10)
    given, grep_flags = parser.parse_known_args()
    command = [sys.executable, str(given.pyz.resolve()), "grep", "--json", "-f-", *grep_flags]
    for labels in given.labels:
        score(labels, given, command)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.setdefault("SEMCHAN_HOME", home)
        os.environ["XDG_CONFIG_HOME"] = home  # default settings, whatever the user's are
        main()
