"""Group ranked chunks into snippets: neighbours that match the query together."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from semchan.search.ranking import REPEAT_FACTOR, Ranked

MAX_SNIPPET_LINES = 60
# A much weaker neighbour would only bury the match in its surroundings.
_WEAKEST_NEIGHBOUR = 0.6


@dataclass
class Snippet:
    best: Ranked
    start_line: int
    lines: list[str]
    score: float

    @property
    def end_line(self) -> int:
        return self.start_line + len(self.lines) - 1


def _order(snippet: Snippet) -> tuple[float, str, int]:
    return -round(snippet.score, 4), snippet.best.path, snippet.start_line


def _outside(snippet: Snippet, start_line: int, end_line: int) -> None:
    """Drop the snippet's lines in this range, keeping the longer side if that splits it."""
    if start_line <= snippet.end_line and snippet.start_line <= end_line:
        head = snippet.lines[: max(0, start_line - snippet.start_line)]
        tail = snippet.lines[end_line + 1 - snippet.start_line :]
        if len(head) >= len(tail):
            snippet.lines = head
        else:
            snippet.lines, snippet.start_line = tail, end_line + 1


def _absorb(snippet: Snippet, other: Snippet) -> bool:
    if (
        max(snippet.best.row.column, other.best.row.column) >= 0
        or len(snippet.lines) + len(other.lines) > MAX_SNIPPET_LINES
        or other.score < _WEAKEST_NEIGHBOUR * snippet.score
    ):
        return False
    if other.start_line == snippet.end_line + 1:
        snippet.lines += other.lines
    elif other.end_line + 1 == snippet.start_line:
        snippet.start_line, snippet.lines = other.start_line, other.lines + snippet.lines
    else:
        return False
    return True


def _snippet(chunk: Ranked) -> Snippet:
    return Snippet(chunk, chunk.row.start_line, chunk.row.text.split("\n"), chunk.score)


def repeat_factors(paths: Iterable[str]) -> Iterator[float]:
    """For the paths of hits, best first: the share of its score that each hit keeps."""
    repeats: Counter[str] = Counter()
    for path in paths:
        yield REPEAT_FACTOR ** repeats[path]
        repeats[path] += 1


def _discount_repeats(snippets: Iterable[Snippet]) -> list[Snippet]:
    """Best first, once each has paid for the better snippets in its file."""
    ordered = sorted(snippets, key=_order)
    factors = repeat_factors(snippet.best.path for snippet in ordered)
    for snippet, factor in zip(ordered, factors, strict=True):
        snippet.score *= factor
    return sorted(ordered, key=_order)


def without_copies(ranked: Sequence[Ranked], content_of: Callable[[str], str]) -> list[Ranked]:
    """Of files with the same content, only the one that ranks best."""
    chosen: dict[str, str] = {}
    for chunk in sorted(ranked, key=lambda chunk: (-round(chunk.score, 4), chunk.path)):
        chosen.setdefault(content_of(chunk.path), chunk.path)
    paths = set(chosen.values())
    return [chunk for chunk in ranked if chunk.path in paths]


def unmerged(ranked: Iterable[Ranked]) -> list[Snippet]:
    """A snippet for each chunk, best first."""
    return _discount_repeats(map(_snippet, ranked))


def merge(ranked: Iterable[Ranked]) -> list[Snippet]:
    """Snippets that share no line, best first."""
    by_path: dict[str, list[Snippet]] = {}
    # Each taken line's snippet, by its position among the file's. One file can have many thousands.
    owners_by_path: dict[str, dict[int, int]] = {}
    for chunk in sorted(map(_snippet, ranked), key=_order):
        siblings = by_path.setdefault(chunk.best.path, [])
        owners = owners_by_path.setdefault(chunk.best.path, {})
        reach = range(chunk.start_line - 1, chunk.end_line + 2)
        touching = sorted({owners[line] for line in owners.keys() & reach})
        for position in touching:
            _outside(chunk, siblings[position].start_line, siblings[position].end_line)
        if not chunk.lines:
            continue
        owner = next(
            (position for position in touching if _absorb(siblings[position], chunk)), None
        )
        if owner is None:
            if not any(map(str.strip, chunk.lines)):
                continue
            owner = len(siblings)
            siblings.append(chunk)
        owners.update(dict.fromkeys(range(chunk.start_line, chunk.end_line + 1), owner))
    return _discount_repeats(snippet for siblings in by_path.values() for snippet in siblings)
