"""Find definitions in languages whose blocks are in braces."""

import re

from semchan.text.outline.brackets import TOP_LEVEL, Brackets
from semchan.text.outline.declarations import go_group, go_type_kind, typedef
from semchan.text.outline.handlers import find_handlers
from semchan.text.outline.nesting import Span
from semchan.text.outline.preprocessor import strip_directives
from semchan.text.outline.routes import add_routes
from semchan.text.outline.syntax import Braced, qualified_name, type_kind
from semchan.text.outline.wrapped import may_have_local_handlers, wrapped
from semchan.text.regex_parts import compiled, role_of

# Most lines start like this, and turning them down first saves time.
_STATEMENT = r"return |if[ (]|[\w$]++(?:[,;)]|->)"
# After one of these a line goes on with an expression, so it holds a call.
_OPERATORS = ("=", "=>", "->", "?", "+", "(", ".", "&", "|")


def find(source: str, masked: str, syntax: Braced) -> list[Span]:
    macros: list[Span] = []
    if syntax.preprocessor and "#" in masked:
        masked, macros = strip_directives(masked)
    finder = _Finder(source, masked, syntax)
    finder.read_headers()
    if syntax.function_expression:
        finder.read_function_expressions()
    if syntax.handler:
        finder.spans += find_handlers(source, finder.brackets, syntax)
    if syntax.javascript:
        return add_routes(finder.spans, source, finder.brackets)
    return finder.spans + macros


