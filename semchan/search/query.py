"""What a query's words are, as the full-text index and the ranker see them."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from semchan.index.rows import definition_term
from semchan.search.concepts import Concept
from semchan.search.request import Example, Query
from semchan.text.words import STOP_WORDS, stem, token_words, tokens, words

# Pasted code has hundreds of terms, and each costs the full-text search a posting list.
_MOST_TERMS = 64
_SYMBOL = re.compile(r"[\w$@]+(?:(?:\.|::|->|#|\\)[\w$]+)*(?:\(\))?[?!]?")


Closeness = Callable[[Sequence[str]], Sequence[float]]
"""How close each text is to the query in meaning, from -1 to 1."""


class ParsedQuery(NamedTuple):
    terms: tuple[str, ...]
    """The stems of the words that carry meaning."""
    identifiers: tuple[str, ...]
    """Tokens to take literally: compounds such as `check_token`, or a query that is one symbol."""
    is_symbol: bool
    full_text: str
    concept: Concept | None = None

    def count_in(self, row_terms: str) -> int:
        """How many of the query's terms are among these."""
        padded = f" {row_terms} "
        return sum([f" {term} " in padded for term in self.terms])

    @property
    def has_compound(self) -> bool:
        return any(len(words(name)) > 1 for name in self.identifiers)

    def has_sign(self, text: str) -> bool:
        return self.concept is not None and self.concept.shows_in(text)

    def search_terms(self) -> str:
        """For the full-text search."""
        added = map(stem, self.concept.words.split()) if self.concept else ()
        return " ".join(dict.fromkeys([*self.full_text.split(), *added]))


def parse_query(query: Query) -> ParsedQuery:
    is_symbol = _SYMBOL.fullmatch(query.text.strip().strip("`'\"")) is not None
    split = {token: token_words(token) for token in tokens(query.text)}
    every = [word for parts in split.values() for word in parts]
    telling = [word for word in every if word not in STOP_WORDS] or every
    terms = tuple(dict.fromkeys(map(stem, telling)))[:_MOST_TERMS]
    if isinstance(query, Example):
        return ParsedQuery(terms, (), False, " ".join(terms))
    identifiers = tuple(
        token.decode()
        for token, parts in split.items()
        if parts and (is_symbol or (len(parts) > 1 and token.isascii()))
    )[:_MOST_TERMS]
    defined = [definition_term(identifier) for identifier in identifiers]
    # "log in" also finds login, and "rate limit" prefers rateLimit to the two words apart.
    joined = [stem(first + second) for first, second in pairwise(every[:_MOST_TERMS])]
    full_text = dict.fromkeys([*terms, *(term[1:] for term in defined), *defined, *joined])
    return ParsedQuery(terms, identifiers, is_symbol, " ".join(full_text))


def is_foreign(query: Query, knows: Callable[[str], bool]) -> bool:
    """Whether the model lacks most of a question's words, so that its vector means little."""
    if isinstance(query, Example) or (
        query.text.isascii() and _SYMBOL.fullmatch(query.text.strip())
    ):
        return False
    telling = {
        word for word in words(query.text) if word not in STOP_WORDS and word.isalpha() and word[1:]
    }
    return 2 * sum(map(knows, telling)) < len(telling)
