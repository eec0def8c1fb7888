"""What a query's words are, as the full-text index and the ranker see them."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from semchan.embed.base import Vectors
from semchan.embed.builtin import builtin_embedder
from semchan.index.rows import definition_term
from semchan.search.request import Example, Query
from semchan.text.words import STOP_WORDS, stem, token_words, tokens, words

# Pasted code has hundreds of terms, and each costs the full-text search a posting list.
_MOST_TERMS = 64
_SYMBOL = re.compile(r"[\w$@]+(?:(?:\.|::|->|#|\\)[\w$]+)*(?:\(\))?[?!]?")
# Calls, operators and the marks of a regular expression, which no sentence has.
_CODE = re.compile(
    r"\w\((?!s\))|[{}]|;\s*$|[=!]=|[=-]>|\s[:+]?=\s|\\[bdsw(.]|\.[*+]|\w\|\w|^\^", re.M
)

# Whoever words a query as a change to the code has seen that code.
_CHANGE = re.compile(
    r"(?i)\s*(?:\S+: )?(?:fix|add|remove|drop|use|allow|support|update|improve|refactor|rename|move"
    r"|change|revert|simplify|replace|implement|correct|adjust|switch|enable|disable)(?:e?[sd])?\b"
)
_QUESTION = re.compile(r"(?i)\s*(?:where|how|what|which|who|why|when)\b")
_FEWEST_EVERYDAY_WORDS, _FEWEST_STOP_WORDS = 9, 4

Wording = Literal["change", "terse", "everyday"]
Closeness = Callable[[Sequence[str]], Sequence[float]]
"""A function that tells how close each text is to the query in meaning, from -1 to 1."""


class ParsedQuery(NamedTuple):
    terms: tuple[str, ...]
    """The stems of the words that carry meaning."""
    identifiers: tuple[str, ...]
    """Tokens to take literally: compounds such as `check_token`, or a query that is one symbol."""
    is_symbol: bool
    full_text: str
    meaning: Vectors
    """The query's vector by the built-in model, whichever model the index has."""
    added: frozenset[str] = frozenset()
    """The stems of the terms that expansion has added."""
    strength: float = 0.0
    """How far the added terms are trusted, from 0 to 1."""

    def count_in(self, row_terms: str) -> int:
        """How many of the query's terms are among these."""
        padded = f" {row_terms} "
        return sum([f" {term} " in padded for term in self.terms])

    def added_in(self, text_terms: str) -> float:
        """Score a text by how many of the added terms it has: 0 to 1, times their strength."""
        return self.strength * min(1.0, len(self.added.intersection(text_terms.split())) / 4)


def parse_query(query: Query) -> ParsedQuery:
    is_symbol = _SYMBOL.fullmatch(query.text.strip().strip("`'\"")) is not None
    split = {token: token_words(token) for token in tokens(query.text)}
    every = [word for parts in split.values() for word in parts]
    telling = [word for word in every if word not in STOP_WORDS] or every
    terms = tuple(dict.fromkeys(map(stem, telling)))[:_MOST_TERMS]
    meaning = builtin_embedder().embed_queries([query.text])[0]
    if isinstance(query, Example):
        return ParsedQuery(terms, (), False, " ".join(terms), meaning)
    identifiers = tuple(
        token.decode()
        for token, parts in split.items()
        if parts and (is_symbol or (len(parts) > 1 and token.isascii()))
    )[:_MOST_TERMS]
    defined = [definition_term(identifier) for identifier in identifiers]
    # "log in" also finds login, and "rate limit" prefers rateLimit to the two words apart.
    joined = [stem(first + second) for first, second in pairwise(every[:_MOST_TERMS])]
    full_text = dict.fromkeys([*terms, *(term[1:] for term in defined), *defined, *joined])
    return ParsedQuery(terms, identifiers, is_symbol, " ".join(full_text), meaning)


def is_prose(query: Query, parsed: ParsedQuery) -> bool:
    """Whether it is in plain words, with no identifier, code or pattern."""
    if isinstance(query, Example) or query.patterns or parsed.is_symbol or _CODE.search(query.text):
        return False
    # GitHub and OAuth2 are names, though they look like identifiers.
    names = (name for name in parsed.identifiers if name[0].isupper() and "_" not in name)
    spoken = {
        name for name in names if builtin_embedder().has_row(name.lower().rstrip("0123456789"))
    }
    return all(
        name in spoken or len(re.findall("[a-z]{2,}", " ".join(words(name)))) < 2
        for name in parsed.identifiers
    )


def wording_of(text: str) -> Wording:
    """Classify a query's wording: a change's title, a terse phrase, or an everyday question.

    A title or a phrase tends to have the product's own nouns, and a question to lack them.
    """
    said = text.lower().split()
    is_long = (
        len(said) >= _FEWEST_EVERYDAY_WORDS
        or sum(w in STOP_WORDS for w in said) >= _FEWEST_STOP_WORDS
    )
    return (
        "change"
        if _CHANGE.match(text)
        else "everyday"
        if is_long or _QUESTION.match(text)
        else "terse"
    )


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
