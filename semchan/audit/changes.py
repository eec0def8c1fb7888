"""What a diff took out of a file, its edits by function, and what it did to the routes."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from semchan.audit.places import Place
from semchan.matching.hits import Hit, hit_of
from semchan.matching.passages import MAX_HIT_LINES, Passage, is_over_long
from semchan.source.kinds import is_test
from semchan.text.diffs import Edit
from semchan.text.document import Document
from semchan.text.outline.languages import family
from semchan.text.statements import is_import
from semchan.text.words import words

# Fewer like edits than this are each worth a row.
_FEWEST_ALIKE = 3
_CONDITION = re.compile(r"\b(?:if|unless|guard|and|or)\b|&&|\|\|")
_CHECK = re.compile(
    r"\b(?:throw|raise|assert\w*|panic|abort)\b|(?:(?<![a-zA-Z])|(?=[A-Z]))"
    r"(?i:check(?!p|out)|verif|valid|saniti|escape|authori|permi|allow|ensure|require(?!\()|deny)"
)
# A call that is named as a check, or a refusal, counts as this many plain conditions.
_CHECK_WEIGHT = 4
_TRIVIAL = frozenset([("", True)])


class Change(NamedTuple):
    """The edits in one function, or one edit outside any."""

    path: str
    new_lines: frozenset[int]
    old_path: str
    old_lines: frozenset[int]
    symbol: str
    line: int
    text: str
    """The text of the line that says most about the change."""
    is_removed: bool
    """Whether that line is from before the diff."""
    checks: int
    """How many more conditions and checks it has than it had."""
    edit: frozenset[tuple[str, bool]]
    """The words that were added (True) and removed (False). Like edits have the same set."""


class ChangeGroup(NamedTuple):
    first: Change
    alike: list[Change]


def _line_key(document: Document, line: int) -> tuple[str, str]:
    return document.symbol_at(line), "".join(document.lines[line - 1].split())


def lost_lines(old: Document, new: Document, edits: Sequence[Edit]) -> list[int]:
    """The numbers of the old lines that their definition now has fewer copies of.

    A line that only moved within its definition is not lost.
    """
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
    """A hit for each run of lost lines of code within one definition.

    A line that only gained words does not count.
    """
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
        for side, document, edited in ((0, new, edit.new), (1, old, edit.old)):
            for line in edited:
                if document.lines[line - 1].strip():
                    function = document.function_at(line)
                    unit = units.setdefault(function.symbol if function else number, (set(), set()))
                    unit[side].add(line)
    extents: defaultdict[str | int, set[int]] = defaultdict(set)
    for each in (each for each in new.definitions if each.symbol in units):
        extents[each.symbol].update(range(each.start_line, each.end_line + 1))
    found = []
    for key, (now, then) in units.items():
        added, removed = _net_lines(new, now, old, then), _net_lines(old, then, new, now)
        checks = _checks(new, added) - _checks(old, removed)
        is_removed = not now or (checks < 0 and bool(removed))
        document, lines = (
            (old, removed or sorted(then)) if is_removed else (new, added or sorted(now))
        )
        code = [line for line in lines if document.code_lines[line - 1].strip()] or lines
        most = max(_checks(document, [n]) for n in code)
        line = next((n for n in code if checks and _checks(document, [n]) == most), code[0])
        came, went = _tokens(new, now), _tokens(old, then)
        words_moved = frozenset(
            [*((t, True) for t in came - went), *((t, False) for t in went - came)]
        )
        if all(_says_nothing(*side, isinstance(key, str)) for side in ((new, now), (old, then))):
            words_moved = _TRIVIAL
        found.append(
            Change(
                *(path, frozenset(now | extents[key]), old_path, frozenset(then)),
                *(document.symbol_at(line), line, document.lines[line - 1].strip(), is_removed),
                checks if family(document.language) else 0,
                words_moved,
            )
        )
    return found


def _net_lines(document: Document, lines: set[int], other: Document, others: set[int]) -> list[int]:
    """Those of `lines` that the other side lacks, so not those only moved or indented."""
    theirs = {"".join(other.lines[line - 1].split()) for line in others}
    return [n for n in sorted(lines) if "".join(document.lines[n - 1].split()) not in theirs]


def _checks(document: Document, lines: Iterable[int]) -> int:
    code = (document.code_lines[line - 1] for line in lines)
    weights = (
        _CHECK_WEIGHT * bool(_CHECK.search(c)) + len(_CONDITION.findall(c))
        for c in code
        if not is_import(c)
    )
    return sum(weights)


def _says_nothing(document: Document, lines: Iterable[int], is_function: bool) -> bool:
    """Whether these lines are only brackets; or, outside a function, comments and imports."""
    texts = (document.line(n) if is_function else document.uncommented.line(n) for n in lines)
    return not any(
        re.search(r"\w", text) and (is_function or not is_import(text)) for text in texts
    )


def _tokens(document: Document, lines: Iterable[int]) -> Counter[str]:
    return Counter(t for line in lines for t in re.findall(r"\w+|\S", document.lines[line - 1]))


def review(changes: Sequence[Change], shown: Sequence[Place]) -> list[ChangeGroup]:
    """The changes to review, grouped by like edits, the most important first.

    They are those that add or drop a check, and then all that no shown place lies in.
    """
    unseen = set(without_place(changes, shown))
    # A route's own row says which guard came or went.
    untold = set(without_place(changes, (p for p in shown if p.guards_added or p.guards_removed)))
    alike: dict[object, list[Change]] = {}
    for each in sorted(changes, key=_importance):
        if (each.checks and each in untold) or each in unseen:
            alike.setdefault(each.edit or each, []).append(each)
    groups: list[ChangeGroup] = []
    for first, *rest in alike.values():
        if 1 + len(rest) >= _FEWEST_ALIKE:
            groups.append(ChangeGroup(first, rest))
        else:
            groups += (ChangeGroup(each, []) for each in (first, *rest))
    return sorted(groups, key=lambda group: _importance(group.first))


def _importance(change: Change) -> tuple[int, bool, bool, str, int]:
    """A sort key: named checks before plain conditions, and a dropped one before an added one."""
    is_minor = is_test(change.path) or change.edit == _TRIVIAL
    rank = (
        3 if is_minor else 0 if abs(change.checks) >= _CHECK_WEIGHT else 1 if change.checks else 2
    )
    return rank, change.checks > 0, not change.symbol, change.path, change.line


def with_edits(places: Iterable[Place], changes: Sequence[Change]) -> list[Place]:
    """Give each place the edit of the change that it lies in, so that like ones can be counted."""
    edits = {(each.path, line, False): each.edit for each in changes for line in each.new_lines}
    edits |= {(each.old_path, line, True): each.edit for each in changes for line in each.old_lines}
    return [p._replace(edit=edits.get((p.hit.path, p.hit.line, p.removed))) for p in places]


def compared_routes(
    before: Sequence[Place], after: Sequence[Place], touched: Sequence[Place], paths: Container[str]
) -> list[Place]:
    """The routes that a diff to these files touched, removed, or gave other guards."""

    def key(place: Place) -> tuple[str, str, str]:
        assert place.entry_point
        method, path, handler, *_ = place.entry_point
        return method, path, "" if place.entry_point.has_whole_path and path else handler.name

    def guards(places: Iterable[Place]) -> dict[str, str]:
        every = (g for each in places if each.entry_point for g in each.entry_point.guards)
        return {g.text + " (conditional)" * g.is_conditional: g.path for g in every}

    earlier: defaultdict[tuple[str, str, str], list[Place]] = defaultdict(list)
    for place in before:
        earlier[key(place)].append(place)
    found, seen = [], set(map(id, touched))
    for place in after:
        twins = earlier.get(key(place), [])
        now, then = guards([place]), guards(twins)
        if not twins or any(guards([each]).keys() == now.keys() for each in twins):
            now = then = {}
        added = {text: path for text, path in now.items() if text not in then}
        removed = {text: path for text, path in then.items() if text not in now}
        is_new = not twins and place.hit.path in paths
        is_changed = any(path in paths for path in (*added.values(), *removed.values()))
        if id(place) in seen or is_new or is_changed:
            found.append(place._replace(guards_added=tuple(added), guards_removed=tuple(removed)))
    present = set(map(key, after))
    gone = (each for each in before if key(each) not in present and each.hit.path in paths)
    return [*found, *(each._replace(removed=True, handler_lines=None) for each in gone)]


def without_place(changes: Sequence[Change], places: Iterable[Place]) -> list[Change]:
    """The changes in which none of the places lies."""
    covered: defaultdict[tuple[str, bool], set[int]] = defaultdict(set)
    for place in places:
        covered[place.hit.path, place.removed].add(place.hit.line)
        if handler := place.handler_lines:
            covered[handler.path, False].add(handler.start_line)
    return [
        each
        for each in changes
        if covered[each.path, False].isdisjoint(each.new_lines)
        and covered[each.old_path, True].isdisjoint(each.old_lines)
    ]
