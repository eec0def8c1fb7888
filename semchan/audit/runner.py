"""Run a checklist through a workspace: one inventory, and one search."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from itertools import islice
from typing import Literal, NamedTuple

from semchan import full_version
from semchan.audit.baseline import Known, fingerprint, split_by_baseline
from semchan.audit.changes import Change, review, with_edits, without_place
from semchan.audit.checklist import Topic
from semchan.audit.inventory import Inventory, Sources, entry_points, take_inventory
from semchan.audit.places import Place
from semchan.audit.ranking import farthest, ranked_places
from semchan.audit.reach import NO_PROOF
from semchan.audit.report import ChangeCount, Report, TopicReport
from semchan.embed.builtin import builtin_embedder
from semchan.embed.identity import BUILT_IN, ModelIdentity
from semchan.forking import forked_map
from semchan.index.progress import Observer
from semchan.matching import regex
from semchan.matching.hits import Answer
from semchan.matching.request import Without
from semchan.names.callers import Callers
from semchan.names.uses import open_names
from semchan.notes import Note
from semchan.search.request import Question, SearchRequest
from semchan.search.searching import search
from semchan.settings import Settings
from semchan.source.coverage import count_reasons
from semchan.text.display import plural, some_of
from semchan.workspace.documents import Documents
from semchan.workspace.filters import Filters
from semchan.workspace.repository import Commit
from semchan.workspace.workspace import Workspace

# For a topic that sets no `by_meaning`: enough for its total to mean something.
_FEWEST_BY_MEANING = 50


class AuditRequest(NamedTuple):
    checklist: Sequence[Topic]
    """All the checklist's topics, asked for or not. Its entry points order the others' places."""
    topics: Sequence[Topic]
    filters: Filters = Filters()
    top: int = 5
    """How many places to show for each topic; 0 for all."""
    update: bool = True
    without: tuple[str, ...] = ()
    baseline: Mapping[str, Known] | None = None
    with_configuration: bool = True
    within: tuple[str, ...] = ()
    """The path prefixes to stay within. No other file is read, even for a wrapper or a handler."""
    reach: Literal["none", "calls", "all"] = "none"
    """Which topics' places get their chains. "calls" means the topics that follow wrappers."""
    observer: Observer = Observer()
    """Receives the inventory's progress."""


def run_checklist(workspace: Workspace, request: AuditRequest) -> Report:
    check_aside(request.without)
    with workspace.surveyed():
        return _run(workspace, request)


def check_aside(patterns: Sequence[str]) -> None:
    """Check regular expressions in another process, so that this one can still fork."""
    with forked_map(regex.check, [patterns] if patterns else [], workers=1) as checked:
        list(checked)


def _run(workspace: Workspace, request: AuditRequest) -> Report:
    topics, is_diff = request.topics, request.filters.diff is not None
    searched = cache(lambda: _search(workspace, request))
    inventory, documents = _inventory(workspace, request, meanwhile=searched)
    answers, stale = searched()
    model = inventory_model = builtin_embedder().identify(None)
    if any(answers):
        model = next(meta.model for r in workspace.repositories if (meta := r.stored_meta()))
    sections = []
    for number, (topic, own) in enumerate(zip(topics, answers, strict=True)):
        places = inventory.places[number]
        if topic.by_meaning != 0:
            bound = farthest(topic, inventory_model)
            places += (run for run in inventory.removals[number] if 1 - run.closeness <= bound)
        places = ranked_places(topic, places, own, model, inventory.generated)
        places = [place._replace(fingerprint=fingerprint(place)) for place in places]
        places = with_edits(places, inventory.changes) if is_diff and places else places
        known: list[Place] = []
        if request.baseline and topic.id in request.baseline:
            places, known = split_by_baseline(places, request.baseline[topic.id])
        more = topic.by_meaning is None and any(
            each.more and each.hits and each.hits[-1].distance <= farthest(topic, model)
            for each in own
        )
        sections.append(
            TopicReport(topic, places, request.top, more, inventory.guarded[number], known, is_diff)
        )
    commits, coverage = workspace.commits(), documents.coverage
    return Report(
        os.path.basename(workspace.root),
        *(Commit(None, None) if workspace.has_several else commits[""]),
        _named(model),
        full_version(),
        list(_scope(request, workspace.settings)),
        coverage.searched,
        count_reasons(coverage.skipped),
        [*coverage.notes, *stale, *_notes(request, inventory)],
        sections,
        commits if workspace.has_several else {},
        _changes(inventory.changes, sections) if request.filters.diff else None,
    )


