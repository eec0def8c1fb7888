"""Pick the line that stands for a hit: the closest one by words and meaning."""

import re
from collections.abc import Sequence

from semchan.matching.passages import passage_lines
from semchan.search.grouping import Choice
from semchan.search.narrowing import comment_above
from semchan.search.query import Closeness, ParsedQuery
from semchan.text.document import Document
from semchan.text.statements import is_import
from semchan.text.words import terms

_ACTION = re.compile(r"\w\(|\b(?:if|unless|raise|throw)\b")
# Against 1 for each of the query's words that the line has.
_MEANING_WEIGHT = _ADDED_WEIGHT = 3.0


def key_line(
    choice: Choice,
    document: Document,
    matched: Sequence[int],
    query: ParsedQuery,
    closeness: Closeness,
) -> int:
    """Pick the line that stands for a hit, by the query's words and meaning.

    It is one of the `matched` lines if there are any, or else a line of the passage's definition.
    """
    passage, definition = choice.passage, choice.passage.definition
    eligible = matched or _own_lines(choice, document) or passage.numbers
    wanted = set(query.terms)
    names = [*choice.best.row.names.split(), *([definition.name] if definition else [])]
    defined = [name for name in names if wanted.intersection(terms(name).split())]

    def by_words(line: str) -> float:
        shared = len(wanted.intersection(terms(line).split()))
        exact = sum(identifier in line for identifier in query.identifiers)
        added = _ADDED_WEIGHT * query.added_in(terms(line))
        return shared + exact + added + 0.5 * any(name in line for name in defined)

    lines = passage_lines(document, passage)
    texts = [lines[number - passage.start_line] for number in eligible]
    scores = list(map(by_words, texts))
    weights = list(map(_prominence, texts, map(document.is_comment, eligible)))
    if query.is_symbol and any(scores):  # the first line that has a name is usually its definition
        weights = [min(1.0, weight) for weight in weights]
    else:
        meanings = zip(scores, closeness(texts), strict=True)
        scores = [score + _MEANING_WEIGHT * max(0.0, meaning) for score, meaning in meanings]
    return eligible[max(range(len(texts)), key=lambda n: scores[n] * weights[n])]


def _own_lines(choice: Choice, document: Document) -> list[int]:
    passage, definition = choice.passage, choice.passage.definition
    top = definition.start_line if definition else passage.start_line
    own = [n for n in passage.numbers if document.section_at(n).definition == definition]
    return [*range(comment_above(document, top, passage.start_line), top), *own]


def _prominence(line: str, is_comment: bool) -> float:
    """A line's weight as a key line: more for a call or a branch, less for an import or comment.

    An import or a comment names the thing; the reader wants the line that does it.
    """
    if is_comment:
        return 0.7
    return 0.3 if is_import(line) else 1.25 if _ACTION.search(line) else 1.0
