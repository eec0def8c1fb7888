"""Look a name up: in the scopes around a position, in a module, or among a type's members."""

import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import wraps
from typing import Any, Literal, TypeVar, cast

from semchan.names.declarations import (
    ALL,
    EXPORTED,
    Binding,
    Declarations,
    Scope,
    dotted,
    is_type,
)
from semchan.names.languages import GO, JAVASCRIPT, PHP, PYTHON, RUBY, RUST, platform_of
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
from semchan.names.project import Project, folder_of
from semchan.text.outline import Definition

Wanted = Literal["type", "call", "value"]
"""How a name is used. Some languages let a type, a method and a field share a name."""
_Method = TypeVar("_Method", bound=Callable[..., Any])
# Each step takes a few frames of Python's stack.
_MOST_STEPS = 60
_MOST_ANCESTORS = 200
CUT_SHORT = "/"
"""Stands among the files consulted for a result that met a cycle or the limit of steps.

Such a result depends on what was looked up first, so it must not be kept. No file has this path.
"""


def remembered(fallback: object) -> Callable[[_Method], _Method]:
    """Keep a method's results. A cycle, or too long a chain of steps, gives the fallback."""

    def decorate(method: _Method) -> _Method:
        @wraps(method)
        def wrapper(self: "Lookup", *arguments: Hashable) -> object:
            key, project = (method, *arguments), self.project
            if (entry := self.known.get(key)) is None:
                if self.steps >= _MOST_STEPS:
                    project.consulted.add(CUT_SHORT)
                    return fallback
                self.known[key] = fallback, (CUT_SHORT,)
                outer, project.consulted = project.consulted, set()
                self.steps += 1
                entry = self.known[key] = method(self, *arguments), tuple(project.consulted)
                self.steps -= 1
                project.consulted = outer
            project.consulted.update(entry[1])
            return entry[0]

        return cast(_Method, wrapper)

    return decorate


