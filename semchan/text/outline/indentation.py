"""Find definitions whose extent shows in their indentation."""

import re

from semchan.text.outline.handlers import handler_name
from semchan.text.outline.nesting import Span
from semchan.text.outline.syntax import Indented, qualified_name, type_kind
from semchan.text.regex_parts import SPACE, compiled, role_of

# A block is read once for each definition around it, so this keeps the work linear.
MAX_DEPTH = 24
MAX_INDENT = 120
_MAX_UNINDENTED_LINES = 200


def find(source: str, masked: str, syntax: Indented) -> list[Span]:
    spans: list[Span] = []
    enclosing: list[tuple[int, str]] = []
    for match in compiled(rf"\n({SPACE})(?=\S){syntax.header}").finditer(masked):
        start, at = match.end(1), match.start(match.lastindex or 0)
        while enclosing and enclosing[-1][0] < start:
            enclosing.pop()
        indent, kind = len(match[1]), role_of(match)
        outer = enclosing[-1][1] if enclosing else ""
        if len(enclosing) > MAX_DEPTH or indent > MAX_INDENT:
            continue
        if kind == "variable" and outer in ("function", "handler", "variable"):
            continue
        name = match[match.lastindex or 0]
        if kind == "type":
            kind = type_kind(masked[start:at])
        elif kind == "handler":
            name = handler_name(match["callee"], source[at : match.end(match.lastindex or 0)])
        if kind != "handler" and not name.isidentifier():
            name = qualified_name(name) if name != "`" else name
        end = _block_end(masked, match, indent, syntax)
        enclosing.append((end, kind))
        spans.append((start, at, max(at, end), kind, name))
    return spans


def _block_end(masked: str, header: re.Match[str], indent: int, syntax: Indented) -> int:
    """The last character before the next line that is indented no deeper than the header."""
    search = compiled(rf"\n[ \t]{{0,{indent}}}+(?=\S)(?!{syntax.continuation})").search
    start = position = header.end()
    end = len(masked)
    depth = 0
    for _ in range(_MAX_UNINDENTED_LINES):
        if not (line := search(masked, position)):
            end = len(masked)
            break
        end = line.start()
        aligned = line.end() - end - 1 == indent
        if syntax.closer and aligned and compiled(syntax.closer).match(masked, line.end()):
            return line.end()
        if syntax.closer or masked.startswith(("def ", "@", "class ", "async "), line.end()):
            break
        # Inside brackets, Python allows any indentation.
        block = masked[position:end]
        depth += sum(map(block.count, "([{")) - sum(map(block.count, ")]}"))
        if depth <= 0:
            break
        position = line.end()
    return start + len(masked[start:end].rstrip()) - 1
