"""Decide which candidates are close enough to show."""

import re
from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple

from semchan.embed.identity import ModelIdentity
from semchan.search.candidates import Candidate
from semchan.search.expansion import Expansion
from semchan.search.query import ParsedQuery
from semchan.search.request import SearchRequest
from semchan.text.words import words

# The right place is often not the nearest. Once something passes the model's own cutoff,
# candidates that are this share as close as the nearest one come along.
COMPANION_SHARE = 0.5
# So do those with this share of the best score for the added terms.
_TERMS_SHARE = 0.5
_NO_CUTOFF = 2.0


class Verdict(NamedTuple):
    kept: list[Candidate]
    bound: float
    """The distance limit: no farther candidate passes on its distance alone."""
    relaxed: tuple[float, float] | None = None
    """The cutoff before and after, if nothing passed until it was relaxed."""


def apply_cutoff(
    found: Sequence[Candidate],
    query: ParsedQuery,
    model: ModelIdentity,
    request: SearchRequest,
    is_matched: bool,
    expansion: Expansion | None = None,
) -> Verdict:
    """Keep the candidates that are close enough, or that have the query's words.

    `is_matched` says that a regular expression picked them; by default those all pass.
    """
    is_default = request.max_distance is None
    if is_default and (is_matched or request.mode == "keyword"):
        return Verdict(list(found), _NO_CUTOFF)
    strict = model.cutoff if request.max_distance is None else request.max_distance
    loose = strict + model.relaxed_cutoff - model.cutoff
    nearest = min((each.distance for each in found), default=_NO_CUTOFF)
    has_the_words = _word_test(query, request)

    judged = expansion.distance(nearest, model.unrelated) if expansion and is_default else nearest
    has_words = any(map(has_the_words, found))
    enough = _TERMS_SHARE * max((each.added_bm25 for each in found), default=0) or inf
    if expansion and is_default and has_words:
        judged = min(judged, strict)
    elif expansion and is_default and expansion.source.name != "phrasebook":
        judged = min(judged, loose) if any(map(_has_most_terms(expansion), found)) else judged

    relaxed = (
        (strict, loose) if strict < judged <= loose and request.relax and not has_words else None
    )
    bound = loose if relaxed else strict
    if judged > bound:
        bound, enough = min(bound, nearest - 1e-6), inf
    elif is_default:
        bound = max(bound, model.unrelated - COMPANION_SHARE * (model.unrelated - nearest))
    else:
        enough = inf
    kept = [c for c in found if c.distance <= bound or c.added_bm25 >= enough or has_the_words(c)]
    return Verdict(kept, bound, relaxed)


def _has_most_terms(expansion: Expansion) -> Callable[[Candidate], bool]:
    stems = set(expansion.stems)
    return lambda each: 2 * len(stems.intersection(each.row.terms.split())) > len(stems)


def _word_test(query: ParsedQuery, request: SearchRequest) -> Callable[[Candidate], bool]:
    """Make the test for candidates that pass at any distance because of their words.

    One passes if it has an exact identifier of the query or, by default, all the query's words.
    """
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