class Lookup(ABC):
    def __init__(self, project: Project) -> None:
        self.project = project
        self.file = project.declarations
        self.known: dict[Hashable, tuple[object, tuple[str, ...]]] = {}
        """Each remembered result, with the files that were consulted for it."""
        self.steps = 0

    @abstractmethod
    def value_of(self, meaning: Meaning) -> Meaning:
        """What a variable or a library's member holds. Any other meaning is returned as it is."""

    @abstractmethod
    def expression(self, path: str, start: int) -> Meaning:
        """What the expression that starts here means."""

    @abstractmethod
    def aliased(self, alias: Defined) -> Meaning:
        """A value of the type that a type alias is defined as."""

    def bare(self, path: str, offset: int, name: str, wanted: Wanted) -> Meaning:
        """What a name that has no receiver means at this offset."""
        file = self.file(path)
        if name in file.forms.own or name in file.forms.parent or name[0] == "@":
            return UNKNOWN if file.has_other_receiver(offset) else self._own(file, offset, name)
        is_in_function = False
        for scope in file.scopes_at(offset):
            is_class = bool(scope and is_type(scope) and scope.kind != "module")
            if scope and is_type(scope) and file.forms.has_implicit_this:
                found = self._implicit(file, scope, offset, name, wanted)
            elif is_class and (is_in_function or file.forms is not PYTHON):
                continue
            else:
                found = self._in_scope(file, scope, offset, name, wanted)
            if found:
                is_method = wanted == "call" and isinstance(found, Found) and name[0].islower()
                return UNKNOWN_MEMBER if is_method and file.has_other_receiver(offset) else found
            is_in_function = True
        if name[0] == "$" and file.forms is PHP:
            return Variable(path, ())
        return self._global(path, name, wanted)

    def _in_scope(
        self, file: Declarations, scope: Scope, offset: int, name: str, wanted: Wanted
    ) -> Meaning | None:
        defined = [each for each in file.defined_in(scope, name) if self._is_bare(file, each)]
        bindings = file.visible(scope, name, offset)
        is_apart = file.forms.has_fields_apart and file.forms is not RUST
        if (wanted == "type" and file.forms.is_static) or (wanted == "call" and is_apart):
            bindings = [each for each in bindings if each.module is not None]
        return self._settle(file, defined, bindings)

    def _is_bare(self, file: Declarations, definition: Definition) -> bool:
        return definition.kind not in ("impl", "variable") and not file.is_member(definition)

    def _settle(
        self, file: Declarations, defined: Sequence[Definition], bindings: Sequence[Binding]
    ) -> Meaning | None:
        """What a name means, given one scope's definitions and bindings of it; None if neither."""
        lines = {each.line for each in defined}
        apart = [b for b in bindings if file.document.position_of(b.at)[0] not in lines]
        imports = [each for each in apart if each.module is not None]
        is_shadowed = file.forms.has_block_scope and any(not b.is_assignment for b in apart)
        if defined and not imports and not is_shadowed:
            return Found(tuple(Defined(file.path, each) for each in defined))
        if not imports:
            return Variable(file.path, tuple(apart)) if apart else None
        meanings = {self.imported(file.path, each) for each in imports}
        return meanings.pop() if len(meanings) == 1 and not defined else UNKNOWN

    def _implicit(
        self, file: Declarations, scope: Definition, offset: int, name: str, wanted: Wanted
    ) -> Meaning | None:
        """Look a name up as a member of the enclosing type, written without `this`."""
        owner = self.canonical(Defined(file.path, scope))
        if file.forms is RUBY and name[0].isupper():
            outer = (scope.symbol, *(each.definition.symbol for each in self.own_ancestors(owner)))
            nested = (self.qualified(file.path, f"{each}.{name}") for each in outer)
            return next(filter(None, nested), None) or self.find(owner, name, wanted)
        found = self.find(owner, name, wanted)
        return Found(found.definitions, owner) if isinstance(found, Found) else found

    def _own(self, file: Declarations, offset: int, name: str) -> Meaning:
        for scope in filter(None, file.scopes_at(offset)):
            if is_type(scope) and (scope.kind != "module" or file.forms is RUBY):
                owner = self.canonical(Defined(file.path, scope))
                if name[0] == "@":
                    return self.find(owner, name, "value") or Variable(file.path, ())
                if name not in file.forms.parent:
                    is_open = scope.kind != "impl" or owner.definition.kind != "impl"
                    return Instance(owner) if is_open else UNKNOWN
                # Python's `super()` may lead to a sibling, and a mixin is no parent.
                bases = self.bases(owner)
                if file.forms is not PYTHON:
                    bases = [b for b in bases if getattr(b, "definition", scope).kind != "trait"][
                        :1
                    ]
                if len(bases) == 1 and isinstance(bases[0], Defined):
                    return Instance(bases[0], is_exact=True)
                return Outside() if len(bases) == 1 and bases[0] else UNKNOWN
            if file.forms is JAVASCRIPT and file.is_member(scope) and scope.kind == "function":
                if file.parent_of(scope) and is_type(file.parent_of(scope) or scope):
                    continue
                opener = file.code.enclosing(file.name_at(scope))
                return Braces(file.path, opener) if opener >= 0 else UNKNOWN
        return Module(file.path) if (file.forms, name) == (RUST, "self") else UNKNOWN

    @remembered(UNKNOWN)
    def _global(self, path: str, name: str, wanted: Wanted) -> Meaning:
        """What a name means that the file itself does not bind."""
        file = self.file(path)
        forms, found = file.forms, None
        if forms is GO:
            found = self._in_package(folder_of(path), name)
        elif forms.modules == "namespaces":
            found = self._in_namespaces(file, name, wanted)
        elif forms is RUST:
            found = self._rust_head(path, name)
        if found := found or self._from_wildcards(file, name, wanted):
            return found
        if name in forms.builtins:
            return Outside(is_closed=forms is not RUST, member=name * (forms is PYTHON))
        if forms.modules == "namespaces" and wanted != "call":
            return Namespace(name)
        return UNKNOWN_MEMBER if forms.has_implicit_this else UNKNOWN

    def _in_namespaces(self, file: Declarations, name: str, wanted: Wanted) -> Meaning | None:
        parts = file.namespace.split(".") if file.namespace else []
        is_nested = platform_of(file.document.language) == "csharp"
        depths = range(len(parts), -1, -1) if is_nested else (len(parts),)
        names = [".".join([*parts[:depth], name]) for depth in depths]
        if file.forms is PHP and wanted == "call":  # only functions fall back on the global ones
            names.append(name)
        return next(filter(None, (self.qualified(file.path, each) for each in names)), None)

    def _from_wildcards(self, file: Declarations, name: str, wanted: Wanted) -> Meaning | None:
        modules = [self.imported(file.path, each) for each in file.imports() if each.name == ALL]
        for each in self.project.global_imports(platform_of(file.document.language)):
            modules.append(self.qualified(file.path, each) or Namespace(each))
        members = (self.member(file.path, module, name, wanted) for module in modules)
        return next((each for each in members if isinstance(each, Found | Variable | Module)), None)

    def _rust_head(self, path: str, name: str) -> Meaning | None:
        if name == "super":
            return self.project.rust_parent(path)
        return self.project.rust_child(path, name) or self.project.rust_crate(path, name)

    def qualified(self, path: str, name: str) -> Meaning | None:
        """The definitions that have this name in full, in the file's language."""
        platform = platform_of(self.project.types[path])
        found = self.project.declared(platform, name.rpartition(".")[2]).get(name)
        return self._of_definitions(found) if found else None

    def _in_package(self, folder: str, symbol: str) -> Meaning | None:
        found = self.project.package(folder).get(symbol)
        return self._of_definitions(found) if found else None

    def _of_definitions(self, found: Sequence[Defined]) -> Meaning:
        path, first = found[0]
        if first.kind != "variable":
            return Found(tuple(found))
        file = self.file(path)
        return Variable(path, tuple(file.bindings(file.parent_of(first)).get(first.name, ())))

    @remembered(UNKNOWN)
    def imported(self, path: str, binding: Binding) -> Meaning:
        file, specifier = self.file(path), binding.module or ""
        if file.forms is RUST and not specifier:
            return self._rust_head(path, binding.member) or Outside()
        if file.forms is RUST:
            module = self._rust_path(file, binding, specifier.split("."))
        elif file.forms.modules == "namespaces":
            module = self.qualified(path, specifier) or Namespace(specifier, is_written=True)
        else:
            module = self.project.module(specifier, file)
        if not binding.member:
            return module
        if isinstance(module, Outside) and file.forms is JAVASCRIPT:
            return module
        found = self.member(path, module, binding.member, "value")
        is_default = binding.member == "default"
        return (
            Unknown(name="" if is_default else binding.member) if type(found) is Unknown else found
        )

    def _rust_path(self, file: Declarations, binding: Binding, parts: list[str]) -> Meaning:
        is_inline = any(each and each.kind == "module" for each in file.scopes_at(binding.at))
        if parts[0] == "self" or (parts[0] == "super" and is_inline):
            module: Meaning = Module(file.path)
        else:
            own = self._in_scope(file, None, binding.at, parts[0], "type")
            module = (own != UNKNOWN and own) or self._rust_head(file.path, parts[0]) or Outside()
        for part in parts[1:]:
            module = self.member(file.path, module, part, "type")
        return module

    def named(self, path: str, offset: int, name: str) -> Meaning:
        """A type's name as it is written, such as `a.B` or `\\A\\B`."""
        head, *rest = dotted(name).split(".")
        if not head:
            return UNKNOWN
        if name.startswith(("\\", "::")):
            found = self.member(path, Namespace("", is_written=True), head, "type")
        else:
            found = self.bare(path, offset, head, "type")
        for part in rest:
            holder = found if isinstance(found, Outside) else self.value_of(found)
            found = self.member(path, holder, part, "type")
        return self.value_of(found) if isinstance(found, Variable) else found

    def member(self, path: str, holder: Meaning, name: str, wanted: Wanted) -> Meaning:
        """What `holder.name` means, where it is written in this file."""
        match holder:
            case Module():
                return self._in_module(holder.path, name)
            case Braces():
                return self._in_braces(holder.path, holder.opener, name)
            case Instance(owner, is_exact):
                return self._of_type(owner, name, wanted, None if is_exact else owner)
            case Found((first, *_)):
                return self._of_definition(first, name, wanted)
            case Namespace():
                return self._in_namespace(path, holder, name, wanted)
            case Outside():
                return Outside(holder.type_name, holder.element, holder.is_closed, name)
        return UNKNOWN_MEMBER

    def _of_definition(self, holder: Defined, name: str, wanted: Wanted) -> Meaning:
        file, definition = self.file(holder.path), holder.definition
        if definition.kind == "module" and file.forms is not RUBY:
            inner = self._in_scope(file, definition, file.extent(definition)[1], name, wanted)
            return inner or UNKNOWN_MEMBER
        if is_type(definition):
            if file.forms is RUBY and (
                nested := self.qualified(file.path, f"{definition.symbol}.{name}")
            ):
                return nested
            owner = self.canonical(holder)
            is_abstract = definition.kind in ("interface", "trait")
            return self._of_type(owner, name, wanted, owner if is_abstract else None)
        assigned = [
            d for d in file.document.named(name) if d.symbol == f"{definition.symbol}.{name}"
        ]
        if assigned and file.forms is JAVASCRIPT and file.is_member(assigned[0]):
            return Found(tuple(Defined(file.path, each) for each in assigned))
        return UNKNOWN_MEMBER

    def _in_namespace(self, path: str, holder: Namespace, name: str, wanted: Wanted) -> Meaning:
        file, full = self.file(path), f"{holder.name}.{name}".lstrip(".")
        if found := self.qualified(path, full):
            return found
        if not holder.is_written and (found := self._in_namespaces(file, full, "type")):
            return found
        if wanted != "call":
            return Namespace(full, holder.is_written)
        outside = self.outside(path, holder)
        return self.member(path, outside, name, wanted)

    def outside(self, path: str, name: Namespace) -> Meaning:
        """What a name that leads to nothing in the repository means: a library's, as a rule.

        It is unknown if there is cause for doubt.
        """
        parts, language = name.name.split("."), self.project.types[path]
        forms, platform = self.file(path).forms, platform_of(language)
        is_package = platform == "java" and parts[2:] and "".join(parts[:2]).islower()
        is_variable = not (name.is_written or parts[0][:1].isupper() or is_package)
        has_namesake = any(self.project.declared(platform, part) for part in parts[-2:])
        if is_variable or (has_namesake and not (name.is_written and forms.is_static)):
            return UNKNOWN
        # A constant, or a property of a library's class, may hold anything.
        is_class = parts[-1][:1].isupper() and not parts[-1].isupper()
        is_property = platform == "csharp" and len(parts) > 1 and not name.is_written
        if forms is PHP and ".Facades." in name.name:
            return UNKNOWN
        if is_class and not is_property:
            return Outside(is_closed=forms.has_closed_libraries)
        return Outside("?") if forms.is_static and name.is_written else UNKNOWN

    @remembered(UNKNOWN)
    def _in_module(self, path: str, name: str) -> Meaning:
        if path.endswith("/") or not path:
            package = self._in_package(path, name)
            return package or self.project.python_module_at(path + name) or UNKNOWN
        file = self.file(path)
        if file.forms is JAVASCRIPT:
            return self._exported(file, name)
        if file.forms is RUST and name == "super":
            return self.project.rust_parent(path)
        found = self._in_scope(file, None, len(file.source), name, "value")
        if found is None or type(found) is Unknown:
            if file.forms is RUST:
                found = self.project.rust_child(path, name) or found
            elif posixpath.basename(path) == "__init__.py":
                found = self.project.python_module_at(folder_of(path) + name) or found
        return found or self._from_wildcards(file, name, "value") or UNKNOWN

    def _exported(self, file: Declarations, name: str) -> Meaning:
        path, exports = file.path, file.bindings(None)
        if bindings := exports.get(EXPORTED + name):
            return self.bound(path, bindings[-1])
        if EXPORTED + "exports" in exports:
            whole = self.bound(path, exports[EXPORTED + "exports"][-1])
            if name == "default":
                return whole
            if type(found := self.member(path, self.value_of(whole), name, "value")) is not Unknown:
                return found
        if name == "default":
            return Module(path)
        own = self._in_scope(file, None, len(file.source), name, "value")
        if own and not any(each.module for each in exports.get(name, ())):
            return own
        modules = (self.imported(path, each) for each in exports.get(EXPORTED + ALL, ()))
        members = (self.member(path, module, name, "value") for module in modules)
        return next((each for each in members if not isinstance(each, Unknown | Outside)), UNKNOWN)

    def bound(self, path: str, binding: Binding) -> Meaning:
        """What an import or an export stands for."""
        file = self.file(path)
        if binding.module is not None:
            return self.imported(path, binding)
        if binding.value is None:
            return self.bare(path, binding.at, binding.member, "value")
        line = file.document.position_of(binding.at)[0]
        name = binding.name.removeprefix(EXPORTED)
        for word in (file.code.word_at(binding.value), name, "default"):
            for each in file.document.named(word):
                if each.line == line and each.kind != "variable":
                    return Found((Defined(path, each),))
        return self.expression(path, binding.value)

    @remembered(UNKNOWN_MEMBER)
    def _in_braces(self, path: str, opener: int, name: str) -> Meaning:
        file = self.file(path)
        if (start := self._keys(path, opener).get(name)) is None:
            return UNKNOWN_MEMBER
        line, after = file.document.position_of(start)[0], file.code.next(start + len(name))
        if file.code.text[after] in ",}":
            return self.bare(path, start, name, "value")
        if defined := [each for each in file.document.named(name) if each.line == line]:
            return Found((Defined(path, defined[0]),))
        found = self.expression(path, after + 1) if file.code.text[after] == ":" else UNKNOWN
        return UNKNOWN_MEMBER if found == UNKNOWN else found

    @remembered({})
    def _keys(self, path: str, opener: int) -> dict[str, int]:
        code = self.file(path).code
        key = re.compile(r"(?:(?:async|get|set) (?=[\w$*])|\*)*([\w$]+)").match
        keys = (key(code.text, *span) for span in code.arguments(opener))
        return {each[1]: each.start(1) for each in keys if each}

    def _of_type(
        self, owner: Defined, name: str, wanted: Wanted, through: Defined | None
    ) -> Meaning:
        forms, found = self.file(owner.path).forms, self.find(owner, name, wanted)
        if isinstance(found, Found):
            return Found(found.definitions, through)
        if found and forms is JAVASCRIPT and wanted == "call" and owner.definition.kind != "class":
            return UNKNOWN_MEMBER  # a method or any function may stand for an interface's field
        if found:
            return found
        if owner.definition.kind == "type" and forms is not GO:
            return self.member(owner.path, self.aliased(owner), name, wanted)
        ancestors = self.ancestors(owner)
        if forms.is_static and "" not in ancestors and any(type(each) is str for each in ancestors):
            return Outside("?", member=name)
        return UNKNOWN_MEMBER

    @remembered(None)
    def find(self, owner: Defined, name: str, wanted: Wanted) -> Meaning | None:
        """Find a type's member by name, its own or an inherited one; None if there is none."""
        overloads: list[Defined] = []
        for each in (owner, *self.own_ancestors(owner)):
            found = self._own_member(each, name, wanted)
            # Java and C# add the overloads of a base class to a type's own.
            has_overloads = self.file(each.path).forms.has_implicit_this and wanted == "call"
            if isinstance(found, Found) and has_overloads and self.file(each.path).forms.is_static:
                known = {self._parameters(other, self._is_override(other)) for other in overloads}
                overloads += (
                    each
                    for each in found.definitions
                    if known.isdisjoint(
                        (self._parameters(each, True), self._parameters(each, False))
                    )
                )
            elif found and not overloads:
                return found
        return Found(tuple(overloads)) if overloads else None

    def _is_override(self, function: Defined) -> bool:
        file, definition = self.file(function.path), function.definition
        marks = file.code.text[file.extent(definition)[0] : file.name_at(definition)]
        return "override" in marks.lower()

    def _parameters(self, function: Defined, is_counted: bool) -> int | tuple[str, ...]:
        """A function's parameter types, or only their number if `is_counted`.

        A marked override may spell the types otherwise, so it is compared by number.
        """
        file = self.file(function.path)
        spans = file.signature(function.definition).parameters
        types = tuple(file.code.text[start:end].rpartition(" ")[0] for start, end in spans)
        return len(types) if is_counted else types

    def _own_member(self, owner: Defined, name: str, wanted: Wanted) -> Meaning | None:
        forms, methods, fields = self.file(owner.path).forms, list[Defined](), None
        for path, part in self.parts(owner):
            file = self.file(path)
            inside = (d for d in file.defined_in(part, name) if d.kind != "variable")
            methods += (Defined(path, d) for d in inside if d.name != part.name or is_type(d))
            if wanted != "type" and not fields and (bindings := file.fields(part).get(name)):
                fields = Variable(path, tuple(bindings))
        if forms is GO:
            symbol = f"{owner.definition.symbol}.{name}"
            methods = self.project.package(folder_of(owner.path)).get(symbol, [])
            embedded = (b for b in self.own_ancestors(owner) if b.definition.name == name)
            if not (methods or fields) and (field := next(embedded, None)):
                return Instance(field)
        if wanted == "type":
            methods = [each for each in methods if is_type(each.definition)]
        if forms.has_fields_apart and fields and wanted != "call":
            return fields
        if methods:
            return Found(tuple(methods))
        return None if wanted == "call" and forms.has_fields_apart else fields

    @remembered(())
    def parts(self, owner: Defined) -> Sequence[Defined]:
        """All the definitions that make up a type: partial, reopened or in `impl` blocks."""
        file, definition = self.file(owner.path), owner.definition
        declared = self.project.declared
        if file.forms is RUST:
            impls = (each for some in declared("rust", definition.name).values() for each in some)
            own = (d for d in impls if d.definition.kind == "impl" and self.canonical(d) == owner)
            return list(dict.fromkeys([owner, *own]))
        header = file.document.line(definition.line)
        if file.forms is RUBY or (file.forms.is_static and " partial " in f" {header}"):
            every = declared(platform_of(file.document.language), definition.name)
            return every.get(f"{file.namespace}.{definition.symbol}".lstrip("."), [owner])
        return [owner]

    @remembered(None)
    def _implemented(self, block: Defined) -> Defined | None:
        file = self.file(block.path)
        found = self.bare(block.path, file.name_at(block.definition), block.definition.name, "type")
        return found.definitions[0] if isinstance(found, Found) else None

    def canonical(self, part: Defined) -> Defined:
        """The one definition that stands for all of a type's parts."""
        if part.definition.kind == "impl":
            return self._implemented(part) or part
        return part if self.file(part.path).forms is RUST else next(iter(self.parts(part)), part)

    @remembered(())
    def bases(self, owner: Defined) -> Sequence[Defined | str]:
        """A type's direct bases. A library's is given by its name, and an unknown one as ""."""
        found: list[Defined | str] = []
        for path, part in self.parts(owner):
            file = self.file(path)
            # Seen from outside the type, since its own members depend on its bases.
            outside = max(0, file.extent(part)[0] - 1) if file.parent_of(part) else -1
            for start, end in file.bases(part):
                written = file.code.text[start:end]
                base = self._base(file, written, outside if file.forms.has_implicit_this else start)
                if isinstance(base, Namespace):
                    base = self.outside(path, base)
                if isinstance(base, Found) and is_type(base.definitions[0].definition):
                    found.append(self.canonical(base.definitions[0]))
                else:
                    found.append(dotted(written).rpartition(".")[2] * isinstance(base, Outside))
        return [each for each in found if each != owner]

    def _base(self, file: Declarations, written: str, offset: int) -> Meaning:
        if offset >= 0:
            return self.named(file.path, offset, written)
        head, *rest = dotted(written).split(".")
        found = self._in_scope(file, None, 0, head, "type") or self._global(file.path, head, "type")
        for part in rest:
            found = self.member(file.path, found, part, "type")
        return found

    @remembered(())
    def ancestors(self, owner: Defined) -> Sequence[Defined | str]:
        """All of a type's bases and theirs, nearest first.

        One that is inherited twice comes after all that inherit it.
        """
        every = [
            each
            for base in self.bases(owner)
            for each in (base, *(self.ancestors(base) if isinstance(base, Defined) else ()))
        ]
        return [each for each in _last_of_each(every) if each != owner][:_MOST_ANCESTORS]

    def own_ancestors(self, owner: Defined) -> Iterator[Defined]:
        return (each for each in self.ancestors(owner) if isinstance(each, Defined))

    def owner_of(self, member: Defined) -> Defined | None:
        file, definition = self.file(member.path), member.definition
        if parent := file.parent_of(definition):
            is_owner = is_type(parent) and file.is_member(definition)
            return self.canonical(Defined(member.path, parent)) if is_owner else None
        if outer := definition.symbol.rpartition(".")[0]:
            found = self.bare(member.path, file.extent(definition)[0], outer.split(".")[0], "type")
            if isinstance(found, Found) and is_type(found.definitions[0].definition):
                return found.definitions[0]
        return None


def _last_of_each(items: Iterable[Defined | str]) -> list[Defined | str]:
    return list(dict.fromkeys(reversed(list(items))))[::-1]
