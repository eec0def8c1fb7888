"""Decide which hits a transformer reads and what it reads of them, and mix in its judgement.

docs/quality.md shows what these choices are worth.
"""

from collections.abc import Sequence
from typing import NamedTuple

from semchan.index.rows import path_label
from semchan.search.grouping import repeat_factors
from semchan.search.narrowing import Choice
from semchan.search.request import Effort, Mode, Query, Question
from semchan.text.encoded import without_encoded_runs
from semchan.text.outline import Definition
from semchan.text.words import token_words, tokens


class Depth(NamedTuple):
    hits: int
    tokens: int
    """Of each hit's digest. The time goes by the product of the two."""


NORMAL = Depth(hits=20, tokens=96)
DEEP = Depth(hits=36, tokens=176)
# A shorter query is a name or a concept, which the word table already ranks well.
FEWEST_WORDS = 4
# Among one query's hits, similarities differ about a fifth as much as scores do.
WEIGHT = 5.0
_JUST_BEHIND = 0.99
_KEYWORDS = frozenset(
    """a an and as async await begin break case catch class const continue def default defer do elif
    else elsif end err except export extends false final finally fn for from func function if
    implements import in int interface is let new nil none not null of or package pass private
    protected pub public return self static string struct switch the then this to true try type
    undefined use val var void while with""".split()
)


def depth_for(query: Query, mode: Mode, effort: Effort) -> Depth | None:
    if effort == "deep":
        return DEEP
    is_sentence = isinstance(query, Question) and len(query.text.split()) >= FEWEST_WORDS
    is_by_meaning = mode != "keyword" and not query.patterns
    return NORMAL if effort == "normal" and is_sentence and is_by_meaning else None


def digest(path: str, definition: Definition | None, lines: Sequence[str]) -> str:
    """The path, then each distinct identifier as words. That says more for its length than code."""
    text = without_encoded_runs("\n".join([definition.symbol if definition else "", *lines]))
    phrases = dict.fromkeys(
        " ".join(w for w in token_words(token) if not w.isdigit()) for token in tokens(text)
    )
    telling = (phrase for phrase in phrases if phrase[1:] and phrase not in _KEYWORDS)
    return f"{path_label(path)}: {' '.join(telling)}"


def rescored(choices: Sequence[Choice], similarities: Sequence[float]) -> list[Choice]:
    """Best first. `similarities` are for the first choices, which stay ahead of the rest."""
    judged, rest = choices[: len(similarities)], choices[len(similarities) :]
    lifts = [WEIGHT * (similarity - min(similarities)) for similarity in similarities]
    # Which of a file's hits is the repeat may change, so that discount is taken anew.
    lifted = sorted(
        (
            _with_score(c, (c.snippet.best.score + lift) / (1 + max(lifts)))
            for c, lift in zip(judged, lifts, strict=True)
        ),
        key=Choice.order,
    )
    factors = repeat_factors(choice.path for choice in lifted)
    lifted = [_with_score(c, c.score * factor) for c, factor in zip(lifted, factors, strict=True)]
    lifted.sort(key=Choice.order)
    scale = (
        min(1.0, _JUST_BEHIND * lifted[-1].score / rest[0].score) if rest and rest[0].score else 1.0
    )
    return [*lifted, *(_with_score(choice, choice.score * scale) for choice in rest)]


def _with_score(choice: Choice, score: float) -> Choice:
    return choice._replace(score=score, rescoring=(choice.rescoring or 0.0) + score - choice.score)
