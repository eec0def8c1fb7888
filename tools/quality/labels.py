"""Label files, and the figures that a list of hits earns against them."""

import math
import re
import sys
from pathlib import Path
from typing import NamedTuple

AUDIT_LABELS = Path(__file__).with_name("audit")
RANKS = 10
LINES_PER_RANK = 60

Guesses = dict[tuple[str, str], str]
"""Terms by query and language. Those with an empty language are for any."""


class Lines(NamedTuple):
    path: str
    first: int
    last: int


class Question(NamedTuple):
    category: str
    text: str
    targets: list[Lines]
    language: str = ""


class Labels(NamedTuple):
    name: str
    repository: str
    commit: str
    root: str
    questions: list[Question]


def parse_target(text: str) -> Lines:
    ranged = re.fullmatch(r"(.+):(\d+)-(\d+)", text)
    return (
        Lines(ranged[1], int(ranged[2]), int(ranged[3])) if ranged else Lines(text, 1, sys.maxsize)
    )


def read_labels(file: Path) -> Labels:
    header, *rows = file.read_text().splitlines()
    repository, commit, root, *language = header.split()[1:]
    questions = []
    for row in filter(str.strip, rows):
        category, text, *columns = row.split("\t")
        targets = [parse_target(target) for column in columns for target in column.split()]
        questions.append(Question(category, text, targets, " ".join(language)))
    return Labels(file.stem, repository, commit, root, questions)


def read_guesses(file: Path) -> Guesses:
    guesses = {}
    for number, line in enumerate(file.read_text().splitlines(), 1):
        match line.split("\t"):
            case [text, terms]:
                guesses[text, ""] = terms
            case [text, terms, language]:
                guesses[text, language] = terms
            case _ if line.strip():
                sys.exit(f"{file}:{number}: a line has a query, a tab and its terms")
    return guesses


def guess_for(question: Question, guesses: Guesses) -> str:
    terms = guesses.get((question.text, question.language)) or guesses.get((question.text, ""))
    return terms or sys.exit(f"no terms are given for the query: {question.text}")


def figures(hits: list[Lines], targets: list[Lines]) -> tuple[float, bool, float]:
    """NDCG@10, whether a target is in the first five ranks, and the reciprocal of its rank."""
    ranks: list[Lines] = []
    for path, first, last in hits:
        while first <= last:
            ranks.append(Lines(path, first, min(last, first + LINES_PER_RANK - 1)))
            first += LINES_PER_RANK
    rewarded = set()
    for target in targets:
        for rank, (path, first, last) in enumerate(ranks[:RANKS], 1):
            if path == target.path and max(first, target.first) <= min(last, target.last):
                rewarded.add(rank)
                break

    def gain(at: set[int] | range) -> float:
        return sum(1 / math.log2(1 + rank) for rank in at)

    ideal = gain(range(1, min(len(targets), RANKS) + 1))
    return (
        gain(rewarded) / ideal,
        any(rank <= 5 for rank in rewarded),
        1 / min(rewarded, default=math.inf),
    )
