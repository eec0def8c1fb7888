"""Recognise a question about a well-known concept, and the code that shows signs of it.

The code of a rate limit or a permission check is often one line in a function about something else.
Its chunk is then far from the question, in meaning and in words.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from semchan.embed.base import Vectors
from semchan.search.glossary import GLOSSARY, Entry
from semchan.text.document import Document
from semchan.text.statements import is_import
from semchan.text.words import STOP_WORDS, stem, words

# How close a question is to a concept, from 0 to 1: where it starts to count, and counts in full.
LOWEST, FULL = 0.35, 0.5
# At full strength, the weight of the concept's words beside the question's own.
WORDS_WEIGHT = 0.5
# These words do not narrow a question.
_FILLER = """actually all any app application check code defined enforced every get handled happen
    implementation implemented logic performed place protection really used work"""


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
        lines = Document(folded, "generic").uncommented.lines
        return any(re.search(self.signs, line) and not is_import(line) for line in lines)


Embed = Callable[[Sequence[str]], Vectors]


@cache
def _vectors(embed: Embed) -> Vectors:
    names, own_words = [each.name for each in GLOSSARY], [each.words for each in GLOSSARY]
    return (embed(names) + embed(own_words)) / 2


def _stems(text: str) -> set[str]:
    return {stem(word) for word in words(text) if word not in STOP_WORDS}


def _asks_no_more_than(entry: Entry, question: str) -> bool:
    """A word may be cut short, as auth is."""
    own = _stems(f"{entry.name} {entry.words}")
    return all(
        term in own or (len(term) > 3 and any(each.startswith(term) for each in own))
        for term in _stems(question) - _stems(_FILLER)
    )


def concept_of(question: str, embed: Embed) -> Concept | None:
    """A narrower question has none: sign-in code would bury the rule for password length."""
    closeness = _vectors(embed) @ embed([question])[0]
    entry = GLOSSARY[int(closeness.argmax())]
    strength = min(1.0, (float(closeness.max()) - LOWEST) / (FULL - LOWEST))
    if strength > 0 and _asks_no_more_than(entry, question):
        return Concept(entry.words, entry.signs, strength)
    return None
