"""Order a topic's places by what deserves reading first."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence

from semchan.audit.checklist import Topic
from semchan.audit.places import Place
from semchan.embed.identity import ModelIdentity
from semchan.matching.hits import Answer, Hit
from semchan.search.roles import is_translation, role_of
from semchan.text.statements import import_share

# A general checklist asks about much that a repository lacks, and some code is always fairly near.
# So a place for a strict topic must be closer than a search demands, by this factor.
STRICTNESS = 1.3

# A place's merit is this share of its closeness to the topic, from 0 to 1, plus the bonuses.
CLOSENESS = 0.6
BONUSES = {
    "match": 0.3,
    "sign": 0.22,
    "risky": 0.15,
    "built": 0.25,
    "variable": 0.12,
    "in_handler": 0.2,
    "called_by_handler": 0.1,
    "changes_state": 0.1,
    "removed": 0.3,
    "guards_changed": 0.5,
}
# What a phrasing adds to a place that it finds too, as a share of its own merit.
AGREEMENT = 0.3
FACTORS = {
    "test": 0.2,
    "generated": 0.3,
    "sideline": 0.4,
    "interface": 0.7,
    "comment": 0.2,
    "import": 0.3,
    "via": 0.85,
}
# For each better place in the same definition, and in the same file.
REPEAT_IN_DEFINITION, REPEAT_IN_FILE = 0.7, 0.93
_CHANGES_STATE = re.compile("POST|PUT|PATCH|DELETE")


def farthest(topic: Topic, model: ModelIdentity) -> float:
    """The greatest distance at which its meaning alone makes code a place."""
    return model.unrelated - (STRICTNESS if topic.strict else 1) * (model.unrelated - model.cutoff)


def _merit(place: Place, generated: Container[str]) -> float:
    hit, entry = place.hit, place.entry_point
    bonuses = {
        "match": place.is_match and not place.is_sign,
        "sign": place.is_sign,
        "risky": place.risky,
        "built": place.argument == "built" and not place.is_sign,
        "variable": place.argument == "variable" and not place.is_sign,
        "in_handler": place.steps_from_entry == 0 and not entry,
        "called_by_handler": place.steps_from_entry == 1 and not entry,
        "changes_state": bool(entry and _CHANGES_STATE.search(entry.method)),
        "removed": place.removed,
        "guards_changed": bool(place.guards_added or place.guards_removed),
    }
    applying = {
        role_of(hit.path) or "": True,
        "generated": hit.path in generated,
        "comment": place.in_comment,
        "import": place.is_sign and import_share(hit.key_text) > 0,
        "via": bool(place.via),
    }
    merit = CLOSENESS * max(0.0, place.closeness)
    merit += sum(BONUSES[name] for name, has in bonuses.items() if has)
    for name, factor in FACTORS.items():
        merit *= factor if applying.get(name) else 1
    return merit


def _by_meaning(
    topic: Topic, answers: Sequence[Answer], model: ModelIdentity
) -> Iterator[tuple[float, Hit]]:
    for answer in answers:
        for hit in answer.hits:
            is_close = hit.distance <= farthest(topic, model) and not is_translation(hit.path)
            if is_close or not topic.strict:
                # Scores are relative to each phrasing's best hit; closeness compares across them.
                yield hit.score * max(0.0, 1 - hit.distance / model.unrelated) ** 0.5, hit


def ranked_places(
    topic: Topic,
    listed: Sequence[Place],
    answers: Sequence[Answer],
    model: ModelIdentity,
    generated: Container[str],
) -> list[Place]:
    """Order the listed places together with the hits for the topic's queries.

    A hit that holds a listed place only adds to its merit.
    """
    by_path: dict[str, list[tuple[float, Place]]] = {}
    for place in listed:
        is_hint = place.is_sign or not place.is_match
        if topic.strict and is_hint and is_translation(place.hit.path):
            continue
        hit = place.hit._replace(distance=round(1 - place.closeness, 4), shares={"merit": 1.0})
        by_path.setdefault(hit.path, []).append((_merit(place, generated), place._replace(hit=hit)))
    for merit, hit in sorted(_by_meaning(topic, answers, model), key=lambda pair: -pair[0]):
        in_file = by_path.setdefault(hit.path, [])
        held = [n for n, (_, place) in enumerate(in_file) if _is_same_code(place, hit)]
        if held:
            best = max(held, key=lambda n: in_file[n][0])
            known, place = in_file[best]
            in_file[best] = max(known, merit) + AGREEMENT * min(known, merit), place
        else:
            in_file.append((merit, Place(hit)))
    discounted = [pair for in_file in by_path.values() for pair in _with_repeats(in_file)]
    return [
        place._replace(hit=place.hit._replace(score=round(min(merit, 1.0), 4)))
        for merit, place in sorted(discounted, key=_best_first)
    ]


def _is_same_code(place: Place, hit: Hit) -> bool:
    own = place.hit
    first, last = (own.line, own.line) if place.is_match else (own.start_line, own.end_line)
    return not place.removed and first <= hit.end_line and hit.start_line <= last


def _with_repeats(in_file: list[tuple[float, Place]]) -> Iterator[tuple[float, Place]]:
    seen: Counter[str] = Counter()
    for merit, place in sorted(in_file, key=_best_first):
        # The function that registers routes is not what their reader goes on to.
        symbol = "" if place.entry_point else place.hit.symbol
        in_definition = min(seen[symbol], 2) if symbol else 0
        yield (
            merit * REPEAT_IN_DEFINITION**in_definition * REPEAT_IN_FILE ** min(seen.total(), 6),
            place,
        )
        seen[symbol] += 1


def _best_first(weighed: tuple[float, Place]) -> tuple[bool, float, str, int, bool]:
    merit, place = weighed
    return not place.chains, -merit, place.hit.path, place.hit.line, place.removed
