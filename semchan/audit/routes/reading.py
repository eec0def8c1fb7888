"""Read chains of calls, their arguments, annotations, and the values of variables and constants."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice, product
from typing import NamedTuple

from semchan.audit.routes.frameworks import EXCEPTIONS
from semchan.audit.routes.route import UNKNOWN_PART, VERBS, CodeSpan, Guard, Origin
from semchan.names.callers import Callers
from semchan.names.declarations import Binding, Declarations, whole_words
from semchan.names.expressions import WORD, Expressions
from semchan.names.languages import ANGLES, CSHARP, GO, JAVA, PHP, PYTHON, RUBY, RUST, forms_of
from semchan.names.meanings import Defined, Found, Meaning, Variable
from semchan.text.display import cropped
from semchan.text.outline import Definition
from semchan.text.regex_parts import PARENS, compiled

MOST_STEPS = 12
"""How many variables, calls and lists a value is followed through."""
_MOST_PATHS, _GUARD_CHARS, _MOST_CALLERS = 12, 200, 40
_PREFIX = r"(?:(?:await|new|mut)\s++|[&*\\]|\.\.\.)*+\s*+"
_NAME = rf"({WORD})!?(?:(?:::)?{ANGLES}(?=\(|::))?(?:\s*+(?=\()|(?<=!)(?=\[))?"
_SEPARATOR = r"[?!]?\s*+(?:\??\.|\??->|::|\\)\s*+"
_KEYWORD = r"""(?:(\w++)\s*+(?:=(?![=>])|:(?!:))|:(\w++)\s*+=>|["']([^"']*+)["']\s*+(?:=>|:))\s*+"""
_INLINE = (
    rf"(?:async\s++|move\s++|static\s++|\[[A-Z][^\]]*+\]\s*+)*+(?:(?:function|func|fn|lambda)\b|\||->"
    rf"|(?:{PARENS}|\w++)\s*+(?::[^=]{{0,200}}+)?=>)"
)
_LIST = r"(?:new\s*+\w*+(?:\[\])?\s*+|\[\][\w.]++|vec!|routes!|array|(?:array|list)Of)?([\[({])"
_STRING = r'''([a-zA-Z$@]{0,2})#?("""|["'`])(.*)\2#?(?:\.\w+\(\))?'''
_IN_A_VALUE = r"[(\[{]|[;,)\]}]|(?<![-+.|=(,\\])[ \t\r]*+\n(?!\s*+(?:[+?|]|\.\w|->))"
_AFTER_A_BLOCK = r"[ \t\r]*+\n\s*+(?!else\b)\w"
_ASSIGNED = r"\s*+(?:\+?=(?![=>])|\.(?:append|extend|push)\(|(:)(?![:=]))"


class Link(NamedTuple):
    """One name in a chain such as `a.b(c).d`."""

    name: str
    at: int
    opener: int
    """Where its arguments start, or -1 if it is not called."""
    end: int


class CallArguments(NamedTuple):
    given: list[CodeSpan]
    named: dict[str, CodeSpan]

    def first_of(self, keys: Sequence[str]) -> CodeSpan | None:
        return next((self.named[key] for key in keys if key in self.named), None)


class Annotation(NamedTuple):
    links: tuple[Link, ...]
    span: CodeSpan

    @property
    def name(self) -> str:
        return self.links[-1].name.removesuffix("Attribute")


class Value(NamedTuple):
    """An expression that a variable can hold."""

    span: CodeSpan
    is_argument: bool = False
    """Whether the variable is a parameter, and this is what one call gives it."""


Bound = Mapping[str, Sequence[str]]
"""The texts that a function's parameters have in one call."""


class CodeReader:
    def __init__(self, callers: Callers) -> None:
        self.callers = callers
        self.names = callers.names
        self.resolver = callers.names.resolver
        self.project = callers.names.project
        self.file = self.project.declarations
        self.values = cache(self._values)
        self.annotations = cache(self._annotations)
        self._texts: dict[CodeSpan, list[str]] = {}
        self._chains: dict[tuple[str, int], tuple[tuple[Link, ...], int]] = {}

    def masked(self, span: CodeSpan) -> str:
        return self.file(span.path).code.text[span.start : span.end]

    def source(self, span: CodeSpan) -> str:
        """The text of a span, with secrets hidden, since it may go into a report."""
        return self.project.document(span.path).redacted.text[span.start : span.end]

    def uncommented(self, span: CodeSpan) -> str:
        document = self.project.document(span.path).redacted
        return document.masker.uncommented[span.start : span.end]

    def written(self, span: CodeSpan) -> str:
        text = self.uncommented(span._replace(end=min(span.end, span.start + 2000)))
        return cropped(
            re.sub(r"(?<=[(\[]) |,? (?=[)\]])", "", " ".join(text.split())), _GUARD_CHARS
        )

    def line_of(self, path: str, offset: int) -> int:
        return self.project.document(path).position_of(offset)[0]

    def guard(self, span: CodeSpan, origin: Origin, text: str = "") -> Guard:
        file, line = self.file(span.path), self.line_of(*span[:2])
        # A wrapper's span holds its handler too, and only the wrapper's own text counts.
        has_exceptions = compiled(EXCEPTIONS).search(text or self.masked(span))
        above = file.source[max(0, span.start - 400) : span.start]
        is_compiled_out = file.forms is CSHARP and above.rfind("#if") > above.rfind("#endif")
        return Guard(
            text or self.written(span),
            span.path,
            line,
            origin,
            "",
            bool(has_exceptions or is_compiled_out),
        )

    def links(self, path: str, start: int) -> tuple[Link, ...]:
        """The chain that starts here."""
        code, links = self.file(path).code, list[Link]()
        lead = compiled(_PREFIX).match(code.text, start)
        if lead and (known := self._chains.get((path, lead.end()))) and not known[1]:
            return known[0]
        while lead and (name := compiled(_NAME).match(code.text, lead.end())):
            is_called = code.text.startswith(("(", "[") if "!" in name[0] else "(", name.end())
            opener = name.end() if is_called else -1
            end = code.after(opener) if is_called else name.end(1)
            links.append(Link(name[1], name.start(1), opener, end))
            lead = compiled(_SEPARATOR).match(code.text, max(end, name.end()))
            if lead and self.file(path).forms is PHP and "." in lead[0]:
                break
        chain = tuple(links)
        self._chains |= {(path, link.at): (chain, number) for number, link in enumerate(chain)}
        return chain

    def chain_at(self, path: str, offset: int) -> tuple[tuple[Link, ...], int]:
        """The chain that has a name here, and which of its links that is."""
        file, start = self.file(path), offset
        while (path, offset) not in self._chains:
            if (end := self.resolver.receiver_end(file, start)) is not None:
                end = file.code.previous(end)
                end -= file.code.text[end - 1] in "?!"
                if file.code.text[end - 1] == ")":
                    end = file.code.before_type_arguments(file.code.partner(end - 1) or 0)
                if word := file.code.word_before(end):
                    start = end - len(word)
                    continue
            self.links(path, start)
            if start == offset:
                break
            start = offset  # the chain is not of names alone, so it starts anew here
            if (path, offset) not in self._chains:
                self.links(path, offset)
        return self._chains.get((path, offset), ((), 0))

    def chain_of(self, span: CodeSpan) -> tuple[Link, ...]:
        """The links of an expression that is a single chain; empty for any other."""
        links = tuple(each for each in self.links(*span[:2]) if each.end <= span.end)
        rest = self.masked(span._replace(start=links[-1].end)) if links else "("
        return links if re.fullmatch(r"[?!]*|\.\.\.| as .*", rest) else ()

    def arguments(self, path: str, link: Link) -> CallArguments:
        spans = self.file(path).code.arguments(link.opener) if link.opener >= 0 else []
        return self.sorted_out([CodeSpan(path, *span) for span in spans])

    def sorted_out(self, items: Sequence[CodeSpan]) -> CallArguments:
        """Split a call's arguments into positional and named ones.

        The keys of an object or an array that is passed count as named arguments.
        """
        found = CallArguments([], {})
        for item in items:
            file = self.file(item.path)
            if key := compiled(_KEYWORD).match(file.code.text, item.start, item.end):
                name = file.source[slice(*key.span(key.lastindex or 0))]
                found.named[name] = item._replace(start=key.end())
                continue
            is_literal = file.code.text[item.start] in "{["
            inner = self.sorted_out(self.listed(item) or []) if is_literal else None
            if inner and inner.named:
                found.named.update(inner.named)
            else:
                found.given.append(item)
        return found

    def listed(self, span: CodeSpan) -> list[CodeSpan] | None:
        """The items of a list literal; None if the span is not one."""
        code = self.file(span.path).code
        opening = compiled(_LIST).match(code.text, span.start, span.end)
        if not opening or code.after(opening.start(1)) < span.end:
            return None
        return [CodeSpan(span.path, *each) for each in code.arguments(opening.start(1))]

    def items(self, span: CodeSpan, steps: int = 0) -> list[CodeSpan]:
        """A list's items, also if a variable holds it. Anything else is its own one item."""
        listed = self.listed(span)
        if listed is None and steps < MOST_STEPS:
            held = self.held_by(span)
            if len(held) == 1 and self.listed(held[0].span) is not None:
                listed = self.listed(held[0].span)
        if listed is None or steps >= MOST_STEPS:
            return [span]
        return [each for item in listed for each in self.items(item, steps + 4)]

    def is_inline(self, span: CodeSpan) -> bool:
        text = self.file(span.path).code.text
        return compiled(_INLINE).match(text, span.start, span.end) is not None

    def meaning(self, path: str, link: Link) -> Meaning:
        return self.resolver.meaning_at(path, link.at, link.name)

    def held_by(self, span: CodeSpan) -> Sequence[Value]:
        """What a variable that is written here can hold."""
        links = self.chain_of(span)
        is_name = links and links[-1].opener < 0
        meaning = self.meaning(span.path, links[-1]) if is_name else None
        return self.values(meaning) if isinstance(meaning, Variable) else ()

    def values_at(self, variable: Variable, path: str, offset: int) -> Sequence[Value]:
        """The values that a variable can hold at this offset.

        If an earlier assignment surely ran, the values it replaced and later ones are left out.
        """
        values, file = self.values(variable), self.file(path)
        if len(values) < 2 or variable.path != path or not file.forms.has_block_scope:
            return values
        code, scope = file.code, file.scope_at(offset)
        earlier = [v for v in values if v.span.path == path and v.span.end <= offset]

        def is_sure(start: int) -> bool:
            block = code.enclosing(start)
            is_plain = code.text.endswith((" =", ":="), 0, code.previous(start))
            return (
                is_plain
                and file.scope_at(start) == scope
                and (block < 0 or code.after(block) > offset)
            )

        last = max((v.span.start for v in earlier if is_sure(v.span.start)), default=None)
        return values if last is None else [each for each in earlier if each.span.start >= last]

    def value_at(self, path: str, start: int) -> CodeSpan:
        """The expression from here to the end of its statement."""
        code = self.file(path).code
        position = start = code.next(start)
        while (mark := compiled(_IN_A_VALUE).search(code.text, position)) and mark[0] in "([{":
            position = code.after(mark.start())
        return CodeSpan(path, start, code.previous(mark.start() if mark else len(code.text)))

    def _values(self, variable: Variable) -> list[Value]:
        path, found, text = variable.path, list[Value](), self.file(variable.path).code.text
        for binding in variable.bindings[:_MOST_CALLERS]:
            if binding.member:
                taken = self.resolver.assigned(path, binding)
                found += (
                    self.values(taken) if isinstance(taken, Variable) and taken != variable else ()
                )
            elif binding.value is not None and binding.how == "each":
                looped = self.value_at(path, binding.value)
                header = compiled(r":(?!:)| \{").search(self.masked(looped))
                looped = (
                    looped._replace(end=looped.start + header.start())
                    if header and not self.listed(looped)
                    else looped
                )
                found += (Value(item) for item in self.items(looped) if item != looped)
            elif binding.value is not None:
                found.append(Value(self.value_at(path, binding.value)))
            elif (
                binding.type
                and (mark := compiled(r"\s*+=(?!>)").match(text, binding.type[1]))
                and not self._is_parameter(path, binding)
            ):
                found.append(Value(self.value_at(path, mark.end())))
            else:
                found += self._given_to(self.file(path), binding)
        if variable.bindings:
            found += (Value(each) for each in self._assigned_to(variable, is_anywhere=not found))
        return list(dict.fromkeys(found))

    def _is_parameter(self, path: str, binding: Binding) -> bool:
        code = self.file(path).code
        return code.text[code.enclosing(binding.at)] == "(" and self.file(path).forms is not GO

    def _given_to(self, file: Declarations, parameter: Binding) -> Iterator[Value]:
        """What the calls of a function give one of its parameters, and else its default."""
        function = file.scope_at(parameter.at)
        if not function or function.kind != "function":
            return
        spans = file.signature(function).parameters
        number = next((n for n, (a, b) in enumerate(spans) if a <= parameter.at < b), None)
        if number is None:
            return
        first = file.code.text[slice(*spans[0])]
        is_extended = first.startswith("this ")
        position = number - (is_extended or bool(re.fullmatch(r"[&\w ]*\b(?:self|cls)", first)))
        is_left_out = True
        for use in self.callers.first(Defined(file.path, function), _MOST_CALLERS):
            path, line, column, _, role = use.site
            if role == "call" and self.names.is_likely(use) and forms_of(self.project.types[path]):
                links, index = self.chain_at(
                    path, self.project.document(path).offset_of(line, column)
                )
                call = links[index] if links else Link("", 0, -1, 0)
                call = call._replace(opener=call.end) if call.name == "require" else call
                given, named = self.arguments(path, call)
                if position < 0 and index:
                    yield Value(CodeSpan(path, links[0].at, links[index - 1].end), True)
                elif value := named.get(parameter.name) or next(iter(given[position:]), None):
                    is_left_out = False
                    yield Value(value, True)
        default = compiled(r"=(?!>)").search(file.code.text, parameter.at, spans[number][1])
        if default and is_left_out:
            yield Value(CodeSpan(file.path, file.code.next(default.end()), spans[number][1]))

    def _assigned_to(self, variable: Variable, is_anywhere: bool) -> Iterator[CodeSpan]:
        """What is assigned or added to it after its declaration. A field's may be in any file."""
        own, first = self.file(variable.path), variable.bindings[0]
        scope, name = own.scope_at(first.at), first.name
        is_field = is_anywhere and not (scope and scope.kind in ("function", "handler"))
        paths = self.project.files_with(name) if is_field else [variable.path]
        for path in (each for each in paths if forms_of(self.project.types[each]) is own.forms):
            text = self.file(path).code.text
            start, end = own.extent(scope) if scope and not is_field else (0, len(text))
            for at in (start + each for each in whole_words(text[start:end], name)):
                if not (mark := compiled(_ASSIGNED).match(text, at + len(name))) or at == first.at:
                    continue
                is_key = mark[1] and is_field and own.forms is GO and scope and scope.name in text
                if is_key or (not mark[1] and self.resolver.meaning_at(path, at, name) == variable):
                    yield self.value_at(path, mark.end())

    def returned_by(self, function: Defined) -> list[CodeSpan]:
        file, definition = self.file(function.path), function.definition
        code, (start, end) = file.code, file.extent(definition)
        starts = [
            each.end()
            for span in file.own_spans(definition)
            for each in compiled(r"\breturn\b").finditer(code.text, *span)
        ]
        closer = code.previous(end) - 1
        if file.forms is RUST and code.text[closer] == "}":  # the last expression is the result
            starts += self._tails(code, code.partner(closer) or closer)
        elif not starts and (arrow := compiled(r"=>\s*+(?!\{)").search(code.text, start, end)):
            starts.append(arrow.end())
        found = (self.value_at(function.path, each) for each in starts[:_MOST_CALLERS])
        return [each for each in found if each.start < each.end]

    def _tails(self, code: Expressions, opener: int, depth: int = 0) -> list[int]:
        """Where a Rust block's last expression starts, or that of each of its branches."""
        position = last = opener + 1
        blocks: list[int] = []
        while mark := compiled(r"[(\[{;]").search(code.text, position, code.after(opener) - 1):
            position = mark.end() if mark[0] == ";" else code.after(mark.start())
            blocks += [mark.start()] * (mark[0] == "{")
            if mark[0] == ";" or (
                mark[0] == "{" and compiled(_AFTER_A_BLOCK).match(code.text, position)
            ):
                last, blocks = position, []
        if code.word_at(code.next(last)) != "if" or depth > MOST_STEPS:
            return [last]
        return [start for block in blocks for start in self._tails(code, block, depth + 1)]

    def parts(self, span: CodeSpan) -> list[CodeSpan]:
        """The operands of a concatenation: what `+` joins, or in PHP a dot."""
        file, (path, start, end) = self.file(span.path), span
        search = compiled(r"[(\[{.]" if file.forms is PHP else r"[(\[{+]").search
        code, found, position = file.code, [], start
        while mark := search(code.text, position, end):
            position = code.after(mark.start()) if mark[0] in "([{" else mark.end()
            if mark[0] not in "([{":
                found.append(CodeSpan(path, code.next(start), code.previous(mark.start())))
                start = position
        return [*found, CodeSpan(path, code.next(start), end)]

    def texts(self, span: CodeSpan, bound: Bound | None = None, steps: int = 0) -> list[str]:
        """Each string that the expression can be. A part that is not known stays as written."""
        if bound:
            return self._read_texts(span, bound, steps)
        if span not in self._texts:
            self._texts[span] = self._read_texts(span, None, MOST_STEPS + 1)  # for a cycle
            self._texts[span] = self._read_texts(span, None, steps)
        return self._texts[span]

    def _read_texts(self, span: CodeSpan, bound: Bound | None, steps: int) -> list[str]:
        unknown = [f"{UNKNOWN_PART}${{{self.written(span)}}}"]
        if steps > MOST_STEPS or span.start >= span.end:
            return unknown
        if len(parts := self.parts(span)) > 1:
            return _products([self.texts(each, bound, steps + 1) for each in parts])
        if (listed := self.listed(span)) is not None:
            found = [text for item in listed for text in self.texts(item, bound, steps + 1)]
            return found[:_MOST_PATHS] or [""]
        source = self.source(span)
        if source.endswith("].concat()"):
            items = self.listed(span._replace(end=span.end - len(".concat()"))) or [span]
            return _products([self.texts(each, bound, steps + 1) for each in items])
        if string := compiled(f"(?s){_STRING}").fullmatch(source):
            return self._interpolated(span, string, bound, steps)
        if source.isdigit() or source.lower() == "string.empty":
            return [source * source.isdigit()]
        if bound and source in bound:
            return list(bound[source])
        found = list(self._evaluated(span, bound, steps + 1))
        is_known = found and not all(each.startswith(UNKNOWN_PART) for each in found)
        return list(dict.fromkeys(found))[:_MOST_PATHS] if is_known else unknown

    def _evaluated(self, span: CodeSpan, bound: Bound | None, steps: int) -> Iterator[str]:
        """The possible strings of a variable, or of a call that only joins or formats strings."""
        path, links = span.path, self.chain_of(span)
        for value in self.held_by(span):
            yield from self.texts(value.span, None, steps)
        if not links or links[-1].opener < 0:
            return
        name, given = links[-1].name, self.arguments(path, links[-1]).given
        texts = [self.texts(each, bound, steps) for each in given[:_MOST_PATHS]]
        if name == "nameof" and given:
            yield self.source(given[0]).rpartition(".")[2]
        elif name in ("Join", "join") and len(links) == 2 and links[0].name.endswith("path"):
            yield from _products([[f"/{each.strip('/')}" for each in some] for some in texts])
        elif name in ("Sprintf", "format") and texts and len(links) <= 2:
            pieces = re.split(r"%[sdv]|\{\}", texts[0][0])
            if len(pieces) == len(texts):
                filled = (
                    x
                    for pair in zip(texts[1:], pieces[1:], strict=True)
                    for x in (pair[0], [pair[1]])
                )
                yield from _products([[pieces[0]], *filled])
        elif isinstance(callee := self.meaning(path, links[-1]), Found):
            function = callee.definitions[0]
            # Each level of calls costs several steps, so that their number cannot multiply.
            for returned in self.returned_by(function)[:2]:
                yield from self.texts(returned, self.bound(function, texts), steps + 3)

    def bound(self, function: Defined, texts: Sequence[Sequence[str]]) -> Bound:
        """Each parameter's texts, from these arguments or from its default."""
        file, found = self.file(function.path), dict[str, Sequence[str]]()
        for number, (start, end) in enumerate(file.signature(function.definition).parameters):
            declared, has_default, _ = file.code.text[start:end].partition("=")
            names = re.findall(r"[\w$]+", declared) or [""]
            name = names[-1 if file.forms in (CSHARP, PHP) or not file.forms.returns else 0]
            if number < len(texts):
                found[name] = texts[number]
            elif has_default:
                default = CodeSpan(file.path, file.code.next(start + len(declared) + 1), end)
                found[name] = self.texts(default)
        return found

    def _interpolated(
        self, span: CodeSpan, string: re.Match[str], bound: Bound | None, steps: int
    ) -> list[str]:
        document, (path, start, _) = self.project.document(span.path), span
        pieces, position = list[Sequence[str]](), start + string.start(3)
        for first, last in document.masker.interpolations_at(position):
            inner = compiled(r"[#$]?\{\s*(.*?)\s*\}|(\$this.*)|\$?(.*)").fullmatch(
                document.text, first, last
            )
            group = inner.span(inner.lastindex or 0) if inner else (first, last)
            pieces.append([self.source(CodeSpan(path, position, first))])
            pieces.append(self.texts(CodeSpan(path, *group), bound, steps + 1))
            position = last
        found = _products([*pieces, [self.source(CodeSpan(path, position, start + string.end(3)))]])
        if self.file(path).forms is JAVA:  # Spring fills these in from its configuration
            return [each.replace("${", f"{UNKNOWN_PART}${{") for each in found]
        is_format = self.file(path).forms in (PYTHON, CSHARP) and set(string[1]) & set("fF$")
        return [re.sub(r"([{}])\1", r"\1", each) for each in found] if is_format else found

    def words(self, span: CodeSpan) -> list[str]:
        """The names in a list of them, such as `%i[show edit]` or `['show', 'edit']`."""
        held = self.held_by(span)
        source = self.uncommented(held[0].span if len(held) == 1 else span)
        return re.findall(r"(?<![%\w])\w+[?!]?", source.removesuffix(".freeze"))

    def methods(self, span: CodeSpan) -> list[str]:
        """The HTTP methods that it names, if it names nothing else."""
        if span.end - span.start > _GUARD_CHARS or "/" in self.source(span):
            return []
        items = (self.source(each) for each in self.items(span))
        found = [
            re.fullmatch(r"""(?i)(?:[\w.:]*(?:method|[.:]))?["']?(\w+)["']?""", i) for i in items
        ]
        named = [each[1].upper() for each in found if each]
        is_lone_name = self.source(span).isidentifier() and not self.source(span).isupper()
        is_plain = len(named) == len(found) and not (
            is_lone_name and self.file(span.path).forms is not RUST
        )
        return named if is_plain and set(named) <= set(VERBS) else []

    def _annotations(self, path: str, definition: Definition) -> list[Annotation]:
        """The decorators or attributes before a definition, outermost first."""
        if not forms_of(self.project.types[path]) or self.file(path).forms in (GO, RUBY):
            return []
        file, found = self.file(path), list[Annotation]()
        code, position, end = file.code, file.extent(definition)[0], file.name_at(definition)
        sign = {CSHARP: r"(?<![\w>])\[", RUST: r"#\[", PHP: r"#\["}.get(file.forms, "@")
        # What an earlier definition on the same line has is not this one's.
        while mark := compiled(rf"{sign}|[{{;(]").search(code.text, position, end):
            position = mark.end()
            if mark[0] in "{;(":
                position, found = (
                    (code.after(mark.start()), found) if mark[0] == "(" else (position, [])
                )
                continue
            starts = [position] if sign == "@" else [a for a, _ in code.arguments(position - 1)]
            for links in filter(None, (self.links(path, start) for start in starts)):
                is_alone = len(starts) == 1 and sign != "@"
                span = (
                    (mark.start(), code.after(mark.end() - 1))
                    if is_alone
                    else (links[0].at - (sign == "@"), links[-1].end)
                )
                found.append(Annotation(links, CodeSpan(path, *span)))
                position = span[1]
        return found


def _products(pieces: Sequence[Sequence[str]]) -> list[str]:
    return ["".join(each) for each in islice(product(*pieces), _MOST_PATHS)]
