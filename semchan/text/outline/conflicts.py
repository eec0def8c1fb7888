"""Find merge conflicts, and leave one side of each, so that blocks open and close once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from semchan.text.outline.nesting import Definition
from semchan.text.regex_parts import compiled

_MARKER = r"(?m)^(?:(<{7,}+|\|{7,}+|>{7,}+)(?: .*)?|(={7,}+))\r?$"


class Conflict(NamedTuple):
    """One merge conflict, by the line numbers of its markers."""

    start_line: int
    divider_line: int
    """The marker that ends the first side."""
    end_line: int


def find_conflicts(text: str) -> Iterator[Conflict]:
    """Find the merge conflicts in a text.

    A conflict within a conflict has longer markers, and is part of the outer one.
    """
    if "<<<<<<<" not in text:
        return
    line, position = 1, 0
    size = start = divider = 0
    for match in compiled(_MARKER).finditer(text):
        line += text.count("\n", position, match.start())
        position, marker = match.start(), match[1] or match[2]
        if marker[0] == "<" and not 0 < size < len(marker):
            size, start, divider = len(marker), line, 0
        elif len(marker) == size and marker[0] != ">":
            divider = divider or line
        elif len(marker) == size and divider:
            yield Conflict(start, divider, line)
            size = 0


def has_conflict(text: str) -> bool:
    """Whether the text holds a whole set of conflict markers."""
    return any(find_conflicts(text))


def first_sides(text: str, conflicts: Sequence[Conflict]) -> str:
    """The text with empty lines in place of the markers and the other sides."""
    lines = text.split("\n")
    for start, divider, end in conflicts:
        for line in (start, *range(divider, end + 1)):
            lines[line - 1] = ""
    return "\n".join(lines)


def span_conflicts(found: list[Definition], conflicts: Sequence[Conflict]) -> list[Definition]:
    """Extend each definition that runs into a conflict and ends with its first side.

    It then covers the other sides too.
    """
    by_last_line = {conflict.divider_line - 1: conflict for conflict in conflicts}
    return [
        each._replace(end_line=conflict.end_line)
        if (conflict := by_last_line.get(each.end_line)) and each.start_line < conflict.start_line
        else each
        for each in found
    ]
