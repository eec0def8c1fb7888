"""Decide which calls of a name are calls of a wrapper. Types and imports are not resolved."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from semchan.audit.arguments import parameters_of, passes_a_parameter
from semchan.audit.places import Place
from semchan.names.uses import Defined, called_as, use_columns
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
_ASSIGNED = re.compile(r"\b(\w++)(?=(?: *:?=|:| \*?) *([\w.* ]{0,30}\w*))")
_DECLARED = re.compile(r"\b(\w++)(?= \$?(\w+))")
TEMPLATE_TYPES = ("html", "template")


class Wrapper(NamedTuple):
    name: str
    location: Defined
    family: str

    @property
    def owner(self) -> str:
        """Its class, or else its file."""
        *outer, _ = self.location.definition.symbol.split(".")
        return outer[-1] if outer else self.location.path.rpartition("/")[2].partition(".")[0]


def wrapper_around(
    place: Place, document: Document, argument: Code | None, parameter_words: Container[str]
) -> Wrapper | None:
    """The place's function, if what its callers pass decides what the call does."""
    function, (path, line) = place.function, (place.hit.path, place.hit.line)
    if not function or function.kind != "function" or is_test(path):
        return None
    named = {
        name
        for name in parameters_of(document, function)
        if any(word in parameter_words for word in words(name)[-1:])
    }
    is_fixed = place.argument == "constant" and named.isdisjoint(
        re.findall(r"\w+", place.hit.key_text)
    )
    passes = argument is not None and passes_a_parameter(argument, document, function, line)
    is_factory = function.end_line - function.line <= _FACTORY_LINES and re.match(
        r"\s*return (?:new |&|[\w.]*\b[A-Z]\w*\()", document.code_lines[line - 1]
    )
    name = called_as(function)
    is_wrapper = bool(named) and not is_fixed
    if not place.via:  # further levels need the name, or half of the program would be listed
        is_wrapper |= passes or (name or "").lower() in _SENDING
        is_wrapper |= bool(is_factory and not (argument and argument.strings()))
    if not (name and is_wrapper):
        return None
    return Wrapper(name, Defined(path, function), family(document.language))


class NamedCall(NamedTuple):
    line: int
    span: Span
    receiver: str | None
    """None for a bare name, and empty for the result of another call."""


def calls_of(document: Document, name: str) -> Iterator[NamedCall]:
    if document.language in TEMPLATE_TYPES:
        as_filter = re.compile(rf"(?:\||\{{\{{-?)\s*({re.escape(name)})\b")
        found = ((n, as_filter.search(line)) for n, line in enumerate(document.lines, 1))
        yield from (NamedCall(number, each.span(1), None) for number, each in found if each)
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
                yield NamedCall(line, span, receiver[1] if receiver else None)
                break


def is_abstract(definition: Definition, document: Document) -> bool:
    is_short = definition.end_line - definition.line < _FACTORY_LINES
    return (
        is_short
        and definition.kind == "function"
        and bool(_ABSTRACT.match(document.code_lines[definition.end_line - 1]))
    )


class WrapperGroup:
    """One topic's wrappers of one name, filed so that judging a call takes no search."""

    def __init__(
        self, wrappers: Collection[Wrapper], others: Collection[Defined], kin: int
    ) -> None:
        """Of all the functions with this name, `kin` are wrappers, and the `others` are not."""
        self._count = len(wrappers)
        self._other_files = {other.path for other in others}
        is_compound = any(len(words(wrapper.name)) > 1 for wrapper in wrappers)
        self._is_distinctive = is_compound and len(others) < _OTHERS_PER_WRAPPER * kin
        self._in_file = Counter(wrapper.location.path for wrapper in wrappers)
        self._owners = Counter(wrapper.owner for wrapper in wrappers)
        self._plain = 0
        self._owner_at: dict[tuple[str, int], Wrapper] = {}
        for wrapper in wrappers:
            path, definition, _ = wrapper.location
            self._plain += definition.symbol == definition.name
            for line in range(definition.start_line, definition.end_line + 1):
                self._owner_at[path, line] = wrapper
        self._with_word: dict[str, list[str]] = {}
        for owner in self._owners:
            for word in set(words(owner)):
                self._with_word.setdefault(word, []).append(owner)
        self._with_rarest_word: dict[str, list[str]] = {}
        for owner in filter(words, self._owners):
            self._with_rarest_word.setdefault(self._rarest(words(owner)), []).append(owner)

    def is_called(self, call: NamedCall, path: str, document: Document) -> bool:
        # A call inside a wrapper can only be one of another wrapper.
        around = self._owner_at.get((path, call.line))
        is_own = call.receiver is None or call.receiver in _OWN
        if (around and self._count == 1) or (is_own and path in self._other_files):
            return False
        if self._is_distinctive or (is_own and self._in_file[path] > bool(around)):
            return True
        if call.receiver is None:
            is_plain = around and around.location.definition.symbol == around.name
            return self._plain > bool(is_plain) and not self._other_files
        # A method is inherited if this file names its class.
        owners = _identifiers(document) if is_own else self._owners_of(call, document)
        return any(self._owners[each] > bool(around and around.owner == each) for each in owners)

    def _rarest(self, among: Iterable[str]) -> str:
        return min(among, key=lambda word: (len(self._with_word.get(word, ())), word))

    def _owners_of(self, call: NamedCall, document: Document) -> Iterator[str]:
        """The classes that the receiver may be of. Many things have a `get` or a `run`."""
        said = set(words(call.receiver or ""))
        if said:
            sharing = self._with_word.get(self._rarest(said), ())
            yield from (owner for owner in sharing if said.issubset(words(owner)))
        if not said or call.receiver == "new":  # as in `NewClient().With(x).Do()`, `Client.new.get`
            first = statement_start(document, call.line)
            chain = code_of(document, first, call.line - 1).masked if first < call.line else ""
            chain += document.code_lines[call.line - 1][max(0, call.span[0] - 200) : call.span[0]]
            said.update(words(chain))
        else:
            # A constructor such as NewClient ends in its type.
            for name in _declared_types(document).get((call.receiver or "").lstrip("$@"), ()):
                yield from (name[start:] for start in range(len(name)))
        for word in said:
            named = self._with_rarest_word.get(word, ())
            yield from (owner for owner in named if said.issuperset(words(owner)))


def other_functions(namesakes: Iterable[Defined], wrapping: Container[Defined]) -> list[Defined]:
    """The namesakes that are no wrappers, less declarations in interfaces, and classes."""
    return [
        each
        for each in namesakes
        if each not in wrapping
        and each.definition.kind == "function"
        and each.definition.line < each.definition.end_line
    ]


@lru_cache(1)  # a file's calls come together
def _identifiers(document: Document) -> set[str]:
    return set(re.findall(r"\w+", document.text))


@lru_cache(1)
def _declared_types(document: Document) -> dict[str, set[str]]:
    """For each variable: the names beside it where it is declared or assigned."""
    types: defaultdict[str, set[str]] = defaultdict(set)
    for variable, value in _ASSIGNED.findall(document.text):
        types[variable].update(re.findall(r"\w+", value))
    for type_name, variable in _DECLARED.findall(document.text):
        types[variable].add(type_name)
    return types
