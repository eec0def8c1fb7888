"""Routes that are declared by a call on a router, such as `app.get("/users", list_users)`."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from semchan.audit.routes.frameworks import (
    HANDLER_KEYS,
    LARAVEL_ACTIONS,
    METHOD_KEYS,
    PATH_KEYS,
    VIEW_SET_ACTIONS,
    Framework,
)
from semchan.audit.routes.handlers import Handlers, applies_to
from semchan.audit.routes.reading import CallArguments, CodeReader, Link
from semchan.audit.routes.route import ANY, UNKNOWN_PART, VERBS, CodeSpan, Guard, Handler, Route
from semchan.audit.routes.routers import Reached, Routers, plain_path
from semchan.names.declarations import is_type
from semchan.names.languages import JAVASCRIPT, PHP, PYTHON, RUST
from semchan.names.meanings import Variable
from semchan.text.words import singular


class Served(NamedTuple):
    """A route before its router's prefix and guards."""

    method: str
    path: str
    handler: Handler
    guards: tuple[Guard, ...] = ()


class RouteCall(NamedTuple):
    path: str
    links: Sequence[Link]
    number: int
    framework: Framework

    @property
    def link(self) -> Link:
        return self.links[self.number]


class CallReader:
    def __init__(self, reader: CodeReader, routers: Routers, handlers: Handlers) -> None:
        self._reader = reader
        self._routers = routers
        self._handlers = handlers

    def routes(self, call: RouteCall, is_matched: bool) -> Iterator[Route]:
        """The routes that one call declares.

        Many things have a `get`, so the receiver must be a router or a pattern must match.
        """
        path, links, index, framework = call
        routers, link = self._routers, call.link
        receivers = routers.receiver(path, links, index)
        is_plain = "no-receiver" in framework.traits and links[0].name in (
            link.name,
            "Route",
            "Volt",
        )
        is_plain &= link.name not in framework.resources or bool(index)
        if not (is_matched or is_plain or any(routers.is_router(each.node) for each in receivers)):
            return
        declared = CodeSpan(path, link.at, link.at + len(link.name))
        following = self._following(call)
        extent = CodeSpan(path, link.at, following[-1].end if following else link.end)
        for reached in receivers:
            read = self._resource if link.name in framework.resources else self._served
            for each, mounting in product(list(read(call, reached)), routers.mountings(reached)):
                own = (*each.guards, *self._trailing_guards(call))
                if link.name == "add_route":  # Starlette's own, which has no dependencies
                    mounting = mounting._replace(guards=())
                yield mounting.route(each.method, each.path, each.handler, own, declared, extent)

    def of_any_call(self, matched: CodeSpan) -> tuple[Handler | None, list[Guard]]:
        """The handler and middleware of a call that no framework's words describe."""
        reader, code = self._reader, self._reader.file(matched.path).code
        opener = code.text.find("(", matched.start, matched.end + 1)
        link = Link("", opener, opener, opener)
        arguments = reader.arguments(matched.path, link)
        named = [
            each for each in arguments.given if not re.match(r"\w?[\"'`:]", reader.masked(each))
        ]
        named = [each for each in named if not reader.methods(each)]
        if keyed := arguments.first_of(HANDLER_KEYS):
            named.append(keyed)
        if not named:
            return None, []
        # Middleware comes before the handler, except in Python.
        is_python = reader.file(matched.path).forms is PYTHON
        handler = self._handlers.of_expression(named[0 if is_python and not keyed else -1], {})
        middleware = CallArguments([] if is_python else named[:-1], arguments.named)
        return handler, list(self._routers.guards_in(middleware, "route"))

    def _following(self, call: RouteCall) -> Sequence[Link]:
        """The calls that say more about this route."""
        return call.links[call.number + 1 :] if "returns-route" in call.framework.traits else ()

    def _trailing_guards(self, call: RouteCall) -> Iterator[Guard]:
        for link in self._following(call):
            if link.name in call.framework.guard_groups:
                yield from self._routers.named_guards(call.path, link, "route")
            elif link.name in call.framework.wrappers:
                guard = self._reader.guard(CodeSpan(call.path, link.at, link.end), "route")
                yield guard._replace(lifts=call.framework.lifted_by(link.name))

    def _served(self, call: RouteCall, reached: Reached) -> Iterator[Served]:
        reader, path, framework = self._reader, call.path, call.framework
        arguments = reader.arguments(path, call.link)
        methods, given = self._methods(call, arguments)
        if call.link.name == "add_resource":
            paths, given = [text for each in given[1:] for text in reader.texts(each)], given[:1]
        else:
            paths, given = self._paths(call, reached, CallArguments(given, arguments.named))
        if reader.file(path).forms is RUST and given and call.link.name == "route":
            yield from (each._replace(path=p) for each in self._by_verb(given[0]) for p in paths)
            return
        given = [each for argument in given for each in self._spread(argument)]
        if call.link.name == "add_url_rule":  # the name of its endpoint comes before the view
            keyed = {key: value for key, value in arguments.named.items() if key != "endpoint"}
            given, arguments = given[-1:], arguments._replace(named=keyed)
        written = arguments.first_of(HANDLER_KEYS)
        if not written and given:
            written = given.pop(0 if "handler-first" in framework.traits else -1)
        if call.link.name == "MapHub":
            written = CodeSpan(path, call.link.at, call.link.opener)
        if not written or not paths:
            return
        handler = self._handlers.of_expression(written, self._routers.settings_of(reached.node))
        takes_middleware = "get-by-default" not in framework.traits and not framework.resources
        middleware = CallArguments(given if takes_middleware else [], arguments.named)
        guards = tuple(self._routers.guards_in(middleware, "route"))
        for text in paths:
            named = re.fullmatch(r"([A-Z]{3,7}) +(.*)", text)  # as in net/http's "GET /users"
            text = (named[2] if named else text).removesuffix("{$}")
            for method, own in self.by_method(
                handler, [named[1]] if named else methods, written, framework
            ):
                yield Served(method, text, own, guards)

    def _spread(self, argument: CodeSpan) -> list[CodeSpan]:
        """The items of a JavaScript argument, since Express takes lists of handlers."""
        is_javascript = self._reader.file(argument.path).forms is JAVASCRIPT
        return self._reader.items(argument) if is_javascript else [argument]

    def by_method(
        self, handler: Handler, methods: Sequence[str], written: CodeSpan, framework: Framework
    ) -> list[tuple[str, Handler]]:
        """Pair each HTTP method with its handler. A class gives one for each of its methods."""
        if handler.definition and is_type(handler.definition.definition):
            pairs = re.search(
                r"as_view\(\s*(?:actions\s*=\s*)?\{([^}]*)", self._reader.source(written)
            )
            named = re.findall(r"""(\w+)["']\s*:\s*["'](\w+)""", pairs[1] if pairs else "")
            every = self._handlers.by_method(handler, {verb.upper(): name for verb, name in named})
            return [each for each in every if not methods or each[0] in (*methods, ANY)]
        default = "GET" if "get-by-default" in framework.traits else ANY
        return [
            (each, handler) for each in methods or self._handlers.methods_of(handler) or [default]
        ]

    def _methods(
        self, call: RouteCall, arguments: CallArguments
    ) -> tuple[list[str], list[CodeSpan]]:
        """The route's methods, and the arguments that are not those."""
        reader, given = self._reader, arguments.given
        if method := call.framework.verbs.get(call.link.name):
            return [method], given
        if listed := arguments.first_of(METHOD_KEYS):
            return reader.methods(listed) or [ANY], given
        if call.link.name == "on" and given[2:]:  # Hono takes any word for a method
            return [each.upper() for each in reader.words(given[0])], given[1:]
        for argument in given[:2] if given[2:] else ():
            if methods := reader.methods(argument):
                return methods, [each for each in given if each != argument]
        said = (
            reader.arguments(call.path, each).given for each in call.links if each.name == "Methods"
        )
        return [method for some in said for each in some for method in reader.methods(each)], given

    def _paths(
        self, call: RouteCall, reached: Reached, arguments: CallArguments
    ) -> tuple[list[str], list[CodeSpan]]:
        """The route's paths, and the other arguments."""
        reader, given = self._reader, arguments.given
        if named := arguments.first_of(PATH_KEYS):
            return reader.texts(named), given
        is_function = not given or reader.is_inline(given[0])
        texts = [] if is_function else reader.texts(given[0])
        is_text = any(not each.startswith(UNKNOWN_PART) or "/" in each for each in texts)
        if not is_text and (
            reached.node in self._routers.paths
            or (call.link.name.startswith("Handler") and call.number > 1)
        ):
            return [""], given
        earlier = call.links[call.number - 1] if call.number > 1 else None
        if (
            not is_text
            and earlier
            and earlier.name in call.framework.verbs
            and "star-scopes" in call.framework.traits
        ):
            # In Hono's `get("/a", f).post(g)`, the second is for the same path.
            before = call._replace(number=call.number - 1)
            _, rest = self._methods(before, reader.arguments(call.path, earlier))
            return self._paths(before, reached, CallArguments(rest[:2], {}))[0], given
        return list(map(plain_path, texts)), given[1:]

    def _by_verb(self, span: CodeSpan) -> list[Served]:
        """The routes in a Rust chain of calls.

        Examples are `get(list).post(create).layer(auth)` and `web::get().to(list)`.
        """
        reader, path = self._reader, span.path
        held = reader.held_by(span)
        span = held[0].span if len(held) == 1 else span
        found, method, waiting = list[Served](), ANY, list[Guard]()
        for link in (each for each in reader.chain_of(span) if each.opener >= 0):
            given = reader.arguments(span.path, link).given
            verb = link.name.removesuffix("_service").upper()
            if verb in (*VERBS, ANY):
                method = verb
            if given and verb in (*VERBS, ANY, "TO"):
                handler = self._handlers.of_expression(given[-1], {})
                found.append(Served(method, "", handler, tuple(waiting)))
            elif given and link.name in ("layer", "route_layer", "wrap", "guard"):
                guard = reader.guard(given[0], "route")
                found = [each._replace(guards=(guard, *each.guards)) for each in found]
                waiting += [guard] * (link.name == "guard")
        return found or [Served(ANY, "", Handler(reader.written(CodeSpan(path, *span[1:]))))]

    def _resource(self, call: RouteCall, reached: Reached) -> Iterator[Served]:
        reader = self._reader
        given, named = reader.arguments(call.path, call.link)
        given = [*given, *(named[key] for key in ("prefix", "viewset") if key in named)]
        if len(given) < 2:
            return
        for name in reader.texts(given[0]):
            if reader.file(call.path).forms is PHP:
                yield from self._laravel_resource(call, reached, name, given[1], named)
            else:
                handler = self._handlers.of_expression(given[1], {})
                has_slash = "trailing_slash" not in self._routers.settings_of(reached.node)
                yield from self._view_set(plain_path(name), handler, has_slash)

    def _laravel_resource(
        self,
        call: RouteCall,
        reached: Reached,
        name: str,
        written: CodeSpan,
        options: dict[str, CodeSpan],
    ) -> Iterator[Served]:
        reader, source = self._reader, self._reader.source(written)
        settings, owner = (
            self._routers.settings_of(reached.node),
            source.removesuffix("::class").strip("'\""),
        )
        controller = self._handlers.php_class(written, owner, settings, "::class" not in source)
        options = options | {
            each.name: CodeSpan(call.path, each.opener, each.end) for each in self._following(call)
        }
        limits = [
            reader.words(options[key]) if key in options else None for key in ("only", "except")
        ]
        *parents, own = name.split(".")
        above = "".join(f"{each}/{_parameter(each)}/" for each in parents)
        for action, method, is_item, tail in LARAVEL_ACTIONS:
            if applies_to(action, *limits) and not (tail and call.link.name == "apiResource"):
                start = own if is_item and "shallow" in options else above + own
                path = "/".join(filter(None, [start, _parameter(own) * is_item, tail]))
                guards = (
                    guard
                    for link in self._following(call)
                    if link.name.endswith("iddlewareFor")
                    for actions in reader.arguments(call.path, link).given[:1]
                    if action in reader.words(actions)
                    for guard in self._routers.named_guards(call.path, link, "route")
                )
                handler = self._handlers.of_php_action(controller, owner, action)
                yield Served(method, path, handler, tuple(guards))

    def _view_set(self, prefix: str, handler: Handler, has_slash: bool) -> Iterator[Served]:
        reader, handlers, view = self._reader, self._handlers, handler.definition
        if not view or not is_type(view.definition):
            yield Served(ANY, prefix, Handler(handler.name))
            return
        actions = handlers.actions_of(view, with_own=True)
        rows = [each for each in VIEW_SET_ACTIONS if each[0] in actions]
        seen: set[str] = set()
        for path, part in (view, *reader.resolver.own_ancestors(view)):
            for method in reader.file(path).children(part):
                for each in reader.annotations(path, method) if method.name not in seen else ():
                    if each.name == "action":
                        named = reader.arguments(path, each.links[-1]).named
                        verbs = reader.methods(named["methods"]) if "methods" in named else ["GET"]
                        is_item = "detail" in named and reader.source(named["detail"]) == "True"
                        tail = (
                            reader.texts(named["url_path"])[0]
                            if "url_path" in named
                            else method.name
                        )
                        rows += [
                            (method.name, verb, is_item, plain_path(tail))
                            for verb in verbs or [ANY]
                        ]
                    elif len(each.links) == 3 and each.links[1].name == "mapping":
                        mapped = [row for row in rows if row[0] == each.links[0].name][:1]
                        rows += [(method.name, each.name.upper(), *row[2:]) for row in mapped]
                seen.add(method.name)
        field = reader.resolver.find(view, "lookup_field", "value")
        values = reader.values(field) if isinstance(field, Variable) else []
        key = reader.texts(values[0].span)[0] if values else "pk"
        foreign = [each for each in reader.resolver.ancestors(view) if isinstance(each, str)]
        if not rows or "" in foreign or not any(each.endswith("ViewSet") for each in foreign):
            rows.append(("", ANY, False, ""))  # a base that is not known may serve more
        for name, verb, is_item, tail in rows:
            path = "/".join(filter(None, [prefix.strip("/"), f"<{key}>" * is_item, tail]))
            yield Served(verb, path + "/" * has_slash, handlers.of_action(view, name))


def _parameter(resource: str) -> str:
    return f"{{{singular(resource.rpartition('/')[2]).replace('-', '_')}}}"
