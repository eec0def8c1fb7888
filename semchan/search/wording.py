"""What a query's words are, as the full-text index and the ranker see them."""

import re
from itertools import pairwise
from typing import NamedTuple

from semchan.index.rows import definition_term
from semchan.search.request import Query
from semchan.text.words import STOP_WORDS, stem, token_words, tokens

# Pasted code has hundreds of terms, and each costs the full-text search a posting list.
_MOST_TERMS = 64
_SYMBOL = re.compile(r"[\w$@]+(?:(?:\.|::|->|#|\\)[\w$]+)*(?:\(\))?[?!]?")


class Wording(NamedTuple):
    terms: tuple[str, ...]
    """The stems of the words that carry meaning."""
    identifiers: tuple[str, ...]
    """Tokens to take literally: compounds such as `check_token`, or a query that is one symbol."""
    is_symbol: bool
    full_text: str
    signs: re.Pattern[str] | None = None

    def count_in(self, row_terms: str) -> int:
        """How many of the query's terms are among these."""
        padded = f" {row_terms} "
        return sum([f" {term} " in padded for term in self.terms])


def _sign_pattern(sign: str) -> str:
    """A sign starts where a word does: eval is not in retrieval, but Cipher is in NewCipher."""
    if not sign[0].isalnum() or (sign[0].isupper() and sign[1:2].islower()):
        return re.escape(sign)
    # With the look-behind first, `re` could not skip ahead to a sign's first character.
    return f"{sign[0]}(?<![A-Za-z0-9].){re.escape(sign[1:])}"


def wording_of(query: Query) -> Wording:
    is_symbol = _SYMBOL.fullmatch(query.text.strip().strip("`'\"")) is not None
    split = {token: token_words(token) for token in tokens(query.text)}
    every = [word for parts in split.values() for word in parts]
    telling = [word for word in every if word not in STOP_WORDS] or every
    terms = tuple(dict.fromkeys(map(stem, telling)))[:_MOST_TERMS]
    if query.like:
        return Wording(terms, (), False, " ".join(terms))
    if query.signs:
        whole = (definition_term(token.decode())[1:] for token in tokens(" ".join(query.signs)))
        signs = re.compile("|".join(map(_sign_pattern, query.signs)))
        return Wording(terms, (), False, " ".join(dict.fromkeys(whole)), signs)
    identifiers = tuple(
        token.decode()
        for token, parts in split.items()
        if parts and (is_symbol or (len(parts) > 1 and token.isascii()))
    )[:_MOST_TERMS]
    defined = [definition_term(identifier) for identifier in identifiers]
    # "log in" also finds login, and "rate limit" prefers rateLimit to the two words apart.
    joined = [stem(first + second) for first, second in pairwise(every[:_MOST_TERMS])]
    full_text = dict.fromkeys([*terms, *(term[1:] for term in defined), *defined, *joined])
    return Wording(terms, identifiers, is_symbol, " ".join(full_text))
