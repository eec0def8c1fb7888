"""A file's definitions: indented on a terminal, in grep's shape in a pipe, or as JSON."""

import json
from collections.abc import Iterator, Sequence

from semchan.cli.printers.style import Style
from semchan.matching.as_json import JsonPaths, definition_as_json
from semchan.text.display import BOLD, FAINT, visible
from semchan.text.outline import Definition

# Hostile nesting must not make the output grow with the square of the file.
_DEEPEST_INDENT = 12


def as_json(path: str, definitions: Sequence[Definition], paths: JsonPaths) -> str:
    fields = paths.fields(path) | {"definitions": list(map(definition_as_json, definitions))}
    return json.dumps(fields) + "\n"


def as_text(path: str, definitions: Sequence[Definition], style: Style) -> Iterator[str]:
    return (_indented if style.is_terminal else _flat)(path, definitions, style)


def _flat(path: str, definitions: Sequence[Definition], style: Style) -> Iterator[str]:
    for each in definitions:
        place = f"{style.path(path, ':')}{style.number(each.line)}"
        yield f"{place}:{each.kind} {visible(each.symbol)} {each.start_line}-{each.end_line}\n"


def _indented(path: str, definitions: Sequence[Definition], style: Style) -> Iterator[str]:
    yield style.path(path, "\n")
    width = 2 * len(str(max(each.end_line for each in definitions))) + 1
    enclosing: list[Definition] = []
    for each in definitions:
        while enclosing and enclosing[-1].end_line < each.end_line:
            enclosing.pop()
        span = style.number(f"{each.start_line}-{each.end_line}".rjust(width))
        name = style.paint(visible(each.name if enclosing else each.symbol), BOLD)
        indent = "  " * min(len(enclosing), _DEEPEST_INDENT)
        yield f"{span}  {indent}{style.paint(each.kind, FAINT)} {name}\n"
        enclosing.append(each)
