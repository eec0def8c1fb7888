"""Make one answer of the answers to several queries that ask for the same thing."""

from collections.abc import Sequence

from semchan.search.results import Answer, Hit

# What each further query that finds a place adds to it, as a share of its own score there.
_AGREEMENT = 0.25


def overlap(a: Hit, b: Hit) -> bool:
    return a.path == b.path and a.start_line <= b.end_line and b.start_line <= a.end_line


def fused(answers: Sequence[Answer], top: int) -> Answer:
    """`top` is 0 for all. A query that had to relax its cutoff counts only if all had to."""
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
        notes=list(dict.fromkeys(note for answer in counted for note in answer.notes)),
    )


def _order(hit: Hit) -> tuple[float, str, int]:
    return -hit.score, hit.path, hit.start_line
