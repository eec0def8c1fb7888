"""Judge a call's main argument: whether it is fixed, and whether it comes from a parameter."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from semchan.text.document import Document
from semchan.text.lines import Span
from semchan.text.outline import Definition
from semchan.text.statements import Code, arguments_in, call_arguments, code_of, statement_end

ArgumentKind = Literal["constant", "variable", "built"]
"""What an argument is made of. A built argument joins fixed text with a variable."""

# A function this long does much besides the call.
_LONG_LINES = 25
_MOST_ASSIGNING_LINES = 60
# In one this short, a parameter may also be joined to fixed text.
_TINY_LINES = 8
_NAME = re.compile(r"(?<![\w.>])(?<!::)\$?([A-Za-z_]\w*)(?![\w\"'`]|\s*=[^=]|:\s)")
_FORWARDED = re.compile(r"(?:\A|, )\[?(?:\w+=)?[$&*.]*([a-z_]\w*)(?:\.\.\.)?(?=\]?(?:,|;?\Z))")
_INTERPOLATED = re.compile(r"[#$]\{\s*\$?(\w+)|\$([a-z_]\w*)")
_IN_BRACES = re.compile(r"\{(\w+)")
_FORMAT_STRING = re.compile(r"(?:\bfr?|\$@?|!\()[\"']")
_CONTEXT = re.compile(
    r"&?(?:ctx|context|cx|\w+\.Context\(\)|context\.\w+\(\)|conn|connection|db|tx)"
)
_ASSIGNMENT = re.compile(
    r"\$?\b([A-Za-z_]\w*)(?:, *\w+)?(?:: [\w<>\[\]]+)? *(?:[:+.]?=|<<)(?![=>~])"
)
_NOT_VARIABLES = frozenset(
    """self this cls ctx context true false nil null new await async string int any error text
    str bool const final function return""".split()
)


def variables_in(code: Code) -> set[str]:
    """The names of the variables in some code, also those inside its strings.

    A name that starts with a capital is taken for a constant or a type.
    """
    names = set(_NAME.findall(code.masked))
    has_format = _FORMAT_STRING.search(code.masked)
    for _, content in code.strings():
        names.update(first or second for first, second in _INTERPOLATED.findall(content))
        if has_format:
            names.update(_IN_BRACES.findall(content))
    return {name for name in names - _NOT_VARIABLES if not name[0].isupper()}


def argument_at(
    document: Document, line: int, span: Span, positions: Collection[int] = ()
) -> Code | None:
    """The call's main argument; or those at these positions, if the call has them."""
    call = code_of(document, line, statement_end(document, line), span[0])
    if not call.masked[: span[1] - span[0]].strip():  # it is in a template's markup, or a string
        return None
    given = call_arguments(call, span[1] - span[0])
    chosen = [each for position, each in enumerate(given) if position in positions]
    return _joined(chosen) if chosen else _main_argument(given)


def _joined(arguments: Sequence[Code]) -> Code:
    return Code(*(", ".join(side) for side in zip(*arguments, strict=True)))


def _main_argument(arguments: Sequence[Code]) -> Code | None:
    """A call's first argument that is not a context or a connection; None if there is none.

    After a fixed word, such as a program's name or an HTTP verb, the rest count too.
    """
    rest = [each for each in arguments if not _CONTEXT.fullmatch(each.masked)]
    if not rest:
        return None
    if re.fullmatch(r"[\"'][\w/.-]*[\"']|http\.Method\w+", rest[0].source):
        return _joined(rest)
    return rest[0]


def _assignments(document: Document, first: int, last: int) -> Iterator[tuple[str, Code]]:
    """Each name that these lines assign to, with its value."""
    for line in range(max(first, last - _MOST_ASSIGNING_LINES), last + 1):
        if assigned := _ASSIGNMENT.search(document.code_lines[line - 1][:200]):
            end = min(statement_end(document, line), line + _MOST_ASSIGNING_LINES)
            yield assigned[1], code_of(document, line, end, assigned.end()).stripped()


def kind_of_argument(
    argument: Code, document: Document, function: Definition | None, line: int
) -> ArgumentKind:
    values = [argument]
    if function and (name := re.fullmatch(r"[$&]?(\w+)", argument.masked)):
        earlier = _assignments(document, function.line + 1, line - 1)
        values = [value for assigned, value in earlier if assigned == name[1]] or values
    if not any(map(variables_in, values)):
        return "constant"
    has_text = any(content for value in values for _, content in value.strings())
    return "built" if has_text else "variable"


def parameters_passed(
    argument: Code, document: Document, function: Definition, line: int, is_strict: bool
) -> set[str]:
    """The names of the function's parameters that the argument is made from.

    If `is_strict` is set, or the function is long, they must be passed on as they are.
    """
    length = function.end_line - function.line

    def sources(value: Code) -> set[str]:
        if is_strict or length >= _LONG_LINES:
            return set(_FORWARDED.findall(value.masked)) - _NOT_VARIABLES
        # A function that writes most of a statement itself does not take it from its caller.
        is_whole = length < _TINY_LINES or not (strings := value.strings())
        return variables_in(value if is_whole else value.cut(0, strings[0][0]))

    origins = {name: {name} for each in parameters_of(document, function) for name in each}
    for name, value in _assignments(document, function.line + 1, line - 1):
        taken = {origin for source in sources(value) for origin in origins.get(source, ())}
        origins.setdefault(name, set()).update(taken)
    return {origin for source in sources(argument) for origin in origins.get(source, ())}


def parameters_of(document: Document, function: Definition) -> list[set[str]]:
    """The names in each parameter that a caller gives."""
    header = code_of(document, function.line, min(function.end_line, function.line + _TINY_LINES))
    opening = re.search(rf"{re.escape(function.name)}\b[^(\n]*\(", header.masked)
    listed = arguments_in(header.cut(opening.end())) if opening else []
    return [
        set(re.findall(r"\b[a-z_]\w*+(?![.:]\S)", each.masked)) - _NOT_VARIABLES
        for each in listed
        if not re.fullmatch(r"[&\w ]*\b(?:self|cls)", each.masked)
    ]
