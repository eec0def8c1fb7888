"""Run regular expressions over the files themselves, so that no match depends on the index."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from semchan.index import regex
from semchan.index.regex import Patterns
from semchan.notes import Note
from semchan.search.hits import with_spans
from semchan.search.passages import between
from semchan.search.results import Hit
from semchan.text.document import Document
from semchan.text.phrases import plural

# Bounds memory. Each batch costs a few milliseconds more than its text does.
_BATCH_CHARS = 8_000_000


class FileMatches(NamedTuple):
    lines: list[int]
    columns: dict[int, int]
    """For the lines on which a match across lines starts: where it does."""


NO_MATCHES = FileMatches([], {})


def batches(documents: Iterable[tuple[str, Document]]) -> Iterator[dict[str, Document]]:
    batch: dict[str, Document] = {}
    chars = 0
    for path, document in documents:
        batch[path] = document
        chars += len(document.text)
        if chars >= _BATCH_CHARS:
            yield batch
            batch, chars = {}, 0
    if batch:
        yield batch


def scan(
    batch: dict[str, Document], searches: Sequence[Patterns], across_lines: bool = True
) -> list[dict[str, FileMatches]]:
    """For each search, the files that it matches."""
    if not batch or not any(searches):
        return [{} for _ in searches]
    paths, texts = list(batch), [document.text for document in batch.values()]
    results = []
    for patterns, lines in zip(searches, regex.matching_lines(texts, searches), strict=True):
        columns: dict[int, dict[int, int]] = {}
        for position, spanned, column in (
            regex.matches_across_lines(texts, patterns) if across_lines else ()
        ):
            # A pattern such as [^#]*eval reaches back from a line that it also matches alone.
            if not between(lines.get(position, ()), spanned[0], spanned[-1]):
                columns.setdefault(position, {}).setdefault(spanned[0], column)
        found = {}
        for position in sorted({*lines, *columns}):
            starts = columns.get(position, {})
            found[paths[position]] = FileMatches(
                sorted([*lines.get(position, ()), *starts]), starts
            )
        results.append(found)
    return results


def located(hits: Sequence[Hit], patterns: Patterns, found: dict[str, FileMatches]) -> list[Hit]:
    """The hits, with the position of each match in its line."""
    texts = list({match.text for hit in hits for match in hit.matches})
    spans = dict(zip(texts, regex.spans_in(texts, patterns), strict=True))
    return [with_spans(hit, spans, found[hit.path].columns) for hit in hits]


def guarded_note(count: int, noun: str, without: Patterns) -> Note:
    shown = " or ".join(pattern.removeprefix("(?i)") for pattern in without)
    return Note(
        "guarded", f"{plural(count, noun)} left out for having {shown} in the same definition"
    )
