"""What one file declares: its scopes, the names bound in each, and its functions' signatures."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from math import inf
from operator import attrgetter
from typing import NamedTuple

from semchan.names.expressions import Expressions
from semchan.names.languages import (
    ANGLES,
    CONSTRUCTORS,
    GO,
    JAVASCRIPT,
    KOTLIN,
    PHP,
    PYTHON,
    RUBY,
    RUST,
    Forms,
)
from semchan.text.document import FUNCTION_KINDS, Document
from semchan.text.lines import Span
from semchan.text.masking import outside
from semchan.text.outline import Definition
from semchan.text.regex_parts import compiled

Scope = Definition | None
"""The definition that names are bound in; None for the file itself."""
ALL, EXPORTED = "*", "export "
"""The name of a wildcard import, and what the name of an export starts with."""

_KEY = r"(?:\A|[,(])[\s\\]*+(?:type\s++|\.\.\.)?([\w$]++)(?:(?:\s++as\s++|\s*+:\s*+)([\w$]++))?"
_IN_A_TREE = r"\bas\s++(\w++)|(\w++|\*)|([{},])"
_JS_DECLARED = r"(?:\b(?:function|const|let|var|class|interface|type|enum)[\s*]++|exports\.)\Z"
_PY_INLINE = r"\b(for|lambda) (?:(?! in )[\w, ()*])*+\Z"
_ARROW = r"\s*+[-=]>"
_BARE_HEADER = r"\b(?:for|if|switch|while) [\w, (&]*+\Z"
_GO_CASE = r"\n\s*+(?:case|default)\b"
# What these declare in parentheses lasts to the end of the block.
_LEAKED, _DECLARING = r"\b(?:out|is|not) [\w.<>?]++ \Z", ("var", "val", "const")
_LINE_END = r"(?<=[\w)\]\"'`])[ \t\r]*+\n(?!\s*+[{.?:&|+])"
_GOES_ON = r"\s*+(?:else|catch|finally)\b|[ \t]*+(?:[{.?|]|=>)"
_HEADER_CHARS = 2000
_SEARCHES_BEFORE_INDEXING = 100
# Only a file whose brackets do not close nests deeper.
_MOST_NESTED = 12
# Of a name's bindings before a use, only the last few can still be in sight.
_MOST_SHADOWED = 60


class Binding(NamedTuple):
    """One place that gives a name its meaning. The numbers are offsets."""

    name: str
    at: int
    type: Span | None = None
    value: int | None = None
    how: str = "value"
    """How the name gets its value: "value", or "each" or "entered", as in the forms.

    It is "pattern" for a name that a destructuring pattern binds.
    """
    position: int = 0
    """Which of the value's parts the name takes."""
    module: str | None = None
    member: str = ""
    """What the name takes from the module or the value."""
    member_at: int = -1
    is_assignment: bool = False


class Signature(NamedTuple):
    parameters: list[Span]
    returns: Span | None
    fewest: int
    most: float
    """The most arguments that it takes; infinite if it is variadic."""


