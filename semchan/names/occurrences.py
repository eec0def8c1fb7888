"""Find every place where a name is written, under any alias, and what it means there."""

import pickle
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from semchan.names.declarations import EXPORTED, Declarations, whole_words
from semchan.names.languages import JAVA, JAVASCRIPT, KOTLIN, PHP, RUBY, RUST, forms_of, platform_of
from semchan.names.meanings import (
    UNKNOWN,
    UNKNOWN_MEMBER,
    Defined,
    Found,
    Meaning,
    Module,
    Namespace,
    Unknown,
    Variable,
)
from semchan.names.project import Project
from semchan.names.resolver import Resolver
from semchan.text.document import Document
from semchan.text.outline import Definition
from semchan.text.regex_parts import compiled
from semchan.text.statements import is_import

Role = Literal["call", "value", "import", "mention"]
ANY_PLATFORM = "any"
"""The platform of a template, whose calls go to whatever renders it."""

_TEMPLATES, _COMPONENTS = ("html", "template"), ("vue", "svelte")
_BEFORE_A_TEMPLATES_CALL = r"(?:\||\{\{-?)\s*+\Z"
_BEFORE_A_CALLABLE = r"""\[\s*+(\$[\w>-]++|[\w\\]++)(?:::class)?\s*+,\s*+['"]\Z"""
_BEFORE_A_SENT_SYMBOL = r"(?:&|\b(?:send|public_send|try|method)[( ]):\Z"
_BEFORE_A_RENAMED = r"([\w$]++[?!]?)(?:\s*+[=:]\s*+[\w$.]*+|,? :)\Z"
_AFTER_A_RENAMED = r"[ \t\r]*+(?:[;,}\n]|\Z)"
# These uses leave off the end of the name: `user.name = 1` calls `name=`.
_SHORTENED = {
    "ruby": ("=", r"\.({}) *[-+|&]*=(?![=~>])"),
    "csharp": ("Attribute", r"[\[,] ?({})[\](,]"),
}
_INFIX = r"(?<=[\w)\"] )[a-z]\w*+ [\w(\"]"
_MOST_ALIASES = 50


class Site(NamedTuple):
    path: str
    line: int
    column: int
    name: str
    """The name as it is written here."""
    role: Role


class Sense(NamedTuple):
    """All that decides which definitions a site can be a use of."""

    meaning: Meaning
    platform: str
    is_call: bool = False
    arguments: int | None = None
    """How many it is called with, where that tells functions apart."""
    is_by_name: bool = False
    """Whether the language, or the way the name is written, allows no more than a guess."""


class _InFile(NamedTuple):
    """What one file has of one word."""

    definitions: list[Defined]
    sites: list[tuple[Site, Sense | None]]
    """A site with no sense is a mention."""
    aliases: list[str]


KeptFiles = dict[tuple[str, str, str], tuple[tuple[str, ...], bytes]]
"""By name, word and path: the files that were consulted, and what was found there, pickled."""


