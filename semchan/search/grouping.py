"""Group ranked chunks into snippets: neighbours that match the query together."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from semchan.matching.passages import MAX_HIT_LINES, Passage
from semchan.search.candidates import Candidate
from semchan.search.ranking import REPEAT_FACTOR

# A much weaker neighbour would only bury the match in its surroundings.
_WEAKEST_NEIGHBOUR = 0.6


class Choice(NamedTuple):
    """Lines that may become a hit, with the best chunk that they were found through.

    It starts as a snippet of whole chunks, and narrowing cuts it to definitions.
    """

    best: Candidate
    passage: Passage
    score: float
    rescoring: float | None = None
    """How much rescoring added to the score or took from it; None if it was not rescored."""

    @property
    def path(self) -> str:
        return self.best.path

    def order(self) -> tuple[float, str, int]:
        return -round(self.score, 4), self.path, self.passage.start_line


def without_copies(
    ranked: Sequence[Candidate], content_of: Callable[[str], str]
) -> list[Candidate]:
    """Drop the chunks of duplicate files: of those with the same content, the best one stays."""
    chosen: dict[str, str] = {}
    for chunk in sorted(ranked, key=lambda chunk: (-round(chunk.score, 4), chunk.path)):
        chosen.setdefault(content_of(chunk.path), chunk.path)
    paths = set(chosen.values())
    return [chunk for chunk in ranked if chunk.path in paths]


def unmerged(ranked: Iterable[Candidate]) -> list[Choice]:
    """A snippet for each chunk, best first."""
    return discount_repeats(map(_snippet, ranked))


def merge(ranked: Iterable[Candidate]) -> list[Choice]:
    """Join neighbouring chunks into snippets that share no line, best first."""
    by_path: dict[str, list[Choice]] = {}
    # Each taken line's snippet, by its position among the file's. One file can have many thousands.
    owners_by_path: dict[str, dict[int, int]] = {}
    for chunk in sorted(map(_snippet, ranked), key=Choice.order):
        siblings = by_path.setdefault(chunk.path, [])
        owners = owners_by_path.setdefault(chunk.path, {})
        lines = chunk.passage.numbers
        touching = sorted(
            {owners[n] for n in owners.keys() & range(lines.start - 1, lines.stop + 1)}
        )
        for position in touching:
            lines = _outside(lines, siblings[position].passage.numbers)
        if not lines:
            continue
        chunk = chunk._replace(passage=Passage(lines[0], lines[-1], None))
        owner = next((each for each in touching if _can_absorb(siblings[each], chunk)), None)
        if owner is not None:
            ends = [*siblings[owner].passage[:2], lines[0], lines[-1]]
            siblings[owner] = siblings[owner]._replace(passage=Passage(min(ends), max(ends), None))
        elif _is_blank(chunk):
            continue
        else:
            owner = len(siblings)
            siblings.append(chunk)
        owners.update(dict.fromkeys(lines, owner))
    return discount_repeats(snippet for siblings in by_path.values() for snippet in siblings)


def discount_repeats(choices: Iterable[Choice]) -> list[Choice]:
    """Lower each score once for every better choice in its file. Best first."""

    def discounted() -> Iterator[Choice]:
        repeats: Counter[str] = Counter()
        for choice in sorted(choices, key=Choice.order):
            yield choice._replace(score=choice.score * REPEAT_FACTOR ** repeats[choice.path])
            repeats[choice.path] += 1

    return sorted(discounted(), key=Choice.order)


def _snippet(chunk: Candidate) -> Choice:
    return Choice(chunk, Passage(chunk.row.start_line, chunk.row.end_line, None), chunk.score)


def _outside(lines: range, taken: range) -> range:
    """The lines that are not in `taken`. If that splits them in two, the longer side."""
    if taken.start >= lines.stop or lines.start >= taken.stop:
        return lines
    return max(range(lines.start, taken.start), range(taken.stop, lines.stop), key=len)


def _can_absorb(snippet: Choice, other: Choice) -> bool:
    own, its = snippet.passage.numbers, other.passage.numbers
    return (
        max(snippet.best.row.column, other.best.row.column) < 0
        and len(own) + len(its) <= MAX_HIT_LINES
        and other.score >= _WEAKEST_NEIGHBOUR * snippet.score
        and (its.start == own.stop or own.start == its.stop)
    )


def _is_blank(snippet: Choice) -> bool:
    row, (first, last, *_) = snippet.best.row, snippet.passage
    lines = row.text.split("\n")[first - row.start_line : last + 1 - row.start_line]
    return not any(map(str.strip, lines))
