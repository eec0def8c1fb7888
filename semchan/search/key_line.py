"""Pick the line that stands for a snippet: the closest one by words, or else by meaning."""

import re
from collections.abc import Callable, Sequence

from semchan.search.ranking import IMPORT_LINE
from semchan.search.wording import Wording
from semchan.text.words import terms

_COMMENT = re.compile(r"\s*(?:#|//|/\*|\*|--\s|<!--|\"\"\")")


def _prominence(line: str) -> float:
    """An import or a comment names the thing; the reader wants the line that does it."""
    return 0.3 if IMPORT_LINE.match("\n" + line) else 0.7 if _COMMENT.match(line) else 1.0


def key_line(
    lines: Sequence[str],
    eligible: Sequence[int],
    wording: Wording,
    names: str,
    closeness: Callable[[Sequence[str]], Sequence[float]],
) -> int:
    """One of the `eligible` places in `lines`. `names` are those that the snippet defines."""
    if signs := wording.signs:
        eligible = [place for place in eligible if signs.search(lines[place])] or eligible
    wanted = set(wording.terms)
    defined = [name for name in names.split() if wanted.intersection(terms(name).split())]

    def by_words(line: str) -> float:
        shared = len(wanted.intersection(terms(line).split()))
        exact = sum(identifier in line for identifier in wording.identifiers)
        return (shared + exact + 0.5 * any(name in line for name in defined)) * _prominence(line)

    scores = [by_words(lines[place]) for place in eligible]
    best = max(scores)
    tied = [place for place, score in zip(eligible, scores, strict=True) if score == best]
    if len(tied) == 1 or (best and wording.is_symbol):
        return tied[0]
    meanings = dict(zip(tied, closeness([lines[place] for place in tied]), strict=True))
    return max(tied, key=lambda place: meanings[place] * _prominence(lines[place]))
