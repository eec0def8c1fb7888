"""Decide which calls of a name are calls of a wrapper. Types and imports are not resolved."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from semchan.search.inventory.arguments import passes_a_parameter
from semchan.search.inventory.model import Location
from semchan.search.references import called_as, use_columns
from semchan.source.kinds import is_test
from semchan.text.diffs import function_at
from semchan.text.document import Document
from semchan.text.lines import Span
from semchan.text.outline.languages import family
from semchan.text.statements import Code
from semchan.text.words import words

# A function this short that returns the call, such as one that makes a client, needs no parameter.
_FACTORY_LINES = 4
_RECEIVER = re.compile(r"([\w$@]*)(?:\([^()]*\))?\s*(?:[?&]?\.|->|::)$")
_OWN = ("self", "this", "$this", "cls", "static")


class Wrapper(NamedTuple):
    name: str
    location: Location
    family: str

    @property
    def owner(self) -> str:
        """Its class, or else its file."""
        *outer, _ = self.location.definition.symbol.split(".")
        return outer[-1] if outer else self.location.path.rpartition("/")[2].partition(".")[0]


def wrapper_around(
    path: str, document: Document, line: int, argument: Code | None
) -> Wrapper | None:
    function = function_at(document, line)
    if not function or function.kind != "function" or is_test(path):
        return None
    is_factory = function.end_line - function.line <= _FACTORY_LINES and re.match(
        r"\s*return (?:new |&|[\w.]*\b[A-Z]\w*\()", document.code_lines[line - 1]
    )
    is_fixed_text = argument is not None and bool(argument.strings())
    if (argument and passes_a_parameter(argument, document, function, line)) or (
        is_factory and not is_fixed_text
    ):
        name = called_as(function)
        return Wrapper(name, Location(path, function), family(document.language)) if name else None
    return None


class Call(NamedTuple):
    line: int
    span: Span
    receiver: str | None
    """None for a bare name."""


def calls_of(document: Document, name: str) -> Iterator[Call]:
    for line, columns in use_columns(document, name).items():
        code = document.code_lines[line - 1]
        for column in columns:
            after = code[column + len(name) : column + len(name) + 80]
            opening = re.match(r"(?:<[^()]*>)?\(", after)
            is_call = opening or (document.language == "ruby" and re.match(r" [\w\"'@]|$", after))
            if is_call and code.startswith(name, column):
                receiver = _RECEIVER.search(code[max(0, column - 80) : column])
                end = column + len(name) + (opening.end() if opening else 0)
                yield Call(line, (column, end), receiver[1] if receiver else None)
                break


def other_functions(namesakes: Sequence[Location], wrapping: set[Location]) -> list[Location]:
    """A one-line declaration in an interface is none, and nor is a constructor's class."""
    return [
        each
        for each in namesakes
        if each not in wrapping
        and each.definition.kind == "function"
        and each.definition.line < each.definition.end_line
    ]


def is_call_of(wrapper: Wrapper, call: Call, path: str, others: Sequence[Location]) -> bool:
    """`others` are the definitions of the same name that are no wrappers."""
    home, definition = wrapper.location
    if path == home and definition.start_line <= call.line <= definition.end_line:
        return False
    is_own = call.receiver is None or call.receiver in _OWN
    if is_own and any(other.path == path for other in others):
        return False
    if (is_own and path == home) or (not others and len(words(wrapper.name)) > 1):
        return True
    if call.receiver is None:
        return not others and definition.symbol == definition.name
    # Many things have a `get` or a `run`, so the receiver must be named after the wrapper's owner.
    return bool(set(words(call.receiver)[-1:]) & set(words(wrapper.owner)[-1:]))
