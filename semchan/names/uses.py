"""Decide which of a name's occurrences are uses of a definition, and how certain that is."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import Literal, NamedTuple

from semchan.names.declarations import is_type, whole_words
from semchan.names.languages import (
    GO,
    GO_INTERFACES,
    GO_METHODS,
    JAVASCRIPT,
    PLAIN,
    PYTHON,
    RUBY,
    RUST,
    forms_of,
    platform_of,
)
from semchan.names.meanings import Defined, Found, Outside, Unknown
from semchan.names.occurrences import (
    ANY_PLATFORM,
    KeptFiles,
    Occurrences,
    Sense,
    Site,
    definitions_named,
)
from semchan.names.project import Project
from semchan.names.resolver import Resolver
from semchan.text.outline import Definition
from semchan.text.regex_parts import compiled
from semchan.text.statements import statement_start
from semchan.text.words import words
from semchan.workspace.filters import Filters
from semchan.workspace.workspace import Workspace

Certainty = Literal["resolved", "possible", "mention"]
Basis = Literal["resolved", "dispatch", "guess"]
"""How a use is tied to its definition.

A call through an interface or a base class is a dispatch. An unknown receiver leaves a guess.
"""
Paths = tuple[str, ...] | None
"""The files in which to look for a name; None for all."""
_MOST_SUBTYPES = 200
# Outlines are slow, so a file gets one only if it may name a base type.
_BEFORE_A_BASE = (
    r"\b(?:class|extends?|impl|implements|include|interface|object|prepend|record|struct|trait)\b"
    r"|\A\s++(?:use [\w\\, ]*+|[):,\s]*+\*?[\w.]*+)\Z"
)
_RECEIVER = r"(?<!\w)(\w*+)(?:\(\))?\s*+(?:[?&]?\.|->|::)\s*+\Z"


class Use(NamedTuple):
    site: Site
    basis: Basis
    target: Defined

    @property
    def certainty(self) -> Certainty:
        return "resolved" if self.basis == "resolved" else "possible"


class _Filed(NamedTuple):
    """A name's senses, indexed so that finding those of one definition takes no search."""

    occurrences: Occurrences
    direct: dict[Defined, list[Sense]]
    through: dict[Defined, list[Sense]]
    structural: list[Sense]
    loose: list[Sense]


