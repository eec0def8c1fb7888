"""Anonymous functions passed to a call whose first argument is a string, such as routes."""

from collections.abc import Iterator

from semchan.text.outline.brackets import Brackets
from semchan.text.outline.nesting import Span
from semchan.text.outline.patterns import compiled
from semchan.text.outline.syntax import Braced

MAX_CALLEE = 60
MAX_LITERAL = 80
_REVERSED_CALLEE = r"(?:>[^<>\n]*+<)?+([\w$]++(?:(?:\.|::|>-)[\w$]++)*)"
_NOT_CALLS = frozenset("if when while for switch catch function super this".split())


def handler_name(callee: str, literal: str) -> str:
    """`literal` comes with its quotes, of whatever kind."""
    content = " ".join(literal[1:-1][: MAX_LITERAL + 1].split())
    if len(content) > MAX_LITERAL:
        content = content[: MAX_LITERAL - 3] + "..."
    return f'{callee[-MAX_CALLEE:]}("{content}")'


def find_handlers(source: str, brackets: Brackets, syntax: Braced) -> Iterator[Span]:
    masked = brackets.text
    for match in compiled(syntax.handler).finditer(masked):
        if brackets.budget < 0:
            return
        parenthesis, body = match.span()
        before = masked[max(0, parenthesis - MAX_CALLEE) : parenthesis]
        found = compiled(_REVERSED_CALLEE).match(before[::-1])
        if not found or (callee := found[1][::-1]) in _NOT_CALLS:
            continue
        # In `class A : B("x") {` the brace opens a class.
        if match.lastgroup == "trailing" and callee.rpartition(".")[2][0].isupper():
            continue
        if masked.startswith("{", body):
            end = brackets.closer(body)
        else:
            end = brackets.expression_end(body)
        start = parenthesis - found.end()
        literal = source[match.start("literal") : match.end("literal")]
        yield start, start, end, "handler", handler_name(callee, literal)
