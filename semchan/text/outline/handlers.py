"""Anonymous functions passed to a call whose first argument is a string, such as routes."""

from collections.abc import Iterator

from semchan.text.outline.brackets import Brackets
from semchan.text.outline.nesting import Span
from semchan.text.outline.syntax import Braced
from semchan.text.regex_parts import compiled

MAX_CALLEE = 60
MAX_LITERAL = 80
_REVERSED_CALLEE = r"(?:>[^<>\n]*+<)?+([\w$]++(?:(?:\.|::|>-)[\w$]++)*)"
_STRING_FIRST = r"""\(\s*+["'`]\s*+["'`]\s*+(?:,|\)[ \t]*+\{)"""
_NOT_CALLS = frozenset("if when while for switch catch function super this".split())


def shortened(text: str) -> str:
    content = " ".join(text[: MAX_LITERAL + 1].split())
    return content[: MAX_LITERAL - 3] + "..." if len(content) > MAX_LITERAL else content


def handler_name(callee: str, literal: str) -> str:
    """A name for an anonymous handler, such as `app.get("/users")`.

    `literal` comes with its quotes, of whatever kind.
    """
    return f'{callee[-MAX_CALLEE:]}("{shortened(literal[1:-1])}")'


def callee_before(masked: str, offset: int) -> tuple[int, str]:
    """The start and the text of the dotted name that ends here, which may be empty."""
    found = compiled(_REVERSED_CALLEE).match(masked[max(0, offset - MAX_CALLEE) : offset][::-1])
    return (offset - found.end(), found[1][::-1]) if found else (offset, "")


def find_handlers(source: str, brackets: Brackets, syntax: Braced) -> Iterator[Span]:
    masked = brackets.text
    # The full pattern is slow to compile, and many files have no use for it.
    if not (first := compiled(_STRING_FIRST).search(masked)):
        return
    for match in compiled(syntax.handler).finditer(masked, first.start()):
        if brackets.budget < 0:
            return
        parenthesis, body = match.span()
        start, callee = callee_before(masked, parenthesis)
        if not callee or callee in _NOT_CALLS:
            continue
        # In `class A : B("x") {` the brace opens a class.
        if match.lastgroup == "trailing" and callee.rpartition(".")[2][0].isupper():
            continue
        if masked.startswith("{", body):
            end = brackets.closer(body)
        else:
            end = brackets.expression_end(body)
        literal = source[match.start("literal") : match.end("literal")]
        yield start, start, end, "handler", handler_name(callee, literal)
