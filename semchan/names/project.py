"""The files that names are looked up in: which have a word, and which one an import means."""

import posixpath
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache

from semchan.matching.corpus import may_match
from semchan.matching.patterns import escaped
from semchan.names.declarations import Declarations, dotted
from semchan.names.languages import forms_of, platform_of
from semchan.names.meanings import MISSING, Defined, Meaning, Module, Outside
from semchan.names.word_index import FileWords, WordIndex, declared_in, words_of
from semchan.source.languages import CONFIG
from semchan.text.document import Document
from semchan.text.regex_parts import compiled
from semchan.workspace.caches import MOST_DOCUMENT_CHARS
from semchan.workspace.documents import Documents

_FILES_KEPT = 1024
# Indexing every word takes about as long as this many scans for one.
_SCANS_IN_MEMORY, _SCANS_OF_FILES = 30, 4
_JS_ENDINGS = ("", ".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".vue", ".svelte", ".d.ts")
_NODE_MODULES = frozenset(
    """assert buffer child_process crypto dns events fs http https net os path process querystring
    stream tls url util zlib""".split()
)
# What these return is of their arguments' types.
_GENERIC_GO_PACKAGES = ("slices", "maps", "cmp", "iter", "lo", "sync")
_TSCONFIG = r"[tj]sconfig[\w.]*\.json"
_CRATE_ROOTS = ("lib.rs", "main.rs")
# Each gives the name by which other code imports the folder that it lies in.
_PACKAGE_NAMES = {
    "go.mod": r"(?m)^\W?module\s+\"?([^\s\"]+)",
    "package.json": r'(?m)^(?:\{|\s{1,4})\s?"name"\s*:\s*"([^"]+)"',
    "Cargo.toml": r'\[package\][^\[]*?\bname\s*=\s*"([^"]+)"',
}


class _DeclaredNames(dict[str, tuple[str | None, tuple[str, ...]]]):
    """By path: a file's stamp, and the names that it may declare."""


class Project:
    def __init__(self, documents: Documents) -> None:
        self.documents = documents
        self.types = documents.scope.types
        self.consulted: set[str] = set()
        """The files that have been asked about. A caller swaps it to learn what a result needs."""
        self._declarations_of = lru_cache(_FILES_KEPT)(self._declarations)
        self.files_with = cache(self._files_with)
        self._declared_as = cache(self._declared)
        self._package_in = cache(self._package)
        self.global_imports = cache(self._global_imports)
        self._declaring = cache(self._index_declarations)
        self._module = cache(self._find_module)
        self._packages = cache(self._read_packages)
        self._scans = 0
        self._held: list[tuple[str, str]] = []
        self._words: Mapping[str, FileWords] = {}
        self._word_index: WordIndex | None = None

    def use_words(self, known: Mapping[str, FileWords]) -> None:
        """Index the words of every file of code. Those that are `known` are not read again."""
        code = self.types.keys() - self._configuration
        unknown = self._unheld_texts(skip=known) if known else self.texts()
        self._words = {path: known[path] for path in code & known.keys()} | {
            path: words_of(text, self.types[path]) for path, text in unknown
        }
        self._word_index = WordIndex(self._words)

    def document(self, path: str) -> Document:
        self.consulted.add(path)
        return self.documents.get(path)

    def declarations(self, path: str) -> Declarations:
        self.consulted.add(path)
        return self._declarations_of(path)

    def declared(self, platform: str, name: str) -> dict[str, list[Defined]]:
        """The definitions of this name that other files can reach, by their qualified names."""
        self.consulted.update(self._declaring(platform).get(name, ()))
        return self._declared_as(platform, name)

    def package(self, folder: str) -> dict[str, list[Defined]]:
        """A Go package's top-level definitions and methods, by their symbols."""
        self.consulted.update(self._go_files.get(folder, ()))
        return self._package_in(folder)

    def layout(self) -> object:
        """All that a name's meaning can depend on, besides the text of the files consulted."""
        declared = {path: sorted(each.declared) for path, each in self._words.items()}
        manifests = [self.document(path).text for path in self._manifest_paths]
        return self.types, declared, manifests, self.global_imports("csharp")

    def _declarations(self, path: str) -> Declarations:
        forms = forms_of(self.types[path])
        assert forms
        return Declarations(path, self.document(path), forms)

    def _files_with(self, name: str) -> Sequence[str]:
        """The files of code that may have this name as a word, in order."""
        word = max(re.findall(r"\w+", name), key=len, default="")
        self._scans += 1
        most_scans = _SCANS_IN_MEMORY if self._held else _SCANS_OF_FILES
        if not self._word_index and self._scans > most_scans:
            self.use_words({})
        if self._word_index and word:  # an operator such as Ruby's [] is no word
            return self._word_index.files_with(word)
        if self._held or not any(
            each.cache.is_resident for each in self.documents.scope.selections
        ):
            return [path for path, text in self.texts() if name in text]
        found = may_match(self.documents, [escaped(word)], skip=self._configuration)
        return [path for path, document in found if name in document.text]

    def texts(self) -> Iterator[tuple[str, str]]:
        """Each code file's path and text. They are read only once, unless they are very many."""
        if self._held:
            yield from self._held
            return
        held, size = [], 0
        for path, text in self._unheld_texts():
            if (size := size + len(text)) <= MOST_DOCUMENT_CHARS:
                held.append((path, text))
            yield path, text
        self._held = held if size <= MOST_DOCUMENT_CHARS else []

    def _unheld_texts(self, skip: Iterable[str] = ()) -> Iterator[tuple[str, str]]:
        documents = self.documents.each(skip=self._configuration.union(skip))
        return ((path, document.text) for path, document in documents)

    @cached_property
    def _configuration(self) -> set[str]:
        """The paths of the configuration files, which are in scope only for their manifests."""
        selections = self.documents.scope.selections.items()
        return self.types.keys() - {r.folder + p for r, s in selections for p in s.survey.files}

    def _types_of(self, platform: str) -> set[str]:
        return {t for t in set(self.types.values()) if forms_of(t) and platform_of(t) == platform}

    def _index_declarations(self, platform: str) -> dict[str, list[str]]:
        """The files that may declare each name. Outlines are slow, so this reads raw text."""
        own, files = self._types_of(platform), dict[str, list[str]]()
        for path in sorted(path for path, name in self.types.items() if name in own):
            for name in (
                self._words[path].declared if path in self._words else self._declared_in(path)
            ):
                files.setdefault(name, []).append(path)
        return files

    def _declared_in(self, path: str) -> tuple[str, ...]:
        """The names that a file may declare. A server keeps them until the file changes."""
        repository, own_path = self.documents.scope.locate(path)
        kept = repository.cache.kept(_DeclaredNames)
        stamp, names = kept.get(own_path, (None, ()))
        if stamp != self.documents.stamp(path):
            names = declared_in(self.document(path).text, self.types[path])
            kept[own_path] = self.documents.readings[path].stamp or None, names
        return names

    def _declared(self, platform: str, name: str) -> dict[str, list[Defined]]:
        found: dict[str, list[Defined]] = {}
        for path in self._declaring(platform).get(name, ()):
            file = self.declarations(path)
            for each in file.document.named(name):
                if not (each.kind == "function" and file.parent_of(each)):
                    qualified = f"{file.namespace}.{each.symbol}".lstrip(".")
                    found.setdefault(qualified, []).append(Defined(path, each))
        return found

    def _global_imports(self, platform: str) -> list[str]:
        if platform != "csharp":
            return []
        form = compiled(r"global using\s++(?:static\s++)?([\w.]++)\s*+;")
        own = self._types_of(platform)
        texts = (self.document(p).text for p in self.files_with("global") if self.types[p] in own)
        return sorted({dotted(name) for text in texts for name in form.findall(text)})

    def _package(self, folder: str) -> dict[str, list[Defined]]:
        found: dict[str, list[Defined]] = {}
        for path in self._go_files.get(folder, ()):
            for each in self.document(path).definitions_and_variables:
                found.setdefault(each.symbol, []).append(Defined(path, each))
        return found

    @cached_property
    def _go_files(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        for path in sorted(path for path, name in self.types.items() if name == "go"):
            files.setdefault(folder_of(path), []).append(path)
        return files

    def module(self, specifier: str, importer: Declarations) -> Meaning:
        return self._module(importer.forms.modules, specifier, folder_of(importer.path))

    def _find_module(self, style: str, specifier: str, folder: str) -> Meaning:
        if style == "python":
            return self._python_module(specifier, folder)
        if style == "go":
            return self._go_package(specifier, folder)
        return self._javascript_module(specifier.partition("?")[0], folder)

    def python_module_at(self, stem: str) -> Module | None:
        """The module or package at a path without its extension; None if there is none.

        A package need not have an `__init__.py`.
        """
        endings = ("/__init__.py", ".py", ".pyi")
        paths = (f"{stem}{ending}".lstrip("/") for ending in endings)
        if path := next(filter(self.types.__contains__, paths), None):
            return Module(path)
        return Module(f"{stem}/".lstrip("/")) if stem in self._python_folders or not stem else None

    @cached_property
    def _python_folders(self) -> set[str]:
        return {each.rstrip("/") for p, t in self.types.items() if t == "py" for each in _up(p)}

    @cached_property
    def _python_roots(self) -> dict[str, list[str]]:
        """For each name, the folders that hold a module or package of that name."""
        stems = {path.rpartition(".")[0] for path, name in self.types.items() if name == "py"}
        roots: dict[str, list[str]] = {}
        for stem in sorted(stems | self._python_folders):
            roots.setdefault(posixpath.basename(stem), []).append(folder_of(stem))
        return roots

    def _python_module(self, specifier: str, folder: str) -> Meaning:
        name = specifier.lstrip(".")
        tail, top = name.replace(".", "/"), name.partition(".")[0]
        if dots := len(specifier) - len(name):
            stem = posixpath.normpath(f"/{folder}{'../' * (dots - 1)}{tail}")
            return self.python_module_at(stem.strip("/")) or MISSING
        holders = self._python_roots.get(top, [])
        roots = [root for root in holders if f"{root}__init__.py" not in self.types]
        above = [root for root in _up(folder + "_") if root in roots]
        if top in sys.stdlib_module_names and not any(f"{r}{top}.py" in self.types for r in above):
            return Outside(is_closed=True)
        found = [
            module for root in above or roots if (module := self.python_module_at(root + tail))
        ]
        if found and (above or len(found) == 1):
            return found[0]
        # The folder of a script is on the path, and the repository may itself be the package.
        is_inside = "__init__.py" in self.types and tail.partition("/")[2]
        inner = is_inside and self.python_module_at(tail.partition("/")[2])
        return MISSING if roots or inner or folder in holders else Outside()

    def _go_package(self, specifier: str, folder: str) -> Meaning:
        names = self._packages("go.mod")
        for name in sorted(names, key=len, reverse=True):
            if f"{specifier}/".startswith(f"{name}/"):
                own = f"{names[name]}{specifier[len(name) + 1 :]}/".replace("//", "/").lstrip("/")
                return Module(own) if own in self._go_files else MISSING
        is_standard = "." not in specifier.partition("/")[0]
        if not any(folder.startswith(root) for root in names.values()):
            # With no go.mod, a package is known by the end of its path.
            parts = specifier.split("/")
            endings = ("/".join(parts[n:]) + "/" for n in range(len(parts)))
            if own := next(filter(self._go_files.__contains__, endings), ""):
                return Module(own)
            if not is_standard or any(f"/{f}".endswith(f"/{parts[-1]}/") for f in self._go_files):
                return MISSING
        return Outside(is_closed=posixpath.basename(specifier) not in _GENERIC_GO_PACKAGES)

    def _javascript_module(self, specifier: str, folder: str) -> Meaning:
        if specifier.startswith("."):
            return self._javascript_file([folder + specifier]) or MISSING
        package = "/".join(specifier.split("/")[: 1 + specifier.startswith("@")])
        rest = specifier[len(package) :]
        stems = [
            target + specifier[len(prefix) :]
            for each in _up(folder + "_")
            for prefix, target in self._javascript_aliases.get(each, ())
            if specifier.startswith(prefix)
        ]
        if (own := self._packages("package.json").get(package)) is not None:
            return self._javascript_file([*stems, f"{own}src{rest}", own + rest]) or MISSING
        if found := self._javascript_file(stems):
            return found
        if specifier.startswith("node:") or package in _NODE_MODULES | self._dependencies:
            return Outside()
        # Bundlers map `@/x` and a bare path to a folder above the importer, or to its `src`.
        tail = re.sub(r"\A(?:[@~#]/|[@~#$])", "", specifier)
        roots = (each + inner for each in _up(folder + "_") for inner in ("", "src/", "app/"))
        is_library = tail == specifier and not self._dependencies
        return self._javascript_file(r + tail for r in roots) or (
            Outside() if is_library else MISSING
        )

    def _javascript_file(self, stems: Iterable[str]) -> Module | None:
        for given in stems:
            stem = posixpath.normpath(f"/{given}")
            # TypeScript imports a.ts as a.js.
            for base in (stem, re.sub(r"\.[cm]?jsx?\Z", "", stem), f"{stem}/index"):
                for path in ((base + ending).lstrip("/") for ending in _JS_ENDINGS):
                    if path in self.types and self.types[path] not in CONFIG:
                        return Module(path) if forms_of(self.types[path]) else None
        return None

    def _manifests(self, pattern: str) -> Iterator[tuple[str, str]]:
        """The folder and text of each file with such a name."""
        for path in self._manifest_paths:
            if re.fullmatch(pattern, posixpath.basename(path)):
                yield folder_of(path), self.document(path).text

    @cached_property
    def _manifest_paths(self) -> list[str]:
        form = "|".join([_TSCONFIG, *map(re.escape, _PACKAGE_NAMES)])
        return sorted(p for p in self.types if re.fullmatch(form, posixpath.basename(p)))

    def _read_packages(self, manifest: str) -> dict[str, str]:
        """The folder of each package that the repository has, by its name."""
        texts = self._manifests(re.escape(manifest))
        named = ((re.search(_PACKAGE_NAMES[manifest], text), folder) for folder, text in texts)
        return {name[1]: folder for name, folder in named if name}

    @cached_property
    def _dependencies(self) -> frozenset[str]:
        texts = (text for _, text in self._manifests(r"package\.json"))
        lists = (each for text in texts for each in re.findall(r'ependencies"[^{]*\{([^}]*)', text))
        return frozenset(name for each in lists for name in re.findall(r'"([^"]+)"\s*:', each))

    @cached_property
    def _javascript_aliases(self) -> dict[str, list[tuple[str, str]]]:
        """By the folder of a tsconfig.json: each prefix of an import, and the path it means."""
        aliases: dict[str, list[tuple[str, str]]] = {}
        for folder, text in self._manifests(_TSCONFIG):
            base = re.search(r'"baseUrl"\s*:\s*"([^"]*)"', text)
            paths = re.search(r'"paths"\s*:\s*\{([^}]*)', text)
            pairs = re.findall(r'"([^"*]+)\*?"\s*:\s*\[\s*"([^"*]*)', paths[1] if paths else "")
            root = f"{folder}{base[1] if base else '.'}/"
            aliases.setdefault(folder, []).extend((prefix, root + to) for prefix, to in pairs)
        return aliases

    def rust_child(self, path: str, name: str) -> Module | None:
        is_head = posixpath.basename(path) in (*_CRATE_ROOTS, "mod.rs") or self._is_crate(path)
        return self._rust_file((folder_of(path) if is_head else f"{path[:-3]}/") + name)

    def rust_parent(self, path: str) -> Meaning:
        folder = folder_of(path.removesuffix("/mod.rs"))
        return self._rust_file(folder.rstrip("/")) or self._crate_in(folder) or MISSING

    def rust_crate(self, path: str, name: str = "crate") -> Module | None:
        if name == "crate":
            return next(filter(None, map(self._crate_in, _up(path))), None)
        crates = {key.replace("-", "_"): at for key, at in self._packages("Cargo.toml").items()}
        return self._crate_in(f"{crates[name]}src/") if name in crates else None

    def _is_crate(self, path: str) -> bool:
        return posixpath.basename(folder_of(path).rstrip("/")) in ("bin", "tests", "examples")

    def _crate_in(self, folder: str) -> Module | None:
        return next((Module(folder + f) for f in _CRATE_ROOTS if folder + f in self.types), None)

    def _rust_file(self, stem: str) -> Module | None:
        return next((Module(p) for p in (f"{stem}.rs", f"{stem}/mod.rs") if p in self.types), None)


def folder_of(path: str) -> str:
    """The folder part of a path: empty, or with a slash at its end."""
    return path[: path.rfind("/") + 1]


def _up(path: str) -> Iterator[str]:
    """The folders above a file, from its own to the root."""
    while path:
        yield (path := folder_of(path.rstrip("/")))
