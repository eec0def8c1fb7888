"""Add the words that the code probably uses to a question, and decide how far to trust them.

The terms come from the asker, else from a chat model, else from the phrasebook. They count in the
question's vector and in a full-text search of their own. docs/quality.md gives their effect.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from semchan.embed.base import Vectors, normalise
from semchan.embed.builtin import builtin_embedder
from semchan.matching.hits import TermSource
from semchan.search import phrasebook
from semchan.search.candidates import Candidate
from semchan.search.query import ParsedQuery, wording_of
from semchan.text.words import STOP_WORDS, stem, terms, words

# At full strength, the weight of the terms' vector against the question's.
_GUESS_WEIGHT, _PHRASEBOOK_WEIGHT = 2.0, 1.9
# The phrasebook is trusted this far if its nearest row is as close as the nearest code, and more
# for each step by which the row is closer. Even at best it is less sure than a guess.
_EVEN_TRUST, _TRUST_SLOPE, _PHRASEBOOK_STRENGTH = 0.4, 3.5, 0.7
_MOST_TRUST = {"change": 0.0, "terse": 0.3, "everyday": 1.0}
_PHRASEBOOK_TERMS = 40
# A guess is trusted by its cosine with the question and its nearest rows: from barely, to fully.
_UNRELATED, _RELATED, _LEAST_TRUST = 0.12, 0.33, 0.15
# Below this mean closeness of its nearest code and row, a question has little to lose by a guess.
_LOST = 0.4
# Terms bring some code nearer to any question. Against off-topic ones, this is added to a distance.
_GUESS_DOUBT, _PHRASEBOOK_DOUBT = 0.03, 0.05
_ROWS_EXPLAINED = 3


class Expansion(NamedTuple):
    source: TermSource
    terms: tuple[str, ...]
    """The added terms as they were written, the most telling first."""
    meaning: Vectors
    """The vector of the question with its terms, by the built-in model."""
    own_distances: tuple[float, ...]
    """The distances from the question alone to the nearest code and phrasebook row.

    Unrelated texts are at 1. A guess has only the first.
    """

    @property
    def stems(self) -> list[str]:
        return stems_of(self.terms)

    @property
    def weight(self) -> float:
        """The weight of the terms' vector against the question's."""
        return _GUESS_WEIGHT * self.source.strength

    def distance(self, nearest: float, unrelated: float) -> float:
        """The distance for the cutoff to judge: the mean of `nearest` and `own_distances`.

        A margin is added too, since the terms have shortened the nearest distance.
        """
        doubt = _PHRASEBOOK_DOUBT if self.source.name == "phrasebook" else _GUESS_DOUBT
        distances = [nearest / unrelated, *self.own_distances]
        return unrelated * (sum(distances) / len(distances) + doubt)


def stems_of(written: Iterable[str]) -> list[str]:
    """What the full-text index is asked for: each term's words, and a compound as a whole."""
    found = terms(re.sub(r"(?<=\w)-(?=\w)", "_", " ".join(written))).split()
    return [each for each in dict.fromkeys(found) if each[1:] and each not in STOP_WORDS]


class Expander:
    """Weighs the terms for one question, given what a search for the question alone has found."""

    def __init__(
        self,
        text: str,
        parsed: ParsedQuery,
        found: Sequence[Candidate],
        unrelated: float,
        encode: Callable[[str], Vectors | None],
    ) -> None:
        """`encode` gives the transformer's vector for a text, or None if that is not to be used."""
        self._text = text
        self._parsed = parsed
        self._found = found
        self._encode = encode
        self._distance = min((each.distance / unrelated for each in found), default=1.0)
        self._vector: Vectors = parsed.meaning

    def from_phrasebook(self) -> Expansion | None:
        if not self._trust_in_rows:
            return None
        rows, votes = self._rows, phrasebook.votes(self._rows)
        fresh = [term for term in votes if not set(stems_of([term])) <= set(self._parsed.terms)]
        chosen = sorted(fresh, key=lambda term: -votes[term])[:_PHRASEBOOK_TERMS]
        chosen.sort(key=lambda term: -votes[term] * builtin_embedder().rarity(term))
        shown = tuple(f"{row.name}: {row.code_words}" for row in rows[:_ROWS_EXPLAINED])
        source = TermSource("phrasebook", _PHRASEBOOK_STRENGTH * self._trust_in_rows, shown)
        meaning = blended(self._vector, self._added_by_rows)
        return Expansion(source, tuple(chosen), meaning, (self._distance, 1 - rows[0].closeness))

    def from_guess(
        self, guessed: Sequence[str], source: TermSource, with_rows: bool
    ) -> Expansion | None:
        """Expand the question with the guessed terms that the code has; None if it has none.

        If `with_rows` is set, phrasebook rows make up for a weak guess.
        """
        present = {
            term for each in self._found if each.added_bm25 for term in each.row.terms.split()
        }
        kept = [term for term in guessed if not present.isdisjoint(stems_of([term]))]
        if not kept:
            return None
        telling = (word for word in words(" ".join(kept)) if word not in STOP_WORDS)
        added = builtin_embedder().embed_weighted({w: 1.0 for w in telling if stem(w) in present})
        trust = self._trust_in(added)
        added = added * (_GUESS_WEIGHT * trust)
        if with_rows and trust < 1:
            added += (1 - trust) * self._added_by_rows
        meaning = blended(self._vector, added)
        return Expansion(source._replace(strength=trust), tuple(kept), meaning, (self._distance,))

    def _trust_in(self, guess: Vectors) -> float:
        """How far to trust a guess, up to 1, by how well it agrees with the question.

        A guess that has nothing to do with the question would bury the question's own hits.
        """
        if self._parsed.is_symbol and len(words(self._text)) > 1:
            return _LEAST_TRUST  # its definition must stay first
        if not guess.any() or float(guess @ self._vector) >= _RELATED:
            return 1.0
        if 1 - self._distance + self._rows[0].closeness < 2 * _LOST:
            return 1.0
        agreement = float(guess @ blended(self._vector, self._rows_vector))
        return min(1.0, max(_LEAST_TRUST, (agreement - _UNRELATED) / (_RELATED - _UNRELATED)))

    @cached_property
    def _rows(self) -> list[phrasebook.Phrase]:
        return phrasebook.nearest_rows(self._vector, self._encode(self._text))

    @cached_property
    def _rows_vector(self) -> Vectors:
        return builtin_embedder().embed_weighted(phrasebook.word_weights(self._rows))

    @cached_property
    def _trust_in_rows(self) -> float:
        """How far to trust the phrasebook, from 0 to 1: less, the nearer the code is.

        A question that already uses this code's own words gains nothing from others.
        """
        lead = self._rows[0].closeness - (1 - self._distance)
        most = _MOST_TRUST[wording_of(self._text)]
        return min(most, max(0.0, _EVEN_TRUST + _TRUST_SLOPE * lead))

    @property
    def _added_by_rows(self) -> Vectors:
        return self._rows_vector * (_PHRASEBOOK_WEIGHT * _PHRASEBOOK_STRENGTH * self._trust_in_rows)


def blended(vector: Vectors, added: Vectors) -> Vectors:
    both: Vectors = normalise((vector + added)[None])[0]
    return both
