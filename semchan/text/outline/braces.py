"""Find definitions in languages whose blocks are in braces."""

import re

from .brackets import TOP_LEVEL, Brackets
from .handlers import find_handlers
from .nesting import Span
from .patterns import NAME, SPACE, compiled, role_of
from .preprocessor import strip_directives
from .syntax import Braced, qualified_name, type_kind

_TYPEDEF_NAME = rf"\(\w*+ ?\*{SPACE}({NAME})\)\s*+\(|\b({NAME})(?:\[\w*+\]|\([^()]*+\))?+\s*+;"
_GO_GROUP_ENTRY = rf"\n\t({NAME})"
_GO_TYPE_KIND = r"(?:\[[^\n{]{0,200}\])?[ \t]++(struct|interface)\b"


def find(source: str, masked: str, syntax: Braced) -> list[Span]:
    macros: list[Span] = []
    if syntax.preprocessor and "#" in masked:
        masked, macros = strip_directives(masked)
    finder = _Finder(masked, syntax)
    finder.read_headers()
    if syntax.handler:
        finder.spans += find_handlers(source, finder.brackets, syntax)
    return finder.spans + macros


class _Finder:
    def __init__(self, masked: str, syntax: Braced) -> None:
        self.text = masked
        self.syntax = syntax
        self.brackets = Brackets(masked)
        self.signature = compiled(syntax.signature).match
        self.spans: list[Span] = []
        self.types: set[int] = set()
        self.namespaces = {TOP_LEVEL}

    def read_headers(self) -> None:
        # A definition may also follow a brace or a semicolon on the same line.
        lines = self.text.replace("{ ", "{\n").replace("; ", ";\n")
        search = compiled(rf"\n{SPACE}(?=[^\s}})])(){self.syntax.header}").search
        position = 0
        while self.brackets.budget > 0 and (match := search(lines, position)):
            role = role_of(match)
            if role in ("function", "method", "member"):
                position = self._function(match, role)
                continue
            position = match.end()
            if role in ("variable", "global"):
                self._variable(match, role)
            elif role in ("arrow", "class"):
                self._add(match, "function" if role == "arrow" else role, self._bound_end(match))
            elif role == "typedef":
                self._typedef(match)
            elif role == "group":
                self._go_group(match)
            else:
                self._type(match, role)

    def _add(self, match: re.Match[str], kind: str, end: int) -> None:
        at = match.start(match.lastindex or 0)
        self.spans.append((match.end(1), at, max(at, end), kind, qualified_name(match)))

    def _signature_end(self, offset: int) -> int:
        match = self.signature(self.text, offset)
        end = match.end() if match else offset
        self.brackets.budget -= end - offset
        return end

    def _end_without_block(self, stop: int) -> int:
        if self.text.startswith(self.syntax.expression_body, stop):
            return self.brackets.expression_end(stop, self.syntax.expression)
        return stop if self.text.startswith(";", stop) else self.brackets.last_before(stop)

    def _function(self, match: re.Match[str], role: str) -> int:
        """Add the function, if it is one, and return the offset at which to search on."""
        text, brackets = self.text, self.brackets
        stop = self._signature_end(match.end())
        has_block = text.startswith("{", stop)
        needs_type = role == "member" or (role == "method" and not has_block)
        if needs_type and brackets.enclosing(match.end(1)) not in self.types:
            if not self._is_local_function(match, stop):
                return match.end()
        if not has_block:
            if self.syntax.preprocessor and self._is_prototype(match, stop):
                return stop
            self._add(match, "function", self._end_without_block(stop))
            return stop
        end = brackets.closer(stop)
        # C++ initializers, as in `A() : x{1}, y{2} {`, come before the body.
        while self.syntax.preprocessor and text[stop - 1] not in ") \n\t" and brackets.budget > 0:
            if not compiled(r"\s*+[,{]").match(text, end + 1):
                break
            if not text.startswith("{", following := self._signature_end(end + 1)):
                break
            stop, end = following, brackets.closer(following)
        self._add(match, "function", end)
        for sign in self.syntax.nested:
            if (found := text.find(sign, stop, end)) >= 0:
                brackets.budget -= (found - stop) // 8
                return stop
        return max(stop, end)

    def _is_local_function(self, match: re.Match[str], stop: int) -> bool:
        """Whether a header outside a type has both a return type and an expression body."""
        has_type = match.start(match.lastindex or 0) > match.end(1)
        if self.text.startswith("= default", self.text.rfind("=", match.end(), stop)):
            return True
        return has_type and self.syntax.expression_body == "=>" == self.text[stop : stop + 2]

    def _is_prototype(self, match: re.Match[str], stop: int) -> bool:
        if self.syntax.handler:
            return False
        return not compiled(r"=\s*+(?:0|default|delete)\s*+$").search(self.text, match.end(), stop)

    def _bound_end(self, match: re.Match[str]) -> int:
        return self.brackets.expression_end(match.end(), self.syntax.expression)

    def _type(self, match: re.Match[str], role: str) -> None:
        stop = self._signature_end(match.end())
        if self.text.startswith("{", stop):
            (self.namespaces if role == "namespace" else self.types).add(stop)
            end = self.brackets.closer(stop)
        else:
            end = self._end_without_block(stop)
        if role == "macro":
            self._add(match, role, end)
        elif role == "type":
            keywords = match.string[match.end(1) : match.start(match.lastindex or 0)]
            if after := compiled(_GO_TYPE_KIND).match(self.text, match.end()):
                keywords = after[1]
            self._add(match, type_kind(keywords), end)

    def _variable(self, match: re.Match[str], role: str) -> None:
        scope = self.brackets.enclosing(match.end(1))
        if role == "global":
            is_visible = self.text[match.end(1) - 1] == "\n" and scope == TOP_LEVEL
        else:
            is_visible = scope in self.namespaces or scope in self.types
        if is_visible:
            self._add(match, "variable", self._bound_end(match))

    def _typedef(self, match: re.Match[str]) -> None:
        end = self._bound_end(match)
        start = max(match.end(), self.text.rfind("}", match.end(), end), end - 2000)
        if name := compiled(_TYPEDEF_NAME).search(self.text, start, end + 1):
            kind = type_kind(self.text[match.end() : end].partition("{")[0]) if "}" == self.text[start] else "type"
            group = name.lastindex or 0
            self.spans.append((match.end(1), name.start(group), end, kind, name[group]))

    def _go_group(self, match: re.Match[str]) -> None:
        """The entries of `const (...)`, `var (...)` and `type (...)`."""
        end = self.brackets.expression_end(match.end() - 1, self.syntax.expression)
        position = match.end()
        while entry := compiled(_GO_GROUP_ENTRY).search(self.text, position, end):
            position = self.brackets.expression_end(entry.end(), self.syntax.expression)
            kind = "variable"
            if match[match.lastindex or 0] == "type":
                after = compiled(_GO_TYPE_KIND).match(self.text, entry.end())
                kind = after[1] if after else "type"
                self.types.add(self.text.find("{", entry.end(), position) if after else end)
                self.types.discard(TOP_LEVEL)
            self.spans.append((entry.start(1), entry.start(1), position, kind, entry[1]))
