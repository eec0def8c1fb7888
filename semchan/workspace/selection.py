"""Select one repository's share of a request: the files that pass, and those left out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import attrgetter

from semchan.index import predicates
from semchan.index.meta import FileRecord
from semchan.index.plan import plan_update
from semchan.source import kinds
from semchan.source.files import FileSkipped, Reader, blob_id
from semchan.source.survey import Skip, Survey
from semchan.source.tree import Tree
from semchan.workspace.filters import OPAQUE, Filters, Selector
from semchan.workspace.repository import Repository

Records = Mapping[str, FileRecord]


@dataclass
class Selection:
    """The files of one repository that a request covers, and those that it skips.

    Paths are from the repository's root. A server reuses a selection while nothing changes.
    """

    survey: Survey
    records: Records
    """The index's record of each file; empty if the request uses no index."""
    types: dict[str, str]
    skipped: dict[str, Skip]
    stale: set[str]
    """The files that differ from what the index holds."""
    base: str | None = None
    """The commit that the request compares the tree with."""
    changed: set[str] = field(default_factory=set)
    generated: dict[str, bool] = field(default_factory=dict)
    """Whether each file is generated, filled in as files are asked about."""

    @cached_property
    def flawed(self) -> Records:
        """The records of the files that have bad bytes, or text that an endpoint refused."""
        records = self.records.items()
        return {p: r for p, r in records if (r.has_bad_bytes or r.refused) and p in self.types}

    @cached_property
    def paths_by_id(self) -> dict[int, str]:
        """The path for each file id, for the files that have chunks."""
        records = self.records
        return {record.id: path for path in self.types if (record := records[path]).chunks}

    @cached_property
    def rows(self) -> predicates.Subset | None:
        stored = [record.id for record in self.records.values() if record.chunks]
        return predicates.subset("file_id", self.paths_by_id, stored)

    @cached_property
    def paths_by_content(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self.types:
            paths.setdefault(self.records[path].sha1, []).append(path)
        return paths

    @cached_property
    def contents(self) -> Counter[str]:
        """How many indexed files have each content. That rules out copies without listing paths."""
        return Counter(map(attrgetter("sha1"), self.records.values()))


def select(
    repository: Repository,
    others: Sequence[Repository],
    filters: Filters,
    survey: Survey,
    records: Records | None = None,
    is_fresh: bool = True,
    also: frozenset[str] = frozenset(),
) -> Selection:
    """Select a repository's files that pass the filters.

    They come from those that the index has `records` of, or else from the survey. `also` are kinds
    of file besides those of the settings.
    """

    def make() -> Selection:
        if records is None:
            types = survey.types(also)
            unused = {path: skip for path, skip in survey.skipped.items() if path not in types}
            skipped = all_skipped(repository, others, {}, survey._replace(skipped=unused))
            every = Selection(survey, {}, types, skipped, set())
        else:
            stale = set() if is_fresh else stale_paths(records, survey, repository.tree)
            types = (
                survey.types() if is_fresh else _stored_types(survey, records, stale, repository)
            )
            skipped = all_skipped(repository, others, records, survey)
            every = Selection(survey, records, types, skipped, stale)
        _narrow(every, repository, filters)
        return every

    if filters.compares:  # what a commit's name means can change while the tree does not
        return make()
    return repository.cache.latest((survey, records), (filters, is_fresh, also), make)


def _stored_types(
    survey: Survey, records: Records, stale: set[str], repository: Repository
) -> dict[str, str]:
    types = survey.types()
    for path in stale - types.keys():  # deleted since, but still in the index
        if (kind := kinds.kind_of(path)).needs <= repository.tree.settings.also:
            types[path] = kind.type
    return {path: types[path] for path in sorted(types) if path in records}


def _narrow(selection: Selection, repository: Repository, filters: Filters) -> None:
    types, skipped, folder = selection.types, selection.skipped, repository.folder
    if base := repository.base_of(filters):
        changed = repository.changed_paths(base, selection.survey, selection.records)
        selection.base, selection.changed = base, changed
        types = {path: type_name for path, type_name in types.items() if path in changed}
        for path in [path for path in types if folder + path in filters.excluded]:
            skipped[path] = Skip("untracked", type=types.pop(path))
        unknown = (*OPAQUE, "too-large")
        skipped = {p: s for p, s in skipped.items() if p in changed or s.reason in unknown}
    selector = Selector(filters, repository.tree.settings.added_types)
    if not selector.keeps_all:
        with repository.tree.open() as files:
            generated = partial(is_generated, files)
            types = {p: t for p, t in types.items() if selector.keeps(folder, p, t, generated)}
        skipped = {p: s for p, s in skipped.items() if selector.keeps_skipped(folder, p, s)}
    selection.types, selection.skipped = types, skipped


def is_generated(files: Reader, path: str) -> bool:
    try:
        return kinds.is_generated(path, files.read(path, kinds.HEADER_BYTES)[0])
    except FileSkipped:
        return False


def stale_paths(records: Mapping[str, FileRecord], survey: Survey, tree: Tree) -> set[str]:
    plan = plan_update(records, survey, tree.settings.encoding)

    def has_changed(path: str) -> bool:
        try:
            return path not in records or blob_id(files.read(path)[0]) != records[path].sha1
        except FileSkipped as skipped:
            return records[path].skipped != skipped.reason

    with tree.open() as files:
        return {*plan.gone, *filter(has_changed, plan.maybe_changed)}


def all_skipped(
    repository: Repository,
    others: Sequence[Repository],
    records: Mapping[str, FileRecord],
    survey: Survey,
) -> dict[str, Skip]:
    """The survey's skips and those that reading revealed, less the clones that are searched too."""
    skipped = survey.skipped | {
        path: Skip(record.skipped, type=survey.files[path].type)
        for path, record in records.items()
        if record.skipped and path in survey.files
    }
    for other in others:
        if other.folder.startswith(repository.folder):
            skipped.pop(other.folder.removeprefix(repository.folder).rstrip("/"), None)
    return skipped
