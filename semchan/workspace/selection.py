"""One repository's share of a request: the files that pass its filters, and those left out."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from semchan.index import predicates
from semchan.index.meta import FileRecord
from semchan.source.survey import Skip, Survey


class Selection:
    """Paths are from the repository's root. A server reuses it while nothing changes."""

    def __init__(
        self, types: dict[str, str], skipped: dict[str, Skip], records: Mapping[str, FileRecord]
    ) -> None:
        self.types = types
        self.skipped = skipped
        self.records = records
        self.generated: dict[str, bool] = {}
        """Filled as files are asked about."""
        flawed = [
            (p, r) for p, r in records.items() if (r.has_bad_bytes or r.refused) and p in types
        ]
        self.with_bad_bytes = [path for path, record in flawed if record.has_bad_bytes]
        self.refused = [path for path, record in flawed if record.refused]

    @cached_property
    def paths_by_id(self) -> dict[int, str]:
        """Of the files that have chunks."""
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


class Remembered(NamedTuple):
    """A selection, with what it was made from."""

    survey: Survey
    asked: object
    selection: Selection