class Occurrences:
    def __init__(
        self, resolver: Resolver, name: str, paths: Sequence[str] | None, kept: KeptFiles | None
    ) -> None:
        """Find them in every file, or only in these `paths`. An alias is followed anywhere.

        What is `kept` is not worked out again, and the rest is added to it.
        """
        self._kept = kept
        self.definitions: list[Defined] = []
        self.senses: dict[Sense, list[Site]] = {}
        self.mentions: list[Site] = []
        self._resolver, self._project, self._name = resolver, resolver.project, name
        self._words = [name]
        for word in self._words:  # reading one word can add its aliases
            is_limited = word == name and paths is not None
            for path in (paths or ()) if is_limited else self._project.files_with(word):
                self._read(path, word)
        for language, (suffix, form) in _SHORTENED.items():
            if name.endswith(suffix) and name != suffix:
                self._read_shortened(language, name.removesuffix(suffix), form)

    def _read_shortened(self, language: str, word: str, form: str) -> None:
        for path in self._project.files_with(word):
            if self._project.types[path] == language:
                file, sense = (
                    self._project.declarations(path),
                    Sense(UNKNOWN_MEMBER, language, True),
                )
                for each in re.finditer(form.format(re.escape(word)), file.code.text):
                    site = Site(path, *file.document.position_of(each.start(1)), word, "call")
                    self.senses.setdefault(sense, []).append(site)

    def _add_alias(self, word: str) -> None:
        if word not in (*self._words, "default", "exports") and len(self._words) < _MOST_ALIASES:
            self._words.append(word)

    def _read(self, path: str, word: str) -> None:
        definitions, sites, aliases = self._kept_or_found(path, word)
        if word == self._name:
            self.definitions += definitions
        if (definitions or sites) and forms_of(self._project.types[path]) is JAVASCRIPT:
            self._follow_default(self._project.declarations(path))
        for site, sense in sites:
            if sense and (word == self._name or self._is_named(sense.meaning)):
                self.senses.setdefault(sense, []).append(site)
            elif word == self._name:
                self.mentions.append(site)
        for alias in aliases:
            self._add_alias(alias)

    def _kept_or_found(self, path: str, word: str) -> _InFile:
        if self._kept is None:
            return self._find(path, word)
        if (key := (self._name, word, path)) in self._kept:
            found: _InFile = pickle.loads(self._kept[key][1])
            return found
        self._project.consulted = set()
        found = self._find(path, word)
        self._kept[key] = tuple(self._project.consulted), pickle.dumps(found)
        return found

    def _find(self, path: str, word: str) -> _InFile:
        document = self._project.document(path)
        file = self._project.declarations(path) if forms_of(document.language) else None
        offsets = list(_offsets(document, file, word))
        defined = _definitions_at(document, word, offsets)
        found = _InFile([Defined(path, each) for each in defined], [], [])
        own = {_name_at(document, file, each) for each in defined}
        for offset in (each for each in offsets if each not in own):
            role, sense = self._sense(path, document, file, offset, word)
            found.sites.append(
                (site := Site(path, *document.position_of(offset), word, role), sense)
            )
            if file and sense and self._is_named(sense.meaning):
                found.aliases.extend(_aliases_at(file, offset, site))
        return found

    def _is_named(self, meaning: Meaning) -> bool:
        if isinstance(meaning, Found):
            return meaning.definitions[0].definition.name == self._name
        return isinstance(meaning, Unknown) and meaning.name == self._name

    def _follow_default(self, file: Declarations) -> None:
        """If the file's default export is the name sought, add its importers' names as aliases.

        Each importer gives a default export a name of its own.
        """
        if "default" not in file.source and "module.exports" not in file.source:
            return
        default = self._resolver.member(file.path, Module(file.path), "default", "value")
        if not self._is_named(self._settled(default, is_call=True)):
            return
        folder, name = posixpath.split(file.path.rpartition(".")[0])
        for path in self._project.files_with(
            posixpath.basename(folder) if name == "index" else name
        ):
            if forms_of(self._project.types[path]) is JAVASCRIPT:
                importer = self._project.declarations(path)
                self._add_inline_requires(importer)
                required = (b for some in importer.bindings(None).values() for b in some if b.value)
                for each in (*importer.imports(), *required):
                    is_whole = (
                        each.member == "default" or "require(" in importer.source[each.at :][:80]
                    )
                    if is_whole and self._is_named(
                        self._settled(self._resolver.assigned(path, each), is_call=True)
                    ):
                        self._add_alias(each.name.removeprefix(EXPORTED))

    def _add_inline_requires(self, file: Declarations) -> None:
        """Record calls such as `require("./routes")(app)`, which do not name the function."""
        for each in compiled(r"\brequire\([^()]*+\)(?=\()").finditer(file.code.text):
            meaning = self._resolver.value_before(file.path, each.end())
            site = Site(file.path, *file.document.position_of(each.start()), "require", "call")
            sites = (
                self.senses.setdefault(Sense(meaning, "js", True), [])
                if self._is_named(meaning)
                else [site]
            )
            sites += [site] * (site not in sites)

    def _sense(
        self, path: str, document: Document, file: Declarations | None, offset: int, word: str
    ) -> tuple[Role, Sense | None]:
        text, language, end = document.text, document.language, offset + len(word)
        kind, platform = document.masker.kind_at(offset), platform_of(language)
        before, is_call = text[max(0, offset - 120) : offset], text.startswith("(", end)
        if kind == "markup" and language in _COMPONENTS and file:
            found = self._resolver.bare(path, len(text) - 1, word, "value")
            is_known = is_call or found != UNKNOWN or bool(document.named(word))
            meaning = UNKNOWN_MEMBER if found == UNKNOWN else self._settled(found, is_call)
            return ("call", Sense(meaning, platform, True, None, True)) if is_known else _MENTION
        if kind == "markup" or (kind != "comment" and language == "template"):
            is_filter = language in _TEMPLATES and compiled(_BEFORE_A_TEMPLATES_CALL).search(before)
            sense = Sense(UNKNOWN_MEMBER, ANY_PLATFORM, True, is_by_name=True)
            return ("call", sense) if is_call or is_filter else _MENTION
        is_whole = kind == "string" and language == "php" and text[end : end + 1] in "'\""
        if is_whole and (owner := compiled(_BEFORE_A_CALLABLE).search(before)):
            is_named = owner[1] == "$this" or owner[1][0] != "$"
            holder = self._resolver.named(path, offset, owner[1]) if is_named else UNKNOWN
            return "value", Sense(self._resolver.member(path, holder, word, "call"), platform, True)
        if kind != "code":
            return _MENTION
        if file is None:
            role: Role = "call" if is_call else "value"
            role = "import" if is_import(before.rpartition("\n")[2] + word) else role
            return role, Sense(UNKNOWN_MEMBER, platform, is_call, is_by_name=True)
        return self._in_code(file, offset, word)

    def _in_code(self, file: Declarations, offset: int, word: str) -> tuple[Role, Sense | None]:
        resolver, code, path = self._resolver, file.code, file.path
        platform = platform_of(file.document.language)
        if (sigil := code.text[offset - 1 : offset]) in _SIGILS.get(file.forms, ()):
            is_method = sigil == "#" or (sigil == "$" and file.forms is JAVASCRIPT)
            meaning = resolver.meaning_at(path, offset - 1, sigil + word) if is_method else None
            return "value", Sense(meaning or Variable(path, ()), platform)
        if resolver.receiver_end(file, offset) is None or file.is_in_import(offset):
            binding = file.binding_at(offset)
            if binding and (binding.member or binding.module is not None):
                is_bound = binding.module is not None or binding.name.startswith(EXPORTED)
                found = (resolver.bound if is_bound else resolver.assigned)(path, binding)
                return "import", Sense(self._settled(found, True), platform, True)
            if binding and not binding.is_assignment and not binding.name.startswith(EXPORTED):
                return "value", Sense(Variable(path, (binding,)), platform)
            if file.is_in_import(offset) or self._is_label(file, offset):
                return _MENTION
            if file.forms is RUBY and sigil == ":":
                return self._symbol(file, offset, word)
        is_call = resolver.wanted_at(file, offset, word) != "value"
        meaning = self._settled(resolver.meaning_at(path, offset, word), is_call)
        is_infix = file.forms is KOTLIN and compiled(_INFIX).match(code.text, offset)
        if is_infix and not isinstance(meaning, Variable):
            return "call", Sense(UNKNOWN_MEMBER, platform, True)
        if isinstance(meaning, Namespace):
            meaning = resolver.outside(path, meaning)
        count = self._arguments(file, offset + len(word)) if is_call else None
        if count is not None and file.forms is RUST and code.text[offset - 1] == ".":
            count += 1  # the receiver is its first argument
        if isinstance(meaning, Found):
            meaning = meaning if count is None else resolver.fitting(meaning, count)
            is_unfit = count is not None and not resolver.takes(meaning.definitions[0], count)
            # A call that no method can take may be an extension's.
            meaning = UNKNOWN_MEMBER if is_unfit and file.forms.extension else meaning
            count = count if file.forms is JAVA and not is_unfit else None
        is_named = file.forms.has_fields_apart and code.text.endswith("::", 0, offset)
        role: Role = "call" if is_call or sigil in ("@", "<") else "value"
        return role, Sense(meaning, platform, is_call or is_named, count)

    def _is_label(self, file: Declarations, offset: int) -> bool:
        starts = {max(0, file.code.previous(offset) - 1), max(0, offset - 1)}
        return any(compiled(file.forms.label).match(file.code.text, start) for start in starts)

    def _symbol(self, file: Declarations, offset: int, word: str) -> tuple[Role, Sense | None]:
        """The role and sense of a Ruby symbol. It can name a method, but most are only keys."""
        found = self._resolver.bare(file.path, offset, word, "call")
        if compiled(_BEFORE_A_SENT_SYMBOL).search(file.code.text, max(0, offset - 20), offset):
            return "call", Sense(UNKNOWN_MEMBER, "ruby", True)
        is_declared = not file.document.function_at(file.document.position_of(offset)[0])
        if isinstance(found, Found) and is_declared:
            return "value", Sense(found, "ruby", is_by_name=True)
        return _MENTION

    def _arguments(self, file: Declarations, end: int) -> int | None:
        code = file.code
        if not (
            file.forms.counts_arguments and code.text.startswith("(", end) and code.partner(end)
        ):
            return None
        given = code.arguments(end)
        # In Go one call, or one slice, can stand for several arguments.
        is_spread = (
            given and file.forms.has_structural_types and code.text[given[-1][1] - 1] in ")."
        )
        return None if is_spread else len(given)

    def _settled(self, meaning: Meaning, is_call: bool) -> Meaning:
        """Resolve a variable to its definition, or to the function that it holds, if possible."""
        if not isinstance(meaning, Variable) or not meaning.bindings:
            return meaning
        held = self._resolver.value_of(meaning)
        if isinstance(held, Found) and self._is_named(held):
            first = held.definitions[0]
            if is_call or not self._project.declarations(first.path).is_member(first.definition):
                return held
        document = self._project.document(meaning.path)
        lines = {document.position_of(each.at)[0] for each in meaning.bindings[:10]}
        named = document.named(meaning.bindings[0].name.lstrip("$"))
        if defined := tuple(Defined(meaning.path, each) for each in named if each.line in lines):
            return Found(defined)
        is_taken = meaning.bindings[0].member == self._name and isinstance(held, Unknown)
        return Unknown(True, self._name) if is_taken else meaning


