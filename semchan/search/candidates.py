"""The chunks that indexes propose for a query. Later stages do not know which index that was."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from semchan.index.rows import Row


class FileFacts(NamedTuple):
    path: str
    """The path from the workspace's root, so no two files share it."""
    own_path: str
    """The path from its repository's root. Only this part says what the file is for."""
    chunks: int
    is_generated: bool = False


class Candidate(NamedTuple):
    file: FileFacts
    row: Row
    distance: float
    bm25: float
    """The full-text score; zero for a chunk that the full-text search did not return."""
    added_bm25: float = 0.0
    """The full-text score for the terms that were added to the question; zero likewise."""
    score: float = 0.0
    """The final score. Ranking fills in this, `signals` and `discounts`."""
    signals: Mapping[str, float] = {}
    """Each ranking signal's value, already weighted."""
    discounts: Mapping[str, float] = {}

    @property
    def path(self) -> str:
        return self.file.path

    def shares(self) -> dict[str, float]:
        """What each signal and discount adds to the score."""
        shares, remaining = dict(self.signals), sum(self.signals.values())
        for name, discount in self.discounts.items():
            shares[name] = -remaining * discount
            remaining += shares[name]
        return shares


class Candidates(NamedTuple):
    found: list[Candidate]
    is_complete: bool
    """Whether every search returned all it had, without stopping at its limit."""
    farthest: float
    """A lower bound on the distance of the chunks that were not returned."""


def pooled(each_index: Sequence[Candidates], limit: int) -> Candidates:
    """The candidates that one index of all the files would have proposed."""
    if len(each_index) == 1:
        return each_index[0]
    found = [candidate for candidates in each_index for candidate in candidates.found]
    nearest = sorted(found, key=lambda candidate: candidate.distance)[:limit]
    by_words = sorted((c for c in found if c.bm25), key=lambda c: -c.bm25)[:limit]
    by_terms = sorted((c for c in found if c.added_bm25), key=lambda c: -c.added_bm25)[:limit]
    with_words, with_terms = set(map(id, by_words)), set(map(id, by_terms))
    kept = {
        id(c): c._replace(
            bm25=c.bm25 if id(c) in with_words else 0.0,
            added_bm25=c.added_bm25 if id(c) in with_terms else 0.0,
        )
        for c in (*nearest, *by_words, *by_terms)
    }
    is_complete = len(found) < limit and all(each.is_complete for each in each_index)
    return Candidates(list(kept.values()), is_complete, nearest[-1].distance if nearest else 2.0)


def nearest_file(found: Sequence[Candidate], unrelated: float) -> str | None:
    """The nearest candidate's path; None if all are as far as texts with nothing in common."""
    distance, path = min(
        ((each.distance, each.file.path) for each in found), default=(unrelated, "")
    )
    return path if distance < unrelated else None
