"""Have a transformer read a query's first hits, and mix in its judgement.

docs/quality.md gives the reasons for these choices.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from semchan.embed.base import Vectors
from semchan.embed.transformer.location import (
    MODELS,
    SUGGESTED,
    WEIGHTS_NAME,
    cache_path,
    weights_path,
)
from semchan.errors import UsageError
from semchan.home import make_private
from semchan.index.rows import path_label
from semchan.search.grouping import Choice, discount_repeats
from semchan.search.request import Query, Question
from semchan.settings import Effort, Mode, Settings
from semchan.text.encoded import without_encoded_runs
from semchan.text.outline import Definition
from semchan.text.words import token_words, tokens

if TYPE_CHECKING:
    from semchan.embed.transformer.encoder import Encoder


class Depth(NamedTuple):
    hits: int
    tokens: int
    """How many tokens of each hit's digest are read. The time goes by hits times tokens."""


NORMAL = Depth(hits=20, tokens=96)
DEEP = Depth(hits=36, tokens=176)
# A shorter query is a name or a concept, which the word table already ranks well.
FEWEST_WORDS = 4
# A longer one, such as a pasted report, is about too many things for one vector.
MOST_WORDS = 30
# The transformer reads only the question, so it would undo a phrasebook that is trusted this far.
MOST_STRENGTH = 0.35
# Among one query's hits, similarities differ about a fifth as much as scores do.
WEIGHT = 5.0
# A pasted advisory or stack trace says most in its first lines.
_QUERY_TOKENS = 128
_JUST_BEHIND = 0.99
_KEYWORDS = frozenset(
    """a an and as async await begin break case catch class const continue def default defer do elif
    else elsif end err except export extends false final finally fn for from func function if
    implements import in int interface is let new nil none not null of or package pass private
    protected pub public return self static string struct switch the then this to true try type
    undefined use val var void while with""".split()
)


def depth_for(query: Query, mode: Mode, effort: Effort, strength: float = 0.0) -> Depth | None:
    """How much to rescore, if at all. `strength` is that of the phrasebook's terms."""
    if effort == "deep":
        return DEEP
    is_sentence = (
        isinstance(query, Question) and FEWEST_WORDS <= len(query.text.split()) <= MOST_WORDS
    )
    is_by_meaning = mode != "keyword" and not query.patterns
    is_worth_it = is_sentence and is_by_meaning and strength < MOST_STRENGTH
    return NORMAL if effort == "normal" and is_worth_it else None


def digest(path: str, definition: Definition | None, lines: Sequence[str]) -> str:
    """The text that the transformer reads for a hit: its path, then each identifier as words.

    Each identifier comes once. That says more for its length than the code does.
    """
    text = without_encoded_runs("\n".join([definition.symbol if definition else "", *lines]))
    phrases = dict.fromkeys(
        " ".join(w for w in token_words(token) if not w.isdigit()) for token in tokens(text)
    )
    telling = (phrase for phrase in phrases if phrase[1:] and phrase not in _KEYWORDS)
    return f"{path_label(path)}: {' '.join(telling)}"


def rescored(choices: Sequence[Choice], similarities: Sequence[float]) -> list[Choice]:
    """Mix the transformer's similarities into the scores, and return the choices best first.

    `similarities` are for the first choices, which stay ahead of the rest.
    """
    judged, rest = choices[: len(similarities)], choices[len(similarities) :]
    lifts = [WEIGHT * (similarity - min(similarities)) for similarity in similarities]
    # Which of a file's hits is the repeat may change, so that discount is taken anew.
    lifted = discount_repeats(
        choice._replace(score=(choice.best.score + lift) / (1 + max(lifts)))
        for choice, lift in zip(judged, lifts, strict=True)
    )
    scale = 1.0
    if rest and rest[0].score:
        scale = min(1.0, _JUST_BEHIND * lifted[-1].score / rest[0].score)
    before = {(choice.path, choice.passage): choice.score for choice in choices}
    return [
        choice._replace(rescoring=choice.score - before[choice.path, choice.passage])
        for choice in [*lifted, *(each._replace(score=each.score * scale) for each in rest)]
    ]


class Rescorer:
    def __init__(self, settings: Settings, notify: Callable[[str], None]) -> None:
        self._settings = settings
        self._notify = notify
        self._has_warned = False

    def is_available(self, effort: Effort) -> bool:
        if effort == "fast":
            return False
        if self._settings.endpoint:
            if effort == "deep":
                self._warn("--deep changes nothing with an endpoint, whose model ranks alone")
            return False
        if weights_path(self._settings):
            return True
        if folder := self._settings.model_dir:
            raise UsageError(
                f"{folder} has no {WEIGHTS_NAME}; run `semchan download`, or use --fast"
            )
        if effort == "deep" or self._is_first_time():
            self._warn("questions rank better with the transformer; `semchan download` gets it")
        return False

    def encode(self, query: str) -> Vectors:
        vector: Vectors = self._encoder.encode([(query, _QUERY_TOKENS)])[0]
        return vector

    def similarities(self, query: str, digests: Sequence[str], tokens: int) -> list[float]:
        vectors = self._encoder.encode(
            [(query, _QUERY_TOKENS), *((each, tokens) for each in digests)]
        )
        return list((vectors[1:] @ vectors[0]).tolist())

    @cached_property
    def _encoder(self) -> "Encoder":
        from semchan.embed.transformer.encoder import Encoder  # most requests never need it

        return Encoder(weights_path(self._settings) or "", cache_path(self._settings.home))

    def _warn(self, message: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            self._notify(message)

    def _is_first_time(self) -> bool:
        folder = os.path.join(self._settings.home, MODELS)
        with suppress(OSError):
            make_private(folder)
            open(os.path.join(folder, SUGGESTED), "x").close()
            return True
        return False
