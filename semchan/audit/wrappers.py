"""Tell the functions that wrap a topic's call, and find their calls."""

import re
from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from semchan.audit.arguments import parameters_of, parameters_passed
from semchan.audit.places import Place
from semchan.names.callers import Callers
from semchan.names.meanings import Defined
from semchan.names.occurrences import Site
from semchan.source.kinds import is_test
from semchan.text.document import Document
from semchan.text.statements import Code
from semchan.text.words import words

# A function this short that returns the call, such as one that makes a client, needs no parameter.
_FACTORY_LINES = 4
# Functions that share a name of several words mostly implement one interface.
_NAMESAKES_PER_WRAPPER = 4

Positions = frozenset[int]
"""Which of a wrapper's arguments decide what the call in it does."""


class WrapperCall(NamedTuple):
    site: Site
    positions: Positions


def wrapped_parameters(
    place: Place, document: Document, argument: Code | None, parameter_words: Container[str]
) -> Positions | None:
    """The positions of the parameters by which a function's callers decide what its call does.

    None if they do not decide it, so the function is no wrapper. Empty for a factory or the last
    step of a builder.
    """
    function, (path, line) = place.function, (place.hit.path, place.hit.line)
    if not function or function.kind != "function" or is_test(path):
        return None
    parameters = parameters_of(document, function)
    named = {
        n for each in parameters for n in each if any(w in parameter_words for w in words(n)[-1:])
    }
    if place.argument == "constant":
        named &= set(re.findall(r"\w+", place.hit.key_text))
    # Further out, a looser test would list half of the program.
    is_strict = bool(place.via)
    passed = parameters_passed(argument, document, function, line, is_strict) if argument else set()
    if deciding := passed or named:
        return frozenset(n for n, each in enumerate(parameters) if not each.isdisjoint(deciding))
    if place.via or (argument and argument.strings()):
        return None
    code = document.code_lines[line - 1]
    is_factory = function.end_line - function.line <= _FACTORY_LINES and re.match(
        r"\s*return (?:new |&|[\w.]*\b[A-Z]\w*\()", code
    )
    # The last step of a builder takes nothing, since the earlier steps were given it all.
    is_last_step = not parameters and "." in function.symbol and place.argument == "variable"
    return frozenset() if is_factory or is_last_step else None


def calls_of(callers: Callers, wrappers: Mapping[Defined, Positions]) -> Iterator[WrapperCall]:
    """The calls of these wrappers.

    A guess at a common name is no call: many things have a `get` or a `run`.
    """
    names, by_name = callers.names, dict[str, dict[Defined, Positions]]()
    for wrapper, positions in wrappers.items():
        called = callers.called_as(wrapper)
        by_name.setdefault(called.definition.name, {})[called] = positions
    for name, group in by_name.items():
        namesakes = len(names.occurrences(name).definitions)
        is_distinctive = len(words(name)) > 1 and namesakes <= _NAMESAKES_PER_WRAPPER * len(group)
        for use in names.uses(group):
            if use.site.role == "call" and (is_distinctive or names.is_likely(use)):
                yield WrapperCall(use.site, group[use.target])
