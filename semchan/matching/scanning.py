"""Run regular expressions over the files themselves, so that no match depends on the index."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from semchan.matching import regex
from semchan.matching.hits import Hit, Match
from semchan.matching.request import Patterns
from semchan.text.document import Document
from semchan.text.lines import between

# Bounds memory. Each batch costs a few milliseconds more than its text does.
BATCH_CHARS = 8_000_000


class FileMatches(NamedTuple):
    lines: list[int]
    columns: dict[int, int]
    """The column at which a match across lines starts, by the line that it starts on."""


NO_MATCHES = FileMatches([], {})


def batches(documents: Iterable[tuple[str, Document]]) -> Iterator[dict[str, Document]]:
    batch: dict[str, Document] = {}
    chars = 0
    for path, document in documents:
        batch[path] = document
        chars += len(document.text)
        if chars >= BATCH_CHARS:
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
        across = regex.matches_across_lines(texts, patterns if across_lines else ())
        for position, spanned, column in across:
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

    def with_spans(hit: Hit) -> Hit:
        columns = found[hit.path].columns
        matches = [
            Match(line, text, spans[text] or [(columns.get(line, 0), len(text))])
            for line, text, _, _ in hit.matches
        ]
        return hit._replace(matches=matches)

    return list(map(with_spans, hits))
