"""Rework ranked answers: fuse several, cut a page from one, or find where one falls off."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise, zip_longest

from semchan.matching.hits import Answer, Hit
from semchan.text.words import STOP_WORDS, stem, words

# A longer answer is ranked from more candidates, so its order may differ. Each of these lengths
# therefore only adds to the hits of the one before it. 0 is all.
_LENGTHS = (10, 100, 1000, 0)
# Shares of the score before, and of the best one.
_STEEP_DROP, _FAR_BEHIND = 0.7, 0.6
# What each further query that finds a place adds to it, as a share of its own score there.
_AGREEMENT = 0.25
# A sentence in everyday words often shares none with its answer. A short query names the thing.
_JUDGED_HITS, _FEW_WORDS, _FEW_TERMS = 5, 3, 0.25


def overlap(a: Hit, b: Hit) -> bool:
    return a.path == b.path and a.start_line <= b.end_line and b.start_line <= a.end_line


def fused(answers: Sequence[Answer], top: int) -> Answer:
    """Make one answer of those to several queries that ask for the same thing.

    `top` is 0 for all. A query that had to relax its cutoff counts only if all had to.
    """
    good = [a for a in answers if a.hits and not a.relaxed] or [a for a in answers if a.hits]
    by_path: dict[str, list[Hit]] = {}
    for hit in sorted((hit for answer in good for hit in answer.hits), key=_order):
        kept = by_path.setdefault(hit.path, [])
        for position, known in enumerate(kept):
            if overlap(known, hit):
                added = _AGREEMENT * hit.score * (1 - known.score)
                shares = {**known.shares, "agreement": known.shares.get("agreement", 0) + added}
                kept[position] = known._replace(score=round(known.score + added, 4), shares=shares)
                break
        else:
            kept.append(hit)
    hits = sorted((hit for kept in by_path.values() for hit in kept), key=_order)
    counted = good or answers
    return counted[0]._replace(
        query="; ".join(dict.fromkeys(answer.query for answer in answers)),
        hits=hits[: top or None],
        more=0 < top < len(hits) or any(answer.more for answer in good),
        added=tuple(dict.fromkeys(term for answer in counted for term in answer.added)),
        source=next((answer.source for answer in counted if answer.source), None),
        notes=list(dict.fromkeys(note for answer in counted for note in answer.notes)),
    )


def _order(hit: Hit) -> tuple[float, str, int]:
    return -hit.score, hit.path, hit.start_line


def grouped(answers: Sequence[Answer], symbols: Sequence[str], top: int) -> Answer:
    """Make one answer of those to a fix's several functions, each with its own best hits."""
    taken: list[tuple[int, Hit]] = []
    in_turn = zip_longest(*([] if each.relaxed else each.hits for each in answers))
    for number, hit in ((n, hit) for some in in_turn for n, hit in enumerate(some) if hit):
        if 0 < top <= len(taken) and any(n == number for n, _ in taken):
            continue  # a function's first hit is shown however short the answer is
        if not any(overlap(hit, known) for _, known in taken):
            taken.append((number, hit._replace(like=symbols[number])))
    whole = fused(answers, top)
    hits = [hit for _, hit in sorted(taken, key=lambda pair: pair[0])]
    return whole._replace(hits=hits or whole.hits)


def weakness(answer: Answer, asked: str, guessed: Sequence[str]) -> str:
    """A warning that the code may lack what was asked for; empty if there is no sign of that."""
    if answer.relaxed:
        return "nothing is close, so the code may lack this"
    first = answer.hits[:_JUDGED_HITS]
    present = {
        stem(word) for hit in first for line in (hit.path, *hit.lines) for word in words(line)
    }
    telling = [word for word in words(asked) if word not in STOP_WORDS and word.isalpha()]
    if not (first and telling) or (not guessed and len(telling) > _FEW_WORDS):
        return ""
    from semchan.embed.builtin import builtin_embedder  # the handshake should not wait for numpy

    rarest = max(telling, key=builtin_embedder().rarity)
    found = sum(present.issuperset(map(stem, words(term))) for term in guessed)
    if stem(rarest) in present or found > _FEW_TERMS * len(guessed):
        return ""
    terms = f", and only {found} of your {len(guessed)} terms" if guessed else ""
    return f'the first hits do not have "{rarest}"{terms}, so the code may lack this'


def page(answer_of_length: Callable[[int], Answer], offset: int, count: int) -> Answer:
    """Cut one page from a query's hits, so that across pages no hit is repeated or missed."""
    hits: list[Hit] = []
    for length in _LENGTHS:
        answer = answer_of_length(length)
        earlier = defaultdict(list)
        for hit in hits:
            earlier[hit.path].append(hit)
        hits += (h for h in answer.hits if not any(overlap(h, each) for each in earlier[h.path]))
        if len(hits) >= offset + count or not answer.more:
            break
    more = answer.more or len(hits) > offset + count
    return answer._replace(hits=_falling(hits)[offset : offset + count], more=more)


def _falling(hits: list[Hit]) -> list[Hit]:
    """Cap each hit's score at that of the hit before it.

    Scores from answers of different lengths do not compare.
    """
    ceilings = accumulate((hit.score for hit in hits), min)
    return [hit._replace(score=score) for hit, score in zip(hits, ceilings, strict=True)]


def strong_hits(scores: Sequence[float]) -> int:
    """How many hits come before the scores fall far behind. `scores` are in falling order."""
    for count, (score, following) in enumerate(pairwise(scores), 1):
        if following < max(_STEEP_DROP * score, _FAR_BEHIND * scores[0]):
            return count
    return len(scores)
