"""Decide which calls of a name are calls of a wrapper. Types and imports are not resolved."""

import re
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from semchan.search.inventory.arguments import parameters_of, passes_a_parameter
from semchan.search.inventory.model import Location, Site
from semchan.search.references import called_as, use_columns
from semchan.source.kinds import is_test
from semchan.text.document import Document
from semchan.text.lines import Span
from semchan.text.outline import Definition
from semchan.text.outline.languages import family
from semchan.text.statements import Code, code_of, statement_start
from semchan.text.words import words

# A function this short that returns the call, such as one that makes a client, needs no parameter.
_FACTORY_LINES = 4
_RECEIVER = re.compile(r"([\w$@]*)(?:\(\))?\s*(?:[?&]?\.|->|::)$")
_OWN = ("self", "this", "$this", "cls", "static", "super", "parent")
# Type arguments may run over several lines.
_OPENING = re.compile(r"(?:<[^()]*>)? ?\(|<\{?$")
# The last step of a builder takes no parameter.
_SENDING = ("do", "send", "execute")
# Functions that share a name of several words mostly implement one interface.
_OTHERS_PER_WRAPPER = 3
_ABSTRACT = re.compile(r"\s*(?:raise NotImplemented|pass$|\.\.\.$)")
TEMPLATE_TYPES = ("html", "template")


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
    site: Site, document: Document, argument: Code | None, parameter_words: Container[str]
) -> Wrapper | None:
    """The site's function, if what its callers pass decides what the call does."""
    function, (path, line) = site.function, (site.hit.path, site.hit.line)
    if not function or function.kind != "function" or is_test(path):
        return None
    named = {
        name
        for name in parameters_of(document, function)
        if any(word in parameter_words for word in words(name)[-1:])
    }
    is_fixed = site.argument == "constant" and named.isdisjoint(
        re.findall(r"\w+", site.hit.key_text)
    )
    passes = argument is not None and passes_a_parameter(argument, document, function, line)
    is_factory = function.end_line - function.line <= _FACTORY_LINES and re.match(
        r"\s*return (?:new |&|[\w.]*\b[A-Z]\w*\()", document.code_lines[line - 1]
    )
    name = called_as(function)
    is_wrapper = bool(named) and not is_fixed
    if not site.via:  # further levels need the name, or half of the program would be listed
        is_wrapper |= passes or (name or "").lower() in _SENDING
        is_wrapper |= bool(is_factory and not (argument and argument.strings()))
    if not (name and is_wrapper):
        return None
    return Wrapper(name, Location(path, function), family(document.language))


class Call(NamedTuple):
    line: int
    span: Span
    receiver: str | None
    """None for a bare name, and empty for the result of another call."""


def calls_of(document: Document, name: str) -> Iterator[Call]:
    if document.language in TEMPLATE_TYPES:
        as_filter = re.compile(rf"(?:\||\{{\{{-?)\s*({re.escape(name)})\b")
        found = ((n, as_filter.search(line)) for n, line in enumerate(document.lines, 1))
        yield from (Call(number, each.span(1), None) for number, each in found if each)
        return
    for line, columns in use_columns(document, name).items():
        code = document.code_lines[line - 1]
        for column in columns:
            before, end = code[max(0, column - 80) : column], column + len(name)
            opening = _OPENING.match(code[end : end + 80])
            is_element = before.endswith("<") and not re.search(r"\w<$", before)
            is_bare = document.language == "ruby" and re.match(r" [\w\"'@]|$", code[end : end + 2])
            is_symbol = re.search(r"(?<![:\w]):$", before)
            if (
                (opening or is_element or is_bare)
                and not is_symbol
                and code.startswith(name, column)
            ):
                if not before.strip() and line > 1:  # Go ends a chain's line with the dot
                    before = document.code_lines[line - 2][-80:].rstrip()
                receiver = _RECEIVER.search(before)
                span = column, end + (opening.end() if opening else 0)
                yield Call(line, span, receiver[1] if receiver else None)
                break


def is_abstract(definition: Definition, document: Document) -> bool:
    is_short = definition.end_line - definition.line < _FACTORY_LINES
    return (
        is_short
        and definition.kind == "function"
        and bool(_ABSTRACT.match(document.code_lines[definition.end_line - 1]))
    )


def other_functions(namesakes: Sequence[Location], wrapping: set[Location]) -> list[Location]:
    """A one-line declaration in an interface is none, and nor is a constructor's class."""
    return [
        each
        for each in namesakes
        if each not in wrapping
        and each.definition.kind == "function"
        and each.definition.line < each.definition.end_line
    ]


def is_call_of(
    wrapper: Wrapper,
    call: Call,
    path: str,
    document: Document,
    others: Sequence[Location],
    kin: int,
) -> bool:
    """Of the definitions with its name, `kin` are wrappers, and the `others` are not."""
    home, definition = wrapper.location
    if path == home and definition.start_line <= call.line <= definition.end_line:
        return False
    is_own = call.receiver is None or call.receiver in _OWN
    if is_own and any(other.path == path for other in others):
        return False
    if (is_own and path == home) or (
        len(others) < _OTHERS_PER_WRAPPER * kin and len(words(wrapper.name)) > 1
    ):
        return True
    if call.receiver is None and definition.symbol == definition.name:
        return not others
    if is_own:  # inherited, if this file names the class
        return call.receiver is not None and _has_word(document.text, wrapper.owner)
    return _receiver_fits(wrapper.owner, call, document)


def _whole(word: str) -> str:
    """With a leading \\b, `re` could not skip ahead to the word."""
    return rf"{re.escape(word)}(?<!\w.{{{len(word)}}})\b"


def _has_word(text: str, word: str) -> bool:
    return bool(re.search(_whole(word), text))


def _receiver_fits(owner: str, call: Call, document: Document) -> bool:
    """Many things have a `get` or a `run`, so the receiver must show whose method it is."""
    first = statement_start(document, call.line)
    chain = code_of(document, first, call.line - 1).masked if first < call.line else ""
    chain += document.code_lines[call.line - 1][max(0, call.span[0] - 200) : call.span[0]]
    own, its = set(words(call.receiver or "")), set(words(owner))
    if own and its and (own <= its or its <= own):
        return True
    if not own or call.receiver == "new":  # as in `NewClient().With(x).Do()` or `Client.new.get`
        return bool(its) and its <= set(words(chain))
    return _is_declared_as((call.receiver or "").lstrip("$@"), owner, document.text)


@lru_cache(64)  # a file's calls come together
def _is_declared_as(variable: str, type_name: str, text: str) -> bool:
    if type_name not in text:
        return False
    assigned = rf"{_whole(variable)}(?: *:?=|:| \*?) *[\w.* ]{{0,30}}{re.escape(type_name)}\b"
    declared = rf"{re.escape(type_name)} \$?{re.escape(variable)}\b"
    return any(re.search(each, text) for each in (assigned, declared))
