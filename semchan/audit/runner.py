"""Run a checklist through a workspace, in one search."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from semchan import __version__
from semchan.audit.checklist import Topic
from semchan.audit.report import Report, Section, places_for
from semchan.embed.identity import BUILT_IN
from semchan.search.request import Filters, SearchRequest
from semchan.settings import Settings
from semchan.source.coverage import count_reasons
from semchan.workspace import Commit, Workspace


def run_checklist(
    workspace: Workspace, topics: Sequence[Topic], filters: Filters, top: int, update: bool
) -> Report:
    queries = tuple(query for topic in topics for query in topic.as_queries())
    results = workspace.search(
        SearchRequest(queries, filters, top, relax=False, update=update, effort="fast")
    )
    model, answers = workspace.model(), iter(results.answers)
    sections = [
        Section(
            topic, places_for(topic, list(islice(answers, len(topic.as_queries()))), model, top)
        )
        for topic in topics
    ]
    commits = workspace.commits()
    return Report(
        os.path.basename(workspace.root),
        *(Commit(None, None) if workspace.has_several else commits[""]),
        f"{model.name} {model.fingerprint}" if model.name == BUILT_IN else model.name,
        __version__,
        list(_scope(filters, workspace.settings)),
        results.coverage.searched,
        count_reasons(results.coverage.skipped),
        list(map(str, results.coverage.notes)),
        sections,
        commits if workspace.has_several else {},
    )


def _scope(filters: Filters, settings: Settings) -> Iterator[str]:
    yield from filter(None, filters.prefixes)
    yield from ["--no-ignore"] * settings.no_ignore
    flags: dict[str, Iterable[str]] = {
        "--glob": filters.globs,
        "--iglob": filters.iglobs,
        "--type": filters.types,
        "--type-not": filters.types_not,
        "--changed": [filters.changed_since] if filters.changed_since else [],
        "--also": sorted(settings.also),
        "--type-add": [":".join(pair) for pair in settings.added_types],
        "--encoding": filter(None, [settings.encoding]),
    }
    yield from (f"{flag}={value}" for flag, values in flags.items() for value in values)
