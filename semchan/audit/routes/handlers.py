"""Find the handler that a route names, and the guards that stand on it and on its class."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import takewhile

from semchan.audit.routes.frameworks import (
    INERT,
    METHOD_DECORATORS,
    PLAIN_VIEWS,
    VIEW_GUARDS,
    VIEW_METHODS,
    VIEW_SET_ACTIONS,
    VIEW_SET_WORDS,
    Framework,
)
from semchan.audit.routes.reading import MOST_STEPS, Annotation, CodeReader, Link
from semchan.audit.routes.route import ANY, VERBS, CodeSpan, Guard, Handler, Origin
from semchan.names.declarations import dotted, is_type
from semchan.names.languages import PHP, PYTHON, RUST, forms_of
from semchan.names.meanings import Defined, Found, Instance, Meaning, Variable
from semchan.text.regex_parts import compiled

# These give the handler that they are asked of.
_SAME_HANDLER = ("as_view", "bind", "ServeHTTP", "as_asgi")
_CALLED_FOR_A_TYPE = ("__invoke", "ServeHTTP", "__call__")
# A class-based view runs these before any of its methods.
_BEFORE_A_VIEW = ("dispatch", "dispatch_request", "initial", "prepare")
_DEPENDENCY = r"\b(?:Depends|Security)(?=\()"
_DEEPEST_DEPENDENCY = 3
_PERMITS_ALL = r'permitAll|isAnonymous|"true"'


class Handlers:
    def __init__(self, reader: CodeReader, framework_of: Callable[[str], Framework]) -> None:
        self.own_routes: set[str] = set()
        """The application's own annotations that declare a route, and so guard nothing."""
        self._framework_of = framework_of
        self._reader = reader
        self._resolver = reader.resolver
        self._known: dict[CodeSpan, Handler] = {}
        self._defaults = cache(self._default_permissions)

    def of_expression(
        self, span: CodeSpan, settings: dict[str, CodeSpan], steps: int = 0
    ) -> Handler:
        """The handler that an expression leads to, with the calls around it as its guards.

        Its definition may be a class.
        """
        reader = self._reader
        if reader.is_inline(span):
            return Handler(code=span)
        if steps and span not in self._known:  # many routes may lead to one variable
            self._known[span] = Handler(reader.written(span))
            self._known[span] = self._of_expression(span, settings, steps)
        return self._known[span] if steps else self._of_expression(span, settings, steps)

    def _of_expression(self, span: CodeSpan, settings: dict[str, CodeSpan], steps: int) -> Handler:
        reader, path = self._reader, span.path
        if reader.file(path).forms is PHP:
            return self._of_php(span, settings)
        links = reader.links(*span[:2])
        links = tuple(each for each in links if each.end <= span.end)
        if not links or steps > MOST_STEPS:
            return Handler(reader.written(span))
        rest = span._replace(start=links[-1].end)
        if reader.masked(rest).startswith("("):  # as in `needs("admin")(view)`
            call = Link("", rest.start, rest.start, rest.end)
            return self._unwrapped(span, call, steps) or Handler(reader.written(span))
        if links[1:] and links[-1].name in (*_SAME_HANDLER, "layer"):
            handler = self.of_expression(span._replace(end=links[-2].end), settings, steps + 1)
            given, named = reader.arguments(path, links[-1])
            guards = [reader.guard(each, "route") for each in given if links[-1].name == "layer"]
            for key in sorted(VIEW_GUARDS & named.keys()):
                guards.append(
                    reader.guard(named[key], "route", f"{key}={reader.written(named[key])}")
                )
            return handler._replace(guards=(*guards, *handler.guards))
        last, name = links[-1], ".".join(each.name for each in links)
        meaning = reader.meaning(path, last)
        inner = self._unwrapped(span, last, steps) if last.opener >= 0 else None
        if inner and (inner.is_known or not isinstance(meaning, Found)):
            return inner
        if isinstance(meaning, Variable) and len(values := reader.values(meaning)) == 1:
            held = self.of_expression(values[0].span, settings, steps + 1)
            if held.is_known:
                return held if held.name else held._replace(name=name)
        return self.of_meaning(self._resolver.value_of(meaning), name)

    def _unwrapped(self, span: CodeSpan, call: Link, steps: int) -> Handler | None:
        reader = self._reader
        given = reader.arguments(span.path, call).given
        ordered = given if reader.file(span.path).forms is PYTHON else given[::-1]
        named = [each for each in ordered if reader.is_inline(each) or reader.links(*each[:2])]
        inner = [(each, self.of_expression(each, {}, steps + 1)) for each in named[:4]]
        known = (pair for pair in inner if pair[1].code or self._is_view(pair[1]))
        if not (pair := next(known, inner[0] if len(given) == len(inner) == 1 else None)):
            return None
        argument, handler = pair
        if compiled(INERT).fullmatch(call.name):
            return handler
        text = reader.written(span._replace(end=call.opener))
        if others := [reader.written(each) for each in given if each != argument]:
            text += f"({', '.join(others)})"
        return handler._replace(guards=(reader.guard(span, "route", text), *handler.guards))

    def _is_view(self, handler: Handler) -> bool:
        return bool(
            handler.definition and self._reader.file(handler.definition.path).forms is PYTHON
        )

    def of_meaning(self, meaning: Meaning, name: str) -> Handler:
        found = meaning.type if isinstance(meaning, Instance) else None
        if isinstance(meaning, Found) and len({each.path for each in meaning.definitions}) == 1:
            found = meaning.definitions[-1]
        if not found:
            return Handler(name)
        if not is_type(found.definition):
            owner = self._resolver.owner_of(found)
            is_abstract = owner and owner.definition.kind in ("interface", "trait")
            return (
                Handler(name)
                if is_abstract and not self._has_body(found)
                else self.of_function(found)
            )
        for method in _CALLED_FOR_A_TYPE:
            if isinstance(called := self._resolver.find(found, method, "call"), Found):
                return self.of_function(called.definitions[0], found)
        is_view = self._reader.file(found.path).forms is PYTHON
        return Handler(found.definition.symbol, found) if is_view else Handler(name)

    def _has_body(self, function: Defined) -> bool:
        return function.definition.line < function.definition.end_line

    def of_function(
        self, function: Defined, owner: Defined | None = None, after: int = -1
    ) -> Handler:
        """Make a handler of a function, with the guards on it.

        Only decorators `after` that offset count: one above a route's own does not wrap it.
        """
        reader, (path, definition) = self._reader, function
        document = reader.project.document(path)
        symbol = (
            definition.symbol
            if definition.kind != "handler" or definition.name.isidentifier()
            else ""
        )
        end = document.offset_of(definition.end_line + 1, 0) - 1
        if not forms_of(document.language):
            return Handler(
                symbol, function, CodeSpan(path, document.offset_of(definition.start_line, 0), end)
            )
        file = reader.file(path)
        # Its own name guards nothing, so its code starts after that.
        start = file.name_at(definition) + len(definition.name) * bool(symbol)
        guards = [*self.annotated(function, "handler", after), *self._in_signature(function)]
        if file.forms is PHP and (owner := owner or self._resolver.owner_of(function)):
            guards = [*self._of_php_controller(owner, definition.name), *guards]
        if file.forms is PYTHON and any(
            a.name == "api_view" for a in reader.annotations(*function)
        ):
            guards = [*self._defaults(guards_text(guards, "permission_classes")), *guards]
        if owner:
            symbol = f"{owner.definition.symbol}.{definition.name}"
        return Handler(symbol, function, CodeSpan(path, start, end), tuple(guards))

    def of_declaration(self, declared: Defined) -> Handler:
        """Make a handler of a function or a class that a pattern takes for an entry point."""
        handler = self.of_function(declared)
        is_known = forms_of(self._reader.project.types[declared.path])
        owner = self._resolver.owner_of(declared) if is_known else None
        classes = [owner, *self._resolver.own_ancestors(owner)] if owner else []
        of_class = (guard for each in classes for guard in self.annotated(each, "class"))
        return handler._replace(guards=(*of_class, *handler.guards))

    def annotated(self, defined: Defined, origin: Origin, after: int = -1) -> Iterator[Guard]:
        reader = self._reader
        framework = self._framework_of(defined.path)
        for each in reader.annotations(*defined):
            if each.span.start > after and not self._is_plumbing(each, framework):
                guard = reader.guard(each.span, origin)
                lifts = framework.lifted_by(each.name)
                if each.name == "PreAuthorize" and re.search(_PERMITS_ALL, guard.text):
                    lifts = each.name
                yield guard._replace(lifts=lifts)

    def _is_plumbing(self, annotation: Annotation, framework: Framework) -> bool:
        name = annotation.name
        is_route = (
            name in framework.annotations or name in framework.paths or name in self.own_routes
        )
        is_about_methods = name in (
            *METHOD_DECORATORS,
            "require_http_methods",
            "api_view",
            "action",
        )
        return is_route or is_about_methods or bool(compiled(INERT).fullmatch(name))

    def _in_signature(self, function: Defined, depth: int = 0) -> Iterator[Guard]:
        """The guards among a function's parameters: FastAPI's dependencies, Rust's extractors."""
        reader, file = self._reader, self._reader.file(function.path)
        if file.forms not in (PYTHON, RUST):
            return
        for span in file.signature(function.definition).parameters:
            parameter = CodeSpan(function.path, *span)
            name, _, declared = reader.masked(parameter).partition(":")
            typed = parameter._replace(start=file.code.next(span[0] + len(name) + 1))
            if file.forms is RUST:
                value = self._resolver.of_type(*typed) if declared else None
                if isinstance(value, Instance) and not declared.strip().startswith(
                    ("Option", "Result")
                ):
                    yield from [reader.guard(typed, "handler")] * self._is_extractor(value.type)
                continue
            aliases = reader.held_by(typed) if declared.strip().isidentifier() else ()
            for path, start, end in (parameter, *(each.span for each in aliases)):
                for each in compiled(_DEPENDENCY).finditer(reader.file(path).code.text, start, end):
                    call = CodeSpan(path, each.start(), reader.file(path).code.after(each.end()))
                    yield reader.guard(call, "handler")
                    yield from self._depended_on(call._replace(start=each.end() + 1), depth)

    def _depended_on(self, argument: CodeSpan, depth: int) -> Iterator[Guard]:
        """The guards that a dependency itself depends on, which run before it."""
        links = self._reader.links(*argument[:2])
        found = self._reader.meaning(argument.path, links[-1]) if links else None
        if (
            isinstance(found, Found)
            and depth < _DEEPEST_DEPENDENCY
            and not is_type(found.definitions[0][1])
        ):
            yield from self._in_signature(found.definitions[0], depth + 1)

    def _is_extractor(self, declared: Defined) -> bool:
        lines = (
            self._reader.project.document(p).line(d.line) for p, d in self._resolver.parts(declared)
        )
        return any("FromRequest" in line for line in lines)

    def methods_of(self, handler: Handler) -> list[str]:
        """The HTTP methods that a Django function's decorators allow; empty if they do not say."""
        reader, function = self._reader, handler.definition
        for each in reader.annotations(*function) if function else ():
            if each.name in METHOD_DECORATORS:
                return METHOD_DECORATORS[each.name].split()
            if each.name in ("require_http_methods", "api_view") and function:
                given = reader.arguments(function.path, each.links[-1]).given
                return reader.methods(given[0]) if given else ["GET"]
        return []

    def by_method(self, handler: Handler, actions: dict[str, str]) -> list[tuple[str, Handler]]:
        """A class-based view's handler for each of its methods. `actions` may name them."""
        view = handler.definition
        assert view
        foreign = {each for each in self._resolver.ancestors(view) if isinstance(each, str)}
        own = [verb for verb in VERBS if self._resolver.find(view, verb.lower(), "call")]
        inherited = self.actions_of(view, with_own=False)
        found = {
            verb: verb.lower() for name in foreign for verb in VIEW_METHODS.get(name, "").split()
        }
        found |= {verb: name for name, verb, *_ in VIEW_SET_ACTIONS if name in inherited}
        found = actions or found | {verb: verb.lower() for verb in own}
        unknown = (
            n for n in foreign - PLAIN_VIEWS - VIEW_METHODS.keys() if not n.endswith("Mixin")
        )
        if not found or (not actions and not inherited and any(True for _ in unknown)):
            found[ANY] = ""  # a library's class may serve more
        return [(verb, self.of_action(view, name, handler.guards)) for verb, name in found.items()]

    def actions_of(self, view: Defined, with_own: bool) -> set[str]:
        """Those of the REST framework's actions that a class has."""
        found: set[str] = set()
        for name in (each for each in self._resolver.ancestors(view) if isinstance(each, str)):
            if name.endswith(("APIView", "ModelMixin", "ViewSet")):
                named = [name] if name in VIEW_SET_WORDS else re.findall("[A-Z][a-z]+", name)
                found.update(" ".join(VIEW_SET_WORDS.get(each, "") for each in named).split())
        own = (name for name, *_ in VIEW_SET_ACTIONS if self._resolver.find(view, name, "call"))
        return found | set(own if with_own else ())

    def of_action(self, view: Defined, name: str, outer: Sequence[Guard] = ()) -> Handler:
        """The handler for one method of a class-based view. The method may be a library's."""
        found = self._resolver.find(view, name, "call") if name else None
        handler = Handler(view.definition.symbol + f".{name}" * bool(name), view)
        if isinstance(found, Found):
            handler = self.of_function(found.definitions[-1], view)
        own = list(handler.guards)
        for each in (
            self._reader.annotations(*found.definitions[-1]) if isinstance(found, Found) else ()
        ):
            named = self._reader.arguments(each.span.path, each.links[-1]).named
            for key in VIEW_GUARDS & named.keys() if each.name == "action" else ():
                text = f"{key}={self._reader.written(named[key])}"
                own.append(self._reader.guard(named[key], "handler", text))
        replaced = tuple(guards_text([*outer, *own], key) for key in sorted(VIEW_GUARDS))
        of_class = [
            g
            for g in self._of_view(view, name)
            if not g.text.startswith(tuple(filter(None, replaced)))
        ]
        is_rest = any(
            str(each).endswith(("APIView", "ViewSet")) for each in self._resolver.ancestors(view)
        )
        defaults = (
            self._defaults(guards_text([*outer, *of_class, *own], "permission_classes"))
            if is_rest
            else []
        )
        guards = (*defaults, *outer, *of_class, *own)
        if self._resolver.find(view, "get_permissions", "call"):  # that may give any others
            kept = (*defaults, *(g for g in guards if g.text.startswith("permission_classes")))
            guards = tuple(g._replace(is_conditional=True) if g in kept else g for g in guards)
        return handler._replace(guards=guards)

    def _of_view(self, view: Defined, method: str) -> Iterator[Guard]:
        reader, resolver = self._reader, self._resolver
        for each in (view, *resolver.own_ancestors(view)):
            for guard in self.annotated(each, "class"):
                named = re.search(r"""\bname ?= ?["'](\w+)""", guard.text)
                if not named or named[1] in ("dispatch", method):
                    yield guard
            bases = [CodeSpan(each.path, *span) for span in reader.file(each.path).bases(each[1])]
            # Django's view never calls a mixin that stands after it.
            for base in takewhile(lambda span: not reader.masked(span).endswith("View"), bases):
                if re.search(r"(?<!Model)Mixin\Z", reader.masked(base)):
                    yield reader.guard(base, "class")
        for name in sorted(VIEW_GUARDS):
            field = resolver.find(view, name, "value")
            if isinstance(field, Variable) and (value := field.bindings[0].value) is not None:
                whole = reader.value_at(field.path, value)._replace(start=field.bindings[0].at)
                yield reader.guard(whole, "class")
        for name in _BEFORE_A_VIEW:
            if isinstance(found := resolver.find(view, name, "call"), Found):
                yield from self.annotated(found.definitions[-1], "class")

    def _default_permissions(self, is_replaced: str) -> list[Guard]:
        """The REST framework's default permissions as guards; none if the view has its own."""
        reader, name = self._reader, "DEFAULT_PERMISSION_CLASSES"
        found = []
        for path in () if is_replaced else reader.project.files_with(name):
            text = reader.project.document(path).masker.uncommented
            if reader.project.types[path] == "py" and (
                key := re.search(rf"""{name}["']\s*:""", text)
            ):
                found.append(reader.guard(reader.value_at(path, key.end()), "group"))
        return found if len({each.text for each in found}) == 1 else []

    def _of_php(self, span: CodeSpan, settings: dict[str, CodeSpan]) -> Handler:
        """The handler that a PHP expression names.

        It is `[Users::class, 'show']`, `'Users@show'`, `Users::class`, or a group's `'show'`.
        """
        reader, source = self._reader, self._reader.uncommented(span)
        written = re.search(r"([\w\\]+)::class", source)
        string = re.search(r"""["'](?:([\w\\]+)@)?(\w+)["']\W*\Z""", source)
        owner, method = (string[1], string[2]) if string else (None, "__invoke")
        if written:
            controller = self.php_class(span, written[1], settings, is_string=False)
        elif owner:
            controller = self.php_class(span, owner, settings, is_string=True)
        elif string and (group := settings.get("controller")):
            controller = self.php_class(
                group, reader.source(group).removesuffix("::class"), {}, False
            )
        else:
            controller = None
        name = dotted((written[1] if written else owner) or "").rpartition(".")[2]
        return (
            self.of_php_action(controller, name, method)
            if name or controller
            else Handler(reader.written(span))
        )

    def of_php_action(self, controller: Defined | None, name: str, method: str) -> Handler:
        found = self._resolver.find(controller, method, "call") if controller else None
        if controller and isinstance(found, Found):
            return self.of_function(found.definitions[0], controller)
        return Handler(f"{name}.{method}")

    def php_class(
        self, span: CodeSpan, name: str, settings: dict[str, CodeSpan], is_string: bool
    ) -> Defined | None:
        """Find the PHP class that a name means; None if there is none.

        A string, or a name that nothing imports, must fit only one class.
        """
        found = None if is_string else self._resolver.named(*span[:2], name)
        if isinstance(found, Found):
            return found.definitions[0]
        tail = dotted(name)
        declared = self._reader.project.declared("php", tail.rpartition(".")[2])
        fitting = [full for full in declared if f".{full}".endswith(f".{tail}")]
        if len(fitting) > 1:
            inner = (
                dotted(self._reader.source(settings["namespace"]))
                if "namespace" in settings
                else "Controllers"
            )
            fitting = [full for full in fitting if f".{full}".endswith(f".{inner}.{tail}")]
        is_global = is_string or fitting == [tail]
        return declared[fitting[0]][0] if len(fitting) == 1 and is_global else None

    def _of_php_controller(self, controller: Defined, action: str) -> Iterator[Guard]:
        """The guards that a controller's constructor or static `middleware` sets for an action."""
        reader = self._reader
        for name, form in (
            ("__construct", r"this->(middleware)\("),
            ("middleware", r"return\s*(\[)"),
        ):
            found = self._resolver.find(controller, name, "call")
            path, method = found.definitions[0] if isinstance(found, Found) else ("", None)
            file = reader.file(path) if method else None
            for each in (
                compiled(form).finditer(file.code.text, *file.extent(method))
                if file and method
                else ()
            ):
                starts = (
                    [each.start(1)]
                    if each[1] != "["
                    else [a for a, _ in file.code.arguments(each.start(1))]
                    if file
                    else []
                )
                for start in starts:
                    yield from self._php_middleware(reader.value_at(path, start), action)

    def _php_middleware(self, span: CodeSpan, action: str) -> Iterator[Guard]:
        reader, path = self._reader, span.path
        links = [each for each in reader.links(*span[:2]) if each.opener >= 0]
        given, limits = reader.arguments(path, links[0]) if links else ([span], {})
        limits = limits | {each.name: CodeSpan(path, each.opener, each.end) for each in links[1:]}
        if applies_to(
            action, *(reader.words(limits[k]) if k in limits else None for k in ("only", "except"))
        ):
            for item in reader.items(given[0]) if given else ():
                yield reader.guard(item, "class", f"middleware({reader.written(item)})")


def applies_to(action: str, only: Sequence[str] | None, but: Sequence[str] | None) -> bool:
    return (only is None or action in only) and action not in (but or ())


def guards_text(guards: Sequence[Guard], name: str) -> str:
    """`name` if one of the guards sets it; otherwise empty."""
    return name if any(each.text.lstrip("@").startswith(name) for each in guards) else ""
