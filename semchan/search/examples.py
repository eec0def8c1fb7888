"""Leave an example's own lines out of the search for code like it."""

from collections.abc import Iterator

from semchan.index.rows import Row
from semchan.search.request import LineRange
from semchan.text.words import terms


def overlaps(row: Row, origin: LineRange) -> bool:
    return row.start_line <= origin.end_line and origin.start_line <= row.end_line


def remainders(row: Row, origin: LineRange) -> Iterator[Row]:
    """What a chunk holds before and after the example. A variant is often the next function."""
    lines = row.text.split("\n")
    before = row.start_line, lines[: max(0, origin.start_line - row.start_line)]
    after = origin.end_line + 1, lines[origin.end_line + 1 - row.start_line :]
    for start, kept in (before, after):
        if (text := "\n".join(kept)).strip():
            yield Row(row.file_id, start, start + len(kept) - 1, -1, text, "", terms(text))
