"""Leave a place out of the search for code like it."""

from collections.abc import Iterator

from semchan.index.rows import Row
from semchan.search.request import Place
from semchan.text.words import terms


def overlaps(row: Row, place: Place) -> bool:
    return row.start_line <= place.end_line and place.start_line <= row.end_line


def remainders(row: Row, place: Place) -> Iterator[Row]:
    """What a chunk holds before and after the place. A variant is often the next function."""
    lines = row.text.split("\n")
    before = row.start_line, lines[: max(0, place.start_line - row.start_line)]
    after = place.end_line + 1, lines[place.end_line + 1 - row.start_line :]
    for start, kept in (before, after):
        if (text := "\n".join(kept)).strip():
            yield Row(row.file_id, start, start + len(kept) - 1, -1, text, "", terms(text))
