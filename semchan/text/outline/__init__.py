"""A file's definitions and their extents, found from patterns and layout, without a parser."""

import re
from itertools import islice

from semchan.text.masking import mask
from semchan.text.outline import braces, indentation
from semchan.text.outline.conflicts import find_conflicts, first_sides, has_conflict, span_conflicts
from semchan.text.outline.languages import BRACED, INDENTED, family
from semchan.text.outline.nesting import Definition, nest

__all__ = ["Definition", "has_conflict", "is_cut_short", "outline"]

# This bounds memory. SQLite's amalgamation has a third as many blocks.
MOST_BLOCKS = 100_000
_FEWEST_CHARS_TO_CUT = 2_000_000


def _outlined_length(text: str, language: str) -> int:
    if len(text) < _FEWEST_CHARS_TO_CUT or not family(language):
        return len(text)
    # Without braces, the lines that start a block cannot be told cheaply, so all lines count.
    opener, most = ("{", MOST_BLOCKS) if family(language) in BRACED else ("\n", 4 * MOST_BLOCKS)
    past = next(islice(re.finditer(opener, text), most, None), None)
    return past.start() if past else len(text)


def is_cut_short(text: str, language: str) -> bool:
    return _outlined_length(text, language) < len(text)


def outline(text: str, language: str, masked: str | None = None) -> list[Definition]:
    """The definitions in `text`, sorted by first line, outer before inner."""
    if not family(language):
        return []
    if conflicts := list(find_conflicts(text)):
        return span_conflicts(_outline(first_sides(text, conflicts), language, None), conflicts)
    return _outline(text, language, masked)


def _outline(text: str, language: str, masked: str | None) -> list[Definition]:
    name = family(language)
    end, masked = _outlined_length(text, language), masked or mask(text, language)
    # Headers are matched from the line feed before them, so the first line needs one too.
    source, masked = f"\n{text[:end]}\n", f"\n{masked[:end]}\n"
    if name in BRACED:
        return nest(braces.find(source, masked, BRACED[name]), source)
    return nest(indentation.find(source, masked, INDENTED[name]), source)
