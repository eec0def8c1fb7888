"""Cut a bounded excerpt from a file's lines, and say where to go on."""

from collections.abc import Sequence
from typing import NamedTuple

from semchan.errors import UsageError

DEFAULT_BYTES = 16_000
# Claude Code moves a result of over 50,000 characters to a file.
MAX_BYTES = 40_000


class Excerpt(NamedTuple):
    text: str
    start_line: int
    end_line: int
    resume: tuple[int, int] | None
    """The line and column at which a cut excerpt goes on."""


def excerpt(
    lines: Sequence[str],
    start: int,
    end: int | None,
    column: int = 1,
    budget: int = DEFAULT_BYTES,
    numbered: bool = False,
) -> Excerpt:
    """The lines from `start` to `end`, as far as they fit in `budget` bytes.

    Lines and columns count from 1. Only a line that exceeds the budget alone is cut inside.
    """
    if not 1 <= start <= max(1, len(lines)):
        raise UsageError(f"there is no line {start}; the file has {len(lines)}")
    if end is not None and end < start:
        raise UsageError(f"the range {start}-{end} ends before it starts")
    taken: list[str] = []
    for number, whole in enumerate(lines[start - 1 : end], start):
        line = whole[column - 1 :] if number == start else whole
        label = f"{number}:" * numbered
        budget -= len(label) + len(line.encode()) + bool(taken)
        if budget < 0 and taken:
            return Excerpt("\n".join(taken), start, number - 1, (number, 1))
        if budget < 0:
            part = line.encode()[:budget].decode(errors="ignore") or line[:1]
            return Excerpt(label + part, start, start, (start, column + len(part)))
        taken.append(label + line)
    return Excerpt("\n".join(taken), start, start + len(taken) - 1, None)
