"""Rails: a file of nested blocks declares the routes, and filters on controllers guard them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from semchan.audit.routes.frameworks import RAILS_ACTIONS
from semchan.audit.routes.handlers import Handlers, applies_to
from semchan.audit.routes.reading import CallArguments, CodeReader
from semchan.audit.routes.route import ANY, VERBS, CodeSpan, Guard, Handler, Mounting, Route, joined
from semchan.names.meanings import Defined, Found
from semchan.text.regex_parts import compiled
from semchan.text.statements import statement_end
from semchan.text.words import singular

ROUTES_FILE = r"(?:\A|/)config/routes(?:/[\w/]+)?\.rb\Z|(?:\A|/)routes\.rb\Z"
_STATEMENT = r"[ \t]*+(\w++[?!]?)(?![\w.]| *=[^>])[ (]?"
_ENDING = r"\sdo\b[ \t]*+(?:\|[^|]*+\|)?\s*+\Z|\s(?:if|unless)\s"
_FILTER = r"(?m)^[ \t]*+(skip_|prepend_|append_)?(?:before|around)_(?:action|filter)\b"
# These add a filter, or lift one, by another name.
_MACROS = (
    r"(?m)^[ \t]*+(skip_)?((?:http_basic_authenticate_with|(?:load_and_)?authorize_resource)\b)"
)
_LIFTS = {"allow_unauthenticated_access": "require_authentication"}
_GUARD_BLOCKS = ("authenticate", "authenticated", "constraints")
_MOST_NESTED = 30


class _Statement(NamedTuple):
    name: str
    at: int
    arguments: CallArguments
    span: CodeSpan
    block: list["_Statement"]


class _Scope(NamedTuple):
    mounting: Mounting = Mounting()
    module: str = ""
    controller: str = ""
    collection: str | None = None
    """The path of the collection, directly inside `resources`. `member` is that of one member."""
    member: str = ""
    shallow: str | None = None
    """If nesting is shallow, the prefix of members."""
    outer: str = ""
    """The prefix outside all resources."""


class RailsReader:
    def __init__(self, reader: CodeReader, handlers: Handlers) -> None:
        self._reader = reader
        self._handlers = handlers
        self._concerns: dict[str, list[_Statement]] = {}
        self._drawn: set[str] = set()
        self._filters = cache(self._read_filters)

    def routes(self, paths: Sequence[str]) -> Iterator[Route]:
        for path in sorted(paths, key=lambda each: (not each.endswith("routes.rb"), each)):
            if path not in self._drawn:
                is_engine = "Engine.routes" in self._reader.project.document(path).text
                yield from self._walk(
                    self._parsed(path), _Scope(Mounting(is_known=not is_engine)), 0
                )

    def _parsed(self, path: str) -> list[_Statement]:
        """Parse a routes file into nested statements.

        A block is known by its indentation. Loops and conditions are read straight through.
        """
        self._drawn.add(path)
        document, top = self._reader.project.document(path), list[_Statement]()
        open_blocks, line = [(-1, top)], 1
        while line <= len(document.lines):
            code, last = document.code_lines[line - 1], statement_end(document, line)
            start, end = document.offset_of(line, 0), document.offset_of(last + 1, 0) - 1
            if code.strip():
                indent = len(code) - len(code.lstrip())
                while open_blocks[-1][0] >= indent:
                    open_blocks.pop()
                if statement := self._statement(CodeSpan(path, start, end)):
                    open_blocks[-1][1].append(statement)
                    open_blocks.append((indent, statement.block))
            line = last + 1
        return top

    def _statement(self, span: CodeSpan, depth: int = 0) -> _Statement | None:
        code, (path, start, end) = self._reader.file(span.path).code, span
        if not (head := compiled(_STATEMENT).match(code.text, start, end)) or depth > _MOST_NESTED:
            return None
        end, block = code.previous(end), list[_Statement]()
        ending = compiled(_ENDING).search(code.text, head.end(1), end)
        last = ending.start() if ending else end
        opener = code.partner(last - 1) if code.text[last - 1] == "}" else None
        if opener and code.previous(opener) in (head.end(1), code.after(head.end(1))):
            inner = compiled(r"[^;\n]++").finditer(code.text, opener + 1, last - 1)
            found = (self._statement(CodeSpan(path, *each.span()), depth + 1) for each in inner)
            block, last = [each for each in found if each], code.previous(opener)
        last = code.after(head.end(1)) - 1 if head[0].endswith("(") else last
        items = [CodeSpan(path, *span) for span in code.items(min(head.end(), last), last)]
        whole = CodeSpan(path, head.start(1), end if head[0].endswith("(") and not ending else last)
        return _Statement(head[1], head.start(1), self._reader.sorted_out(items), whole, block)

    def _text(self, span: CodeSpan | None, default: str = "") -> str:
        if span is None:
            return default
        source = self._reader.source(span)
        return (
            ""
            if source == "nil"
            else source[1:]
            if re.fullmatch(r":\w+", source)
            else self._reader.texts(span)[0]
        )

    def _walk(self, statements: Sequence[_Statement], scope: _Scope, depth: int) -> Iterator[Route]:
        for each in statements if depth < _MOST_NESTED else ():
            name, (given, _) = each.name, each.arguments
            if name.upper() in VERBS or name in ("match", "root", "mount"):
                yield from self._verb(each, scope)
            elif name in ("resources", "resource"):
                for argument in given:
                    yield from self._resources(each, self._text(argument), scope, depth)
            elif name == "concern" and given:
                self._concerns[self._text(given[0])] = each.block
            elif name == "concerns":
                yield from self._walk(self._of_concerns(given), scope, depth + 1)
            elif name == "draw" and given:
                folder = each.span.path.rpartition("config/")[0]
                drawn = f"{folder}config/routes/{self._text(given[0])}.rb"
                if drawn in self._reader.project.types:
                    yield from self._walk(self._parsed(drawn), scope, depth + 1)
            else:
                yield from self._walk(each.block, self._inside(each, scope), depth + 1)

    def _of_concerns(self, given: Sequence[CodeSpan]) -> list[_Statement]:
        names = (word for each in given for word in self._reader.words(each))
        return [statement for name in names for statement in self._concerns.get(name, ())]

    def _inside(self, statement: _Statement, scope: _Scope) -> _Scope:
        name, (given, named), mounting = statement.name, statement.arguments, scope.mounting
        first = (
            self._text(given[0]) if given and name in ("namespace", "scope", "controller") else ""
        )
        if name in ("member", "collection") and scope.collection is not None:
            prefix = scope.member if name == "member" else scope.collection
            return scope._replace(mounting=mounting._replace(prefix=prefix), collection=None)
        if name in _GUARD_BLOCKS:
            return scope._replace(
                mounting=mounting.under("", [self._reader.guard(statement.span, "group")])
            )
        if name == "controller":
            return scope._replace(controller=first)
        if name == "shallow":
            return scope._replace(shallow=scope.outer)
        if name not in ("namespace", "scope"):
            return scope
        path = self._text(named.get("path"), first)
        module = self._text(named.get("module"), first if name == "namespace" else "")
        guards = (
            [self._reader.guard(named["constraints"], "group")] if "constraints" in named else []
        )
        return scope._replace(
            mounting=mounting.under(path, guards),
            module=joined(scope.module, module),
            controller=self._text(named.get("controller"), scope.controller),
            outer=joined(scope.outer, path),
        )

    def _resources(
        self, statement: _Statement, name: str, scope: _Scope, depth: int
    ) -> Iterator[Route]:
        reader, named, is_many = (
            self._reader,
            statement.arguments.named,
            statement.name == "resources",
        )
        plural = (
            name if is_many or name.endswith("s") else re.sub(r"(?<![aeiou])y\Z", "ie", name) + "s"
        )
        module = joined(scope.module, self._text(named.get("module")))
        controller, own = (
            self._text(named.get("controller"), plural),
            self._text(named.get("path"), name),
        )
        shallow = scope.outer if "shallow" in named else scope.shallow
        collection, key = joined(scope.mounting.prefix, own), self._text(named.get("param"), "id")
        start = collection if shallow is None or not is_many else joined(shallow, own)
        member = joined(start, f":{key}" * is_many)
        limits = [
            reader.words(named[each]) if each in named else None for each in ("only", "except")
        ]
        inner = scope._replace(module=module, controller=controller, shallow=shallow)
        for action, method, is_item, tail in RAILS_ACTIONS:
            if applies_to(action, *limits) and (is_many or action != "index"):
                served = inner._replace(
                    mounting=scope.mounting._replace(prefix=member if is_item else collection)
                )
                yield self._route(statement, served, method, tail, f"{controller}#{action}")
        nested = scope.mounting._replace(prefix=joined(start, f":{singular(name)}_{key}" * is_many))
        inner = inner._replace(mounting=nested, collection=collection, member=member)
        concerns = self._of_concerns([named["concerns"]] if "concerns" in named else [])
        yield from self._walk([*concerns, *statement.block], inner, depth + 1)

    def _verb(self, statement: _Statement, scope: _Scope) -> Iterator[Route]:
        reader, name, (given, named) = self._reader, statement.name, statement.arguments
        # In `get "/a" => "pages#show"`, the path is a key.
        pair = next(iter(named.items())) if named and not given and name != "root" else None
        path, target = pair or (self._text(given[0]) if given else "", named.get("to"))
        if name == "root":
            path, target = "", target or next(iter(given), None)
        if name == "mount":
            app, _, at = reader.source(statement.span)[len(name) + 1 :].partition("=>")
            path = self._text(named.get("at"), at.partition(",")[0].strip(" \"')"))
            yield self._route(statement, scope, ANY, path, app.partition(",")[0].strip())
            return
        if "on" in named:
            scope = self._inside(statement._replace(name=self._text(named["on"])), scope)
        *owner, action = path.strip("/").split("/")
        controller = self._text(named.get("controller"), scope.controller or "/".join(owner))
        action = self._text(named.get("action"), action.replace("-", "_"))
        is_text = target and reader.source(target)[0] in "\"':"
        written = (
            self._text(target)
            if is_text
            else reader.written(target)
            if target
            else f"{controller}#{action}"
        )
        written = f"{controller}#{written}" if is_text and "#" not in written else written
        via = [each.upper() for each in reader.words(named["via"])] if "via" in named else []
        methods = [name.upper()] if name.upper() in VERBS else ["GET"] if name == "root" else via
        for method in [each if each in VERBS else ANY for each in methods] or [ANY]:
            yield self._route(
                statement, scope, method, self._text(named.get("path"), path), written
            )

    def _route(
        self, statement: _Statement, scope: _Scope, method: str, path: str, target: str
    ) -> Route:
        named = statement.arguments.named
        own = [self._reader.guard(named["constraints"], "route")] if "constraints" in named else []
        if action := re.fullmatch(r"([\w/]+)#(\w+)", target):
            is_absolute = target.startswith("/")
            controller = action[1].lstrip("/") if is_absolute else joined(scope.module, action[1])
            handler = self._action(statement.span.path, controller, action[2])
        elif target.startswith(("redirect", "proc", "lambda", "->")):
            handler = Handler(
                target.partition("(")[0], code=statement.span._replace(end=statement.at)
            )
        else:
            handler = Handler(target)
        declared = CodeSpan(statement.span.path, statement.at, statement.at + len(statement.name))
        return scope.mounting.route(method, path, handler, own, declared, statement.span)

    @cached_property
    def _by_convention(self) -> tuple[dict[str, list[str]], set[str]]:
        """The files of each controller, and the actions that have a template."""
        controllers, views = dict[str, list[str]](), set[str]()
        for path in self._reader.project.types:
            if found := re.search(r"(?:\A|/)controllers/(.+)_controller\.rb\Z", path):
                controllers.setdefault(found[1], []).append(path)
            elif found := re.search(r"(?:\A|/)views/(.+)/(\w+)\.[\w.]+\Z", path):
                views.add(f"{found[1]}#{found[2]}")
        return controllers, views

    def _action(self, routes_file: str, name: str, action: str) -> Handler:
        reader, (files, views) = self._reader, self._by_convention
        camel = ".".join(each.title().replace("_", "") for each in name.split("/")) + "Controller"
        found = reader.resolver.qualified(routes_file, camel)
        controller = found.definitions[0] if isinstance(found, Found) else None
        if controller is None and len(files.get(name, ())) == 1:  # an acronym, such as API
            last, path = camel.rpartition(".")[2].lower(), files[name][0]
            named = (d for d in reader.project.document(path).definitions if d.name.lower() == last)
            controller = next((Defined(path, each) for each in named), None)
        method = reader.resolver.find(controller, action, "call") if controller else None
        if controller and isinstance(method, Found):
            handler = self._handlers.of_function(method.definitions[-1], controller)
        elif controller and f"{name}#{action}" in views:
            handler = Handler(f"{controller.definition.symbol}.{action}", controller)
        else:
            return Handler(f"{name}#{action}")
        return handler._replace(guards=tuple(self._guards(controller, action)))

    def _guards(self, controller: Defined, action: str) -> list[Guard]:
        """The filters that run before a controller's action, inherited ones included.

        A filter that is declared again replaces the earlier one, and a skip lifts it.
        """
        resolver, guards = self._reader.resolver, dict[str, Guard]()
        for each in (*reversed(list(resolver.own_ancestors(controller))), controller):
            for name, guard, limits in (
                found for part in resolver.parts(each) for found in self._filters(part)
            ):
                applies = applies_to(action, *limits)
                if applies or not guard.lifts:
                    guards.pop(name, None)
                if applies and not guard.lifts:
                    guards[name] = guard
        return list(guards.values())

    def _read_filters(self, part: Defined) -> list[tuple[str, Guard, list[list[str] | None]]]:
        reader, (path, definition), found = self._reader, part, []
        file, form = (
            reader.file(path),
            "|".join([_FILTER, _MACROS[4:], *(rf"^[ \t]*+{k}\b" for k in _LIFTS)]),
        )
        for span in file.own_spans(definition):
            for head in compiled(form).finditer(file.code.text, *span):
                line = reader.line_of(path, head.end())
                end = file.document.offset_of(statement_end(file.document, line) + 1, 0) - 1
                if not (statement := self._statement(CodeSpan(path, head.start(), end))):
                    continue
                given, named = statement.arguments
                limits = [
                    reader.words(named[key]) if key in named else None for key in ("only", "except")
                ]
                is_conditional = bool(
                    {"if", "unless"} & named.keys()
                ) or statement.span.end < file.code.previous(end) - len(" do")
                is_lifted = statement.name.startswith("skip_") or statement.name in _LIFTS
                is_filter = statement.name.endswith(("_action", "_filter"))
                names = [reader.written(each) for each in given] if is_filter else []
                for name in names or [
                    f":{_LIFTS.get(statement.name, statement.name.removeprefix('skip_'))}"
                ]:
                    text = f"{statement.name} {name}" if names else reader.written(statement.span)
                    guard = Guard(text, path, line, "class", name * is_lifted, is_conditional)
                    found.append(
                        (name if names or not is_filter else f"{path}:{line}", guard, limits)
                    )
        return found
