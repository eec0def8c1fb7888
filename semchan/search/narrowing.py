"""Narrow ranked snippets to the definitions in them that answer the query.

Chunks are cut by size, so a snippet may hold several definitions, or part of one.
"""

import heapq
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from semchan.matching.passages import Passage, fits_in_a_hit, passage_lines
from semchan.search.grouping import Choice
from semchan.search.query import Closeness, ParsedQuery
from semchan.search.ranking import DISCOUNTS, REPEAT_FACTOR
from semchan.text.document import FUNCTION_KINDS, Document
from semchan.text.statements import import_share
from semchan.text.words import terms, words

# Shares of the best passage's fit. A small model often picks the wrong one of two neighbours, so
# they stay one hit unless the best clearly stands out.
_WEAKEST_PASSAGE = 0.2
_WEAKEST_BESIDE_A_SHORT_ONE = 0.35
_SHORT_DEFINITION_LINES = 12
_WORDS_WEIGHT = 0.3
# A few lines of a longer definition, such as its closing braces, count for less.
_FULL_FRAGMENT_CHARS = 300


def comment_above(document: Document, line: int, floor: int) -> int:
    """Where the comment above a definition's line starts, or that line if there is none."""
    while line > floor and document.is_comment(line - 1):
        line -= 1
    return line


def split_snippet(snippet: Choice, document: Document) -> list[Passage]:
    """Split a snippet into passages by innermost definition, without blank lines at their ends."""
    lines, column = document.lines, snippet.best.row.column
    passages, limit = [], snippet.passage.end_line
    for start, end, definition in reversed(
        list(document.sections(snippet.passage.start_line, limit))
    ):
        end = min(end, limit)
        if definition and start == definition.start_line:
            start = comment_above(document, start, snippet.passage.start_line)
        limit = min(limit, start - 1)
        if filled := [n for n in range(start, end + 1) if lines[n - 1].strip()]:
            passages.append(
                Passage(filled[0], filled[-1], definition, column if column >= 0 else None)
            )
    return passages[::-1]


class Fit(NamedTuple):
    strength: float
    """How well the passage fits the query, as a share of the best passage's strength."""
    literal: float
    """The share of the query's words that it has, plus 1 if it defines the query's identifier."""


def fits(
    document: Document, passages: Sequence[Passage], query: ParsedQuery, closeness: Closeness
) -> list[Fit]:
    """How well each of one snippet's passages answers the query."""
    if len(passages) < 2:
        return [Fit(1.0, 1.0)] * len(passages)
    texts = ["\n".join(passage_lines(document, passage)) for passage in passages]
    found = []
    for passage, text, meaning in zip(passages, texts, closeness(texts), strict=True):
        own = terms(text)
        shared = query.count_in(own) / max(1, len(query.terms))
        strength = max(0.01, meaning) + _WORDS_WEIGHT * shared
        strength += _WORDS_WEIGHT * query.added_in(own)
        strength *= 1 - DISCOUNTS["imports"] * import_share(text)
        if not passage.has_whole_definition:
            strength *= min(1.0, len(text) / _FULL_FRAGMENT_CHARS) ** 0.5
        mentions = any(identifier in text for identifier in query.identifiers)
        defines = bool(passage.definition and passage.definition.name in query.identifiers)
        found.append(Fit(strength + mentions + defines, shared + defines))
    best = max(fit.strength for fit in found) or 1.0  # blank lines have no strength at all
    return [fit._replace(strength=fit.strength / best) for fit in found]


def each_apart(
    snippet: Choice, passages: Sequence[Passage], fitting: Sequence[Fit]
) -> list[Choice]:
    """Make a choice of each passage. All but the best are discounted as repeats in their file."""
    return [
        Choice(
            snippet.best, passage, snippet.score * strength * (REPEAT_FACTOR if strength < 1 else 1)
        )
        for passage, (strength, _) in zip(passages, fitting, strict=True)
    ]


def good_apart(
    snippet: Choice, passages: Sequence[Passage], fitting: Sequence[Fit]
) -> list[Choice]:
    choices = zip(each_apart(snippet, passages, fitting), fitting, strict=True)
    return [choice for choice, fit in choices if fit.strength >= _WEAKEST_PASSAGE]


