"""Routes that are declared by an annotation on their handler, such as `@GetMapping("/users")`."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from semchan.audit.routes.frameworks import BY_PATH, METHOD_KEYS, PATH_KEYS, Framework
from semchan.audit.routes.handlers import Handlers
from semchan.audit.routes.reading import Annotation, Bound, CallArguments, CodeReader
from semchan.audit.routes.route import ANY, UNKNOWN_PART, CodeSpan, Guard, Handler, Mounting, Route
from semchan.audit.routes.routers import Node, Reached, Routers
from semchan.names.declarations import is_type
from semchan.names.languages import CSHARP, PYTHON, RUST, platform_of
from semchan.names.meanings import Defined, Found, Instance
from semchan.source.kinds import is_test
from semchan.text.outline import Definition
from semchan.text.regex_parts import compiled

_MOST_BASES = 6
# An interface with one of these describes another server's routes.
_CLIENTS = ("FeignClient", "RegisterRestClient", "Client")
# Each is a platform's way to set a prefix, or a guard, for every controller.
_GLOBAL_PREFIXES = {"js": "setGlobalPrefix", "java": "ApplicationPath"}
# Each of these changes some of Nest's paths, in a way that is not followed.
_NEST_REROUTES = {
    "RouterModule": r"RouterModule\.register\(",
    "enableVersioning": r"enableVersioning\((?![^)]*(?:HEADER|MEDIA_TYPE))",
    "setGlobalPrefix": r"setGlobalPrefix\([^)]*\bexclude\b",
}
_GLOBAL_GUARDS = {
    "js": {"useGlobalGuards": r"useGlobalGuards\(", "APP_GUARD": r"APP_GUARD\s*+,\s*+use\w++:"},
    "csharp": {"MapControllers": r"MapControllers\(\)\s*+\.(?=RequireAuthorization)"},
}


class _Declared(NamedTuple):
    """What one annotation says."""

    annotation: Annotation
    methods: list[str]
    """The HTTP methods; empty if the annotation gives only a path."""
    paths: list[str]
    """The paths; empty if the annotation gives only methods."""


class AnnotationReader:
    def __init__(
        self,
        reader: CodeReader,
        routers: Routers,
        handlers: Handlers,
        framework_of: Callable[[str], Framework],
    ) -> None:
        self._reader = reader
        self._resolver = reader.resolver
        self._routers = routers
        self._handlers = handlers
        self._framework_of = framework_of
        self._declared = cache(self._read)
        self._everywhere = cache(self._global_mounting)
        self._served_by = cache(self._controllers)

    def read_mounts(self, path: str, definition: Definition) -> None:
        """Note a router's hook, or a JAX-RS method that hands a path on to another class."""
        reader, framework, function = (
            self._reader,
            self._framework_of(path),
            Defined(path, definition),
        )
        for each in reader.annotations(path, definition):
            if each.name in framework.hooks and each.links[1:]:
                hook = reader.guard(each.span, "group", f"{each.name} {definition.name}")
                others = self._handlers.annotated(function, "group", each.span.start)
                code = reader.masked(CodeSpan(path, *reader.file(path).extent(definition)))
                hook = hook._replace(is_conditional=bool(re.search(BY_PATH, code)))
                self._routers.add_hook(path, each.links, [hook, *others])
        declared = self._declared(function)
        if [each.annotation.name for each in declared] == [
            "Path"
        ] and definition.kind == "function":
            given, owner = (
                self._resolver.result_of(Found((function,))),
                self._resolver.owner_of(function),
            )
            if isinstance(given, Instance) and owner:
                prefixes = [
                    f"{a}/{b}" for a in self._prefixes(owner) or [""] for b in declared[0].paths
                ]
                extent = CodeSpan(
                    given.type.path, *reader.file(given.type.path).extent(given.type[1])
                )
                self._routers.mount_region(extent, declared[0].annotation.span[:2], prefixes)
                self._routers.mounts.add(declared[0].annotation.span[:2])

    def _read(self, defined: Defined) -> list[_Declared]:
        found = (self._said_by(each) for each in self._reader.annotations(*defined))
        return [each for each in found if each]

    def _said_by(self, annotation: Annotation) -> _Declared | None:
        reader, path, name = self._reader, annotation.span.path, annotation.name
        framework = self._framework_of(path)
        if name not in framework.annotations and name not in framework.paths:
            return self._derived(annotation) if reader.file(path).forms is CSHARP else None
        given, named = arguments = reader.arguments(path, annotation.links[-1])
        methods = [framework.annotations[name]] if framework.annotations.get(name) else []
        if not methods:
            listed = [each for each in [arguments.first_of(METHOD_KEYS), *given] if each]
            methods = [method for each in listed for method in reader.methods(each)]
            if reader.file(path).forms is RUST:  # `method = "GET"` may be given several times
                methods = re.findall(r'method = "(\w+)"', reader.source(annotation.span)) or methods
            given = [each for each in given if not reader.methods(each)]
        if name in framework.annotations and not methods:
            is_unread = arguments.first_of(METHOD_KEYS)
            methods = ["GET" if "get-by-default" in framework.traits and not is_unread else ANY]
        written = next(iter(given), None) or CallArguments([], named).first_of(
            (*PATH_KEYS, "Route")
        )
        return _Declared(annotation, methods, reader.texts(written) if written else [])

    def _derived(self, annotation: Annotation) -> _Declared | None:
        """Read an ASP.NET attribute that derives from a routing one; None for any other."""
        reader, path = self._reader, annotation.span.path
        named = (
            self._resolver.named(*annotation.span[:2], annotation.name + end)
            for end in ("Attribute", "")
        )
        found = next((each for each in named if isinstance(each, Found)), None)
        ancestors = self._resolver.ancestors(found.definitions[0]) if found else ()
        bases = {each.removesuffix("Attribute") for each in ancestors if isinstance(each, str)}
        framework = self._framework_of(path)
        methods = [framework.annotations[each] for each in bases if framework.annotations.get(each)]
        if not found or not (methods or bases & {"Route", "IRouteTemplateProvider"}):
            return None
        self._handlers.own_routes.add(annotation.name)
        given = reader.arguments(path, annotation.links[-1]).given
        paths = self._template(found.definitions[0], [reader.texts(each) for each in given])
        return _Declared(annotation, methods, paths)

    def _template(self, attribute: Defined, texts: Sequence[Sequence[str]]) -> list[str]:
        """The paths that a derived attribute gives, with these texts as its arguments.

        This follows its constructors to the library's, or to an assignment of `Template`.
        """
        reader = self._reader
        for path, definition in (attribute, *self._resolver.own_ancestors(attribute))[:_MOST_BASES]:
            file, bound, start = reader.file(path), dict[str, Sequence[str]](), 0
            made = [
                d
                for d in file.defined_in(definition, definition.name)
                if self._resolver.takes(Defined(path, d), len(texts))
            ]
            if made:
                bound, start = (
                    dict(reader.bound(Defined(path, made[0]), texts)),
                    file.extent(made[0])[0],
                )
            end = file.extent(made[0] if made else definition)[1]
            start = start or file.extent(definition)[0]
            if assigned := self._assigned_template(CodeSpan(path, start, end), bound):
                return assigned
            call = compiled(r":\s*+(base)\(").search(file.code.text, start, end)
            given = (
                reader.arguments(path, reader.links(path, call.start(1))[0]).given if call else []
            )
            texts = [reader.texts(each, bound) for each in given]
        return list(texts[0]) if texts else []

    def _assigned_template(self, constructor: CodeSpan, bound: Bound) -> list[str]:
        reader, known = self._reader, dict(bound)
        text = reader.file(constructor.path).code.text
        for each in compiled(r"\b([A-Z]\w*+)\s*+=>?(?!=)").finditer(text, *constructor[1:]):
            known[each[1]] = reader.texts(reader.value_at(constructor.path, each.end()), known)
        return list(known.get("Template", ()))

    def routes(self, path: str, definition: Definition, matched: set[int]) -> Iterator[Route]:
        """The routes that a definition's annotations declare.

        `matched` are the lines that a pattern takes for routes.
        """
        function, forms = Defined(path, definition), self._reader.file(path).forms
        declared = self._declared(function)
        if forms is CSHARP and is_type(definition):
            yield from self._plain_actions(function)
        elif forms is PYTHON:
            for each in declared:
                yield from self._on_router(function, each, matched)
        elif declared and not is_type(definition) and not self._is_locator(declared):
            yield from (self._free if forms is RUST else self._in_class)(function, declared)

    def _plain_actions(self, controller: Defined) -> Iterator[Route]:
        """The routes of an ASP.NET controller's methods that have no routing annotation.

        Under a routed class, ASP.NET serves every public method, annotated or not.
        """
        reader, file = self._reader, self._reader.file(controller.path)
        is_routed = self._prefixes(controller) and not self._is_abstract(controller)
        for method in file.children(controller.definition) if is_routed else ():
            function, header = (
                Defined(controller.path, method),
                file.document.code_lines[method.line - 1],
            )
            is_public = (
                re.search(r"\bpublic (?!static|override|const)", header)
                and method.kind == "function"
            )
            is_off = any(each.name == "NonAction" for each in reader.annotations(*function))
            if is_public and not (
                is_off or file.is_constructor(method) or self._declared(function)
            ):
                at = file.name_at(method)
                name = CodeSpan(file.path, at, at + len(method.name))
                for mounting in self._mountings(function, controller):
                    handler = self._action(function, controller) or Handler(method.symbol)
                    route = mounting.route(ANY, "", handler, (), name, name)
                    yield route._replace(path=self._with_tokens(route.path, controller, function))

    def _is_locator(self, declared: list[_Declared]) -> bool:
        return declared[0].annotation.span[:2] in self._routers.mounts

    def _places(self, annotation: Annotation, function: Defined) -> tuple[CodeSpan, CodeSpan]:
        file, last = self._reader.file(function.path), annotation.links[-1]
        extent = file.extent(function.definition)[0], file.name_at(function.definition)
        return CodeSpan(file.path, last.at, last.at + len(last.name)), CodeSpan(file.path, *extent)

    def _on_router(self, function: Defined, said: _Declared, matched: set[int]) -> Iterator[Route]:
        reader, routers, (annotation, methods, paths) = self._reader, self._routers, said
        path, links = function.path, annotation.links
        receivers = routers.receiver(path, links, len(links) - 1)
        is_router = links[1:] and any(routers.is_router(each.node) for each in receivers)
        if not (is_router or reader.line_of(path, links[-1].at) in matched):
            return
        named = reader.arguments(path, links[-1]).named
        own = list(routers.guards_in(CallArguments([], named), "route"))
        if is_type(function.definition):
            served = self._handlers.by_method(Handler(definition=function), {})
        else:
            handler = self._handlers.of_function(function, after=annotation.span.start)
            served = [(method, handler) for method in methods]
        mountings = [mounting for each in receivers for mounting in routers.mountings(each)]
        for mounting, (method, handler), text in product(mountings, served, paths or [""]):
            yield mounting.route(method, text, handler, own, *self._places(annotation, function))

    def _free(self, function: Defined, declared: list[_Declared]) -> Iterator[Route]:
        """The routes of an annotated Rust function, which is mounted by its name."""
        node = Node(*declared[0].annotation.span[:2], "loose")
        served = [each for each in declared if each.annotation.name != "path"]
        # Only a router that is given the function makes a route of its OpenAPI description.
        served = served or (declared if self._routers.is_mounted(node) else [])
        handler = self._handlers.of_function(function)
        for (annotation, methods, paths), mounting in product(
            served, self._routers.mountings(Reached(node))
        ):
            named = self._reader.arguments(function.path, annotation.links[-1]).named
            own = list(self._routers.guards_in(CallArguments([], named), "route"))
            for method, text in product(methods, paths or [""]):
                places = self._places(annotation, function)
                yield mounting.route(method, text.partition("?")[0], handler, own, *places)

    def _in_class(self, function: Defined, declared: list[_Declared]) -> Iterator[Route]:
        reader, owner = self._reader, self._resolver.owner_of(function)
        if owner and any(each.name in _CLIENTS for each in reader.annotations(*owner)):
            self._routers.mounts.add(declared[0].annotation.span[:2])
            return
        shared = [text for each in declared if not each.methods for text in each.paths]
        rows = [
            (each.annotation, m, text)
            for each in declared
            for m in each.methods
            for text in each.paths or shared or [""]
        ]
        if all(each.paths for each in declared):  # then a path alone is a route of its own
            rows += [
                (each.annotation, ANY, text)
                for each in declared
                if not each.methods
                for text in each.paths
            ]
        is_absolute = "absolute-paths" in self._framework_of(function.path).traits
        for controller in self._served_by(owner) if owner else [None]:
            handler = self._action(function, controller)
            if handler is None:
                continue
            for mounting, (annotation, method, text) in product(
                self._mountings(function, controller), rows
            ):
                if is_absolute and text.startswith(("/", "~/")):
                    mounting, text = mounting._replace(prefix="", is_known=True), text.lstrip("~")
                elif is_absolute and not (mounting.prefix or text):  # it is routed by convention
                    mounting, text = mounting._replace(is_known=False), "[controller]/[action]"
                route = mounting.route(
                    method, text, handler, (), *self._places(annotation, function)
                )
                yield (
                    route._replace(path=self._with_tokens(route.path, controller, function))
                    if is_absolute
                    else route
                )

    def _with_tokens(self, path: str, controller: Defined | None, action: Defined) -> str:
        tokens = {"action": action.definition.name.removesuffix("Async")}
        classes = [controller, *self._resolver.own_ancestors(controller)] if controller else []
        if controller:
            tokens["controller"] = controller.definition.name.removesuffix("Controller")
        for each in (
            a for defined in (*classes[::-1], action) for a in self._reader.annotations(*defined)
        ):
            if token := {"Area": "area", "ActionName": "action"}.get(each.name):
                for first in self._reader.arguments(each.span.path, each.links[-1]).given[:1]:
                    tokens[token] = self._reader.texts(first)[0].lstrip(UNKNOWN_PART)
        return re.sub(r"\[(\w+)\]", lambda each: tokens.get(each[1].lower(), each[0]), path)

    def _controllers(self, owner: Defined) -> list[Defined]:
        """The classes that serve a type's annotated methods: itself, and those derived from it."""
        every = [owner, *self._reader.names.subtypes(owner)]
        concrete = [each for each in every if not self._is_abstract(each)]
        # A base class with no prefix of its own only lends its methods.
        served = [e for e in concrete if self._prefixes(e) or not self._reader.names.subtypes(e)]
        if owner.definition.kind == "interface" and not served:
            is_client = any("Exchange" in each.annotation.name for each in self._declared_in(owner))
            return [] if is_client else [owner]
        return served or [owner]

    def _declared_in(self, owner: Defined) -> list[_Declared]:
        methods = self._reader.file(owner.path).children(owner.definition)
        return [each for method in methods for each in self._declared(Defined(owner.path, method))]

    def _is_abstract(self, defined: Defined) -> bool:
        line = self._reader.project.document(defined.path).code_lines[defined.definition.line - 1]
        return defined.definition.kind == "interface" or "abstract " in line

    def _action(self, function: Defined, controller: Defined | None) -> Handler | None:
        """The handler for a controller's method, with the guards of its class.

        None if the controller overrides the method with one that declares its own route.
        """
        handlers, resolver = self._handlers, self._resolver
        if controller is None:
            return handlers.of_function(function)
        own = function
        if controller != resolver.owner_of(function):
            count = len(self._reader.file(function.path).signature(function.definition).parameters)
            found = resolver.find(controller, function.definition.name, "call")
            fitting = (
                [d for d in found.definitions if resolver.takes(d, count)]
                if isinstance(found, Found)
                else []
            )
            own = next(iter(fitting), function)
            is_off = any(each.name == "NonAction" for each in self._reader.annotations(*own))
            if own != function and (self._declared(own) or is_off):
                return None
        handler = handlers.of_function(own, controller)
        inherited = handlers.annotated(function, "handler") if own != function else ()
        guards = [*inherited, *handler.guards]
        # In Java, an annotation on a method replaces the class's of that name.
        is_java = platform_of(self._reader.project.types[own.path]) == "java"
        replaced = tuple(re.split(r"[( ]", each.text)[0] for each in guards) if is_java else ()
        classes = [controller, *resolver.own_ancestors(controller)][::-1]
        parts = (part for each in classes for part in resolver.parts(each))
        of_class = [
            g
            for part in parts
            for g in handlers.annotated(part, "class")
            if not g.text.startswith(replaced)
        ]
        if is_java and any(
            re.match(r"@(?:RolesAllowed|DenyAll|Secured|PreAuthorize)", each) for each in replaced
        ):
            of_class = [each for each in of_class if not each.lifts]
        handler = handler._replace(guards=(*of_class, *guards))
        return (
            handler._replace(definition=None, code=None)
            if controller.definition.kind == "interface"
            else handler
        )

    def _prefixes(self, controller: Defined) -> list[str]:
        """A controller's path prefixes: its own, or those of the nearest base that has any."""
        for each in (controller, *self._resolver.own_ancestors(controller)):
            if declared := [d for part in self._resolver.parts(each) for d in self._declared(part)]:
                return [text for said in declared for text in said.paths or [""]]
        return []

    def _mountings(self, function: Defined, controller: Defined | None) -> list[Mounting]:
        root = self._everywhere(platform_of(self._reader.project.types[function.path]))
        prefixes = self._prefixes(controller) if controller else []
        if controller and not prefixes:
            node = Node(
                controller.path, self._reader.file(controller.path).name_at(controller[1]), "loose"
            )
            if self._routers.is_mounted(node):
                return [root.under(each.prefix) for each in self._routers.mountings(Reached(node))]
            needs_one = any(each.annotation.name.isupper() for each in self._declared(function))
            return [root._replace(is_known=not needs_one)]
        return [root.under(prefix) for prefix in prefixes or [""]]

    def _global_mounting(self, platform: str) -> Mounting:
        """The prefix and guards that the application sets for all of its controllers."""
        reader, prefixes, guards = self._reader, set[str](), list[Guard]()
        if name := _GLOBAL_PREFIXES.get(platform):
            for value in self._after(platform, name, rf"{name}\("):
                prefixes.update(reader.texts(value))
        for word, form in _GLOBAL_GUARDS.get(platform, {}).items():
            guards += (reader.guard(value, "group") for value in self._after(platform, word, form))
        if len(prefixes) > 1:  # several applications, and which has this controller is not known
            return Mounting(is_known=False)
        is_plain = platform != "js" or not any(
            True for word, form in _NEST_REROUTES.items() for _ in self._after(platform, word, form)
        )
        prefix = min(prefixes, default="")
        return Mounting(prefix, tuple(guards), is_plain and UNKNOWN_PART not in prefix)

    def _after(self, platform: str, word: str, form: str) -> Iterator[CodeSpan]:
        reader = self._reader
        for path in reader.project.files_with(word):
            if platform_of(reader.project.types[path]) == platform and not is_test(path):
                for each in compiled(form).finditer(reader.file(path).code.text):
                    yield reader.value_at(path, each.end())
