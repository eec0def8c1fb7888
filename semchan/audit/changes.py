"""What a diff took out of a file, and its edits as units that can be counted."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from semchan.audit.places import Place
from semchan.matching.hits import Hit, hit_of
from semchan.matching.passages import MAX_HIT_LINES, Passage, is_over_long
from semchan.text.diffs import Edit
from semchan.text.document import Document
from semchan.text.statements import is_import
from semchan.text.words import words


class Change(NamedTuple):
    """The edits in one function, or one edit outside any."""

    path: str
    new_lines: frozenset[int]
    old_path: str
    old_lines: frozenset[int]


def _line_key(document: Document, line: int) -> tuple[str, str]:
    return document.symbol_at(line), "".join(document.lines[line - 1].split())


def lost_lines(old: Document, new: Document, edits: Sequence[Edit]) -> list[int]:
    """Those that their definition now has fewer of. A line that only moved in it is not lost."""
    if not any(edit.old for edit in edits):
        return []
    before, after = (
        Counter(_line_key(each, n) for n in range(1, len(each.lines) + 1)) for each in (old, new)
    )
    lost, lines = before - after, []
    # Of equal lines, the diff may blame the wrong one, so its own choices only come first.
    blamed = [line for edit in edits for line in edit.old]
    for line in dict.fromkeys([*blamed, *range(1, len(old.lines) + 1)]):
        if (key := _line_key(old, line))[1] and lost[key]:
            lost[key] -= 1
            lines.append(line)
    return sorted(lines)


def lost_runs(
    path: str, old: Document, new: Document, edits: Sequence[Edit], lost: Sequence[int]
) -> Iterator[Hit]:
    """Neighbouring lost lines of code, in one definition each. A line that only grew is none."""
    kept_words: dict[int, frozenset[str]] = {}
    for edit in edits:
        added = "\n".join(new.lines[edit.new.start - 1 : edit.new.stop - 1])
        kept_words |= dict.fromkeys(edit.old, frozenset(words(added)))
    code = [
        line
        for line in lost
        if not old.is_comment(line)
        and not kept_words.get(line, frozenset()).issuperset(words(old.lines[line - 1]))
        and not is_import(old.lines[line - 1])
        and not is_over_long(old.lines[line - 1])
    ]
    for _, group in groupby(enumerate(code), lambda p: (p[1] - p[0], old.section_at(p[1]))):
        run = [line for _, line in group][:MAX_HIT_LINES]
        yield hit_of(path, old, Passage(run[0], run[-1], None), run[0])


def changes_in(
    path: str, new: Document, old_path: str, old: Document, edits: Sequence[Edit]
) -> list[Change]:
    units: dict[str | int, tuple[set[int], set[int]]] = {}
    for number, edit in enumerate(edits):
        for side, document, lines in ((0, new, edit.new), (1, old, edit.old)):
            for line in lines:
                if document.lines[line - 1].strip():
                    function = document.function_at(line)
                    unit = units.setdefault(function.symbol if function else number, (set(), set()))
                    unit[side].add(line)
    for each in new.definitions:
        if each.symbol in units:
            units[each.symbol][0].update(range(each.start_line, each.end_line + 1))
    return [Change(path, frozenset(now), old_path, frozenset(then)) for now, then in units.values()]


def without_place(changes: Sequence[Change], places: Iterable[Place]) -> list[Change]:
    """The changes in which none of the places lies."""
    covered: defaultdict[tuple[str, bool], set[int]] = defaultdict(set)
    for place in places:
        covered[place.hit.path, place.removed].add(place.hit.line)
        if place.entry_point and (handler := place.entry_point.location):
            covered[handler.path, False].add(handler.definition.line)
    return [
        each
        for each in changes
        if covered[each.path, False].isdisjoint(each.new_lines)
        and covered[each.old_path, True].isdisjoint(each.old_lines)
    ]
