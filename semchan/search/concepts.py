"""Recognise a question about a well-known concept, and the code that shows signs of it.

The code of a rate limit or a permission check is often one line in a function about something else.
Its chunk is then far from the question, in meaning and in words.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from semchan.embed.base import Vectors
from semchan.search.glossary import GLOSSARY

# How close a question is to a concept, from 0 to 1: where it starts to count, and counts in full.
LOWEST, FULL = 0.35, 0.5
# At full strength, the weight of the concept's words beside the question's own.
WORDS_WEIGHT = 0.5
_NOT_CODE = re.compile(r"\s*(?:#|//|/\*|\*|(?:import|from|use|using|require)\s)")


class Concept(NamedTuple):
    words: str
    signs: str
    """A regular expression, or empty."""
    strength: float = 0.0
    """How much of the question is about it, from 0 to 1."""

    def shows_in(self, text: str) -> bool:
        folded = text.lower()
        if not self.signs or not re.search(self.signs, folded):
            return False
        lines = folded.split("\n")
        return any(re.search(self.signs, line) and not _NOT_CODE.match(line) for line in lines)


Embed = Callable[[Sequence[str]], Vectors]


@cache
def _known(embed: Embed) -> tuple[list[Concept], Vectors]:
    """A concept and a vector for each way of asking."""
    asks = [ask for entry in GLOSSARY for ask in entry.asks]
    concepts = [Concept(entry.words, entry.signs) for entry in GLOSSARY for _ in entry.asks]
    return concepts, (embed(asks) + embed([each.words for each in concepts])) / 2


def concept_of(question: str, embed: Embed) -> Concept | None:
    concepts, vectors = _known(embed)
    closeness = vectors @ embed([question])[0]
    strength = min(1.0, (float(closeness.max()) - LOWEST) / (FULL - LOWEST))
    return concepts[int(closeness.argmax())]._replace(strength=strength) if strength > 0 else None
