"""Cut pages from a ranked answer, so that no hit is on two pages or on none."""

from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate

from semchan.search.fusion import overlap
from semchan.search.results import Answer, Hit

# A longer answer is ranked from more candidates, so its order may differ. Each of these lengths
# therefore only adds to the hits of the one before it. 0 is all.
_LENGTHS = (10, 100, 1000, 0)


def page(answer_of_length: Callable[[int], Answer], offset: int, count: int) -> Answer:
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
    """Scores from different lengths do not compare, and none may exceed an earlier hit's."""
    ceilings = accumulate((hit.score for hit in hits), min)
    return [hit._replace(score=score) for hit, score in zip(hits, ceilings, strict=True)]
