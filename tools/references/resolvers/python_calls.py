"""The functions under the working folder, and Jedi's reading of the calls of shared names."""

import ast
import json
import sys
import sysconfig
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import jedi
import parso.cache
from jedi.api.classes import Name

ROOT = Path.cwd()
PROJECT = jedi.Project(ROOT, sys_path=[str(ROOT), sysconfig.get_path("stdlib")])
ENVIRONMENT = jedi.InterpreterEnvironment()
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)

Place = tuple[str, int]


def name_of(node: ast.expr) -> str | None:
    return getattr(node, "id", None) or getattr(node, "attr", None)


def place_of(name: Name) -> Place | None:
    if name.module_path and name.module_path.is_relative_to(ROOT):
        return name.module_path.relative_to(ROOT).as_posix(), name.line
    return None


def functions_in(node: ast.AST, prefix: str | None = "") -> Iterator[tuple[ast.FunctionDef, str]]:
    """Each function with its symbol. The prefix is None inside a function."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, FUNCTIONS):
            yield child, "" if prefix is None else prefix + child.name
            yield from functions_in(child, None)
        elif isinstance(child, ast.ClassDef) and prefix is not None:
            yield from functions_in(child, f"{child.name}.")
        else:
            yield from functions_in(child, prefix)


class Module:
    def __init__(self, path: Path) -> None:
        self.path = path.relative_to(ROOT).as_posix()
        self.lines = path.read_bytes().splitlines()
        self.tree = ast.parse(path.read_bytes())
        self.nodes = list(ast.walk(self.tree))
        self.start_afresh()
        self.values = {n.lineno: n.value for n in self.nodes if isinstance(n, ast.Assign)}
        self.aliases = {n.asname: n.name for n in self.nodes if isinstance(n, ast.alias)}
        self.from_libraries = set()
        for node in self.nodes:
            if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
                for alias in node.names:
                    package = getattr(node, "module", alias.name).partition(".")[0]
                    homes = [folder / package for folder in (ROOT, path.parent)]
                    if not any(h.is_dir() or h.with_suffix(".py").exists() for h in homes):
                        self.from_libraries.add((type(node), alias.asname or alias.name))

    def start_afresh(self) -> None:
        """Jedi limits its work for each script, and past the limit gives up without a word."""
        self.script = jedi.Script(path=ROOT / self.path, project=PROJECT, environment=ENVIRONMENT)

    def end_of(self, node: ast.expr) -> tuple[int, int]:
        """Jedi counts characters, and ast counts bytes."""
        return node.end_lineno, len(self.lines[node.end_lineno - 1][: node.end_col_offset].decode())

    def goto(self, node: ast.expr) -> list[Name]:
        return self.script.goto(*self.end_of(node), follow_imports=True) if name_of(node) else []

    def assigned(self, node: ast.expr) -> ast.expr | None:
        """The value of a variable, if one earlier line of this module sets it."""
        match [place_of(name) for name in self.goto(node) if name.type == "statement"]:
            case [(self.path, line)] if line < node.lineno:
                return self.values.get(line)
        return None

    def is_from_library(self, callee: ast.expr) -> bool:
        """A member of an imported object does not count: it may be a proxy for the application."""
        statement = ast.ImportFrom
        while isinstance(callee, ast.Attribute):
            callee, statement = callee.value, ast.Import
        return isinstance(callee, ast.Name) and (statement, callee.id) in self.from_libraries

    def targets(self, callee: ast.expr) -> list[Place] | None:
        """None if the call is not settled."""
        names = self.goto(callee)
        if all(name.type == "module" for name in names):  # an import that Jedi cannot follow
            return [] if self.is_from_library(callee) else None
        own = [name for name in names if place_of(name)]
        if all(name.type in ("function", "class") for name in own):
            return sorted(set(map(place_of, own)))
        value = self.assigned(callee)
        return self.targets(value) if value and name_of(value) else None

    def open_classes(self, receiver: ast.expr) -> list[Place]:
        """The receiver's classes, unless its form rules out their subclasses."""
        value = self.assigned(receiver) or receiver
        is_call = isinstance(value, ast.Call)
        if any(name.type == "class" for name in self.goto(value.func if is_call else value)):
            return []  # a class itself, a new instance, or super()
        return list(filter(None, map(place_of, self.script.infer(*self.end_of(receiver)))))


class Hierarchy:
    def __init__(self, modules: list[Module]) -> None:
        self.bases: dict[Place, list[Place]] = {}
        self.methods: dict[Place, dict[str, Place]] = {}
        for module in modules:
            for node in module.nodes:
                if isinstance(node, ast.ClassDef):
                    place = module.path, node.lineno
                    bases = [place_of(name) for base in node.bases for name in module.goto(base)]
                    self.bases[place] = [base for base in bases if base and base != place]
                    self.methods[place] = {
                        child.name: (module.path, child.lineno)
                        for child in node.body
                        if isinstance(child, FUNCTIONS)
                    }
        self.lineage = cache(self._lineage)

    def _lineage(self, place: Place) -> list[Place]:
        """A class and its ancestors, each after all of its own subclasses."""
        above = [ancestor for base in self.bases.get(place, []) for ancestor in self.lineage(base)]
        return [place, *reversed(dict.fromkeys(reversed(above)))]

    def overrides(self, classes: list[Place], name: str) -> Iterator[Place]:
        for lineage in map(self.lineage, self.bases):
            if any(ancestor in classes for ancestor in lineage[1:]):
                tables = [self.methods.get(ancestor, {}) for ancestor in lineage]
                yield from [table[name] for table in tables if name in table][:1]


def emit(module: Module, line: int, name: str, **fields: object) -> None:
    print(json.dumps({"path": module.path, "line": line, "name": name, **fields}))


def emit_call(module: Module, callee: ast.expr, hierarchy: Hierarchy) -> None:
    module.start_afresh()
    if (targets := module.targets(callee)) is not None:
        name = name_of(callee)
        classes = module.open_classes(callee.value) if isinstance(callee, ast.Attribute) else []
        through = sorted(set(hierarchy.overrides(classes, name)) - set(targets))
        emit(module, callee.end_lineno, name, targets=targets, through=through)


def main() -> None:
    # A parameter's type, guessed from a few of the callers, settles nothing.
    jedi.settings.dynamic_params = False
    # Jedi fails when parso drops a module that is still in use.
    parso.cache._CACHED_SIZE_TRIGGER = sys.maxsize
    modules = []
    for path in sorted(ROOT.rglob("*.py")):
        try:
            modules.append(Module(path))
        except SyntaxError as error:
            print(f"left out {path}: {error}", file=sys.stderr)
    definitions: Counter[str] = Counter()
    for module in modules:
        for node, symbol in functions_in(module.tree):
            definitions[node.name] += 1
            emit(module, node.lineno, node.name, symbol=symbol)
    hierarchy = Hierarchy(modules)
    for module in modules:
        for callee in (node.func for node in module.nodes if isinstance(node, ast.Call)):
            name = name_of(callee)
            if not name or max(definitions[name], definitions[module.aliases.get(name)]) < 2:
                continue
            try:
                emit_call(module, callee, hierarchy)
            except RecursionError:  # on some of the generics in Django's stubs
                print(f"Jedi failed at {module.path}:{callee.end_lineno}", file=sys.stderr)


if __name__ == "__main__":
    main()
