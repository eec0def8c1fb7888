"""Work out what the name at a position means, from its receiver and from declared types."""

import re
from collections.abc import Iterable

from semchan.names.declarations import EXPORTED, Binding, Declarations, is_type
from semchan.names.languages import (
    ANGLES,
    GO,
    JAVASCRIPT,
    KEYWORDS,
    KOTLIN,
    NULLS,
    PHP,
    PLAIN,
    PYTHON,
    RUBY,
    RUST,
    TAKING,
    UNWRAPPING,
    VAGUE,
    WRAPPERS,
)
from semchan.names.lookup import Lookup, Wanted, remembered
from semchan.names.meanings import (
    UNKNOWN,
    UNKNOWN_MEMBER,
    Braces,
    Defined,
    Found,
    Instance,
    Meaning,
    Module,
    Namespace,
    Outside,
    Unknown,
    Variable,
)
from semchan.text.regex_parts import compiled

# A variable with more assignments than this, or a function with more returns, is not one thing.
_MOST_VALUES = 8
_MOST_OVERLOADS = 40
_TYPE_PREFIX = r"(?:[\s&*?\"']|(?:mut|dyn|impl|readonly|const|out)\s|(?<=')[a-z]\w*+\s)*+"
_SEQUENCE_PREFIX = r"\.\.\.|\[\w*+\](?=[\w*\[])|map\[[^\]]*+\]|(?:<-)?chan\s"
_TYPE = rf"([\w$.:\\]++)\s*+({ANGLES}|\[.++(?<=\]))?+[?!\"']*+((?:\[,*\]|\.\.\.)*+)[?\s\"']*+"
_TYPE_PARAMETER = r"[A-Z]\d?|T[A-Z][a-z]\w*"
_CAST = r"\s*+\(\s*+([A-Z][\w.<>\[\]?]*+)\s*+\)\s*+[\w(]"
_ENDS_HERE = r"[ \t\r]*+(?:[;,)\]}{:]|\Z|\n(?!\s*+[?|&+])|(?:if|unless|as|for|else)\b)"
_IS_GENERIC = r"[<{]|[-=]>|::|\bclass\b|[^\W\d]"
_CALLED = rf"(?:\?\.|::)?(?:{ANGLES})?[ \t]?\("
LITERAL = Outside(is_closed=True)


