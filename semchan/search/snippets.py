"""Merge ranked chunks into snippets that share no line, and pick the ones to show."""

from collections.abc import Callable, Iterable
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


def _strip_blank_ends(snippet: Snippet) -> None:
    while not snippet.lines[-1].strip():
        snippet.lines.pop()
    while not snippet.lines[0].strip():
        del snippet.lines[0]
        snippet.start_line += 1


def merge(
    ranked: Iterable[Ranked],
    still_matches: Callable[[str], bool] = lambda text: True,
) -> list[Snippet]:
    """Best first. `still_matches` judges what remains of a chunk that others overlap."""
    chunks = [Snippet(r, r.row.start_line, r.row.text.split("\n"), r.score) for r in ranked]
    by_path: dict[str, list[Snippet]] = {}
    # Each taken line's snippet, by its place among the file's. One file can have many thousands.
    owners_by_path: dict[str, dict[int, int]] = {}
    for chunk in sorted(chunks, key=_order):
        size = len(chunk.lines)
        siblings = by_path.setdefault(chunk.best.path, [])
        owners = owners_by_path.setdefault(chunk.best.path, {})
        reach = range(chunk.start_line - 1, chunk.end_line + 2)
        touching = sorted({owners[line] for line in owners.keys() & reach})
        for place in touching:
            _outside(chunk, siblings[place].start_line, siblings[place].end_line)
        if not chunk.lines:
            continue
        owner = next((place for place in touching if _absorb(siblings[place], chunk)), None)
        if owner is None:
            text = "\n".join(chunk.lines)
            if not text.strip() or (len(chunk.lines) < size and not still_matches(text)):
                continue
            owner = len(siblings)
            siblings.append(chunk)
        owners.update(dict.fromkeys(range(chunk.start_line, chunk.end_line + 1), owner))
    for siblings in by_path.values():
        for repeats, snippet in enumerate(siblings):
            snippet.score *= REPEAT_FACTOR**repeats
            _strip_blank_ends(snippet)
    return sorted((snippet for siblings in by_path.values() for snippet in siblings), key=_order)
