"""Take an inventory: scan for patterns, then follow the names of wrappers and handlers.

Patterns and guards are matched in a file as it is. Every place is made from its redacted form.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from semchan.audit import changes
from semchan.audit.arguments import argument_at
from semchan.audit.baseline import with_aliases
from semchan.audit.checklist import Topic
from semchan.audit.entry_points import Handlers, entry_place, is_guarded_handler, joined_entry
from semchan.audit.pattern_scan import PatternMatch, scan_patterns
from semchan.audit.places import Place, call_place
from semchan.audit.wrappers import Positions, calls_of, wrapped_parameters
from semchan.embed.builtin import builtin_embedder
from semchan.matching.guards import Guards
from semchan.matching.request import Without
from semchan.matching.scanning import batches
from semchan.names.callers import Callers
from semchan.names.meanings import Defined
from semchan.names.uses import Names
from semchan.source.kinds import is_test
from semchan.text.diffs import Edit
from semchan.text.document import Document
from semchan.text.lines import Span, has_between
from semchan.text.statements import Code, statement_end
from semchan.workspace.documents import Documents

# A client's `get` calls its `request`, which makes the call.
_WRAPPER_LEVELS = 5


class Inventory(NamedTuple):
    places: list[list[Place]]
    """For each topic."""
    guarded: list[int]
    """For each topic, how many places `--without` dropped."""
    removals: list[list[Place]]
    """For each topic, every run of removed lines, whether or not it is close."""
    changes: list[changes.Change]
    generated: set[str]
    """Among the files that have places."""


def take_inventory(
    topics: Sequence[Topic],
    documents: Documents,
    wide: Documents,
    names: Names,
    without: Without,
    also: frozenset[str],
) -> Inventory:
    """List each topic's places in the documents. `wide` also has wrappers and handlers."""
    found = _with_steps_from_entry(_PlaceFinder(topics, wide, names).find(documents), wide)
    found = [[place for place in own if _is_in_scope(place, documents)] for own in found]
    kept = _unguarded(found, wide, without)
    removed, runs, changed = _removed(topics, documents, also)
    return Inventory(
        [
            _with_closeness(t, now + then)
            for t, now, then in zip(topics, kept, removed, strict=True)
        ],
        [len(before) - len(after) for before, after in zip(found, kept, strict=True)],
        [_with_closeness(topic, runs) for topic in topics],
        changed,
        set(filter(wide.is_generated, {place.hit.path for own in kept for place in own})),
    )


class _PlaceFinder:
    """Finds the matches, the calls of the functions that wrap them, and the routes' handlers."""

    def __init__(self, topics: Sequence[Topic], wide: Documents, names: Names) -> None:
        self._topics = topics
        self._wide = wide
        self._callers = Callers(names)
        self._places: list[list[Place]] = [[] for _ in topics]
        self._wrappers: list[dict[Defined, Positions]] = [{} for _ in topics]

    def find(self, documents: Documents) -> list[list[Place]]:
        self._scan(documents.each(), self._topics)
        leading = [t if t.follows_wrappers or t.lists_entry_points else None for t in self._topics]
        if any(leading):
            self._scan(self._wide.each(skip=documents.scope.types), leading)
        for number in range(len(self._topics)):
            self._add_callers(number)
        entries = (place.entry_point for own in self._places for place in own)
        named = {name.rpartition(".")[2] for each in entries if each for name in each.candidates}
        found = (self._callers.names.occurrences(name).definitions for name in sorted(named))
        handlers = Handlers(d for each in found for d in each if not is_test(d.path))
        return [[_with_handler(place, handlers) for place in own] for own in self._places]

    def _scan(
        self, documents: Iterable[tuple[str, Document]], topics: Sequence[Topic | None]
    ) -> None:
        for batch in batches(documents):
            found = scan_patterns(batch, [topic.patterns if topic else () for topic in topics])
            for path, matches in found.items():
                for match in matches:
                    self._add(path, batch[path], match)

    def _add(self, path: str, document: Document, match: PatternMatch) -> None:
        place, argument = _place_of(self._topics[match.topic], path, document.redacted, match)
        places = self._places[match.topic]
        if places and (both := joined_entry(places[-1], place)):
            places[-1] = both
        else:
            places.append(place)
        if not (place.in_comment or place.is_sign):
            self._note_wrapper(match.topic, place, document, argument)

    def _note_wrapper(
        self, number: int, place: Place, document: Document, argument: Code | None
    ) -> None:
        topic, (path, line) = self._topics[number], (place.hit.path, place.hit.line)
        if topic.follows_wrappers and (function := document.function_at(line)):
            wrappers, wrapper = self._wrappers[number], Defined(path, function)
            positions = wrapped_parameters(place, document, argument, topic.parameter_words)
            if positions is not None:
                wrappers[wrapper] = wrappers.get(wrapper, positions) | positions

    def _add_callers(self, number: int) -> None:
        places, wrappers = self._places[number], self._wrappers[number]
        listed, followed = {(place.hit.path, place.hit.line) for place in places}, 0
        for _ in range(_WRAPPER_LEVELS):
            fresh, followed = dict(islice(wrappers.items(), followed, None)), len(wrappers)
            for (path, line, column, name, _), positions in calls_of(self._callers, fresh):
                if (path, line) not in listed and path in self._wide.scope.types:
                    listed.add((path, line))
                    document, span = self._wide.get(path), (column, column + len(name))
                    place, argument = _call_at(path, document.redacted, line, span, positions)
                    places.append(place := place._replace(via=name))
                    self._note_wrapper(number, place, document, argument)


