"""Pick the line that stands for a hit: the closest one by words and meaning."""

import re
from collections.abc import Callable, Sequence

from semchan.search.query import ParsedQuery
from semchan.search.ranking import IMPORT_LINE
from semchan.text.words import terms

Closeness = Callable[[Sequence[str]], Sequence[float]]
"""How close each text is to the query in meaning, from -1 to 1."""

COMMENT = re.compile(r"\s*(?:#|//|/\*|\*|--\s|<!--|\"\"\")")


_ACTION = re.compile(r"\w\(|\b(?:if|unless|raise|throw)\b")
# Against 1 for each of the query's words that the line has.
_MEANING_WEIGHT = 3.0


def _prominence(line: str) -> float:
    """An import or a comment names the thing; the reader wants the line that does it."""
    if IMPORT_LINE.match("\n" + line):
        return 0.3
    return 0.7 if COMMENT.match(line) else 1.25 if _ACTION.search(line) else 1.0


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
        return shared + exact + query.has_sign(line) + 0.5 * any(name in line for name in defined)

    texts = [lines[position] for position in eligible]
    scores = list(map(by_words, texts))
    # For a name, the first line that has it is usually its definition.
    is_named = query.is_symbol and any(scores)
    if not is_named:
        scores = [
            s + _MEANING_WEIGHT * max(0.0, m) for s, m in zip(scores, closeness(texts), strict=True)
        ]
    weights = [min(1.0, each) if is_named else each for each in map(_prominence, texts)]
    return eligible[max(range(len(texts)), key=lambda n: scores[n] * weights[n])]
