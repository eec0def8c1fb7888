"""Take the C preprocessor's lines out of masked text, so that the braces left are balanced."""

from semchan.text.masking import blanked
from semchan.text.outline.nesting import Span
from semchan.text.regex_parts import NAME, SPACE, compiled, repeat

_REST = repeat(r"[^\n\\]++", r"\\\n?")
_DIRECTIVE = rf"\n{SPACE}\#{SPACE}(?P<directive>\w++){SPACE}(?P<name>{NAME})?{_REST}"


def strip_directives(masked: str) -> tuple[str, list[Span]]:
    """The text without directives, and the macros that they define."""
    macros: list[Span] = []
    hidden: list[tuple[int, int]] = []
    # For each open #if: the offset of its first #else or #elif, and the depth of braces there.
    alternatives: list[tuple[int, int] | None] = []
    position = depth = 0
    for match in compiled(_DIRECTIVE).finditer(masked):
        start, end = match.span()
        depth += masked.count("{", position, start) - masked.count("}", position, start)
        position = end
        directive = match["directive"]
        if directive == "define" and match["name"]:
            at = match.start("name")
            macros.append((at, at, start + len(match[0].rstrip()) - 1, "macro", match["name"]))
        elif directive.startswith("if"):
            alternatives.append(None)
        elif directive.startswith("el") and alternatives:
            alternatives[-1] = alternatives[-1] or (start, depth)
        elif directive == "endif" and alternatives:
            alternative = alternatives.pop()
            # When each branch opens or closes the same block, only the first one counts.
            if alternative and alternative[1] != depth:
                start, depth = alternative
                while hidden and hidden[-1][0] >= start:
                    hidden.pop()
        hidden.append((start, end))
    return blanked(masked, hidden), macros
