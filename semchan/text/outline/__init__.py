"""A file's definitions and their extents, found from patterns and layout, without a parser."""

from semchan.text.outline import braces, indentation
from semchan.text.outline.languages import BRACED, INDENTED, family
from semchan.text.outline.masking import mask
from semchan.text.outline.nesting import Definition, nest

__all__ = ["Definition", "mask", "outline"]


def outline(text: str, language: str) -> list[Definition]:
    """The definitions in `text`, sorted by first line, outer before inner."""
    name = family(language)
    if not name:
        return []
    # Headers are matched from the line feed before them, so the first line needs one too.
    source, masked = f"\n{text}\n", f"\n{mask(text, language)}\n"
    if name in BRACED:
        return nest(braces.find(source, masked, BRACED[name]), source)
    return nest(indentation.find(source, masked, INDENTED[name]), source)
