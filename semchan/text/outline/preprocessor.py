"""Take the C preprocessor's lines out of masked text, so that the braces left are balanced."""

from .masking import blank
from .nesting import Span
from .patterns import NAME, SPACE, compiled, repeat

_REST = repeat(r"[^\n\\]++", r"\\\n?")
_DIRECTIVE = rf"\n{SPACE}\#{SPACE}(?P<directive>\w++){SPACE}(?P<name>{NAME})?{_REST}"


def strip_directives(masked: str) -> tuple[str, list[Span]]:
    """The text without directives, and the macros that they define."""
    parts = []
    macros: list[Span] = []
    position = 0
    in_alternative = False
    for match in compiled(_DIRECTIVE).finditer(masked):
        code = masked[position : match.start()]
        # When both branches open or close a block, only the first one counts.
        if in_alternative and code.count("{") != code.count("}"):
            code = blank(code)
        parts += code, blank(match[0])
        position = match.end()
        in_alternative = match["directive"] in ("else", "elif")
        if match["directive"] == "define" and match["name"]:
            at = match.start("name")
            macros.append((at, at, match.start() + len(match[0].rstrip()) - 1, "macro", match["name"]))
    parts.append(masked[position:])
    return "".join(parts), macros