class Names:
    """Finds the definitions and uses of names, and caches them for one request."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.resolver = Resolver(project)
        self.kept: KeptFiles | None = None
        """If set, it holds what earlier requests have resolved, and gets what this one does."""
        self._filed = cache(self._file)
        self.has_more_definitions = cache(self._has_more_definitions)
        self._related = cache(self._find_related)
        self.subtypes = cache(self._find_subtypes)

    def occurrences(self, name: str) -> Occurrences:
        return self._filed(name, None).occurrences

    def uses(self, targets: Collection[Defined], paths: Paths = None) -> list[Use]:
        """The uses of these definitions, which share a name, in order of path and line."""
        if not targets:
            return []
        senses = self._filed(next(iter(targets)).definition.name, paths).occurrences.senses
        return sorted(
            Use(site, basis, target)
            for sense, (basis, target) in self.verdicts(targets, paths).items()
            for site in senses[sense]
        )

    def verdicts(
        self, targets: Collection[Defined], paths: Paths = None
    ) -> dict[Sense, tuple[Basis, Defined]]:
        wanted, verdicts = set(targets), dict[Sense, tuple[Basis, Defined]]()
        filed = self._filed(next(iter(targets)).definition.name, paths)
        for target in targets:
            for sense in filed.direct.get(target, ()):
                assert isinstance(sense.meaning, Found)
                is_sure = wanted.issuperset(sense.meaning.definitions) and not sense.is_by_name
                verdicts.setdefault(sense, ("resolved" if is_sure else "dispatch", target))
        unsettled = (
            {s for each in filed.through.values() for s in each} if len(wanted) > 1 else None
        )
        is_open = filed.through and (unsettled is None or not unsettled <= verdicts.keys())
        for target in targets:
            for sense in self._dispatched(filed, target) if is_open else ():
                if sense.arguments is None or self.resolver.takes(target, sense.arguments):
                    verdicts.setdefault(sense, ("dispatch", target))
            for sense in filed.loose:
                if sense not in verdicts and self._may_mean(sense, target):
                    verdicts[sense] = "guess", target
        return verdicts

    def is_common(self, name: str) -> bool:
        """Whether a guess that goes by this name alone is worth little."""
        return len(words(name)) < 2 or self.has_more_definitions(name, 1)

    def is_likely(self, use: Use) -> bool:
        """Whether a use is more than a guess at a common name.

        The receiver's name counts: `repo.save` may well be Repo's.
        """
        name = use.target.definition.name
        if use.basis != "guess" or not self.is_common(name):
            return True
        document = self.project.document(use.site.path)
        end = document.offset_of(*use.site[1:3])
        receiver = compiled(_RECEIVER).search(document.text, max(0, end - 120), end)
        if not receiver:
            return not self.has_more_definitions(name, 1)
        *outer, _ = use.target.definition.symbol.split(".")
        if not (outer and receiver[1]):  # a builder's type is named where its chain starts
            first = document.offset_of(statement_start(document, use.site.line), 0)
            return bool(outer) and outer[-1] in document.text[max(first, end - 2000) : end]
        said = words(receiver[1])
        return bool(said) and words(outer[-1])[-len(said) :] == said

    def _has_more_definitions(self, name: str, count: int) -> bool:
        return any(islice(definitions_named(self.project, name), count, None))

    def _file(self, name: str, paths: Paths) -> _Filed:
        filed = _Filed(Occurrences(self.resolver, name, paths, self.kept), {}, {}, [], [])
        for sense in filed.occurrences.senses:
            meaning = sense.meaning
            if isinstance(meaning, Found):
                for each in meaning.definitions:
                    filed.direct.setdefault(each, []).append(sense)
                if meaning.through:
                    filed.through.setdefault(meaning.through, []).append(sense)
                if meaning.through and self._is_structural(meaning.through):
                    filed.structural.append(sense)
            elif isinstance(meaning, Unknown | Outside):
                filed.loose.append(sense)
        return filed

    def _is_structural(self, declared: Defined) -> bool:
        """Whether a type may stand in for this one without being known to derive from it."""
        forms, kind = self.resolver.file(declared.path).forms, declared.definition.kind
        if forms is PYTHON:
            return "Protocol" in self.resolver.bases(declared)
        return kind in ("interface", "trait") or (kind == "type" and forms is JAVASCRIPT)

    def _dispatched(self, filed: _Filed, target: Defined) -> Iterator[Sense]:
        """The calls of another definition that may reach this one when the program runs."""
        if target.definition.kind not in ("function", "property"):
            return
        if not (forms := forms_of(self.project.types[target.path])):
            return
        file, owner = self.resolver.file(target.path), self.resolver.owner_of(target)
        if owner and forms is not GO:
            for each in self._related(owner):
                yield from filed.through.get(each, ())
        is_member = file.is_member(target.definition)
        is_free = (
            forms.has_structural_types
            or forms is PYTHON
            or (is_member and not self._is_plain(owner))
        )
        if is_free and (is_member or forms is JAVASCRIPT):
            platform = platform_of(file.document.language)
            fitting = (s for s in filed.structural if s.platform == platform)
            yield from (s for s in fitting if forms is not GO or self._implements(s, target, owner))

    def _is_plain(self, owner: Defined | None) -> bool:
        """Whether a method's owner is a named type with no unknown base.

        An anonymous class is not, nor is an `impl` for any type.
        """
        return bool(
            owner and owner.definition.kind != "impl" and "" not in self.resolver.ancestors(owner)
        )

    def _implements(self, sense: Sense, method: Defined, owner: Defined | None) -> bool:
        """Whether a Go type, or one that embeds it, has all of the interface's methods."""
        assert isinstance(sense.meaning, Found) and sense.meaning.through
        resolver, interface = self.resolver, sense.meaning.through
        count = len(resolver.file(method.path).signature(method.definition).parameters)
        if not resolver.takes(sense.meaning.definitions[0], count):
            return False
        needed = [
            each.name
            for path, part in (interface, *resolver.own_ancestors(interface))
            for each in resolver.file(path).children(part)
        ]
        return owner is None or any(
            any(type(base) is str for base in resolver.ancestors(each))
            or all(resolver.find(each, name, "call") for name in needed)
            for each in (owner, *self.subtypes(owner))
        )

    def _find_related(self, owner: Defined) -> set[Defined]:
        """The types whose values may have this one's methods: as overrides, or mixed in."""
        resolver = self.resolver
        related = set(resolver.own_ancestors(owner))
        inherited = {each for sub in self.subtypes(owner) for each in resolver.own_ancestors(sub)}
        return related | (inherited - {owner} - set(self.subtypes(owner)))

    def _find_subtypes(self, owner: Defined) -> list[Defined]:
        """The types that name this one as a base, and their subtypes in turn."""
        resolver, found = self.resolver, [owner]
        for base in found:
            for path in self.project.files_with(base.definition.name):
                if forms_of(self.project.types[path]) and len(found) < _MOST_SUBTYPES:
                    named = self._types_naming(path, base.definition.name)
                    types = (resolver.canonical(Defined(path, each)) for each in named)
                    found += [t for t in types if base in resolver.bases(t) and t not in found]
        return found[1:]

    def _types_naming(self, path: str, name: str) -> list[Definition]:
        """The types that have this name in their own lines, outside their methods."""
        file = self.resolver.file(path)
        text, is_base = file.source, compiled(_BEFORE_A_BASE).search
        starts = (
            (max(at - 200, text.rfind("\n", 0, at) + 1), at) for at in whole_words(text, name)
        )
        scopes = dict.fromkeys(file.scope_at(at) for start, at in starts if is_base(text[start:at]))
        return [scope for scope in scopes if scope and is_type(scope)]

    def _may_mean(self, sense: Sense, target: Defined) -> bool:
        language, meaning = self.project.types[target.path], sense.meaning
        if sense.platform not in (platform_of(language), ANY_PLATFORM):
            return False
        if sense.is_by_name or not (forms := forms_of(language)):
            return isinstance(meaning, Unknown)
        file, definition = self.resolver.file(target.path), target.definition
        is_member, is_function = file.is_member(definition), definition.kind == "function"
        if is_function and is_member and forms.has_fields_apart and not sense.is_call:
            return False
        if sense.arguments is not None and not self.resolver.takes(target, sense.arguments):
            return False
        is_extension = is_function and self._is_extension(target)
        if isinstance(meaning, Outside):
            return bool(meaning.member) and (is_extension or self._may_stand_in(meaning, target))
        assert isinstance(meaning, Unknown)
        if meaning.is_member:  # a module is a value in Python and JavaScript
            return (
                is_member
                or is_extension
                or not forms.is_static
                or forms.has_implicit_this
                or is_type(definition)
            )
        return not is_member or not is_function

    def _is_extension(self, function: Defined) -> bool:
        """Whether it adds a method to a type that may be a library's."""
        file, owner = self.resolver.file(function.path), self.resolver.owner_of(function)
        if file.forms in (RUST, RUBY):
            kind, name = (owner.definition.kind, owner.definition.name) if owner else ("", "")
            return kind in ("impl", "trait") or (file.forms is RUBY and name in PLAIN)
        return file.is_extension(function.definition)

    def _may_stand_in(self, outside: Outside, method: Defined) -> bool:
        """Whether a value of a library's type may be of the method's type."""
        file = self.resolver.file(method.path)
        if not (outside.type_name and file.is_member(method.definition)):
            return False
        owner = self.resolver.owner_of(method)
        name = outside.type_name
        if file.forms is GO and name == "?":
            return method.definition.name in GO_METHODS
        if file.forms is GO:  # it names its interfaces for what they do
            return name not in PLAIN and (name.endswith(("er", "or")) or name in GO_INTERFACES)
        ancestors = self.resolver.ancestors(owner) if owner else [""]
        foreign = [each for each in ancestors if isinstance(each, str)]
        return any(each.endswith(name) for each in foreign) if name in PLAIN else bool(foreign)


@contextmanager
def open_names(workspace: Workspace, within: tuple[str, ...] = ()) -> Iterator[Names]:
    """Open a `Names` over all the files, or over those under the `within` prefixes.

    A request's filters do not apply, since a name means the same whatever they are.
    """
    # Configuration is never shown. It says which folder a package's name stands for.
    with workspace.open(Filters(within), frozenset(["config"])) as documents:
        yield Names(Project(documents))
