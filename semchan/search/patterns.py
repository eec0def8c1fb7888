"""Locate a `--regex` match inside lines, in linear time. LanceDB has already chosen the chunks."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

Span = tuple[int, int]


def first_matches(pattern: str, lines: Sequence[str]) -> list[Span | None] | None:
    """Each line's first match, or None if Arrow's engine lacks some syntax that LanceDB's has."""
    try:
        text = pa.array(lines, pa.string())
        starts = pc.find_substring_regex(text, f"(?m){pattern}").to_pylist()
        rests = pc.replace_substring_regex(text, f"(?m){pattern}", "", max_replacements=1)
    except pa.ArrowInvalid:
        return None
    spans: list[Span | None] = []
    for line, byte, rest in zip(lines, starts, rests.to_pylist(), strict=True):
        start = len(line.encode()[:byte].decode(errors="ignore"))
        spans.append((start, start + len(line) - len(rest)) if byte >= 0 else None)
    return spans


def matching_places(pattern: str, lines: Sequence[str]) -> list[int]:
    spans = first_matches(pattern, lines)
    return [place for place in range(len(lines)) if spans is None or spans[place]]
