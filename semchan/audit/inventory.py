"""Take an inventory: scan the files, then add the wrappers' calls and the route table."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from semchan.audit import changes
from semchan.audit.caches import NameCache
from semchan.audit.checklist import Topic
from semchan.audit.entry_points import Matched, entry_places
from semchan.audit.file_scan import TopicCall, as_call, call_at, place_of, scan_files
from semchan.audit.pattern_scan import scan_patterns
from semchan.audit.places import Place
from semchan.audit.reach import Reach, guarded_routes
from semchan.audit.routes.table import RouteTable, UrlRule
from semchan.audit.wrappers import Positions, calls_of
from semchan.embed.builtin import builtin_embedder
from semchan.forking import forked_map
from semchan.index.progress import Observer, Progress
from semchan.matching.guards import Guards
from semchan.matching.request import Without
from semchan.matching.scanning import batches
from semchan.names.callers import Callers
from semchan.names.meanings import Defined
from semchan.names.occurrences import KeptFiles
from semchan.source.kinds import is_test
from semchan.text.diffs import Edit
from semchan.text.document import Document
from semchan.text.lines import has_between
from semchan.workspace.documents import Documents

# A client's `get` calls its `request`, which makes the call.
_WRAPPER_LEVELS = 5
# Topics in one process share what it has resolved, so more processes would mostly repeat work.
_FOLLOWERS = 2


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
    too_common: set[str]
    """The names of wrappers that were followed only in the files that name their class."""


class _Followed(NamedTuple):
    """What following the calls of one topic has found."""

    places: list[Place]
    url_rules: Sequence[UrlRule] = ()
    too_common: Sequence[str] = ()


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
    meanwhile: Callable[[], object] = lambda: None
    """Other work for this process, while its copies follow the calls."""


def take_inventory(
    topics: Sequence[Topic], sources: Sources, without: Without, reaching: Collection[str]
) -> Inventory:
    """List each topic's places. Those of the `reaching` topics get their chains."""
    documents, wide, callers, also, checklist, earlier = sources[:6]
    followed = _find_places(topics, sources)
    every = _with_steps_from_entry([each.places for each in followed], wide)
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
        [rule for each in followed for rule in each.url_rules],
        {name for each in followed for name in each.too_common},
    )


def entry_points(topic: Topic, callers: Callers) -> list[Place]:
    """All of a topic's entry points; empty if it is not a topic that lists them."""
    documents = callers.names.project.documents
    sources = Sources(documents, documents, callers, frozenset(), [topic])
    return _find_places([topic], sources)[0].places if topic.lists_entry_points else []


def _find_places(topics: Sequence[Topic], sources: Sources) -> list[_Followed]:
    """Find each topic's matches, the calls of its wrappers, and its entry points."""
    documents, wide, callers = sources[:3]
    scans = scan_files(documents, (), topics, sources.observer)
    leading = [t if t.follows_wrappers or t.lists_entry_points else None for t in topics]
    if any(leading):
        scans |= scan_files(wide, documents.scope.types, leading, sources.observer)
    calls: list[list[TopicCall]] = [[] for _ in topics]
    matches: list[list[Matched]] = [[] for _ in topics]
    for path, scan in scans.items():
        for number, call in scan.calls:
            calls[number].append(call)
        for match in scan.entry_matches:
            matches[match.topic].append((path, *match[1:]))

    found = [_Followed([call.place for call in own]) for own in calls]
    if not (numbers := [number for number, topic in enumerate(leading) if topic]):
        return found
    callers.names.project.use_words({path: scan.words for path, scan in scans.items()})
    stamps = {path: scan.reading.stamp for path, scan in scans.items()}
    cache = NameCache(callers.names.project, stamps, leading)
    callers.names.kept = cache.kept

    def follow(number: int) -> tuple[_Followed, KeptFiles]:
        """Also give what this has added to the cache, since it runs in another process."""
        topic, known = topics[number], len(cache.kept)
        if topic.lists_entry_points:
            followed = _entries(topic, matches[number], callers)
        else:
            followed = _with_wrapper_calls(topic, calls[number], wide, callers)
        return followed, dict(islice(cache.kept.items(), known, None))

    with forked_map(follow, numbers, _FOLLOWERS) as results:
        sources.meanwhile()
        for done, number in enumerate(numbers):
            sources.observer.progress(Progress(done, len(numbers), "following calls for", "topics"))
            found[number], added = next(results)
            cache.kept |= added
    cache.save()
    return found


def _entries(topic: Topic, matches: Sequence[Matched], callers: Callers) -> _Followed:
    lines = defaultdict[str, set[int]](set)
    for path, line, _, pattern in matches:
        if not pattern.method:
            lines[path].add(line)
    table = RouteTable(callers, lines)
    return _Followed(entry_places(table, matches, topic.has_route_table), list(table.url_rules()))


def _with_wrapper_calls(
    topic: Topic, calls: Sequence[TopicCall], wide: Documents, callers: Callers
) -> _Followed:
    """Add the calls of the functions that wrap these calls, and of those that wrap them in turn."""
    places, too_common = [call.place for call in calls], list[str]()
    listed = {(place.hit.path, place.hit.line) for place in places}
    wrappers: dict[Defined, Positions] = {}
    for _ in range(_WRAPPER_LEVELS):
        followed = len(wrappers)
        for place, function, passed_on in calls:
            if function and passed_on is not None:
                wrapper = Defined(place.hit.path, function)
                wrappers[wrapper] = wrappers.get(wrapper, passed_on) | passed_on
        fresh, calls = dict(islice(wrappers.items(), followed, None)), list[TopicCall]()
        uses, names = calls_of(callers, fresh)
        too_common += names
        for (path, line, column, name, _), positions in uses:
            if (path, line) not in listed and path in wide.scope.types:
                listed.add((path, line))
                document, span = wide.get(path), (column, column + len(name))
                place, argument = call_at(path, document.redacted, line, span, positions)
                calls.append(as_call(topic, place._replace(via=name), document, argument))
        places += (call.place for call in calls)
    return _Followed(places, too_common=too_common)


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
                    place, _ = place_of(path, batch[path].redacted, match)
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
