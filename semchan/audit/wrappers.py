"""Tell the functions that wrap a topic's call, and find their calls."""

import re
from collections.abc import Collection, Container, Mapping
from typing import NamedTuple

from semchan.audit.arguments import parameters_of, parameters_passed
from semchan.audit.places import Place
from semchan.names.callers import Callers
from semchan.names.languages import forms_of
from semchan.names.meanings import Defined
from semchan.names.occurrences import Site
from semchan.names.uses import Names, Paths
from semchan.source.kinds import is_test
from semchan.text.document import Document
from semchan.text.statements import Code
from semchan.text.words import words

# A function this short that returns the call, such as one that makes a client, needs no parameter.
_FACTORY_LINES = 4
# Functions that share a name of several words mostly implement one interface.
_NAMESAKES_PER_WRAPPER = 4
MOST_FILES = 400
"""Beyond this many files with a method's name, following it in them all would take minutes."""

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


def calls_of(
    callers: Callers, wrappers: Mapping[Defined, Positions]
) -> tuple[list[WrapperCall], list[str]]:
    """Find the calls of these wrappers, and the names that were too common to follow everywhere.

    A guess at a common name counts as no call: many things have a `get` or a `run`.
    """
    names, by_name = callers.names, dict[str, dict[Defined, Positions]]()
    for wrapper, positions in wrappers.items():
        called = callers.called_as(wrapper)
        by_name.setdefault(called.definition.name, {})[called] = positions
    calls, too_common = [], []
    for name, group in by_name.items():
        paths, most = _files_to_read(names, name, group), _NAMESAKES_PER_WRAPPER * len(group)
        too_common += [] if paths is None else [name]
        for use in names.uses(group, paths):
            if use.site.role == "call" and (
                names.is_likely(use)
                or (len(words(name)) > 1 and not names.has_more_definitions(name, most))
            ):
                calls.append(WrapperCall(use.site, group[use.target]))
    return calls, too_common


def _files_to_read(names: Names, name: str, wrappers: Collection[Defined]) -> Paths:
    """Where to look for these wrappers' calls: None for everywhere, unless the name is common.

    Then it is the files that also name a wrapper's class or a subclass. A base type counts too,
    unless it is itself widespread, as `Runnable` is in the JDK.
    """
    project, resolver = names.project, names.resolver
    paths = project.files_with(name)
    if len(paths) <= MOST_FILES or not all(forms_of(project.types[w.path]) for w in wrappers):
        return None
    owners = {resolver.owner_of(each) for each in wrappers}
    near = {each.path for each in wrappers}
    for owner in owners:
        if owner is None:
            return None
        for each in (owner, *names.subtypes(owner)):
            near.update(project.files_with(each.definition.name))
        for each in resolver.own_ancestors(owner):
            naming = project.files_with(each.definition.name)
            near.update([each.path], naming if len(naming) <= MOST_FILES else ())
    return tuple(path for path in paths if path in near)
