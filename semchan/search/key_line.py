"""Pick the line that stands for a hit: the closest one by words, or else by meaning."""

import re
from collections.abc import Callable, Sequence

from semchan.search.query import ParsedQuery
from semchan.search.ranking import IMPORT_LINE
from semchan.text.words import terms

Closeness = Callable[[Sequence[str]], Sequence[float]]
"""How close each text is to the query in meaning, from -1 to 1."""

COMMENT = re.compile(r"\s*(?:#|//|/\*|\*|--\s|<!--|\"\"\")")


def _prominence(line: str) -> float:
    """An import or a comment names the thing; the reader wants the line that does it."""
    return 0.3 if IMPORT_LINE.match("\n" + line) else 0.7 if COMMENT.match(line) else 1.0


def key_line(
    lines: Sequence[str],
    eligible: Sequence[int],
    query: ParsedQuery,
    names: Sequence[str],
    closeness: Closeness,
) -> int:
    """One of the `eligible` positions in `lines`. `names` are those that the hit defines."""
    wanted = set(query.terms)
    defined = [name for name in names if wanted.intersection(terms(name).split())]

    def by_words(line: str) -> float:
        shared = len(wanted.intersection(terms(line).split()))
        exact = sum(identifier in line for identifier in query.identifiers)
        return (shared + exact + 0.5 * any(name in line for name in defined)) * _prominence(line)

    scores = [by_words(lines[position]) for position in eligible]
    best = max(scores)
    tied = [position for position, score in zip(eligible, scores, strict=True) if score == best]
    if len(tied) == 1 or (best and query.is_symbol):
        return tied[0]
    meanings = dict(zip(tied, closeness([lines[position] for position in tied]), strict=True))
    return max(tied, key=lambda position: meanings[position] * _prominence(lines[position]))
