"""Take an inventory: scan for patterns, then add the wrappers' calls and the route table.

Patterns and guards are matched in a file as it is. Every place is made from its redacted form.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from semchan.audit import changes
from semchan.audit.arguments import argument_at
from semchan.audit.baseline import with_aliases
from semchan.audit.checklist import Topic
from semchan.audit.entry_points import Matched, entry_places
from semchan.audit.pattern_scan import PatternMatch, scan_patterns
from semchan.audit.places import Place, call_place
from semchan.audit.reach import Reach, guarded_routes
from semchan.audit.routes.table import RouteTable, UrlRule
from semchan.audit.wrappers import Positions, calls_of, wrapped_parameters
from semchan.embed.builtin import builtin_embedder
from semchan.index.progress import Observer, Progress
from semchan.matching.guards import Guards
from semchan.matching.request import Without
from semchan.matching.scanning import batches
from semchan.names.callers import Callers
from semchan.names.meanings import Defined
from semchan.source.kinds import is_test
from semchan.text.diffs import Edit
from semchan.text.document import Document
from semchan.text.lines import Span, has_between
from semchan.text.statements import Code
from semchan.workspace.documents import Documents

# A client's `get` calls its `request`, which makes the call.
_WRAPPER_LEVELS = 5


class Inventory(NamedTuple):
    places: list[list[Place]]
    """Each topic's places."""
    guarded: list[int]
    """For each topic, how many places `--without` dropped."""
    removals: list[list[Place]]
    """For each topic, every run of removed lines, whether or not it is close."""
    changes: list[changes.Change]
    generated: set[str]
    """The generated files, among those that have places."""
    url_rules: list[UrlRule]


class Sources(NamedTuple):
    """What an inventory is taken from."""

    documents: Documents
    wide: Documents
    """The files without the request's filters, for the wrappers and handlers those leave out."""
    callers: Callers
    also: frozenset[str]
    checklist: Sequence[Topic]
    """All the checklist's topics, asked for or not."""
    earlier_entries: Sequence[Sequence[Place]] = ()
    """Under a diff, each topic's entry points as they were before it."""
    observer: Observer = Observer()


def take_inventory(
    topics: Sequence[Topic], sources: Sources, without: Without, reaching: Collection[str]
) -> Inventory:
    """List each topic's places. Those of the `reaching` topics get their chains."""
    documents, wide, callers, also, checklist, earlier, observer = sources
    finder = _PlaceFinder(topics, wide, callers, observer)
    every = _with_steps_from_entry(finder.find(documents), wide)
    removed, runs, changed, old_paths = _removed(topics, checklist, documents, also)
    found = [[place for place in own if _is_in_scope(place, documents)] for own in every]
    for number, before in enumerate(earlier):
        if topics[number].lists_entry_points:
            paths = {*documents.scope.types, *old_paths}
            found[number] = changes.compared_routes(before, every[number], found[number], paths)
    entries = [place for own in every for place in own if place.entry_point]
    reach = Reach(entries if reaching else [], callers, without)
    kept = [
        _reached(own, reach, callers, without)
        if topic.id in reaching
        else _unguarded(own, callers, without)
        for topic, own in zip(topics, found, strict=True)
    ]
    return Inventory(
        [
            _with_closeness(t, now + then)
            for t, now, then in zip(topics, kept, removed, strict=True)
        ],
        [len(before) - len(after) for before, after in zip(found, kept, strict=True)],
        [_with_closeness(topic, runs) for topic in topics],
        changed,
        {
            p.hit.path
            for own in kept
            for p in own
            if not p.removed and wide.is_generated(p.hit.path)
        },
        finder.url_rules,
    )


def entry_points(topic: Topic, callers: Callers) -> list[Place]:
    """All of a topic's entry points; empty if it is not a topic that lists them."""
    documents = callers.names.project.documents
    finder = _PlaceFinder([topic], documents, callers, Observer())
    return finder.find(documents)[0] if topic.lists_entry_points else []


class _PlaceFinder:
    """Finds the matches, the calls of the functions that wrap them, and the entry points."""

    def __init__(
        self, topics: Sequence[Topic], wide: Documents, callers: Callers, observer: Observer
    ) -> None:
        self._report = observer.progress
        self.url_rules: list[UrlRule] = []
        self._topics = topics
        self._wide = wide
        self._callers = callers
        self._places: list[list[Place]] = [[] for _ in topics]
        self._entries: list[list[Matched]] = [[] for _ in topics]
        self._wrappers: list[dict[Defined, Positions]] = [{} for _ in topics]

    def find(self, documents: Documents) -> list[list[Place]]:
        self._scan(documents, (), self._topics)
        leading = [t if t.follows_wrappers or t.lists_entry_points else None for t in self._topics]
        if any(leading):
            self._scan(self._wide, documents.scope.types, leading)
        for number, topic in enumerate(self._topics):
            self._report(Progress(number, len(self._topics), "following calls for", "topics"))
            self._add_callers(number)
            if topic.lists_entry_points:
                self._add_entries(number)
        return self._places

    def _scan(
        self, documents: Documents, skip: Collection[str], topics: Sequence[Topic | None]
    ) -> None:
        done, total = 0, len(documents.scope.types) - len(skip)
        for batch in batches(documents.each(skip=skip)):
            self._report(Progress(done, total, "auditing"))
            done += len(batch)
            found = scan_patterns(batch, [topic.patterns if topic else () for topic in topics])
            for path, matches in found.items():
                for match in matches:
                    self._add(path, batch[path], match)

    def _add(self, path: str, document: Document, match: PatternMatch) -> None:
        if self._topics[match.topic].lists_entry_points:
            self._entries[match.topic].append((path, *match[1:]))
            return
        place, argument = _place_of(path, document.redacted, match)
        self._places[match.topic].append(place)
        if not (place.in_comment or place.is_sign):
            self._note_wrapper(match.topic, place, document, argument)

    def _add_entries(self, number: int) -> None:
        matches, lines = self._entries[number], defaultdict[str, set[int]](set)
        for path, line, _, pattern in matches:
            if not pattern.method:
                lines[path].add(line)
        table = RouteTable(self._callers, lines)
        self._places[number] = entry_places(table, matches, self._topics[number].has_route_table)
        self.url_rules = list(table.url_rules())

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