def good_together(
    snippet: Choice, passages: Sequence[Passage], fitting: Sequence[Fit]
) -> list[Choice]:
    """The passages that are nearly as good as the best, joined unless unrelated code parts them."""
    if not passages:
        return []
    best, best_fit = max(zip(passages, fitting, strict=True), key=lambda pair: pair[1])
    first, last = best.whole()[:2]
    is_short = best.definition is not None and last - first < _SHORT_DEFINITION_LINES
    weakest = _WEAKEST_BESIDE_A_SHORT_ONE if is_short else _WEAKEST_PASSAGE
    # Beside a passage with all the query's words, one that lacks some is no answer.
    needed = best_fit.literal if best_fit.literal >= 1 else 0
    runs: list[list[tuple[Passage, Fit]]] = [[]]
    for passage, fit in zip(passages, fitting, strict=True):
        if (fit.strength >= weakest and fit.literal >= needed) or first <= passage.end_line <= last:
            runs[-1].append((passage, fit))
        elif fit.strength < _WEAKEST_PASSAGE and passage.has_whole_definition:
            runs.append([])
    joined, fits_of_runs = [], []
    for run in filter(None, runs):
        strongest, fit = max(run, key=lambda pair: pair[1])
        joined.append(
            strongest._replace(start_line=run[0][0].start_line, end_line=run[-1][0].end_line)
        )
        fits_of_runs.append(fit)
    return each_apart(snippet, joined, fits_of_runs)


def widened(document: Document, passage: Passage, taken: set[int]) -> Passage | None:
    """Widen a passage to the whole of each definition that it starts or ends in, if there is room.

    `taken` are the lines of better hits. None if the passage itself has one of them.
    """
    if not taken.isdisjoint(passage.numbers):
        return None
    first, last = (document.section_at(line).definition for line in passage[:2])
    # The class around a method is no neighbour of it.
    ends = (
        first if first and first.end_line < passage.end_line else None,
        last if last and last.start_line > passage.start_line else None,
    )
    for definition in filter(None, (passage.definition, *ends)):
        wider = passage._replace(
            start_line=min(passage.start_line, definition.start_line),
            end_line=max(passage.end_line, definition.end_line),
        )
        if fits_in_a_hit(document, wider) and taken.isdisjoint(wider.numbers):
            passage = wider
    return passage


def functions_in(choice: Choice, document: Document) -> list[Passage]:
    """One passage for each function in a choice: its first part within the choice's lines."""
    parts = split_snippet(choice, document)
    first_parts: dict[object, Passage] = {}
    for part in parts:
        if part.definition and part.definition.kind in FUNCTION_KINDS:
            first_parts.setdefault(part.definition, part)
    return list(first_parts.values())


def best_named(
    document: Document, functions: Sequence[Passage], query: ParsedQuery, closeness: Closeness
) -> Passage:
    """Pick the function to name a hit after, by its fit and its name.

    Neighbours are alike, so only the words in which their names differ count.
    """
    names = [set(words(each.definition.name if each.definition else "")) for each in functions]
    shared = set.intersection(*names)
    by_name = closeness([" ".join(name - shared) for name in names])
    fitting = fits(document, functions, query, closeness)
    return functions[max(range(len(names)), key=lambda n: fitting[n].strength + by_name[n])]


def best_choices(
    snippets: Iterable[Choice],
    choose: Callable[[Choice], Iterable[Choice]],
    settle: Callable[[Choice], Choice | None],
    count: int,
) -> list[Choice]:
    """The best `count` choices that `settle` accepts, which sees them best first.

    `snippets` come best first, and no choice scores above its snippet. So later snippets, whose
    files would have to be read, are often not needed.
    """
    waiting: list[tuple[tuple[float, str, int], int, Choice]] = []
    chosen: list[Choice] = []

    def settle_above(score: float) -> None:
        while waiting and len(chosen) < count and -waiting[0][0][0] > score:
            if choice := settle(heapq.heappop(waiting)[2]):
                chosen.append(choice)

    for snippet in snippets:
        settle_above(round(snippet.score, 4))
        if len(chosen) == count:
            break
        for choice in choose(snippet):
            heapq.heappush(waiting, (choice.order(), id(choice), choice))
    settle_above(-1.0)
    return chosen