def _inventory(
    workspace: Workspace, request: AuditRequest, meanwhile: Callable[[], object]
) -> tuple[Inventory, Documents]:
    # Entry points order the places of the other topics, so they are listed even unasked.
    unasked = [t for t in request.checklist if t.lists_entry_points and t not in request.topics]
    also = frozenset(["config"] if request.with_configuration else [])
    everything, without = Filters(request.within), Without(request.without, is_strict=True)
    with ExitStack() as stack:
        wide = documents = stack.enter_context(workspace.open(request.filters, also))
        if request.filters._replace(glob_base="") not in (everything, Filters(("",))):
            wide = stack.enter_context(workspace.open(everything, also))
        topics = [*request.topics, *unasked]
        callers = Callers(stack.enter_context(open_names(workspace, request.within)))
        earlier = _earlier_entries(workspace, request)
        sources = Sources(
            documents, wide, callers, also, request.checklist, earlier, request.observer, meanwhile
        )
        reaching = {
            topic.id
            for topic in request.topics
            if not topic.lists_entry_points
            and (request.reach == "all" or (request.reach == "calls" and topic.follows_wrappers))
        }
        return take_inventory(topics, sources, without, reaching), documents


def _earlier_entries(workspace: Workspace, request: AuditRequest) -> list[list[Place]]:
    """Each topic's entry points as they were before the diff; empty without one.

    A route's guard can come or go far from the route, so the whole table is compared.
    """
    if not (request.filters.diff and any(topic.lists_entry_points for topic in request.topics)):
        return []
    before = workspace.before(request.filters)
    with open_names(before, request.within) as names:
        return [entry_points(topic, Callers(names)) for topic in request.topics]


def _search(workspace: Workspace, request: AuditRequest) -> tuple[list[list[Answer]], list[Note]]:
    """Each topic's answers, and the notes on the index. Patterns alone need no index."""
    default = max(request.top, _FEWEST_BY_MEANING) if request.top else 0
    asking = [topic for topic in request.topics if topic.by_meaning != 0]
    if not asking:
        return [[] for _ in request.topics], []
    tops = [topic.by_meaning or default for topic in asking]
    results = search(
        workspace,
        SearchRequest(
            tuple(Question(query) for topic in asking for query in topic.queries),
            request.filters,
            max(tops) if all(tops) else 0,
            relax=False,
            without=Without(request.without, is_strict=True),
            update=request.update,
            effort="fast",
            expand=False,  # a checklist's queries are in the code's words
            redact=True,
        ),
    )
    answers = iter(results.answers)
    by_topic = [
        [
            answer._replace(hits=answer.hits[: topic.by_meaning])
            for answer in islice(answers, len(topic.queries) * (topic.by_meaning != 0))
        ]
        for topic in request.topics
    ]
    return by_topic, [note for note in results.coverage.notes if note.kind == "stale"]


def _changes(changes: Sequence[Change], sections: Sequence[TopicReport]) -> ChangeCount:
    places = (place for section in sections for place in (*section.places, *section.known))
    shown = [place for section in sections for place in (*section.shown, *section.known)]
    return ChangeCount(len(changes), without_place(changes, places), review(changes, shown))


def _named(model: ModelIdentity) -> str:
    return f"{model.name} {model.fingerprint}" if model.name == BUILT_IN else model.name


def _notes(request: AuditRequest, inventory: Inventory) -> Iterator[Note]:
    if names := inventory.too_common:
        fact = f"calls of {some_of(names)} are listed only from files that name the method's class"
        yield Note("limit", fact, "`semchan refs CLASS.METHOD` lists them all", "")
    is_about_routes = request.reach != "none" or any(t.lists_entry_points for t in request.topics)
    if (rules := inventory.url_rules) and is_about_routes:
        listed = some_of({f"{kind} at {path}:{line}" for kind, path, line in rules})
        yield Note(
            "guarded", f"these may guard routes too, and are not among their guards: {listed}"
        )
    if request.reach != "none":
        yield NO_PROOF
    if request.baseline is None:
        return
    if lacking := [topic.id for topic in request.topics if topic.id not in request.baseline]:
        count = plural(len(lacking), "topic")
        fact = f"the baseline lacks {count}, so all their places are new: {', '.join(lacking)}"
        yield Note("baseline", fact)
    if not all(known.is_complete for known in request.baseline.values()):
        fact = "the baseline is from the first release, and knows only the places that it shows"
        yield Note("baseline", fact)


def _scope(request: AuditRequest, settings: Settings) -> Iterator[str]:
    filters = request.filters
    yield from filter(None, filters.prefixes)
    if settings.no_ignore:
        yield "--no-ignore"
    if request.baseline is not None:
        yield "--baseline"
    if request.reach == "all":
        yield "--reach"
    flags: dict[str, Iterable[str]] = {
        "--glob": filters.globs,
        "--iglob": filters.iglobs,
        "--type": filters.types,
        "--type-not": filters.types_not,
        "--changed": [filters.changed_since] if filters.changed_since else [],
        "--diff": [str(filters.diff)] if filters.diff else [],
        "--without": request.without,
        "--also": sorted(settings.also),
        "--type-add": [":".join(pair) for pair in settings.added_types],
        "--encoding": filter(None, [settings.encoding]),
    }
    yield from (f"{flag}={value}" for flag, values in flags.items() for value in values)
