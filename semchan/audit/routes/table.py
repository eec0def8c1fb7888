"""Build the route table of a whole repository."""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from semchan.audit.routes.annotated import AnnotationReader
from semchan.audit.routes.calls import CallReader, RouteCall
from semchan.audit.routes.frameworks import FRAMEWORKS, URL_RULES, Framework, combined
from semchan.audit.routes.handlers import Handlers
from semchan.audit.routes.next_js import ROUTE_FILE, file_routes
from semchan.audit.routes.rails import ROUTES_FILE, RailsReader
from semchan.audit.routes.reading import CodeReader
from semchan.audit.routes.route import Route
from semchan.audit.routes.routers import Routers
from semchan.names.callers import Callers
from semchan.names.languages import PHP, forms_of, platform_of
from semchan.source.kinds import is_test
from semchan.text.regex_parts import compiled

_SERVED = r"ROOT_URLCONF\s*+=|\bHandler:"
_REQUIRED = r"\b(?:require|include)(?:_once)?\b"


class UrlRule(NamedTuple):
    """Something that may guard routes by a pattern of their URL."""

    kind: str
    path: str
    line: int


class RouteTable:
    def __init__(self, callers: Callers, matched: Mapping[str, set[int]]) -> None:
        """`matched` has the lines that a pattern takes for routes, by file."""
        self.reader = reader = CodeReader(callers)
        self._project, self._matched = reader.project, matched
        self._combined = cache(combined)
        self.framework_of = cache(self._framework_of)
        self._used = dict(self._frameworks_in_use())
        self._in_repository = {each for some in self._used.values() for each in some}
        self._routers = Routers(reader, self.framework_of)
        self.handlers = Handlers(reader, self.framework_of)
        self.calls = CallReader(reader, self._routers, self.handlers)
        self._annotated = AnnotationReader(reader, self._routers, self.handlers, self.framework_of)

    def _frameworks_in_use(self) -> Iterator[tuple[str, tuple[Framework, ...]]]:
        types = self._project.types
        of_type = {
            name: [each for each in FRAMEWORKS if platform_of(name) in each.platforms]
            for name in set(types.values())
            if forms_of(name)
        }
        for path, text in self._project.texts():
            candidates = of_type.get(types[path], ())
            if own := tuple(each for each in candidates if any(m in text for m in each.markers)):
                yield path, own

    def _framework_of(self, path: str) -> Framework:
        """The frameworks to read a file with, combined into one.

        A file that names none is read with those of the repository, or else with all.
        """
        platform = platform_of(self._project.types[path])
        return self._combined(self._used.get(path) or self._usual(platform))

    def _usual(self, platform: str) -> tuple[Framework, ...]:
        every = tuple(each for each in FRAMEWORKS if platform in each.platforms)
        return tuple(each for each in every if each in self._in_repository) or every

    def routes(self) -> list[Route]:
        project, reader = self._project, self.reader
        files = [
            path for path in sorted({*self._used, *self._matched}) if forms_of(project.types[path])
        ]
        calls = [call for path in files for call in self._calls_in(path)]
        annotated = [
            (path, each)
            for path in files
            if self.framework_of(path).annotations
            for each in project.document(path).definitions
            if reader.annotations(path, each) or each.name.endswith("Controller")
        ]
        # A test that mounts a router in its own application says nothing of how it is served.
        is_own = not all(map(is_test, files))
        for path in files:
            self._read_roots(path)
        for call in calls:
            self._routers.read_call(*call[:3], may_mount=not (is_own and is_test(call.path)))
        for pair in annotated:
            self._annotated.read_mounts(*pair)
        found = [
            route
            for pair in annotated
            for route in self._annotated.routes(*pair, self._lines(pair[0]))
        ]
        for call in calls:
            is_route = (
                call.link.name in call.framework.verbs or call.link.name in call.framework.resources
            )
            if is_route and (call.path, call.link.at) not in self._routers.mounts:
                is_matched = reader.line_of(call.path, call.link.at) in self._lines(call.path)
                found += self.calls.routes(call, is_matched)
        rails = [
            p for p, t in project.types.items() if t == "ruby" and compiled(ROUTES_FILE).search(p)
        ]
        found += RailsReader(reader, self.handlers).routes(rails)
        for path, name in project.types.items():
            if name in ("js", "ts") and compiled(ROUTE_FILE).search(path):
                found += file_routes(reader, self.handlers, path)
        # A prefix that a setting may add makes no second row of a route whose path is known.
        whole = {_apart_from_path(route) for route in found if route.has_whole_path}
        kept = (r for r in found if r.has_whole_path or _apart_from_path(r) not in whole)
        # Generated code that takes its paths from tables says nothing that its source does not.
        is_generated = project.documents.is_generated
        kept = (r for r in kept if r.has_whole_path or not is_generated(r.declared.path))
        return sorted(dict.fromkeys(kept), key=lambda route: route.declared)

    @cached_property
    def mounts(self) -> set[tuple[str, int]]:
        """The files and lines that look like routes, but only lead to others."""
        return {(path, self.reader.line_of(path, at)) for path, at in self._routers.mounts}

    def _lines(self, path: str) -> set[int]:
        return self._matched.get(path, set())

    def _calls_in(self, path: str) -> Iterator[RouteCall]:
        framework, text = self.framework_of(path), self.reader.file(path).code.text
        names = {*framework.verbs, *framework.resources, *framework.groups, *framework.mounts}
        names |= framework.middleware | framework.wrappers | framework.layers
        form = rf"(?<![\w$])(?:{'|'.join(sorted(names))})(?=\s*+[(<])"
        for name in compiled(form).finditer(text) if names else ():
            links, index = self.reader.chain_at(path, name.start())
            is_declared = text[links[0].at - 1 : links[0].at] == "@" if links else True
            is_defined = self.reader.file(path).code.word_before(name.start() - 1) in (
                "def",
                "function",
                "fn",
            )
            has_receiver = (
                index or "no-receiver" in framework.traits or self._is_chained(path, name.start())
            )
            if (
                links
                and links[index].opener >= 0
                and has_receiver
                and not (is_declared or is_defined)
            ):
                yield RouteCall(path, links, index, framework)

    def _is_chained(self, path: str, offset: int) -> bool:
        return self.reader.resolver.receiver_end(self.reader.file(path), offset) is not None

    def _read_roots(self, path: str) -> None:
        reader, file = self.reader, self.reader.file(path)
        if file.forms is PHP:
            for each in compiled(_REQUIRED).finditer(file.code.text):
                for included in self._routers.php_file(reader.value_at(path, each.end())):
                    self._routers.mount_region(included, (path, each.start()), [""])
        elif not is_test(path):
            for each in compiled(_SERVED).finditer(file.code.text):
                self._routers.serve(reader.value_at(path, each.end()))

    def url_rules(self) -> Iterator[UrlRule]:
        for path, text in self._project.texts():
            for kind, signs in URL_RULES.items() if not is_test(path) else ():
                offsets = (at for at in map(text.find, signs) if at >= 0)
                document = None
                for at in offsets:
                    document = document or self._project.document(path)
                    if document.masker.kind_at(at) != "comment":
                        yield UrlRule(kind, path, document.position_of(at)[0])
                        break


def _apart_from_path(route: Route) -> Route:
    return route._replace(path="", has_whole_path=True)
