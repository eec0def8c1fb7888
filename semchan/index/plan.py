"""Decide what an update must do, from meta.json and a survey of the tree."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from semchan.errors import UsageError
from semchan.index.meta import ASCII, FileRecord, TableState
from semchan.settings import Settings
from semchan.source.files import size_in
from semchan.source.survey import Survey
from semchan.text.chunks import Chunking
from semchan.text.decoding import keeps_ascii


class Plan(NamedTuple):
    maybe_changed: list[str]
    """New files, and files whose stamp has changed. Their hash will tell."""
    gone: list[str]
    bytes_to_read: int
    retries: bool
    """Whether text that the endpoint refused is sent again."""

    def is_empty(self) -> bool:
        return not self.maybe_changed and not self.gone


@cache
def fitting_encodings(encoding: str) -> tuple[str, ...]:
    """The encodings that a file's record may have for its rows to still hold under this -E."""
    return (encoding, ASCII) if keeps_ascii(encoding) else (encoding,)


def plan_update(
    records: Mapping[str, FileRecord], survey: Survey, encoding: str, retries: bool = False
) -> Plan:
    fitting = fitting_encodings(encoding)
    maybe_changed = [
        path
        for path, file in survey.files.items()
        if (record := records.get(path)) is None
        or record.stamp != file.stamp
        or record.encoding not in fitting
        or (retries and record.refused)
    ]
    # Files of a kind that this search leaves out keep their rows, for the next one that wants them.
    gone = [
        path
        for path in records.keys() - survey.files.keys()
        if path not in survey.skipped or not survey.skipped[path].also
    ]
    size = sum(size_in(survey.files[path].stamp) for path in maybe_changed)
    return Plan(maybe_changed, gone, size, retries)


def choose_chunking(settings: Settings, stored: Chunking | None) -> Chunking:
    base = stored or Chunking()
    lines = settings.chunk_lines or base.lines
    if settings.chunk_overlap is None:
        return Chunking(lines, min(base.overlap, lines - 1))
    if settings.chunk_overlap >= lines:
        raise UsageError(f"--chunk-overlap must be less than --chunk-lines ({lines})")
    return Chunking(lines, settings.chunk_overlap)


def needs_compaction(table: TableState, rows: int, bytes_on_disk: int) -> bool:
    """Whether the table has changed or grown enough to be worth rewriting.

    Every search pays for each edit and each row outside the full-text index. A larger table takes
    longer to rewrite and to search, so it tolerates more of both.
    """
    return (
        table.edits > max(16, rows // 2000)
        or table.churn > max(600, rows // 50)
        or bytes_on_disk > 1.6 * table.fresh_bytes
    )
