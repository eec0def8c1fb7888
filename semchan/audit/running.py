"""Run a checklist through a workspace, in one search."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice

from semchan import __version__
from semchan.audit.checklist import Topic
from semchan.audit.report import Report, Section, places_for
from semchan.embed.identity import BUILT_IN
from semchan.search.request import Options
from semchan.settings import Settings
from semchan.source.changes import head_commit
from semchan.source.coverage import count_reasons
from semchan.source.files import Files
from semchan.source.survey import Survey
from semchan.status import changed_paths
from semchan.workspace import Results, Workspace


def run_checklist(
    workspace: Workspace, topics: Sequence[Topic], options: Options, survey: Survey
) -> Report:
    queries = [query for topic in topics for query in topic.as_queries()]
    results = workspace.search(queries, options._replace(relax=False), survey)
    model, answers = results.meta.model, iter(results.answers)
    sections = [
        Section(
            topic,
            places_for(topic, list(islice(answers, len(topic.as_queries()))), model, options.top),
        )
        for topic in topics
    ]
    commit = head_commit(workspace.root)
    return Report(
        os.path.basename(workspace.root),
        commit,
        _is_dirty(workspace, commit, results) if commit else None,
        f"{model.name} {model.fingerprint}" if model.name == BUILT_IN else model.name,
        __version__,
        list(_scope(options, workspace.settings)),
        results.searched,
        count_reasons(results.skipped),
        results.notes,
        sections,
    )


def _is_dirty(workspace: Workspace, commit: str, results: Results) -> bool:
    """An untracked file counts only if it was searched."""
    survey = results.survey
    with Files(workspace.root, workspace.settings.max_filesize) as files:
        changed = changed_paths(workspace.root, commit, results.meta, survey, files)
    return bool(changed - (set(survey.listing.untracked) - survey.files.keys()))


def _scope(options: Options, settings: Settings) -> Iterator[str]:
    filters = options.filters
    yield from filter(None, filters.prefixes)
    flags = {
        "--glob": filters.globs,
        "--iglob": filters.iglobs,
        "--type": filters.types,
        "--type-not": filters.types_not,
        "--changed": [filters.changed_since] if filters.changed_since else [],
        "--also": sorted(settings.also),
    }
    yield from (f"{flag}={value}" for flag, values in flags.items() for value in values)
