"""Judge the answers of `refs` by a resolver's, line by line."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from .truth import Call, Function, Place, Truth

Ask = Callable[[Path, str], dict]

SAMPLE = 80
CERTAINTIES = ["absent", "mention", "possible", "resolved"]
LISTED = "True calls listed"
RIGHT = "Resolved uses that are right"
RESOLVED = "Direct calls marked resolved"
LEFT_OUT = "Namesakes' calls left out"
MEASURES = [LISTED, RIGHT, RESOLVED, LEFT_OUT]


class Verdict(NamedTuple):
    measure: str
    passed: bool
    function: Function
    place: Place
    relation: str  # direct, through or namesake
    certainty: str


def relations(function: Function, calls: list[Call]) -> dict[Place, str]:
    """What each line with a call of the function's name has to do with the function."""
    namesakes = {call.place: "namesake" for call in calls}
    through = {call.place: "through" for call in calls if call.through & function.places}
    direct = {call.place: "direct" for call in calls if call.targets & function.places}
    return namesakes | through | direct


def candidates(truth: Truth) -> list[tuple[Function, dict[Place, str]]]:
    """The functions that share their name, can be asked for, and are called."""
    definitions = Counter(function.name for function in truth.functions)
    calls = defaultdict(list)
    for call in truth.calls:
        for name in call.names:
            calls[name].append(call)
    shared = [
        (function, relations(function, calls[function.name]))
        for function in truth.functions
        if function.symbol and definitions[function.name] > 1
    ]
    return [(function, lines) for function, lines in shared if set(lines.values()) - {"namesake"}]


def certainties(answer: dict) -> dict[Place, str]:
    """The surest use on each line. A release that goes by name alone gives no certainty."""
    found: dict[Place, str] = {}
    for use in answer.get("uses", []):
        place = Place(use["path"], use["line"])
        certainty = use.get("certainty") or ("mention" if use.get("in_text") else "possible")
        found[place] = max(certainty, found.get(place, "absent"), key=CERTAINTIES.index)
    return found


def judge(relation: str, certainty: str) -> Iterator[tuple[str, bool]]:
    is_listed = certainty in ("resolved", "possible")
    yield (LEFT_OUT, not is_listed) if relation == "namesake" else (LISTED, is_listed)
    if certainty == "resolved":
        yield RIGHT, relation == "direct"
    if relation == "direct":
        yield RESOLVED, certainty == "resolved"


def score(truth: Truth, ask: Ask, sample: int = SAMPLE, by_name: bool = False) -> list[Verdict]:
    """`ask(folder, name)` answers as `semchan refs NAME --json` does in that folder.

    A smaller sample is a part of each larger one.
    """
    chosen = candidates(truth)
    random.Random(0).shuffle(chosen)
    verdicts = []
    for function, lines in chosen[:sample]:
        name = function.symbol if by_name else f"{function.path}:{function.symbol}"
        found = certainties(ask(truth.folder, name))
        for place, relation in sorted(lines.items()):
            certainty = found.get(place, "absent")
            for measure, passed in judge(relation, certainty):
                verdicts.append(Verdict(measure, passed, function, place, relation, certainty))
    return verdicts
