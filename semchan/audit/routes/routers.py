"""Work out where each router is served: through groups, mounts and includes, behind what guards.

A router is known by the call that makes it. Routes that have no router of their own, as in
Laravel or Django, belong to the innermost region of code that is mounted around them.
"""

import re
from bisect import bisect_right, insort
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from semchan.audit.routes.frameworks import GUARD_KEYS, INERT, PATH_KEYS, Framework
from semchan.audit.routes.reading import MOST_STEPS, CallArguments, CodeReader, Link
from semchan.audit.routes.route import UNKNOWN_PART, CodeSpan, Guard, Mounting, Origin
from semchan.names.declarations import is_type
from semchan.names.languages import GO, JAVASCRIPT, PHP, PYTHON, platform_of
from semchan.names.meanings import Found, Module, Variable
from semchan.source.kinds import is_test
from semchan.text.regex_parts import compiled

_MOST_MOUNTINGS, _MOST_NESTED = 16, 40
# These give the router that they are asked of.
_SAME_ROUTER = ("urls", "router", "routes", "default", "Router", "await")
Position = tuple[str, int]


class Node(NamedTuple):
    path: str
    start: int
    kind: Literal["made", "region", "loose"]
    """Where the router comes from: a call that makes it, a mounted region of code, or neither.

    A loose one is a parameter or a name of unknown origin, or stands for no router at all.
    """
    end: int = 0
    name: str = ""


class Reached(NamedTuple):
    """A router, as some expression gives it."""

    node: Node
    positions: tuple[Position, ...] = ()
    """Where it is used, and the calls that it was passed through. They say what ran before."""
    guards: tuple[Guard, ...] = ()
    """The calls that wrap it."""
    prefix: str = ""


class _Edge(NamedTuple):
    parents: tuple[Reached, ...]
    prefixes: tuple[str, ...]
    guards: tuple[Guard, ...]
    replaces: bool = False
    after: Position | None = None
    """If set, the edge applies only to what is declared before this position."""
    is_apart: bool = False
    """Whether a separate application is mounted, to which its parent's guards do not apply."""


class _Middleware(NamedTuple):
    guard: Guard
    positions: tuple[Position, ...]
    is_ordered: bool
    scope: str
    """The paths that it is for, if not all."""


