"""Mark the parts of a line that matched."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from semchan.text.lines import Span
from semchan.text.words import STOP_WORDS, stem, words

_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|[^\W_]")


@lru_cache(maxsize=256)
def _stems(query: str) -> frozenset[str]:
    return frozenset(stem(word) for word in words(query) if word not in STOP_WORDS and word[1:])


def highlights(line: str, query: str) -> list[Span]:
    """Where the line has one of the query's words."""
    stems = _stems(query)
    return [match.span() for match in _WORD.finditer(line) if stem(match[0].lower()) in stems]


def marked(
    line: str,
    spans: Sequence[Span],
    escape: Callable[[str], str],
    mark: Callable[[str], str],
) -> str:
    pieces, end = [], 0
    for start, stop in spans:
        pieces += [escape(line[end:start]), mark(escape(line[start:stop]))]
        end = stop
    return "".join(pieces) + escape(line[end:])
