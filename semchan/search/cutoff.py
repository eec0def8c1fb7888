"""Decide which candidates are close enough to show."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from semchan.embed.identity import ModelIdentity
from semchan.search.candidates import Candidate
from semchan.search.query import ParsedQuery
from semchan.search.request import SearchRequest
from semchan.text.words import words

# The right place is often not the nearest. Once something passes the model's own cutoff,
# candidates that are this share as close as the nearest one come along.
COMPANION_SHARE = 0.5
_NO_CUTOFF = 2.0


class Verdict(NamedTuple):
    kept: list[Candidate]
    bound: float
    """No farther candidate passes on its distance alone."""
    relaxed: tuple[float, float] | None = None
    """The cutoff before and after, if nothing passed until it was relaxed."""


def apply_cutoff(
    found: Sequence[Candidate],
    query: ParsedQuery,
    model: ModelIdentity,
    request: SearchRequest,
    is_matched: bool,
) -> Verdict:
    """Candidates that a regular expression has picked are `is_matched`."""
    is_default = request.max_distance is None
    if is_default and (is_matched or request.mode == "keyword"):
        return Verdict(list(found), _NO_CUTOFF)
    strict = model.cutoff if request.max_distance is None else request.max_distance
    loose = strict + model.relaxed_cutoff - model.cutoff
    nearest = min((each.distance for each in found), default=_NO_CUTOFF)
    has_the_words = _word_test(query, request)

    bound, relaxed = strict, None
    if strict < nearest <= loose and request.relax and not any(map(has_the_words, found)):
        bound, relaxed = loose, (strict, loose)
    if is_default and nearest <= bound:
        bound = max(bound, model.unrelated - COMPANION_SHARE * (model.unrelated - nearest))
    is_on_topic = is_default and nearest <= bound
    kept = [
        each
        for each in found
        if each.distance <= bound
        or has_the_words(each)
        or (is_on_topic and query.has_sign(each.row.text))
    ]
    return Verdict(kept, bound, relaxed)


def _word_test(query: ParsedQuery, request: SearchRequest) -> Callable[[Candidate], bool]:
    """An exact identifier passes at any distance, and by default so do all the query's words."""
    if request.mode == "vector":
        return lambda _: False
    compounds = [re.escape(name) for name in query.identifiers if len(words(name)) > 1]
    exact = re.compile(rf"\b(?:{'|'.join(compounds)})\b") if compounds else None
    needed = len(query.terms) if request.max_distance is None else 0

    def has_the_words(candidate: Candidate) -> bool:
        if exact and exact.search(candidate.row.text):
            return True
        return needed > 0 and query.count_in(candidate.row.terms) == needed

    return has_the_words
