"""Which entry points lead to a line of code, and which of them have a guard."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise

from semchan.audit.places import Chain, Place, Step
from semchan.audit.routes.route import Route
from semchan.matching.guards import Guards
from semchan.matching.request import Without
from semchan.names.callers import Callers, is_named
from semchan.names.meanings import Defined
from semchan.notes import Note
from semchan.source.kinds import is_test
from semchan.text.document import FUNCTION_KINDS
from semchan.text.masking import Masker

_LONGEST_CHAIN = 16
_NAMED_CHECK = (
    r"(?i)\b\w{0,40}?(?:middleware|auth|check|require|ensure|verify|can|has|allow|den[iy]|grant|guard"
    r"|permi|role|scope|abort)\w{0,40}[?!]?[( ][^\n]{0,300}"
)
NO_PROOF = Note(
    "limit",
    "no chain is no proof that there is none: calls by reflection, through events or queues, "
    "and by a common name on an unknown receiver are not followed",
)


def guarded_routes(routes: Iterable[Route], callers: Callers, guards: Guards) -> set[Route]:
    """The routes that have a guard, which `--without` drops.

    A guard must be certain, so most routes with an unknown handler are kept.
    """
    document_of = callers.names.project.document
    evidence: dict[Route, list[str]] = {}
    routes = list(routes)
    spans = sorted({route.handler.code for route in routes if route.handler.code})
    # A handler whose brackets never close must not take the guards of those after it.
    stops = {a: b.start for a, b in pairwise(spans) if (a.path, a.end) == (b.path, b.end)}
    code = {s: _evidence(document_of(s.path).masker, s.start, stops.get(s, s.end)) for s in spans}
    for route in routes:
        # A handler that is not found could lift any guard but its route's own.
        sure = (g for g in route.guards if route.handler.is_known or g.origin == "route")
        evidence[route] = [guard.text for guard in sure if not guard.is_conditional]
        if route.handler.code:
            evidence[route].append(code[route.handler.code])
    found = guards.among({text for texts in evidence.values() for text in texts})
    return {route for route, texts in evidence.items() if not found.isdisjoint(texts)}


def _evidence(masker: Masker, start: int, end: int) -> str:
    """A handler's code. A string counts only as what a check is given, as in `can("edit")`."""
    masked, parts = masker.masked[start:end], []
    for call in re.finditer(_NAMED_CHECK, masked):
        parts.append(masker.uncommented[start + call.start() : start + call.end()])
    return "\n".join([masked, *parts])


class Reach:
    def __init__(self, entries: Sequence[Place], callers: Callers, without: Without) -> None:
        self._callers = callers
        self._guards = guards = Guards(without) if without.patterns else None
        self._document = callers.names.project.document
        served = [each for each in entries if each.entry_point and not is_test(each.hit.path)]
        routes = (each.entry_point for each in served if each.entry_point)
        self._closed = guarded_routes(routes, callers, guards) if guards else set()
        self._handled: dict[str, list[tuple[int, int, Route]]] = {}
        for place in served:
            if place.entry_point and place.entry_point.handler.code and place.handler_lines:
                path, first, last = place.handler_lines
                self._handled.setdefault(path, []).append((first, last, place.entry_point))
        self._read: set[str] = set()
        self._routes_by_line = cache(self._index)
        self._above = cache(self._climb)
        self._has_guard = cache(self._judge)

    def chains(self, path: str, line: int) -> tuple[list[Chain], set[Route]]:
        """The open chains that lead here, and all the entry points that do, with a guard or not.

        A chain is open if neither its route nor a function on it has a guard. Each entry point
        has its shortest, and the shortest come first.
        """
        here, routes = self._step(path, line), self._routes_by_line(path).get(line, [])
        function = self._function_at(path, line)
        found = {route: Chain(route, True, (here,)) for route in routes}
        every = {
            *routes,
            *(each.route for each in (self._above(function, False) if function else ())),
        }
        for chain in self._above(function, bool(self._guards)) if function else ():
            found.setdefault(chain.route, chain._replace(steps=(*chain.steps, here)))
        return [chain for route, chain in found.items() if route not in self._closed], every

    def _step(self, path: str, line: int) -> Step:
        return Step(path, line, self._document(path).redacted.symbol_at(line))

    def _index(self, path: str) -> dict[int, list[Route]]:
        routes: dict[int, list[Route]] = {}
        for first, last, route in self._handled.get(path, ()):
            for line in range(first, last + 1):
                routes.setdefault(line, []).append(route)
        return routes

    def _function_at(self, path: str, line: int) -> Defined | None:
        """The named function that a line runs in; None outside any, or in an inline handler.

        A callback runs as a part of the function around it. An inline handler does not.
        """
        document = self._document(path)
        function = document.function_at(line)
        if any(not each.handler.definition for each in self._routes_by_line(path).get(line, ())):
            return None
        if function and not is_named(function):
            around = (d for d in document.definitions if d.start_line <= line <= d.end_line)
            named = [each for each in around if each.kind in FUNCTION_KINDS and is_named(each)]
            function = named[-1] if named else None
        return Defined(path, function) if function else None

    def _climb(self, start: Defined, avoids_guards: bool) -> list[Chain]:
        found: dict[Route, Chain] = {}
        seen, waiting = {start}, deque([(start, True, tuple[Step, ...]())])
        while waiting:
            function, is_resolved, below = waiting.popleft()
            if len(below) >= _LONGEST_CHAIN or (avoids_guards and self._has_guard(function)):
                continue
            for path, line, is_sure in self._calls_of(function):
                routes, caller = (
                    self._routes_by_line(path).get(line, ()),
                    self._function_at(path, line),
                )
                fresh = [route for route in routes if route not in found]
                if fresh or (caller and caller not in seen):
                    chain = is_resolved and is_sure, (self._step(path, line), *below)
                    found |= {route: Chain(route, *chain) for route in fresh}
                    if caller and caller not in seen:
                        seen.add(caller)
                        waiting.append((caller, *chain))
        return list(found.values())

    def _calls_of(self, function: Defined) -> Iterator[tuple[str, int, bool]]:
        """Each likely call of a function outside tests: its path, line, and whether it is resolved.

        The resolved ones come first, so that of two chains of one length the surer is found.
        """
        for use in sorted(
            self._callers.likely(function), key=lambda each: each.basis != "resolved"
        ):
            if not is_test(use.site.path):
                yield use.site.path, use.site.line, use.basis == "resolved"

    def _judge(self, function: Defined) -> bool:
        if not self._guards:
            return False
        (path, definition), document = function, self._document(function.path)
        if path not in self._read:
            self._read.add(path)
            self._guards.read([(path, document)])
        # A handler's annotations count with its route, where what is lifted is known.
        is_handler = definition.line in self._routes_by_line(path)
        first = definition.line + 1 if is_handler else definition.start_line
        return bool(self._guards.within(path, first, definition.end_line))
