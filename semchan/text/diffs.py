"""Which lines differ between two versions of a file, and which definitions that touches."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from semchan.text.document import FUNCTION_KINDS, Document
from semchan.text.outline import Definition

# difflib's time can grow with the cube of this.
_MOST_COMPARED_LINES = 3000


class Edit(NamedTuple):
    """The old lines and the new lines that replace them, by number. One range may be empty."""

    old: range
    new: range


def edits_between(old: Sequence[str], new: Sequence[str]) -> list[Edit]:
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    if min(len(before), len(after)) > _MOST_COMPARED_LINES:
        return _edits_between_unique_lines(before, after, head + 1, head + 1)
    return _compared(before, after, head + 1, head + 1)


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))


def _compared(old: Sequence[str], new: Sequence[str], old_first: int, new_first: int) -> list[Edit]:
    is_small = min(len(old), len(new)) <= _MOST_COMPARED_LINES
    steps = (
        SequenceMatcher(None, old, new).get_opcodes()
        if is_small
        else [("replace", 0, len(old), 0, len(new))]
    )
    return [
        Edit(range(old_first + i, old_first + j), range(new_first + k, new_first + m))
        for step, i, j, k, m in steps
        if step != "equal"
    ]


def _edits_between_unique_lines(
    old: Sequence[str], new: Sequence[str], old_first: int, new_first: int
) -> list[Edit]:
    """Compare a long file in short stretches, each up to a line that both versions have once."""
    in_old, in_new = _unique_positions(old), _unique_positions(new)
    anchors = [(i, in_new[line]) for line, i in in_old.items() if line in in_new]
    edits, i, k = [], 0, 0
    for j, m in [*anchors, (len(old), len(new))]:
        if m >= k:
            if old[i:j] != new[k:m]:
                edits += _compared(old[i:j], new[k:m], old_first + i, new_first + k)
            i, k = j + 1, m + 1
    return edits


def _unique_positions(lines: Sequence[str]) -> dict[str, int]:
    last = {line: position for position, line in enumerate(lines)}
    repeated = {line for position, line in enumerate(lines) if last[line] != position}
    return {line: position for line, position in last.items() if line not in repeated}


def touched_lines(old: Document, new: Document, edits: Sequence[Edit]) -> list[int]:
    """The new version's touched lines: each function that gained or lost one, and other changes."""
    namesakes: dict[str, list[Definition]] = {}
    for definition in new.definitions:
        namesakes.setdefault(definition.symbol, []).append(definition)
    extents = {extent for edit in edits for extent in _touched(old, new, edit, namesakes)}
    return sorted({line for first, last in extents for line in range(first, last + 1)})


def _touched(
    old: Document, new: Document, edit: Edit, namesakes: dict[str, list[Definition]]
) -> Iterator[tuple[int, int]]:
    for line in edit.new:
        if function := new.function_at(line):
            yield function.start_line, function.end_line
        elif new.lines[line - 1].strip():
            yield line, line
    at = edit.new.start
    for symbol in {old.symbol_at(n) for n in edit.old if old.lines[n - 1].strip()}:
        for after in namesakes.get(symbol, ()):
            if after.start_line <= edit.new.stop and at <= after.end_line + 1:
                # A class that lost a line of its own, such as a guard, shows as its first line.
                if after.kind in FUNCTION_KINDS:
                    yield after.start_line, after.end_line
                elif not edit.new:
                    yield after.line, after.line