def _place_of(
    topic: Topic, path: str, document: Document, match: PatternMatch
) -> tuple[Place, Code | None]:
    """A match's place, and the main argument of its call."""
    _, line, span, pattern = match
    if topic.lists_entry_points:
        return with_aliases(entry_place(path, document, line, span, pattern), document), None
    place, argument = _call_at(path, document, line, span)
    return place._replace(risky=pattern.risky, is_sign=pattern.is_sign), argument


def _call_at(
    path: str, document: Document, line: int, span: Span, positions: Collection[int] = ()
) -> tuple[Place, Code | None]:
    argument = argument_at(document, line, span, positions)
    return with_aliases(call_place(path, document, line, span, argument), document), argument


def _with_handler(place: Place, handlers: Handlers) -> Place:
    if entry := place.entry_point:
        for name in entry.candidates:
            if found := handlers.find(name, place.hit.path):
                entry = entry._replace(handler=found.definition.symbol, location=found)
                return place._replace(entry_point=entry)
    return place


def _with_steps_from_entry(found: list[list[Place]], wide: Documents) -> list[list[Place]]:
    entries = (place.entry_point for own in found for place in own)
    handlers = {each.location for each in entries if each and each.location}
    extents = sorted((p, d.start_line, d.end_line) for p, d in handlers if not is_test(p))
    inside: defaultdict[str, list[int]] = defaultdict(list)
    named: set[str] = set()
    for path, first, last in extents:
        # Handlers can lie in each other, and no line is read twice.
        first = max(first, *(line + 1 for line in inside[path][-1:]), 1)
        inside[path] += range(first, last + 1)
        body = "\n".join(wide.get(path).lines[first - 1 : last])
        named.update(re.findall(r"\b\w++(?=\()", body))

    def steps(place: Place) -> int | None:
        if has_between(inside.get(place.hit.path, ()), place.hit.line, place.hit.line):
            return 0
        return 1 if place.function and place.function.name in named else None

    return [[place._replace(steps_from_entry=steps(place)) for place in own] for own in found]


def _is_in_scope(place: Place, documents: Documents) -> bool:
    """Under a diff, a route also counts if its handler is touched."""
    hit, entry, files, diff = place.hit, place.entry_point, documents.scope.types, documents.diff
    if not diff:
        return hit.path in files
    extents = [
        (hit.path, hit.start_line, hit.end_line) if entry else (hit.path, hit.line, hit.line)
    ]
    if entry and entry.location:
        path, handler = entry.location
        extents.append((path, handler.start_line, handler.end_line))
    return any(
        path in files and has_between(diff.of(path).touched, first, last)
        for path, first, last in extents
    )


def _unguarded(found: list[list[Place]], wide: Documents, without: Without) -> list[list[Place]]:
    if not without.patterns:
        return found
    places = [place for own in found for place in own]
    handlers = {p.entry_point.location for p in places if p.entry_point and p.entry_point.location}
    guards = Guards(without)
    paths = {place.hit.path for place in places} | {handler.path for handler in handlers}
    guards.read((path, wide.get(path)) for path in sorted(paths))
    guarded = {
        h for h in sorted(handlers) if is_guarded_handler(h, wide.get(h.path).redacted, guards)
    }

    def is_guarded(place: Place) -> bool:
        hit, document = place.hit, wide.get(place.hit.path).redacted
        if not place.entry_point:
            extent = document.section_at(hit.line).definition or hit
            return bool(guards.within(hit.path, extent.start_line, extent.end_line))
        # A route is judged alone: the function that registers it registers guarded ones too.
        own = guards.within(hit.path, hit.line, statement_end(document, hit.line))
        return bool(own) or place.entry_point.location in guarded

    return [[place for place in own if not is_guarded(place)] for own in found]


def _removed(
    topics: Sequence[Topic], documents: Documents, also: frozenset[str]
) -> tuple[list[list[Place]], list[Place], list[changes.Change]]:
    """For each topic, the lost lines that match; every run of lost lines; and the changes."""
    places: list[list[Place]] = [[] for _ in topics]
    runs: list[Place] = []
    changed: list[changes.Change] = []
    lost: dict[str, set[int]] = {}

    def old_documents() -> Iterator[tuple[str, Document]]:
        for path, new, old_path, old, edits in _versions(documents, also):
            changed.extend(changes.changes_in(path, new, old_path, old, edits))
            if lines := changes.lost_lines(old, new, edits):
                lost[old_path] = set(lines)
                hits = changes.lost_runs(old_path, old.redacted, new.redacted, edits, lines)
                runs.extend(Place(hit, removed=True) for hit in hits)
                yield old_path, old

    for batch in batches(old_documents()):
        for path, matches in scan_patterns(batch, [topic.patterns for topic in topics]).items():
            for match in (each for each in matches if each.line in lost[path]):
                place, _ = _place_of(topics[match.topic], path, batch[path].redacted, match)
                places[match.topic].append(place._replace(removed=True))
    return places, runs, changed


def _versions(
    documents: Documents, also: frozenset[str]
) -> Iterator[tuple[str, Document, str, Document, list[Edit]]]:
    if diff := documents.diff:
        for path, new in documents.each():
            yield path, new, *diff.of(path)[:3]
        for path, old in diff.deleted(also):
            everything = Edit(range(1, len(old.lines) + 1), range(1, 1))
            yield path, Document("", old.language), path, old, [everything]


def _with_closeness(topic: Topic, places: Sequence[Place]) -> list[Place]:
    if not places:
        return []
    # Always the built-in model: configuration must not be sent to an endpoint.
    embedder = builtin_embedder()
    vectors = embedder.embed_code(["\n".join(place.hit.lines) for place in places])
    asked = embedder.embed_queries(topic.queries or (topic.title,))
    closeness = (vectors @ asked.T).max(axis=1).tolist()
    return [place._replace(closeness=each) for place, each in zip(places, closeness, strict=True)]
