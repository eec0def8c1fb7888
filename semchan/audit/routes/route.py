"""One row of the route table, and the rules by which paths and guards combine."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from semchan.names.meanings import Defined

VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
ANY = "ANY"
UNKNOWN_PART = "\0"
"""A marker in a path, before an expression whose value is not known."""
Origin = Literal["route", "handler", "class", "group"]


class CodeSpan(NamedTuple):
    """A stretch of a file, by its offsets."""

    path: str
    start: int
    end: int


class Guard(NamedTuple):
    """Anything that stands between a request and its handler, as it is written."""

    text: str
    path: str
    line: int
    origin: Origin
    lifts: str = ""
    """If set, this is no guard: it lifts those that match this regular expression."""
    is_conditional: bool = False
    """Whether it may not run. It is then shown, but guards nothing."""


class Handler(NamedTuple):
    name: str = ""
    """Its symbol, or what is written if it cannot be found. Empty if it is written in place."""
    definition: Defined | None = None
    code: CodeSpan | None = None
    """The span of its code; None if it is not found, or if its class inherits it from a library."""
    guards: tuple[Guard, ...] = ()

    @property
    def is_known(self) -> bool:
        return bool(self.definition or self.code)


class Route(NamedTuple):
    method: str
    path: str
    handler: Handler
    guards: tuple[Guard, ...]
    """The route's guards, outermost first."""
    has_whole_path: bool
    declared: CodeSpan
    """The span of the word that declares the route."""
    extent: CodeSpan
    """The span of the whole declaration."""

    @property
    def is_resolved(self) -> bool:
        return self.has_whole_path and self.handler.is_known


class Mounting(NamedTuple):
    """Where a router's routes are served, and behind what."""

    prefix: str = ""
    guards: tuple[Guard, ...] = ()
    is_known: bool = True
    scoped: tuple[tuple[str, Guard], ...] = ()
    """Middleware for only the paths that match a regular expression."""

    def under(self, prefix: str, guards: Iterable[Guard] = ()) -> "Mounting":
        return self._replace(prefix=joined(self.prefix, prefix), guards=(*self.guards, *guards))

    def route(
        self,
        method: str,
        path: str,
        handler: Handler,
        own: Iterable[Guard],
        declared: CodeSpan,
        extent: CodeSpan,
    ) -> Route:
        whole = "/" + joined(self.prefix, path).lstrip("/")
        scoped = (guard for paths, guard in self.scoped if re.match(paths, whole))
        guards = standing([*self.guards, *scoped, *own, *handler.guards])
        if method in ("GET", "HEAD", "OPTIONS", ANY):  # the REST framework lets anyone read
            guards = tuple(
                g._replace(is_conditional=True) if re.search("Or(?:Anon)?ReadOnly", g.text) else g
                for g in guards
            )
        shown = re.sub(r"\A/(?=\0)", "", whole).replace(UNKNOWN_PART, "")
        is_whole = self.is_known and UNKNOWN_PART not in whole
        return Route(method, shown, handler, guards, is_whole, declared, extent)


def joined(prefix: str, path: str) -> str:
    if not (prefix and path):
        return prefix or path
    return f"{prefix.rstrip('/')}/{path.lstrip('/')}"


def standing(guards: Sequence[Guard]) -> tuple[Guard, ...]:
    """The guards that stay in force: each once, without those that the framework lifts."""
    lifts = [each.lifts for each in guards if each.lifts]
    kept = (each for each in guards if not each.lifts)
    return tuple(dict.fromkeys(g for g in kept if not any(re.search(x, g.text) for x in lifts)))