class Resolver(Lookup):
    def receiver_end(self, file: Declarations, offset: int) -> int | None:
        """Where the receiver of the name at this offset ends, if it has one."""
        code = file.code
        end = code.previous(offset)
        for separator in file.forms.separators:
            if code.text.endswith(separator, 0, end) and not code.text.endswith("..", 0, end):
                return end - len(separator)
        return None

    def wanted_at(self, file: Declarations, offset: int, name: str) -> Wanted:
        code, end = file.code, offset + len(name)
        if _follows_new(code.text, offset):
            return "type" if file.forms.modules == "namespaces" else "value"
        is_reference = file.forms.is_static and code.text.endswith("::", 0, offset)
        if compiled(_CALLED).match(code.text, end) or (is_reference and file.forms is not RUST):
            return "call"
        is_ruby_call = file.forms is RUBY and not name[0].isupper()
        is_lambda = file.forms is KOTLIN and code.text.startswith(" {", end) and name[0].islower()
        return "call" if is_ruby_call or is_lambda else "value"

    @remembered(UNKNOWN_MEMBER)
    def meaning_at(self, path: str, offset: int, name: str) -> Meaning:
        """What the name that is written at this offset means."""
        file = self.file(path)
        wanted, end = self.wanted_at(file, offset, name), self.receiver_end(file, offset)
        if end is None:
            return self.bare(path, offset, name, wanted)
        text = file.code.text
        if text[end] in "\\:" and not re.match(r"[\w)\]>]", text[end - 1 : end]):
            if file.forms in (PHP, RUBY):
                return self.member(path, Namespace("", is_written=True), name, wanted)
            return self.bare(path, offset, name, wanted)
        holder = self.value_before(path, end)
        if isinstance(holder, Namespace) and text[end] == "\\":
            wanted = "type" if wanted != "call" else wanted
        elif isinstance(holder, Found) and self._is_property(holder.definitions[0]):
            holder = self.result_of(holder)
        return self.member(path, holder, name, wanted)

    def _is_property(self, defined: Defined) -> bool:
        file, definition = self.file(defined.path), defined.definition
        return not is_type(definition) and (file.forms is RUBY or file.is_member(definition))

    def value_before(self, path: str, end: int, position: int = 0) -> Meaning:
        return self.value_of(self.ending_at(path, end, position))

    @remembered(UNKNOWN)
    def ending_at(self, path: str, end: int, position: int) -> Meaning:
        """What the expression that ends here means. Of several results, that at `position`."""
        file = self.file(path)
        code, text = file.code, file.code.text
        end = code.previous(end)
        while file.forms is not RUBY and text[end - 1 : end] in ("!", "?"):
            end -= 1
        end = code.before_type_arguments(end)
        last = text[end - 1 : end]
        if last and last in "\"'`":
            return LITERAL
        if last and last in ")]}":
            opener = code.partner(end - 1)
            return UNKNOWN if opener is None else self._bracketed(file, opener, position)
        start, word = self._word_before(file, end)
        if not word or word[0].isdigit():
            return LITERAL if word else UNKNOWN
        receiver = self.receiver_end(file, start)
        if receiver is not None and (file.forms, word) in ((RUBY, "new"), (RUST, "await")):
            value = self.value_before(path, receiver)
            return self._constructed(path, value) if word == "new" else value
        meaning = self.meaning_at(path, start, word)
        is_new = _follows_new(text, start) and not text.startswith((".", "\\"), end)
        return self._constructed(path, self.value_of(meaning)) if is_new else meaning

    def _word_before(self, file: Declarations, end: int) -> tuple[int, str]:
        text = file.code.text
        mark = file.forms is RUBY and text[end - 1 : end] in ("?", "!")
        start = end - mark - len(file.code.word_before(end - mark))
        start -= text[start - 1 : start] == {RUBY: "@", JAVASCRIPT: "#"}.get(file.forms)
        return start, text[start:end]

    def _bracketed(self, file: Declarations, opener: int, position: int) -> Meaning:
        path, code, text = file.path, file.code, file.code.text
        if text[opener] == "{":
            before = code.previous(opener)
            if file.forms in (GO, RUST):
                return self._constructed(path, self.value_before(path, before))
            if file.forms is JAVASCRIPT:
                return Braces(path, opener)
            made = self.value_before(path, before) if file.forms.is_static else UNKNOWN
            return made if isinstance(made, Instance) and made.is_exact else UNKNOWN
        end = code.before_type_arguments(opener - 2 * text.endswith("?.", 0, opener))
        start, word = self._word_before(file, end)
        is_applied = (word and word not in KEYWORDS) or text[end - 1 : end] in (")", "]", "!")
        if text[opener] == "[":
            return self._element(self.value_before(path, end)) if is_applied else LITERAL
        if file.forms is GO and text[opener - 1] == ".":
            return self.of_type(path, opener + 1, code.after(opener) - 1)
        if not is_applied:
            return self.expression(path, opener + 1)
        return self._called(file, start, word, opener, position) if word else UNKNOWN

    def _called(
        self, file: Declarations, start: int, name: str, opener: int, position: int
    ) -> Meaning:
        path, code, receiver = file.path, file.code, self.receiver_end(file, start)
        if receiver is None and name in ("require", "import", "new", "make"):
            first, last = next(iter(code.arguments(opener)), (opener, opener))
            if file.forms is JAVASCRIPT and name in ("require", "import"):
                return self._required(file, file.source[first + 1 : last - 1], name)
            if file.forms is GO and name in ("new", "make"):
                return self.of_type(path, first, last)
        if name in file.forms.parent and receiver is None:
            return self.bare(path, start, name, "value")
        if _follows_new(code.text, start):
            return self._new(file, start, name, opener)
        if (file.forms, name) == (RUBY, "new") and receiver is not None:
            return self._constructed(path, self.value_before(path, receiver))
        callee = self.value_of_callee(self.meaning_at(path, start, name))
        if isinstance(callee, Found):
            arguments = code.arguments(opener) if file.forms is not PHP else []
            callee = callee if file.forms is RUST else self.fitting(callee, len(arguments))
            passed = {self._passed_through(each) for each in callee.definitions[:_MOST_VALUES]}
            if len(passed) == 1 and (number := passed.pop()) is not None and arguments[number:]:
                return self._of_argument(path, *arguments[number])
            return self.result_of(callee, position)
        if receiver is not None and name in UNWRAPPING:
            return self.value_before(path, receiver)
        if not isinstance(callee, Outside):
            return UNKNOWN
        if callee.element:
            return callee.element if name in TAKING else UNKNOWN
        if name[0].isupper() and file.forms in (PYTHON, KOTLIN):
            return Outside(name)
        # In Java an argument can decide what type is returned.
        given = code.text[start + len(name) : code.after(opener)]
        is_closed = file.forms is GO or not compiled(_IS_GENERIC).search(given)
        if callee.is_closed and file.forms.has_closed_libraries and is_closed:
            return Outside("?", is_closed=True)
        return UNKNOWN

    @remembered(None)
    def _passed_through(self, function: Defined) -> int | None:
        """Which parameter decides what a generic function returns, as in `T copy(T value)`."""
        file = self.file(function.path)
        signature, text = file.signature(function.definition), file.code.text
        returned = text[slice(*signature.returns)].lstrip("*") if signature.returns else ""
        if not re.fullmatch(_TYPE_PARAMETER, returned):
            return None
        typed = re.compile(rf"(?:\A|[ *])(?:Class<{returned}>|{returned})(?: \w+)?\Z").search
        listed = (text[start:end] for start, end in signature.parameters)
        return next(
            (n for n, each in enumerate(e for e in listed if e != "self") if typed(each)), None
        )

    def _of_argument(self, path: str, start: int, end: int) -> Meaning:
        if self.file(path).code.text.endswith(".class", start, end):
            return self.of_type(path, start, end - len(".class"))
        value = self.value_of(self.expression(path, start))
        return value if isinstance(value, Instance) else UNKNOWN

    def _new(self, file: Declarations, start: int, name: str, opener: int) -> Meaning:
        made = self._constructed(file.path, self.value_of(self.meaning_at(file.path, start, name)))
        has_body = file.code.text.startswith("{", file.code.next(file.code.after(opener)))
        if has_body and file.forms.has_fields_apart:  # an anonymous class
            return UNKNOWN
        if isinstance(made, Outside) and opener > start + len(name):
            return self.of_type(file.path, start, opener)
        return made

    def _required(self, file: Declarations, specifier: str, keyword: str) -> Meaning:
        module = self.project.module(specifier, file)
        if keyword == "require" and isinstance(module, Module):
            # The module stands for an object that it exports whole, since more may be added to it.
            whole = self.member(file.path, module, "default", "value")
            if isinstance(whole, Found | Variable | Instance):
                is_common_js = f"{EXPORTED}exports" in self.file(module.path).bindings(None)
                return (
                    whole
                    if is_common_js and not isinstance(self.value_of(whole), Braces)
                    else module
                )
        return module

    def _constructed(self, path: str, made: Meaning) -> Meaning:
        if isinstance(made, Namespace):
            made = self.outside(path, made)
        if isinstance(made, Found) and is_type(made.definitions[0].definition):
            return Instance(self.canonical(made.definitions[0]), is_exact=True)
        if isinstance(made, Outside):
            return Outside(is_closed=made.is_closed and self.file(path).forms.is_static)
        return made if isinstance(made, Instance) else UNKNOWN

    def fitting(self, found: Found, count: int) -> Found:
        """Narrow overloads to those that take this many arguments. If none does, all are kept."""
        if not 1 < len(found.definitions) <= _MOST_OVERLOADS:
            return found
        fit = tuple(each for each in found.definitions if self.takes(each, count))
        return Found(fit, found.through) if fit else found

    def takes(self, function: Defined, count: int) -> bool:
        file = self.file(function.path)
        if function.definition.kind != "function" or not file.forms.counts_arguments:
            return True
        signature = file.signature(function.definition)
        return signature.fewest <= count <= signature.most

    def result_of(self, callee: Found, position: int = 0) -> Meaning:
        return _agreed(self._result(each, position) for each in callee.definitions[:_MOST_VALUES])

    @remembered(UNKNOWN)
    def _result(self, callee: Defined, position: int) -> Meaning:
        path, definition = callee
        file = self.file(path)
        if is_type(definition):
            return Instance(self.canonical(callee), is_exact=definition.kind != "interface")
        if span := file.signature(definition).returns:
            if file.forms is GO and file.code.text[span[0]] == "(":
                named = [each.type for each in file.parameters(span[0]) if each.type]
                results = named or file.code.arguments(span[0])
                return self.of_type(path, *results[position]) if results[position:] else UNKNOWN
            return UNKNOWN if position else self.of_type(path, *span)
        is_decorated = definition.start_line < definition.line
        if file.forms.is_static or file.forms is RUBY or is_decorated:
            return UNKNOWN
        returns = [
            each
            for span in file.own_spans(definition)
            for each in compiled(r"\b(?:return|(yield))\b").finditer(file.code.text, *span)
        ]
        if len(returns) > _MOST_VALUES or any(each[1] for each in returns):
            return UNKNOWN
        given = (each.end() for each in returns if not self._is_null(file, each.end()))
        return _agreed(self.value_of(self.expression(path, start)) for start in given)

    def _is_null(self, file: Declarations, start: int) -> bool:
        start = file.code.next(start)
        word = file.code.word_at(start)
        return word in NULLS and bool(compiled(_ENDS_HERE).match(file.code.text, start + len(word)))

    def expression(self, path: str, start: int, position: int = 0) -> Meaning:
        file = self.file(path)
        code, text, forms = file.code, file.code.text, file.forms
        if forms.is_static and (cast := compiled(_CAST).match(text, start)):
            return self.of_type(path, *cast.span(1))
        if forms is GO and compiled(_SEQUENCE_PREFIX).match(text, code.next(start)):
            return self.of_type(path, code.next(start), code.type_end(start))
        end = code.chain_end(start, takes_braces=forms in (GO, RUST))
        if forms is not PYTHON and (cast := compiled(r" as\?? (?!const\b)").match(text, end)):
            return self.of_type(path, cast.end(), code.type_end(cast.end()))
        if end == start or not compiled(_ENDS_HERE).match(text, end):
            return UNKNOWN
        if forms is GO and position and text[end] == ",":
            return self.expression(path, end + 1, position - 1)
        is_single = position and text[end - 1] != ")"
        return UNKNOWN if is_single else self.ending_at(path, end, position)

    def value_of_callee(self, meaning: Meaning) -> Meaning:
        return self.value_of(meaning) if isinstance(meaning, Variable) else meaning

    def value_of(self, meaning: Meaning) -> Meaning:
        if isinstance(meaning, Variable):
            return self._held(meaning)
        if isinstance(meaning, Outside) and meaning.member:
            is_class = meaning.member[0].isupper() and not meaning.member.isupper()
            is_known = meaning.is_closed or (is_class and not meaning.type_name)
            name = "?" if meaning.is_closed and meaning.type_name else ""
            is_known = is_known and not meaning.element
            return Outside(name, is_closed=meaning.is_closed) if is_known else UNKNOWN
        return meaning

    @remembered(UNKNOWN)
    def _held(self, variable: Variable) -> Meaning:
        path, bindings = variable.path, variable.bindings
        file = self.file(path)
        first = bindings[:_MOST_VALUES]
        if types := [b.type for b in first if b.type and file.code.text[slice(*b.type)] != "var"]:
            # A PHP closure's parameter is among its function's variables.
            is_shadowed = file.forms is PHP and any(not (b.type or b.value) for b in first)
            return UNKNOWN if is_shadowed else _agreed(self.of_type(path, *each) for each in types)
        if file.forms is PYTHON and bindings and bindings[0].name in file.shared_names:
            return UNKNOWN
        given = [
            each
            for each in bindings
            if not (each.value and self._is_null(file, each.value))
            and not (each.value is None and any(b.is_assignment for b in bindings[:_MOST_VALUES]))
        ]
        if len(given) > _MOST_VALUES:
            return UNKNOWN
        value = _agreed(self.value_of(self.assigned(path, each)) for each in given)
        # It may be assigned again, in a way that no form shows.
        is_open = isinstance(value, Instance) and file.forms.is_static
        return Instance(value.type) if is_open and isinstance(value, Instance) else value

    def assigned(self, path: str, binding: Binding) -> Meaning:
        """What one binding gives its name."""
        if binding.module is not None:
            return self.imported(path, binding)
        if binding.value is None:
            return UNKNOWN
        is_loop = binding.how == "each"
        value = self.expression(path, binding.value, 0 if is_loop else binding.position)
        if is_loop:
            is_index = self.file(path).forms is GO and not binding.position
            return UNKNOWN if is_index else self._element(self.value_of(value))
        if binding.how == "entered":
            return Instance(value.type) if isinstance(value, Instance) else UNKNOWN
        if binding.member:
            return self.member(path, self.value_of(value), binding.member, "value")
        if isinstance(value, Found) and self.file(path).forms is RUBY:
            is_alias = self.file(path).code.text[binding.value - 1] == ":"
            return value if is_alias or not self._is_property(value.definitions[0]) else UNKNOWN
        return value

    def _element(self, value: Meaning) -> Meaning:
        if isinstance(value, Instance) and value.type.definition.kind == "type":
            value = self.aliased(value.type)
        if isinstance(value, Outside) and not value.member:
            return value.element or UNKNOWN
        return UNKNOWN

    @remembered(UNKNOWN)
    def aliased(self, alias: Defined) -> Meaning:
        file = self.file(alias.path)
        after = file.name_at(alias.definition) + len(alias.definition.name)
        mark = compiled(rf"(?:{ANGLES})?\s*+=?").match(file.code.text, after)
        start = mark.end() if mark else after
        return self.of_type(alias.path, start, file.code.type_end(start))

    @remembered(UNKNOWN)
    def of_type(self, path: str, start: int, end: int) -> Meaning:
        """A value of the type that is written here."""
        file = self.file(path)
        source, forms = file.source, file.forms
        prefix = compiled(_TYPE_PREFIX).match(source, start, end)
        start = prefix.end() if prefix else start
        if sequence := compiled(_SEQUENCE_PREFIX).match(source, start, end):
            return Outside(element=self.of_type(path, sequence.end(), end))
        choices = compiled(rf"(?:[^|<\[]++|{ANGLES}|\[[^\]]*+\]|[<\[])++").finditer(
            source, start, end
        )
        kept = [each for each in choices if each[0].strip(" \n\"'") not in NULLS]
        if len(kept) != 1:
            return UNKNOWN
        if kept[0].span() != (start, end):
            return self.of_type(path, *kept[0].span())
        if not (written := compiled(_TYPE).fullmatch(source, start, end)):
            return UNKNOWN
        if written[3]:
            return Outside(element=self.of_type(path, start, written.start(3)))
        name = re.split(r"[.:\\]", written[1])[-1]
        arguments = list(file.code.items(written.start(2) + 1, written.end(2) - 1))
        if name in WRAPPERS and arguments:
            return self.of_type(path, *arguments[0])
        if name in VAGUE or re.fullmatch(_TYPE_PARAMETER, name):
            return UNKNOWN
        found = self.named(
            path, start, {PYTHON: {"Self": "self"}}.get(forms, {}).get(name, written[1])
        )
        if isinstance(found, Namespace) and name in file.bounded_types:
            return UNKNOWN
        if isinstance(found, Namespace):
            found = LITERAL if name in PLAIN and name.islower() else self.outside(path, found)
        if isinstance(found, Found) and is_type(found.definitions[0].definition):
            return Instance(self.canonical(found.definitions[0]))
        if isinstance(found, Instance):
            return Instance(found.type)
        if not isinstance(found, Outside):
            return UNKNOWN
        element = self.of_type(path, *arguments[-1]) if arguments else None
        if forms is PYTHON and arguments[1:]:  # a dict gives keys or values, and a tuple any part
            element = UNKNOWN
        is_closed = found.is_closed and forms.is_static and not written[2]
        return Outside(name, element, is_closed)


def _follows_new(text: str, offset: int) -> bool:
    start = text.rfind("new ", max(0, offset - 80), offset)
    return start >= 0 and bool(
        compiled(r"(?<![\w.])new ++[\w.\\]*+").fullmatch(text, start, offset)
    )


def _agreed(values: Iterable[Meaning]) -> Meaning:
    distinct = set(values)
    if len(distinct) == 1:
        return distinct.pop()
    types = {each.type if isinstance(each, Instance) else None for each in distinct}
    only = types.pop() if len(types) == 1 else None
    return Instance(only) if only else Unknown()