def _place_of(path: str, document: Document, match: PatternMatch) -> tuple[Place, Code | None]:
    """A match's place, and the main argument of its call."""
    place, argument = _call_at(path, document, match.line, match.span)
    return place._replace(risky=match.pattern.risky, is_sign=match.pattern.is_sign), argument


def _call_at(
    path: str, document: Document, line: int, span: Span, positions: Collection[int] = ()
) -> tuple[Place, Code | None]:
    argument = argument_at(document, line, span, positions)
    return with_aliases(call_place(path, document, line, span, argument), document), argument


def _with_steps_from_entry(found: list[list[Place]], wide: Documents) -> list[list[Place]]:
    handlers = {place.handler_lines for own in found for place in own if place.handler_lines}
    inside: defaultdict[str, list[int]] = defaultdict(list)
    named: set[str] = set()
    for path, first, last in sorted(each for each in handlers if not is_test(each.path)):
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
    """Whether a place is in the request's files and, under a diff, is touched by it.

    A route also counts if its handler is touched.
    """
    hit, files, diff = place.hit, documents.scope.types, documents.diff
    if not diff:
        return hit.path in files
    extents = [(hit.path, hit.line, hit.line), *filter(None, [place.handler_lines])]
    if place.entry_point and not place.function:
        # The function that registers a route registers others too, so only its own lines count.
        edited = (
            [line for edit in diff.of(hit.path).edits for line in edit.new]
            if hit.path in files
            else []
        )
        extents = extents[1:]
        if has_between(edited, hit.start_line, hit.end_line):
            return True
    return any(
        path in files and has_between(diff.of(path).touched, first, last)
        for path, first, last in extents
    )


def _unguarded(places: list[Place], callers: Callers, without: Without) -> list[Place]:
    if not without.patterns:
        return places
    present = [place for place in places if not place.removed]
    guards, document_of = Guards(without), callers.names.project.document
    paths = sorted({place.hit.path for place in present if not place.entry_point})
    guards.read((path, document_of(path)) for path in paths)
    closed = guarded_routes((p.entry_point for p in present if p.entry_point), callers, guards)

    def is_guarded(place: Place) -> bool:
        hit = place.hit
        if place.entry_point:
            return place.entry_point in closed
        extent = document_of(hit.path).section_at(hit.line).definition or hit
        return bool(guards.within(hit.path, extent.start_line, extent.end_line))

    return [place for place in places if place.removed or not is_guarded(place)]


def _reached(places: list[Place], reach: Reach, callers: Callers, without: Without) -> list[Place]:
    """Add to places their chains from entry points, and drop those that are guarded.

    One that no entry point reaches is judged by its own function, as it is without chains.
    """
    chains = [reach.chains(place.hit.path, place.hit.line) for place in places]
    unreached = [place for place, (_, routes) in zip(places, chains, strict=True) if not routes]
    kept = [place._replace(chains=()) for place in _unguarded(unreached, callers, without)]
    pairs = zip(places, chains, strict=True)
    return [place._replace(chains=tuple(own)) for place, (own, _) in pairs if own] + kept


def _removed(
    topics: Sequence[Topic], checklist: Sequence[Topic], documents: Documents, also: frozenset[str]
) -> tuple[list[list[Place]], list[Place], list[changes.Change], set[str]]:
    """Find what the diff removed.

    Returns each topic's lost lines that match, the other runs of lost lines, the changes, and the
    old paths of the files that lost lines.
    """
    places: list[list[Place]] = [[] for _ in topics]
    runs: list[Place] = []
    changed: list[changes.Change] = []
    lost: dict[str, set[int]] = {}

    def old_documents() -> Iterator[tuple[str, Document]]:
        for path, new, old_path, old, edits in _versions(documents, also):
            changed.extend(changes.changes_in(path, new.redacted, old_path, old.redacted, edits))
            if lines := changes.lost_lines(old, new, edits):
                lost[old_path] = set(lines)
                hits = changes.lost_runs(old_path, old.redacted, new.redacted, edits, lines)
                runs.extend(Place(hit, removed=True) for hit in hits)
                yield old_path, old

    patterns = [() if topic.lists_entry_points else topic.patterns for topic in topics]
    unasked = tuple(
        pattern for topic in checklist if topic not in topics for pattern in topic.patterns
    )
    matched: set[tuple[str, int]] = set()
    for batch in batches(old_documents()):
        for path, matches in scan_patterns(batch, [*patterns, unasked]).items():
            for match in (each for each in matches if each.line in lost[path]):
                matched.add((path, match.line))
                if match.topic < len(topics):
                    place, _ = _place_of(path, batch[path].redacted, match)
                    places[match.topic].append(place._replace(removed=True))
    # A line that a pattern knows belongs to that topic, whatever else it sounds like.
    runs = [r for r in runs if not any((r.hit.path, n) in matched for n, _ in r.hit.in_context())]
    return places, runs, changed, set(lost)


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