_MENTION: tuple[Role, None] = "mention", None
_SIGILS = {PHP: ("$",), RUBY: ("@",), JAVASCRIPT: ("#", "$")}


def _aliases_at(file: Declarations, offset: int, site: Site) -> Iterator[str]:
    """The other name that an import or an assignment gives to the one at this offset, if any."""
    text = file.code.text
    if site.role == "import" and (binding := file.binding_at(offset)):
        yield binding.name.removeprefix(EXPORTED)
    elif site.role == "value" and not file.document.function_at(site.line):
        renamed = compiled(_BEFORE_A_RENAMED).search(text, max(0, offset - 120), offset)
        if renamed and compiled(_AFTER_A_RENAMED).match(text, offset + len(site.name)):
            yield renamed[1]


def definitions_named(project: Project, name: str) -> Iterator[Defined]:
    """Every definition of a name. Files are read only as far as the result is."""
    for path in project.files_with(name):
        document = project.document(path)
        offsets = whole_words(document.text, name)
        yield from (Defined(path, each) for each in _definitions_at(document, name, offsets))


def _definitions_at(document: Document, word: str, offsets: Iterable[int]) -> list[Definition]:
    """The file's definitions of a word. One that has it only in comments needs no outline."""
    if all(document.masker.kind_at(offset) == "comment" for offset in offsets):
        return []
    return [each for each in document.named(word) if each.kind != "impl"]


def _offsets(document: Document, file: Declarations | None, word: str) -> Iterator[int]:
    # In these languages, user? is another name than user.
    has_marks = document.language in ("ruby", "elixir")
    longer = re.compile(r"[?!](?!=)" if has_marks else "(?!)").match
    found = file.offsets_of(word) if file else whole_words(document.text, word)
    return (offset for offset in found if not longer(document.text, offset + len(word)))


def _name_at(document: Document, file: Declarations | None, definition: Definition) -> int:
    if file:
        return file.name_at(definition)
    column = next(whole_words(document.line(definition.line), definition.name), 0)
    return document.offset_of(definition.line, column)
