"""Locate a `--regex` match inside lines, in linear time. LanceDB has already chosen the chunks."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

Span = tuple[int, int]

# To LanceDB's engine é is a word character, but not to Arrow's.
_UNICODE_CLASS = re.compile(r"\\[wWbBdDsS<>]")


def first_matches(pattern: str, lines: Sequence[str]) -> list[Span | None] | None:
    """Each line's first match, or None if Arrow's engine lacks some syntax that LanceDB's has."""
    pattern = re.sub(r"\\.", lambda m: r"\b" if m[0][1] in "<>" else m[0], pattern)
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
    """The lines on which a match may start. In doubt it says yes, so that none is lost."""
    spans = first_matches(pattern, [*lines, text := "\n".join(lines)])
    if spans is None:
        return list(range(len(lines)))
    if places := [place for place, span in enumerate(spans[:-1]) if span]:
        return places
    if across_lines := spans[-1]:
        return [text.count("\n", 0, across_lines[0])]
    if _UNICODE_CLASS.search(pattern):
        return [place for place, line in enumerate(lines) if not line.isascii()]
    return []