class Routers:
    def __init__(self, reader: CodeReader, framework_of: Callable[[str], Framework]) -> None:
        self._reader = reader
        self._framework_of = framework_of
        self._values: dict[Position, list[Reached]] = {}
        self._given: dict[tuple[CodeSpan, bool, bool], list[Reached]] = {}
        self._edges: dict[Node, list[_Edge]] = {}
        self._own: dict[Node, _Edge] = {}
        self._middleware: dict[Node, list[_Middleware]] = {}
        self._regions: dict[str, list[Node]] = {}
        self._apps: set[Node] = set()
        self._typed: set[Node] = set()
        self._served: set[str] = set()
        self._mountings: dict[_Edge, list[Mounting]] = {}
        self._steps = 0
        self.mounts: set[Position] = set()
        """The calls that turned out to mount something."""
        self.paths: set[Node] = set()
        """The groups that stand for one path, so that a route on them needs none."""
        self.settings: dict[Node, dict[str, CodeSpan]] = {}
        """What a group says of its routes' controller."""

    def receiver(self, path: str, links: Sequence[Link], index: int) -> list[Reached]:
        """The routers that the call at this link is made on."""
        found: list[Reached] = []
        if index and (path, links[index - 1].at) not in self._values:
            for number in range(index):
                self._value(path, links, number)
        if index:
            found = self._values[path, links[index - 1].at]
        if not found:
            is_named = index and "no-receiver" not in self._framework_of(path).traits
            name = ".".join(each.name for each in links[: min(index, 3)]) if is_named else ""
            found = [Reached(Node(path, 0 if name else links[0].at, "loose", name=name))]
        here = path, links[index].at
        return [each._replace(positions=(here, *each.positions)) for each in found]

    def is_router(self, node: Node) -> bool:
        return node.kind != "loose" or node in self._typed or bool(self._around(node))

    def _value(self, path: str, links: Sequence[Link], index: int) -> list[Reached]:
        key = path, links[index].at
        if key not in self._values:
            self._values[key] = []  # a cycle gives nothing
            if self._steps < 2 * MOST_STEPS:
                self._steps += 1
                self._values[key] = list(dict.fromkeys(self._step(path, links, index)))
                self._steps -= 1
        return self._values[key]

    def _of(self, span: CodeSpan) -> list[Reached]:
        links, found = self._reader.chain_of(span), list[Reached]()
        for index in range(len(links)):
            found = self._value(span.path, links, index)
        return found

    def _step(self, path: str, links: Sequence[Link], index: int) -> Iterable[Reached]:
        reader, link, framework = self._reader, links[index], self._framework_of(path)
        before = self._values[path, links[index - 1].at] if index else []
        is_known = any(each.node.kind != "loose" or each.node in self._typed for each in before)
        if link.opener < 0:
            return before if is_known and link.name in _SAME_ROUTER else self._held(path, link)
        if not is_known and (made := self._made(path, links, index)):
            return [Reached(made)]
        given = reader.arguments(path, link).given
        is_mount = link.name in framework.mounts and len(given) > 1
        if index and link.name in framework.groups | framework.guard_groups and not is_mount:
            return [Reached(self._group(path, links, index))]
        if before and link.name in framework.layers:
            return [Reached(self._layer(path, links, index))]
        if link.name == "require":
            module = reader.resolver.ending_at(path, link.end, 0)
            return (
                self._of_variable(module, (path, link.at)) if isinstance(module, Variable) else []
            )
        callee = reader.meaning(path, link)
        if isinstance(callee, Found) and not is_known and not is_type(callee.definitions[0][1]):
            returned = reader.returned_by(callee.definitions[0])
            # What other calls pass to the function does not come back from this one.
            return [
                each
                for value in returned
                for each in self._of(value)
                if all(p == path and link.at < at < link.end for p, at in each.positions[:1])
            ]
        return before

    def _held(self, path: str, link: Link) -> list[Reached]:
        meaning = self._reader.meaning(path, link)
        if isinstance(meaning, Found) and meaning.definitions[0].definition.kind == "handler":
            # An outline takes a router whose routes are written in place for a function.
            file, definition = (
                self._reader.file(meaning.definitions[0].path),
                meaning.definitions[0][1],
            )
            meaning = Variable(file.path, tuple(file.bindings(definition).get(definition.name, ())))
        return self._of_variable(meaning, (path, link.at)) if isinstance(meaning, Variable) else []

    def _of_variable(self, variable: Variable, used: Position) -> list[Reached]:
        found = [
            each._replace(positions=(value.span[:2], *each.positions))
            if value.is_argument
            else each
            for value in self._reader.values_at(variable, *used)[:_MOST_NESTED]
            for each in self._of(value.span)
        ]
        if found or not variable.bindings:
            return found
        first, path = variable.bindings[0], variable.path
        node = Node(path, first.at, "loose")
        declared = self._reader.masked(CodeSpan(path, *first.type)) if first.type else ""
        if (
            set(re.findall(r"\w+", declared.partition("<")[0])[-1:])
            & self._framework_of(path).types
        ):
            self._typed.add(node)
        return [] if self._reader.file(path).forms is PHP else [Reached(node)]

    def _made(self, path: str, links: Sequence[Link], index: int) -> Node | None:
        """The router that this call makes, if it is a framework's or a subclass of one."""
        reader, link, framework = self._reader, links[index], self._framework_of(path)
        names = {link.name, ".".join(each.name for each in links[max(0, index - 1) : index + 1])}
        if isinstance(callee := reader.meaning(path, link), Found):
            if not is_type(callee.definitions[0].definition):
                return None
            ancestors = reader.resolver.ancestors(callee.definitions[0])
            names = {each for each in ancestors if isinstance(each, str)}
            framework = self._framework_of(callee.definitions[0].path)
        if names.isdisjoint(framework.apps | framework.routers):
            return None
        node, (given, named) = Node(path, link.at, "made"), reader.arguments(path, link)
        if not names.isdisjoint(framework.apps):
            self._apps.add(node)
            self._served.add(platform_of(reader.project.types[path]))
        prefix = CallArguments(given, named).first_of(PATH_KEYS)
        if given and link.name in ("scope", "resource", "Namespace"):
            prefix = prefix or given[0]
        if link.name == "resource":
            self.paths.add(node)
            self.mounts.add((path, link.at))
        guards = tuple(self.guards_in(CallArguments([], named), "group"))
        self.settings[node] = named
        self._own[node] = _Edge((), tuple(reader.texts(prefix)) if prefix else ("",), guards)
        if "Api" in names and given and (parents := self._of(given[0])):
            self._add_edge(node, _Edge(tuple(parents), ("",), ()))
        return node

    def _group(self, path: str, links: Sequence[Link], index: int) -> Node:
        reader, link, framework = self._reader, links[index], self._framework_of(path)
        node, arguments = Node(path, link.at, "made"), reader.arguments(path, link)
        parents = tuple(self.receiver(path, links, index))
        inherited = self.settings_of(parents[0].node)
        prefixes: tuple[str, ...]
        if link.name in framework.guard_groups:
            prefixes, guards = ("",), list(self.named_guards(path, link, "group"))
        elif link.name in ("controller", "namespace"):
            prefixes, guards = ("",), []
            inherited = inherited | dict(zip([link.name], arguments.given, strict=False))
        else:
            prefixes, rest = self._prefixes(arguments, takes_any=link.name != "With")
            if link.name in framework.blocks and (rest or arguments.given):
                block = arguments.given[-1]
                if self._mount_all(self._mounted(block, True), _Edge((Reached(node),), ("",), ())):
                    rest = [each for each in rest if each != block]
                    prefixes = prefixes if arguments.given[1:] or arguments.named else ("",)
            guards = list(self.guards_in(CallArguments(rest, arguments.named), "group"))
        if link.name in ("route", "Path"):
            self.paths.add(node)
            self.mounts.update([(path, link.at)] * bool(links[index + 1 :]))
        self.settings[node] = inherited | arguments.named
        if link.name == "basePath" and parents[0].node in self._apps - self._edges.keys():
            self._apps.add(node)  # it is the application itself, wherever that is mounted
            self._own[node] = _Edge((), prefixes, ())
        else:
            self._add_edge(node, _Edge(parents, prefixes, tuple(guards)))
        return node

    def settings_of(self, node: Node) -> dict[str, CodeSpan]:
        if node.kind == "loose" and (region := self._around(node)):
            parents = self._edges[region][0].parents
            return self.settings.get(parents[0].node, {}) if parents else {}
        return self.settings.get(node, {})

    def _layer(self, path: str, links: Sequence[Link], index: int) -> Node:
        node, here = Node(path, links[index].at, "made"), (path, links[index].at)
        guards = tuple(self.guards_in(self._reader.arguments(path, links[index]), "group"))
        if self._is_in_a_branch(here):
            guards = tuple(each._replace(is_conditional=True) for each in guards)
        self._apps.add(node)
        self._mount_all(
            self.receiver(path, links, index), _Edge((Reached(node),), ("",), guards, after=here)
        )
        return node

    def _prefixes(
        self, arguments: CallArguments, takes_any: bool
    ) -> tuple[tuple[str, ...], list[CodeSpan]]:
        """A call's path, and its other arguments. If it `takes_any`, an unknown name is a path."""
        reader, given = self._reader, arguments.given
        if named := arguments.first_of(PATH_KEYS):
            return tuple(reader.texts(named)), given
        if given and not reader.is_inline(given[0]):
            texts = reader.texts(given[0])
            if takes_any or not all(_is_unknown(each) for each in texts):
                return tuple(map(plain_path, texts)), given[1:]
        return ("",), given

    def guards_in(self, arguments: CallArguments, origin: Origin) -> Iterator[Guard]:
        """Each of these arguments, and each that a keyword marks as middleware."""
        named = (value for key, value in arguments.named.items() if key in GUARD_KEYS)
        for argument in (*arguments.given, *named):
            for item in self._reader.items(argument):
                yield from (self._reader.guard(item, origin), *self._in_named_group(item))

    def _in_named_group(self, name: CodeSpan) -> list[Guard]:
        """The middleware that Laravel's kernel lists under this name."""
        is_php = self._reader.file(name.path).forms is PHP
        return self._named_groups.get(self._reader.source(name).strip("'\""), []) if is_php else []

    @cached_property
    def _named_groups(self) -> dict[str, list[Guard]]:
        reader, groups = self._reader, dict[str, list[Guard]]()
        for path in reader.project.files_with("middlewareGroups"):
            text = reader.file(path).code.text if reader.project.types[path] == "php" else ""
            if (
                field := compiled(r"protected \$middlewareGroups\s*+=").search(text)
            ) and not is_test(path):
                for name, listed in reader.sorted_out(
                    [reader.value_at(path, field.end())]
                ).named.items():
                    groups[name] = [reader.guard(each, "group") for each in reader.items(listed)]
        return groups

    def named_guards(self, path: str, link: Link, origin: Origin) -> Iterator[Guard]:
        """Those of a call such as `middleware('auth', 'verified')`, one for each name."""
        reader, whole = self._reader, CodeSpan(path, link.at, link.end)
        if link.name == "can":
            yield reader.guard(whole, origin)
            return
        for argument in reader.arguments(path, link).given[link.name.endswith("For") :]:
            for item in reader.items(argument):
                guard = reader.guard(item, origin, f"middleware({reader.written(item)})")
                name = re.escape(reader.written(item).strip("'\"").partition(":")[0])
                if named := re.search(r"(\w+)::class", guard.text):
                    # An alias mostly starts as its class does, as auth and Authenticate.
                    name = rf"(?i:{named[1][:4]}[\w.]*)"
                is_lifted = link.name.startswith("withoutMiddleware")
                yield guard._replace(lifts=rf"(?<![\w.]){name}(?![\w.])") if is_lifted else guard
                for each in self._in_named_group(item):
                    yield each._replace(lifts=re.escape(each.text) * is_lifted)

    def read_call(self, path: str, links: Sequence[Link], index: int, may_mount: bool) -> None:
        """Note what a call does to its router, if it groups, mounts or guards."""
        link, framework = links[index], self._framework_of(path)
        if link.name in framework.groups | framework.layers:
            self.receiver(path, links, index)
            self._value(path, links, index)
        if link.name in framework.mounts and self._read_mount(path, links, index, may_mount):
            self.mounts.add((path, link.at))
        elif index and link.name == "all" and self._passes_on(path, link):
            self._read_middleware(path, links, index)
            self.mounts.add((path, link.at))
        elif index and link.name in framework.middleware | framework.wrappers:
            is_of_route = any(each.name in framework.verbs for each in links[:index])
            if not (is_of_route and "returns-route" in framework.traits):
                self._read_middleware(path, links, index)

    def _passes_on(self, path: str, link: Link) -> bool:
        """Whether Express's `all` is given only middleware, which takes a third parameter."""
        reader = self._reader
        links = next(
            (reader.chain_of(each) for each in reader.arguments(path, link).given[-1:]), ()
        )
        found = reader.meaning(path, links[-1]) if links else None
        if not isinstance(found, Found) or reader.file(path).forms is not JAVASCRIPT:
            return False
        function = found.definitions[0]
        file = reader.file(function.path)
        return (
            len(file.signature(function.definition).parameters) == 3
            and "next()" in file.code.text[slice(*file.extent(function.definition))]
        )

    def _read_mount(self, path: str, links: Sequence[Link], index: int, is_real: bool) -> bool:
        reader, link, framework = self._reader, links[index], self._framework_of(path)
        given, named = reader.arguments(path, link)
        takes_blocks = link.name in framework.blocks
        candidates = [*given, *(named[key] for key in ("router", "app") if key in named)]
        mounted = [(each, self._mounted(each, takes_blocks)) for each in candidates]
        children = [child for _, some in mounted for child in some]
        if not children:
            return False
        first = next(number for number, (_, some) in enumerate(mounted) if some)
        is_python = reader.file(path).forms is PYTHON
        prefixes, rest = self._prefixes(
            CallArguments(given[:first], named),
            takes_any=link.name != "use" or self._is_setting(given[0]),
        )
        guards = tuple(self.guards_in(CallArguments([] if is_python else rest, named), "group"))
        if "keeps-prefix" in framework.traits and link.name != "Mount":
            prefixes = ("",)
        parents = () if link.name == "ListenAndServe" else tuple(self.receiver(path, links, index))
        replaces = "prefix-replaces" in framework.traits and prefixes != ("",)
        served = [each for each in children if is_real or each.node.path == path]
        self._mount_all(
            served,
            _Edge(parents, prefixes, guards, replaces, None, is_python and link.name == "mount"),
        )
        return True

    def _is_setting(self, span: CodeSpan) -> bool:
        """Whether a name whose value is unknown may be a path, and is not surely middleware."""
        links = self._reader.chain_of(span)
        held = (
            self._reader.meaning(span.path, links[0])
            if len(links) == 1 and links[0].opener < 0
            else None
        )
        return (isinstance(held, Variable) and not self._reader.values(held)) or bool(
            re.search(r"(?i)(?:path|prefix|url|base|root)\W*\Z", self._reader.masked(span))
        )

    def _mount_all(self, children: Sequence[Reached], edge: _Edge) -> bool:
        for child in children:
            prefixes = tuple(each + child.prefix for each in edge.prefixes)
            self._add_edge(
                child.node, edge._replace(prefixes=prefixes, guards=edge.guards + child.guards)
            )
        return bool(children)

    def _add_edge(self, node: Node, edge: _Edge) -> None:
        if node.kind == "region" and node not in self._edges:
            insort(self._regions.setdefault(node.path, []), node, key=_outer_first)
        self._edges.setdefault(node, []).append(edge)

    def mount_region(self, region: CodeSpan, at: Position | None, prefixes: Sequence[str]) -> None:
        """Serve the routes in some code under those at a position, or else at the root."""
        parents = (Reached(Node(*at, "loose")),) if at else ()
        self._add_edge(_region(region), _Edge(parents, tuple(prefixes), ()))

    def serve(self, span: CodeSpan) -> None:
        """Note that the routers or routes which this gives are an application's root."""
        if self._mount_all(self._mounted(span, False, in_include=True), _Edge((), ("",), ())):
            self._served.add(platform_of(self._reader.project.types[span.path]))

    def _mounted(
        self, span: CodeSpan, takes_blocks: bool, steps: int = 0, in_include: bool = False
    ) -> list[Reached]:
        """The routers, and the regions of code with routes, that an argument gives."""
        key = span, takes_blocks, in_include
        if key not in self._given:
            self._given[key] = []  # a cycle gives nothing
            self._given[key] = self._read_mounted(span, takes_blocks, steps, in_include)
        return self._given[key]

    def _read_mounted(
        self, span: CodeSpan, takes_blocks: bool, steps: int, in_include: bool
    ) -> list[Reached]:
        reader, path = self._reader, span.path
        if steps > MOST_STEPS or span.start >= span.end:
            return []

        def each_of(spans: Iterable[CodeSpan], in_include: bool = in_include) -> list[Reached]:
            found = (self._mounted(each, takes_blocks, steps + 1, in_include) for each in spans)
            return list(dict.fromkeys(each for some in found for each in some))

        if reader.is_inline(span):
            return [Reached(_region(span))] if takes_blocks else []
        if reader.file(path).forms is PHP:
            return [Reached(_region(each)) for each in self.php_file(span)]
        if (listed := reader.listed(span)) is not None:
            is_named = reader.masked(span).startswith("(") and in_include  # a list and its name
            return each_of(listed[:1] if is_named else listed)
        if len(parts := reader.parts(span)) > 1:
            return each_of(parts)
        if not (links := reader.chain_of(span)):
            return each_of(self._url_patterns(span)) if in_include else []
        last, framework = links[-1], self._framework_of(path)
        found = [
            each for each in self._of(span) if each.node.kind == "made" or each.node in self._typed
        ]
        found = [each for each in found if not (steps and each.positions)]
        if found:
            return found
        if "no-receiver" in framework.traits and last.opener >= 0 and last.name in framework.verbs:
            return [Reached(_region(span))]
        meaning = (
            reader.resolver.ending_at(path, last.end, 0)
            if last.name == "require"
            else reader.meaning(path, last)
        )
        if isinstance(meaning, Module) and reader.file(path).forms is PYTHON:
            meaning = reader.resolver.member(path, meaning, "urlpatterns", "value")
        if isinstance(meaning, Variable) and (last.opener < 0 or last.name == "require"):
            # A parameter far from the mount may hold what quite another call has passed.
            return each_of(v.span for v in reader.values(meaning) if not (steps and v.is_argument))
        function = meaning.definitions[0] if isinstance(meaning, Found) else None
        if last.opener < 0 or last.name == "require":
            if not (function and takes_blocks):
                return []
            return [
                Reached(
                    _region(
                        CodeSpan(function.path, *reader.file(function.path).extent(function[1]))
                    )
                )
            ]
        given = reader.arguments(path, last).given
        if last.name == "include":
            return each_of(given[:1], in_include=True)
        if (
            function
            and not is_type(function.definition)
            and (found := each_of(reader.returned_by(function)))
        ):
            return found
        return self._wrapped(span, last, each_of(given))

    def _wrapped(self, span: CodeSpan, call: Link, inner: list[Reached]) -> list[Reached]:
        """The routers inside a call, with the call added as their guard.

        A call around a router guards it. A function that is given one may only add routes.
        """
        reader, forms = self._reader, self._reader.file(span.path).forms
        if call.name == "StripPrefix":
            prefix = reader.texts(reader.arguments(span.path, call).given[0])[0] if inner else ""
            return [each._replace(prefix=prefix + each.prefix) for each in inner]
        if forms not in (GO, JAVASCRIPT) or compiled(INERT).fullmatch(call.name):
            return inner
        guard = reader.guard(span._replace(end=call.opener), "group")
        return [each._replace(guards=(guard, *each.guards)) for each in inner]

    def _url_patterns(self, span: CodeSpan) -> Iterator[CodeSpan]:
        """The values of `urlpatterns` in the Django module that a string names."""
        reader = self._reader
        for text in reader.texts(span):
            module = reader.project.module(text, reader.file(span.path))
            found = reader.resolver.member(span.path, module, "urlpatterns", "value")
            if isinstance(found, Variable):
                yield from (value.span for value in reader.values(found))

    def php_file(self, span: CodeSpan) -> Iterator[CodeSpan]:
        """The file that an expression such as `__DIR__.'/auth.php'` names."""
        project = self._reader.project
        if name := re.search(r"""["'][./]*([\w/.-]+\.php)["']""", self._reader.source(span)):
            found = [path for path in project.types if f"/{path}".endswith(f"/{name[1]}")]
            beside = f"{span.path.rpartition('/')[0]}/{name[1]}"
            for path in [beside] if beside in found else found[:1] * (len(found) == 1):
                yield CodeSpan(path, 0, len(project.document(path).text))

    def _read_middleware(self, path: str, links: Sequence[Link], index: int) -> None:
        reader, link, framework = self._reader, links[index], self._framework_of(path)
        arguments, scopes = reader.arguments(path, link), tuple[str, ...]([""])
        is_ordered = link.name not in framework.wrappers
        if not is_ordered:
            guard = reader.guard(CodeSpan(path, link.at, link.end), "group")
            guards = [guard._replace(lifts=framework.lifted_by(link.name))]
        elif link.name == "addHook":
            guards = list(self.guards_in(CallArguments(arguments.given[1:], {}), "group"))
        else:
            is_path = bool(arguments.given[1:]) and self._is_setting(arguments.given[0])
            scopes, rest = self._prefixes(arguments, takes_any=is_path)
            guards = list(self.guards_in(CallArguments(rest, {}), "group"))
        if link.name == "all" and not all(each.endswith("*") or not each for each in scopes):
            scopes = tuple(each + "$" * bool(each) for each in scopes)
        for reached in self.receiver(path, links, index):
            is_anywhere = "any-order" in framework.traits and reached.node in self._apps
            added = (
                _Middleware(g, reached.positions, is_ordered and not is_anywhere, s)
                for g in guards
                for s in scopes
            )
            self._middleware.setdefault(reached.node, []).extend(added)

    def add_hook(self, path: str, links: Sequence[Link], guards: Iterable[Guard]) -> None:
        for reached in self.receiver(path, links, len(links) - 1):
            added = (_Middleware(guard, reached.positions, False, "") for guard in guards)
            self._middleware.setdefault(reached.node, []).extend(added)

    def _around(self, node: Node) -> Node | None:
        """The innermost mounted region that holds it."""
        regions = self._regions.get(node.path, []) if not node.name else []
        before = range(bisect_right(regions, (node.start, 0), key=_outer_first))
        around = (regions[number] for number in reversed(before))
        return next((each for each in around if node.start < each.end and each != node), None)

    def is_mounted(self, node: Node) -> bool:
        return self._around(node) is not None

    def mountings(self, reached: Reached, depth: int = 0) -> list[Mounting]:
        """Each way in which a route on this router is served."""
        node = reached.node
        edges = self._edges.get(node) or self._edges.get(self._around(node) or node, [])
        edges = [
            e for e in edges if not (e.after and self._precedes((e.after,), reached.positions))
        ]
        if node.kind == "made" and node not in self._edges:
            edges = []
        own, found = self._own.get(node, _Edge((), ("",), ())), []
        for edge in list[_Edge | None](edges) or [None]:
            above = self._through(edge, depth) if edge else [self._unmounted(node)]
            for mounting in above:
                for prefix in ("",) if edge and edge.replaces else own.prefixes:
                    found.append(self._guarded(mounting.under(prefix, own.guards), reached))
        return list(dict.fromkeys(found))[:_MOST_MOUNTINGS]

    def _unmounted(self, node: Node) -> Mounting:
        """How a router that nothing mounts is served: at the root, as a rule.

        Its prefix is unknown if it may be a part of some application that is here.
        """
        platform = platform_of(self._reader.project.types[node.path])
        if platform == "php":
            return Mounting("/api" if node.path.endswith("routes/api.php") else "")
        is_root = node in self._apps or node.name == "http"
        return Mounting(is_known=is_root or platform not in self._served)

    def _through(self, edge: _Edge, depth: int) -> list[Mounting]:
        if edge not in self._mountings:
            self._mountings[edge] = [Mounting(is_known=False)]  # for a cycle
            if depth < _MOST_NESTED:
                above = [m for each in edge.parents for m in self.mountings(each, depth + 1)]
                self._mountings[edge] = [
                    (mounting._replace(guards=()) if edge.is_apart else mounting).under(
                        prefix, edge.guards
                    )
                    for mounting in above or [Mounting()]
                    for prefix in edge.prefixes
                ]
        return self._mountings[edge]

    def _guarded(self, mounting: Mounting, reached: Reached) -> Mounting:
        for guard, positions, is_ordered, scope in self._middleware.get(reached.node, ()):
            if is_ordered and not self._precedes(positions, reached.positions, reached.node):
                continue
            is_sure = not any(self._is_in_a_branch(each, reached.positions) for each in positions)
            guard = guard._replace(is_conditional=guard.is_conditional or not is_sure)
            if scope.strip("/*"):
                is_exact = "star-scopes" in self._framework_of(guard.path).traits
                paths = _pattern(mounting.under(scope).prefix, is_exact)
                mounting = mounting._replace(scoped=(*mounting.scoped, (paths, guard)))
            else:
                mounting = mounting.under("", [guard])
        return mounting

    def _precedes(
        self, first: Sequence[Position], second: Sequence[Position], node: Node | None = None
    ) -> bool:
        """Whether one thing surely runs before another, given the calls that lead to each."""
        for one in first:
            for other in second:
                if one != other and self._scope(one) == self._scope(other):
                    return one[1] < other[1]
        # What stands beside the router's making has run before other code gets the router.
        return node is not None and self._scope(first[-1]) == self._scope(node[:2])

    def _scope(self, position: Position) -> object:
        file = self._reader.file(position[0])
        scopes = file.scopes_at(position[1])
        return position[0], next((s for s in scopes if s and s.kind == "function"), None)

    def _is_in_a_branch(self, position: Position, others: Sequence[Position] = ()) -> bool:
        """Whether it is under a condition that the others are not under."""
        (path, offset), file = position, self._reader.file(position[0])
        code, line = file.code, self._reader.line_of(*position)
        start, inside = file.document.offset_of(line, 0), [at for p, at in others if p == path]
        if compiled(r"\s*+(?:if|else)\b|[^\n(]*?(?:&&|\s\?\s)").match(code.text, start, offset):
            return True
        above = file.document.code_lines[max(0, line - 2)].strip() if line > 1 else ""
        if re.fullmatch(r"\}?\s*(?:(?:else )?if ?\(.*\)|else)", above):  # a branch with no braces
            return True
        block = code.enclosing(offset)
        while block >= 0 and not any(block < at < code.after(block) for at in inside):
            header = code.text[code.text.rfind("\n", 0, code.previous(block)) + 1 : block]
            if code.text[block] == "{" and re.match(r"\W*(?:if|else|switch|match)\b", header):
                return True
            block = code.enclosing(block)
        return False


def _region(span: CodeSpan) -> Node:
    return Node(span.path, span.start, "region", span.end)


def _outer_first(region: Node) -> tuple[int, int]:
    return region.start, -region.end


def _is_unknown(text: str) -> bool:
    return re.fullmatch(rf"{UNKNOWN_PART}\$\{{.*\}}", text, re.DOTALL) is not None


def _pattern(path: str, is_exact: bool) -> str:
    """A regular expression for the paths that middleware is set on.

    Express takes a prefix, and Hono needs a star.
    """
    path, is_exact = path.removesuffix("$"), is_exact or path.endswith("$")
    path, has_star = "/" + path.strip("/").removesuffix("*").rstrip("/"), path.endswith("*")
    parts = (r"[^/]+" if each.startswith(":") else re.escape(each) for each in path.split("/"))
    return "/".join(parts) + (r"/?\Z" if is_exact and not has_star else r"(?:/|\Z)")


def plain_path(text: str) -> str:
    """Turn a path that is a regular expression into a plain one, its named groups as parameters."""
    named = re.sub(r"\(\?P<(\w+)>(?:[^()]|\([^()]*\))*\)", r"<\1>", text)
    return named.removeprefix("^").removesuffix("$").replace("\\.", ".").replace("/?", "/")