class Declarations:
    def __init__(self, path: str, document: Document, forms: Forms) -> None:
        self.path = path
        self.document = document
        self.forms = forms
        self.source = document.unjoined.text
        self._bindings: dict[Scope, dict[str, list[Binding]]] = {}
        self._fields: dict[Definition, dict[str, list[Binding]]] = {}
        self._sites: dict[Scope, dict[int, Binding]] = {}
        self._imports: list[Span] = []
        self._searches = 0

    @cached_property
    def code(self) -> Expressions:
        """The masked text, with the code inside strings put back."""
        masker, source, parts, position = self.document.masker, self.source, list[str](), 0
        for region in masker.regions:
            if region.kind == "string" and source.find("{", region.start, region.end) >= 0:
                for start, end in masker.interpolations(region):
                    parts += masker.masked[position:start], source[start:end]
                    position = end
        return Expressions("".join([*parts, masker.masked[position:]]))

    @cached_property
    def namespace(self) -> str:
        found = self.forms.namespace and compiled(self.forms.namespace).search(self.code.text)
        return dotted(found[1]) if found else ""

    @cached_property
    def shared_names(self) -> set[str]:
        """Python's variables that another scope assigns to."""
        lists = compiled(r"(?:global|nonlocal) ([\w, ]++)").findall(self.code.text)
        return {name for each in lists for name in re.findall(r"\w+", each)}

    @cached_property
    def bounded_types(self) -> set[str]:
        """The type parameters that have a bound, and so stand for any subtype of it."""
        found = compiled(r"[<,] ?(\w++) (?:extends|:) |where (\w++) ?:").findall(self.code.text)
        return {"".join(each) for each in found}

    def offsets_of(self, word: str) -> Iterable[int]:
        self._searches += 1
        if self._searches > _SEARCHES_BEFORE_INDEXING and word.isidentifier():
            return self._words.get(word, ())
        return whole_words(self.document.text, word)

    @cached_property
    def _words(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for each in re.finditer(r"\w+", self.document.text):
            found.setdefault(each[0], []).append(each.start())
        return found

    def scope_at(self, offset: int) -> Scope:
        return self.document.section_at(self.document.position_of(offset)[0]).definition

    def scopes_at(self, offset: int) -> Iterator[Scope]:
        """The scopes around an offset, from the innermost out to the file."""
        scope = self.scope_at(offset)
        for _ in range(_MOST_NESTED):
            if not scope:
                break
            yield scope
            scope = self.parent_of(scope)
        yield None

    def parent_of(self, definition: Definition) -> Scope:
        return self._parents.get(definition)

    @cached_property
    def _parents(self) -> dict[Definition, Scope]:
        parents: dict[Definition, Scope] = {}
        stack: list[Definition] = []
        for each in self.document.definitions_and_variables:
            while stack and not _holds(stack[-1], each):
                stack.pop()
            parents[each] = stack[-1] if stack else None
            if each.kind != "variable":
                stack.append(each)
        return parents

    def defined_in(self, scope: Scope, name: str) -> list[Definition]:
        return self._children.get(scope, {}).get(name, [])

    def children(self, scope: Scope) -> list[Definition]:
        return [each for named in self._children.get(scope, {}).values() for each in named]

    @cached_property
    def _children(self) -> dict[Scope, dict[str, list[Definition]]]:
        children: dict[Scope, dict[str, list[Definition]]] = {}
        for each, parent in self._parents.items():
            children.setdefault(parent, {}).setdefault(each.name, []).append(each)
        return children

    def is_member(self, definition: Definition) -> bool:
        """Whether it is reached through a value or a type, and not by its name alone."""
        parent = self.parent_of(definition)
        if parent and is_type(parent):
            return parent.kind != "module" or self.forms is RUBY
        if self.forms is JAVASCRIPT and definition.name != "default":
            at = self.name_at(definition)
            return not compiled(_JS_DECLARED).search(self.code.text, max(0, at - 30), at)
        is_anonymous = self.forms.has_fields_apart and self.forms.has_implicit_this and parent
        return definition.kind == "function" and bool(
            is_anonymous or (not parent and "." in definition.symbol)
        )

    def is_constructor(self, definition: Definition) -> bool:
        *outer, name = definition.symbol.split(".")
        is_named_so = self.forms.is_static and self.forms.has_implicit_this and outer[-1:] == [name]
        return (
            definition.kind == "function" and bool(outer) and (name in CONSTRUCTORS or is_named_so)
        )

    def extent(self, definition: Definition) -> Span:
        start = self.document.offset_of(definition.start_line, 0)
        return start, self.document.offset_of(definition.end_line + 1, 0) - 1

    def name_at(self, definition: Definition) -> int:
        """The offset of a definition's own name. A return type or a receiver may spell the same."""
        start, line = self.document.offset_of(definition.line, 0), definition.line
        text = self.document.code_lines[line - 1]
        columns = list(whole_words(text, definition.name))
        if len(columns) > 1 and definition.kind == "function":
            opening = re.compile(rf"\s*(?:{ANGLES})?\(").match
            called = (c for c in columns if opening(text, c + len(definition.name)))
            is_bound = re.compile(r"\s*[=:]").match(text, columns[0] + len(definition.name))
            return start + (columns[0] if is_bound else next(called, columns[0]))
        return start + (columns[0] if columns else 0)

    def own_spans(self, scope: Scope) -> list[Span]:
        """The spans of a scope's text, without those of the definitions in it."""
        whole = self.extent(scope) if scope else (0, len(self.source))
        inner = (self.extent(each) for each in self.children(scope) if each.kind != "variable")
        # A definition that shares a line with its parent's name leaves that line to both.
        apart = [span for span in sorted(inner) if not scope or span[0] > whole[0]]
        return [(start, end + 1) for start, end in outside(apart, *whole)]

    def bindings(self, scope: Scope) -> dict[str, list[Binding]]:
        """A scope's bindings, imports included, by name and in order of offset."""
        if scope not in self._bindings:
            read = list(self._read(self.forms.bindings, self.own_spans(scope), scope))
            found = {each.at: each for each in reversed(read)}  # the first form that fits counts
            imported = self._imported.get(scope, [])
            own = (b for b in found.values() if not self.is_in_import(b.at) or b.value)
            self._bindings[scope] = _by_name([*own, *imported])
        return self._bindings[scope]

    def fields(self, owner: Definition) -> dict[str, list[Binding]]:
        if owner not in self._fields:
            in_body = [b for each in self.bindings(owner).values() for b in each]
            assigned = self._read(self.forms.fields, [self.extent(owner)], owner)
            self._fields[owner] = _by_name([*in_body, *assigned])
        return self._fields[owner]

    def visible(self, scope: Scope, name: str, offset: int) -> list[Binding]:
        """The bindings in this scope that may give the name its value at this offset."""
        if self.forms is PHP and name[0] != "$":
            return [each for each in self._imported.get(scope, ()) if each.name == name]
        every = self.bindings(scope).get(name, [])
        if self.forms is PYTHON and scope and offset < self.header(scope)[1]:
            return [each for each in every if each.at == offset]  # a default is read outside
        if self.forms is PYTHON and len(every) <= _MOST_SHADOWED:
            return [each for each in every if self._is_in_pythons_sight(scope, each, offset)]
        if not (self.forms.has_block_scope and every):
            return every
        place = bisect_left(every, offset + 1, key=attrgetter("at"))
        earlier = every[max(0, place - _MOST_SHADOWED) : place][::-1]
        # A function can use what is declared after it.
        is_hoisted = self.forms is JAVASCRIPT or not (scope and scope.kind in FUNCTION_KINDS)
        for each in [*earlier, *(every[place : place + 1] if is_hoisted else ())]:
            if not each.is_assignment and self._is_in_sight(scope, each, offset):
                return [each, *(b for b in every[:_MOST_SHADOWED] if b.is_assignment)]
        return []

    def _is_in_pythons_sight(self, scope: Scope, binding: Binding, offset: int) -> bool:
        code, at = self.code, binding.at
        line_end = code.text.find("\n", at) % (len(code.text) + 1)
        if keyword := compiled(_PY_INLINE).search(code.text, max(0, at - 80), at):
            if (opener := code.enclosing(keyword.start())) >= 0:
                return opener < offset < code.after(opener)
            return keyword[1] == "for" or at <= offset < line_end
        if scope and is_type(scope) and binding.value:  # a class's body runs from the top
            return offset == at or offset > code.chain_end(binding.value)
        return True

    def _is_in_sight(self, scope: Scope, binding: Binding, offset: int) -> bool:
        code = self.code
        if binding.module is not None:
            return True
        is_own_value = binding.value and binding.value <= offset < code.chain_end(binding.value)
        if is_own_value and self.forms.is_static:
            return False
        # A name in a pattern or a parameter list is in sight beyond those brackets.
        block = code.enclosing(binding.at)
        is_key = bool(binding.member) or binding.how == "pattern"
        while block >= 0 and is_key and code.text[block] in "{[":
            block, is_key = code.enclosing(block), False
        start = self._body_start(binding, block)
        is_past = start is not None and not binding.at <= offset < self._body_end(start)
        if is_past and not (scope and scope.kind != "handler" and self._is_own(scope, binding)):
            return False
        if block >= 0 and code.text[block] == "(":
            block = code.enclosing(block)
        cases = compiled(_GO_CASE).finditer(code.text, binding.at, offset * (self.forms is GO))
        if any(code.enclosing(each.end()) == block for each in cases):
            return False
        return block < 0 or block < offset < (code.partner(block) or len(code.text))

    def _is_own(self, scope: Definition, binding: Binding) -> bool:
        return binding.at < max(
            self.header(scope)[1], *(e for _, e in self.signature(scope).parameters), 0
        )

    def _body_start(self, binding: Binding, opener: int) -> int | None:
        """Where the body starts of the loop, branch or lambda whose header binds a name.

        None if no such header binds it. Without parentheses, it is an offset in the header.
        """
        code, at = self.code, binding.at
        before = code.text[max(0, at - 80) : at]
        if compiled(_ARROW).match(code.text, at + len(binding.name)):
            return at
        if self.forms in (GO, RUST) and (keyword := compiled(_BARE_HEADER).search(before)):
            return at - len(before) + keyword.start()
        if opener < 0 or code.text[opener] != "(" or self.forms is RUST:
            return None
        is_leaked = compiled(_LEAKED).search(before) or code.word_before(opener - 1) in _DECLARING
        return None if is_leaked else code.after(opener)

    def _body_end(self, start: int) -> int:
        code, position = self.code, start
        # Go has semicolons in its headers. Where they are optional, a line can end a statement.
        ending = {GO: _LINE_END, JAVASCRIPT: f";|{_LINE_END}", KOTLIN: f";|{_LINE_END}"}
        search = compiled(r"[(\[{}\])]|" + ending.get(self.forms, ";")).search
        position = position if self.forms is GO else code.next(position)
        while (mark := search(code.text, position)) and mark[0] in "([{":
            position = code.after(mark.start())
            if mark[0] == "{" and not compiled(_GOES_ON).match(code.text, position):
                return position
        return mark.start() if mark else len(code.text)

    def has_other_receiver(self, offset: int) -> bool:
        """Whether `this` is another object here than in the class around it."""
        code, forms = self.code, self.forms
        if not forms.receiver_block:
            return False
        scope, opener = self.scope_at(offset), code.enclosing(offset)
        if forms is KOTLIN and scope and self.is_extension(scope):
            return True
        for _ in range(_MOST_NESTED):
            if opener < 0:
                break
            if compiled(forms.receiver_block).search(code.text, max(0, opener - 120), opener + 1):
                return True
            opener = code.enclosing(opener)
        return False

    def is_extension(self, function: Definition) -> bool:
        header = "\n".join(self.document.code_lines[function.line - 1 : function.line + 1])
        return bool(self.forms.extension and compiled(self.forms.extension).match(header))

    def binding_at(self, offset: int) -> Binding | None:
        """The binding whose name or member is written here."""
        scope = self.scope_at(offset)
        if self.forms is PHP:  # its variables have a mark, so only an import binds a plain name
            return next((b for b in self.imports() if offset in (b.at, b.member_at)), None)
        if scope not in self._sites:
            every = [b for each in self.bindings(scope).values() for b in each]
            self._sites[scope] = {at: b for b in every for at in (b.at, b.member_at)}
        return self._sites[scope].get(offset)

    @cached_property
    def _imported(self) -> dict[Scope, list[Binding]]:
        text, found = self.code.text, dict[Scope, list[Binding]]()
        end = len(text)
        if self.forms.modules in ("go", "namespaces") and (first := self.document.definitions[:1]):
            end = self.name_at(first[0])  # in these, the imports come first
        if self.forms is GO and (value := compiled(r"\n(?:var|const)\b").search(text, 0, end)):
            end = value.start() + 1
        for form in self.forms.imports:
            for match, shift in self._matches(form, 0, end):
                start = self.code.next(max(0, match.start() + shift))
                scope = None if "export" in match.groupdict() else self.scope_at(start)
                found.setdefault(scope, []).extend(self._bound(match, shift))
                if match.groupdict().get("value") is None:
                    self._imports.append((start, match.end() + shift))
        self._imports.sort()
        return found

    def imports(self) -> Iterator[Binding]:
        """The imports and exports of every scope."""
        return (binding for each in self._imported.values() for binding in each)

    def is_in_import(self, offset: int) -> bool:
        place = bisect_left(self._imports, (offset + 1, 0)) if self._imported else 0
        return place > 0 and offset < self._imports[place - 1][1]

    def _matches(self, form: str, start: int, end: int) -> Iterator[tuple[re.Match[str], int]]:
        """Each match of a form, with what to add to its offsets.

        A line feed is put before the text, so that even the first line follows one.
        """
        text, shift = (self.code.text, 0) if start else (self._after_a_feed, -1)
        for match in compiled(form).finditer(text, max(0, start - 1), end - shift):
            yield match, shift

    @cached_property
    def _after_a_feed(self) -> str:
        return f"\n{self.code.text}"

    def _read(self, forms: Iterable[str], spans: list[Span], scope: Scope) -> Iterator[Binding]:
        for form in forms:
            for start, end in spans:
                for match, shift in self._matches(form, start, end):
                    if "parameters" in match.groupdict():
                        yield from self.parameters(match.start("parameters") + shift)
                    else:
                        yield from self._settled(match, shift, scope)

    def _settled(self, match: re.Match[str], shift: int, scope: Scope) -> Iterator[Binding]:
        """The bindings that a match really makes, given where it stands.

        The same text declares a field in a type, and is a key or an assignment elsewhere.
        """
        code, is_line = self.code, match.re.pattern.startswith(r"\n")
        for binding in self._bound(match, shift):
            opener = code.enclosing(binding.at) if is_line and self.forms is not RUBY else -1
            mark = code.text[opener] if opener >= 0 else ""
            if "again" not in match.groupdict():
                if not (mark and self.forms is PYTHON):
                    yield binding
            elif (scope and is_type(scope) and mark != "(") or (
                self.forms is GO and code.text.endswith(("var ", "const "), 0, max(0, opener))
            ):
                yield binding
            elif self.forms is JAVASCRIPT and not binding.type and mark != "(":
                yield binding._replace(is_assignment=True)

    def parameters(self, opener: int) -> list[Binding]:
        found: list[Binding] = []
        for start, end in self.code.arguments(opener):
            if match := compiled(self.forms.parameter or "(?!)").match(self.code.text, start, end):
                found += self._bound(match, 0)
        if self.forms is GO:  # in `a, b int` both have the type, and `(int, error)` has no names
            typed = None
            for number in reversed(range(len(found))):
                typed = found[number].type or typed
                found[number] = found[number]._replace(type=typed)
            return [each for each in found if each.type]
        return found

    def _bound(self, match: re.Match[str], shift: int) -> Iterator[Binding]:
        spans = {
            group: (match.start(group) + shift, match.end(group) + shift)
            for group, text in match.groupdict().items()
            if text is not None
        }
        how = next((each for each in ("value", "each", "entered") if each in spans), "value")
        typed = spans.get("type")
        if typed and typed[0] == typed[1]:
            typed = self.code.next(typed[0]), self.code.type_end(typed[0])
        module = self.source[slice(*spans["module"])] if "module" in spans else None
        shared = Binding("", 0, typed, spans[how][0] if how in spans else None, how, module=module)
        for binding in self._named(spans, shared):
            if "export" in spans:
                name = "exports" if binding.name == "=" else binding.name
                binding = binding._replace(name=EXPORTED + name)
            yield binding

    def _named(self, spans: dict[str, Span], shared: Binding) -> Iterator[Binding]:
        text = self.code.text
        if "tree" in spans:
            yield from self._tree(*spans["tree"])
        elif "all" in spans:
            yield shared._replace(name=ALL, at=spans["all"][0])
        elif "keys" in spans:
            start, end = spans["keys"]
            for key in compiled(_KEY).finditer(text[start:end]):
                name, at = key[key.lastindex or 0], start + key.start(key.lastindex or 0)
                taken = {"member": key[1], "member_at": start + key.start(1)}
                yield shared._replace(name=name, at=at, type=None, **taken)  # type: ignore[arg-type]
        elif "names" in spans:
            start, end = spans["names"]
            names = list(
                compiled(r"(?<![\w$.>])(?<!= )\$?[^\W\d]\w*+(?![(:]\S)").finditer(text, start, end)
            )
            is_whole = len(names) == 1 or self.forms is GO
            if not (is_whole and (shared.value or shared.type)):
                shared = Binding("", 0, how="pattern" if text[start - 1] in "{[" else "value")
            for position, each in enumerate(names):
                yield shared._replace(name=each[0], at=each.start(), position=position)
        elif span := spans.get("name") or spans.get("default"):
            member = "default" if "default" in spans else ""
            yield shared._replace(name=text[slice(*span)], at=span[0], member=member)
        elif shared.module:  # Go names a package by its folder, less any version
            name = re.sub(r"[./]v\d+$", "", shared.module).rpartition("/")[2].removeprefix("go-")
            yield shared._replace(name=name, at=spans["module"][0])

    def _tree(self, start: int, end: int) -> Iterator[Binding]:
        """A binding for each leaf of an import path: `a::{b, c as d}`, `a.b.*`, `a.b as c, d`."""
        prefixes: list[list[str]] = [[]]
        parts: list[re.Match[str]] = []
        alias = None
        for token in [*compiled(_IN_A_TREE).finditer(self.code.text, start, end), None]:
            if token and token[1]:
                alias = token
            elif token and token[2]:
                parts.append(token)
            elif token and token[3] == "{":
                prefixes.append([*prefixes[-1], *(each[0] for each in parts)])
                parts = []
            else:
                if parts:
                    yield self._leaf([*prefixes[-1], *(each[0] for each in parts)], parts, alias)
                parts, alias = [], None
                if token and token[3] == "}" and len(prefixes) > 1:
                    prefixes.pop()

    def _leaf(
        self, path: list[str], parts: list[re.Match[str]], alias: re.Match[str] | None
    ) -> Binding:
        at = parts[-1].start()
        if self.forms is PYTHON:  # `import a.b` binds a
            if alias:
                return Binding(alias[1], alias.start(1), module=".".join(path))
            return Binding(path[0], parts[0].start(), module=path[0])
        *outer, last = path[:-1] if path[-1] == "self" and path[1:] else path
        if last == ALL:
            return Binding(ALL, at, module=".".join(outer))
        name, name_at = (alias[1], alias.start(1)) if alias else (last, at)
        return Binding(name, name_at, module=".".join(outer), member=last, member_at=at)

    def signature(self, function: Definition) -> Signature:
        code, at = self.code, self.name_at(function)
        opening = rf"(?:\[[^\n(]*\]|{ANGLES}|[^\n(){{}};<]|<)*?\("
        found = compiled(opening).match(code.text, at, at + _HEADER_CHARS)
        opener = found.end() - 1 if found and function.kind != "property" else None
        parameters = [] if opener is None else code.arguments(opener)
        returns = None
        if not self.forms.returns:
            before = rf"([\w.]++(?:{ANGLES})?+[?\[\]]*+)\s++\Z"
            typed = compiled(before).search(code.text, code.text.rfind("\n", 0, at) + 1, at)
            returns = typed.span(1) if typed else None
        elif opener and (mark := compiled(self.forms.returns).match(code.text, code.after(opener))):
            returns = code.next(mark.end()), code.type_end(mark.end())
        texts = [code.text[start:end] for start, end in parameters]
        optional = [t for t in texts if re.search(r"=[^()]*(?:\(\))?\Z|\.\.\.|\A(params|this) ", t)]
        is_open = any("..." in t or t.startswith("params ") for t in texts)
        count = len(texts)
        return Signature(parameters, returns, count - len(optional), inf if is_open else count)

    def header(self, definition: Definition) -> Span:
        """The span of a definition's header, from the end of its name to its body."""
        code, start = self.code, self.name_at(definition) + len(definition.name)
        ending = {PYTHON: ":", RUBY: "\n;"}.get(self.forms, "{;")
        position, last = start, min(self.extent(definition)[1], start + _HEADER_CHARS)
        search = compiled(rf"[(\[{ending}]|\b(?:where|permits)\b").search
        while (mark := search(code.text, position, last)) and mark[0] in "([":
            position = code.after(mark.start())
        return start, mark.start() if mark else last

    def bases(self, owner: Definition) -> list[Span]:
        """Where the names of its base types, interfaces and mixins stand."""
        text, forms, (start, end) = self.code.text, self.forms, self.header(owner)
        if owner.kind == "impl":
            line = self.document.offset_of(owner.line, 0)
            trait = compiled(rf"([\w:]++)(?:{ANGLES})?\s++for\b").search(text, line, start)
            return [trait.span(1)] if trait else []
        nested = r"\[[^\]]*+\]" if forms is PYTHON else rf"{ANGLES}|\((?:[^()]|\([^()]*+\))*+\)"
        header = compiled(nested).sub(lambda each: " " * len(each[0]), text[start:end])
        found = [
            (start + each.start(1), start + each.end(1))
            for each in compiled(forms.bases or "(?!)").finditer(header)
        ]
        mixed = [
            name.span()
            for first, last in (self.own_spans(owner) if forms.mixins else ())
            for each in compiled(forms.mixins).finditer(text, max(0, first - 1), last)
            for name in compiled(r"[\w.:\\]++").finditer(text, *each.span(1))
        ]
        return [*mixed, *found]


def is_type(definition: Definition) -> bool:
    return definition.kind not in (*FUNCTION_KINDS, "variable")


def dotted(name: str) -> str:
    return ".".join(re.findall(r"[\w$]+[?!]?", name))


def whole_words(text: str, word: str) -> Iterator[int]:
    """The offsets at which the word stands, and is no part of a longer one."""
    at = text.find(word)
    while at >= 0:
        end = at + len(word)
        before, after = text[at - 1 : at], text[end : end + 1] if word[-1] not in "?!=" else ""
        if not (before.isalnum() or after.isalnum() or "_" in (before, after)):
            yield at
        at = text.find(word, end)


def _holds(outer: Definition, inner: Definition) -> bool:
    is_named_in = "handler" in (outer.kind, inner.kind) or inner.symbol.startswith(
        f"{outer.symbol}."
    )
    return outer.start_line <= inner.start_line and inner.end_line <= outer.end_line and is_named_in


def _by_name(bindings: Iterable[Binding]) -> dict[str, list[Binding]]:
    found: dict[str, list[Binding]] = {}
    for binding in sorted(bindings, key=attrgetter("at")):
        found.setdefault(binding.name, []).append(binding)
    return found