class _Finder:
    def __init__(self, source: str, masked: str, syntax: Braced) -> None:
        self.source = source
        self.text = masked
        self.syntax = syntax
        self.brackets = Brackets(masked, syntax.expression)
        self.signature = compiled(syntax.signature).match
        self.spans: list[Span] = []
        self.namespaces = {TOP_LEVEL}
        self.has_local_handlers = syntax.javascript and may_have_local_handlers(masked)

    def read_headers(self) -> None:
        # A definition may also follow a brace or a semicolon on the same line.
        lines = self.text.replace("{ ", "{\n").replace("; ", ";\n")
        search = compiled(rf"\n *+\t*+ *+(?=[^\s}})])(?!{_STATEMENT})(){self.syntax.header}").search
        position = 0
        while self.brackets.budget > 0 and (match := search(lines, position)):
            role = role_of(match)
            position = match.end()
            if role in ("function", "method", "member"):
                position = self._function(match, role)
            elif role in ("variable", "global", "wrapped", "export", "computed"):
                self._variable(match, role)
            elif role in ("arrow", "property", "class"):
                self._bound(match, role)
            elif role == "typedef":
                self.spans += typedef(match.end(1), position, self.brackets)
            elif role == "group":
                self.spans += go_group(match[match.lastindex or 0], position, self.brackets)
            else:
                position = self._type(match, role)

    def read_function_expressions(self) -> None:
        """Add named functions in the middle of a line, unless they are bound to another name."""
        known = {span[1] for span in self.spans}
        for match in compiled(self.syntax.function_expression).finditer(self.text):
            if self.brackets.budget > 0 and match.start(match.lastindex or 0) not in known:
                self._function(match, "function")

    def _add(self, match: re.Match[str], kind: str, end: int) -> None:
        at, name_end = match.span(match.lastindex or 0)
        name = self.source[at:name_end]
        if not name.isidentifier():
            name = qualified_name(name)
        self.spans.append((match.end(1), at, end if end > at else at, kind, name))

    def _signature_end(self, offset: int) -> int:
        match = self.signature(self.text, offset)
        end = match.end() if match else offset
        self.brackets.budget -= end - offset
        return end

    def _end_without_block(self, stop: int) -> int:
        if self.text.startswith(self.syntax.expression_body, stop):
            return self.brackets.expression_end(stop)
        return stop if self.text.startswith(";", stop) else self.brackets.last_before(stop)

    def _function(self, match: re.Match[str], role: str) -> int:
        """Add the function, if it is one, and return the offset at which to search on."""
        text, brackets = self.text, self.brackets
        stop = self._signature_end(match.end())
        if role != "function" and not self._is_method(match, role, stop):
            return match.end()
        if not text.startswith("{", stop):
            self._add(match, "function", self._end_without_block(stop))
            return stop
        if self.syntax.preprocessor:
            stop = self._skip_initializers(stop)
        end = brackets.closer(stop)
        self._add(match, "function", end)
        for sign in self.syntax.nested:
            if (found := text.find(sign, stop, end)) >= 0:
                brackets.budget -= (found - stop) // 8
                return stop
            brackets.budget -= (end - stop) // 64
        return max(stop, end)

    def _is_method(self, match: re.Match[str], role: str, stop: int) -> bool:
        """Tell a header without a keyword from a call or a constant of an enum."""
        text, start = self.text, match.end(1)
        scope = self.brackets.types.get(self.brackets.enclosing(start))
        if role == "member":
            return scope not in (None, "enum")
        has_block = text.startswith("{", stop)
        if has_block and scope != "enum":
            return True
        previous = self.brackets.last_before(start) + 1
        if scope == "enum" and text.endswith(("{", ","), 0, previous):
            return False
        if has_block or text.endswith("= default", 0, stop):
            return True
        if scope and not text.endswith(_OPERATORS, 0, previous):
            return True
        # Outside a type, a return type and an expression body make a local function.
        has_type = match.start(match.lastindex or 0) > start
        return has_type and text.startswith("=>", stop) and self.syntax.expression_body == "=>"

    def _skip_initializers(self, brace: int) -> int:
        """The offset of the body's brace, which in `A() : x{1}, y{2} {` is not the first."""
        while self.text[brace - 1] not in ") \n\t" and self.brackets.budget > 0:
            after = self.brackets.closer(brace) + 1
            if after <= brace or not compiled(r"\s*+[,{]").match(self.text, after):
                break
            if not self.text.startswith("{", following := self._signature_end(after)):
                break
            brace = following
        return brace

    def _bound(self, match: re.Match[str], role: str) -> None:
        """Add a function or class expression that is given a name."""
        end = self.brackets.expression_end(match.end())
        if role == "property":  # In a type, `name: () => T` only describes a function.
            in_type = self.brackets.enclosing(match.end(1)) in self.brackets.types
            if in_type or self.text[end] == ";":
                return
        self._add(match, "class" if role == "class" else "function", end)

    def _type(self, match: re.Match[str], role: str) -> int:
        """Add the type, and return the offset at which its signature ends."""
        text = self.text
        stop = self._signature_end(match.end())
        has_block = text.startswith("{", stop)
        if role == "namespace":
            self.namespaces.add(stop)
            return match.end()
        kind = role
        if role == "type":
            kind = type_kind(text[match.end(1) : match.start(match.lastindex or 0)])
        if kind == "type":
            kind = go_type_kind(text, match.end())
        if has_block or text.startswith("= {", stop):
            self.brackets.types[text.index("{", stop)] = kind
        end = self.brackets.closer(stop) if has_block else self._end_without_block(stop)
        self._add(match, kind, end)
        return stop

    def _variable(self, match: re.Match[str], role: str) -> None:
        scope = self.brackets.enclosing(match.end(1))
        is_top = scope in self.namespaces or scope in self.brackets.types
        if role == "variable" and not is_top and not self.has_local_handlers:
            return
        if self.syntax.javascript and (span := wrapped(match, role, is_top, self.brackets)):
            self.spans.append(span)
            return
        has_accessors = is_top and self.syntax.accessor
        if has_accessors and (end := _property_end(match.end(), self.brackets, self.syntax)):
            self._add(match, "property", end)
            return
        if role == "global":
            is_visible = self.text[match.end(1) - 1] == "\n" and scope == TOP_LEVEL
        else:
            is_visible = is_top and role == "variable"
        if is_visible:
            self._add(match, "variable", self.brackets.expression_end(match.end()))


def _property_end(after_name: int, brackets: Brackets, syntax: Braced) -> int | None:
    """The last character of the last accessor, or None if the property only stores a value."""
    text, end = brackets.text, None
    accessor = compiled(syntax.accessor).match(text, after_name)
    while accessor and brackets.budget > 0:
        body = accessor.end()
        end = brackets.closer(body) if text.startswith("{", body) else brackets.expression_end(body)
        if not syntax.next_accessor or end < body:
            break
        accessor = compiled(syntax.next_accessor).match(text, end + 1)
    return end
