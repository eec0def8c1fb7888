"""JavaScript routes: calls of an HTTP verb, `use`, `all` or `route` that hold a function."""

import re
from collections.abc import Iterator

from semchan.text.outline.brackets import Brackets
from semchan.text.outline.calls import TYPE_ARGUMENTS, CallSpan, function_at, read_call
from semchan.text.outline.handlers import MAX_CALLEE, callee_before, handler_name, shortened
from semchan.text.outline.nesting import Span
from semchan.text.regex_parts import compiled

_VERBS = "get|post|put|patch|delete|del|head|options|all|use"
# Most calls are like `map.get(key)`, and turning them down here saves time.
_ROUTE = rf"\.(?:(route)|({_VERBS})(?!\([^(){{}}=]{{0,200}}+\))){TYPE_ARGUMENTS}\("
_LINK = rf"\s*+\.(\w++){TYPE_ARGUMENTS}\("
_OWNER_ON_THE_LINE_BEFORE = r"\s++([\w$.]++)"
_ERROR_FIRST = r"(?:async\b\s*+)?(?:function\b[\w\s]*+)?\(?\s*+err(?:or)?\b"
_HANDLER_KEY = r"handler(?<![\w$.]handler)(?:\s*+:\s*+|(?= ?\([^()]*+\)\s*+[{:]))"
_STRING = r"""["'`]\s*+["'`]"""
_MAX_OPTIONS = 2000


class Routes:
    def __init__(self, source: str, brackets: Brackets) -> None:
        self.source = source
        self.text = brackets.text
        self.brackets = brackets
        self.keys: dict[int, re.Match[str]] = {}  # each object's `handler`, by its opening brace
        self.absorbed: set[int] = set()  # the `handler` keys that are a route's own function
        self._links: set[int] = set()

    def find(self) -> Iterator[Span]:
        text, brackets = self.text, self.brackets
        for key in compiled(_HANDLER_KEY).finditer(text):
            if brackets.budget > 0 and (":" not in key[0] or function_at(brackets, key.end())):
                self.keys[brackets.enclosing(key.start())] = key
        for match in compiled(_ROUTE).finditer(text):
            if brackets.budget <= 0:
                return
            if match.start() in self._links:
                continue
            call = read_call(brackets, match.end() - 1)
            if not call.arguments:
                continue
            start, callee = callee_before(text, match.end(match.lastindex or 0))
            if self._has_handler_key(call) or self._has_function(call, match[2]):
                yield start, start, call.last, "handler", self._name(callee, call)
            elif match[1]:
                yield from self._chain(f"{self._owner(start)}{callee}({self._path(call)})", call)

    def _has_handler_key(self, call: CallSpan) -> bool:
        keys = {self.keys[brace].start() for brace in call.arguments if brace in self.keys}
        self.absorbed |= keys
        return bool(keys)

    def _has_function(self, call: CallSpan, verb: str | None) -> bool:
        first, *others = call.arguments
        if verb == "use" and function_at(self.brackets, first, wrappers=1):
            return True
        for argument in others:
            # A function that takes an error first is a callback, as in `db.get(sql, (err) => 1)`.
            found = function_at(self.brackets, argument)
            if found and (verb == "use" or not compiled(_ERROR_FIRST).match(self.text, found)):
                return True
        return False

    def _chain(self, route: str, call: CallSpan) -> Iterator[Span]:
        """A handler's span for each call such as `.get(...)` that follows `route(path)`."""
        while self.brackets.budget > 0 and (link := compiled(_LINK).match(self.text, call.after)):
            if link[1] == "route":
                return
            call, at = read_call(self.brackets, link.end() - 1), link.start(1)
            if call.arguments and compiled(_STRING).match(self.text, call.arguments[0]):
                continue  # It has a path of its own.
            self._links.add(at - 1)
            if any(function_at(self.brackets, argument) for argument in call.arguments):
                yield at, at, call.last, "handler", f"{route}.{link[1][:MAX_CALLEE]}"

    def _owner(self, start: int) -> str:
        if self.text[start - 1] != ".":
            return ""
        before = self.text[max(0, start - MAX_CALLEE) : start - 1]
        owner = compiled(_OWNER_ON_THE_LINE_BEFORE).match(before[::-1])
        return owner[1][::-1] + "." if owner else ""

    def _path(self, call: CallSpan) -> str:
        first, *others = call.arguments
        end = self.text.rfind(",", first, others[0]) if others else call.last + 1
        return shortened(self.source[first : min(end, first + _MAX_OPTIONS)])

    def _name(self, callee: str, call: CallSpan) -> str:
        text, first = self.text, call.arguments[0]
        if first in self.keys:
            end = min(call.last, first + _MAX_OPTIONS)
            path = compiled(rf"\b(?:url|path):\s*+({_STRING})").search(text, first, end)
        else:
            path = compiled(rf"({_STRING})\s*+,").match(text, first)
        if path:
            return handler_name(callee, self.source[path.start(1) : path.end(1)])
        if first in self.keys or function_at(self.brackets, first):
            return callee
        return f"{callee}({self._path(call)})"


def add_routes(spans: list[Span], source: str, brackets: Brackets) -> list[Span]:
    """Add a file's routes to its spans.

    A route replaces the plain handler or the `handler` key that was found for its call.
    """
    routes = Routes(source, brackets)
    found = list(routes.find())
    if not found and not routes.keys:
        return spans
    replaced = routes.absorbed | {span[1] for span in found}
    known = replaced | {span[1] for span in spans}
    for key in routes.keys.values():
        # Headers are not looked for in the middle of a line.
        at = key.start()
        follows_a_key = brackets.text.endswith((", ", ",", "{"), 0, at)
        if follows_a_key and at not in known and ":" in key[0] and brackets.budget > 0:
            end = brackets.expression_end(key.end())
            if brackets.text[end] != ";" and brackets.enclosing(at) not in brackets.types:
                found.append((at, at, max(at, end), "function", "handler"))
    return [span for span in spans if span[1] not in replaced] + found
