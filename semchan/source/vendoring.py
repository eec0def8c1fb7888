"""Tell folders of dependencies and build output from a project's own that have the same name."""

from collections.abc import Iterable
from functools import cached_property

DEPENDENCY_FOLDERS = frozenset(
    "node_modules bower_components third_party thirdparty site-packages .venv .yarn".split()
)
# A shop has vendors and a compiler has a build command, so these depend on where they stand.
_AMBIGUOUS_FOLDERS = frozenset({"vendor", "dist", "build"})
_MANIFESTS = """package.json bower.json composer.json go.mod Gemfile Cargo.toml pyproject.toml
    setup.py setup.cfg pom.xml build.gradle build.gradle.kts build.sbt mix.exs Package.swift
    pubspec.yaml""".split()
# What a package manager writes into the folder that it fills.
_MARKERS = ("autoload.php", "modules.txt")
# Web applications keep copies of libraries in these, with no manifest.
_ASSET_FOLDERS = frozenset("static assets public wwwroot js javascript javascripts".split())


class Vendoring:
    def __init__(self, paths: Iterable[str]) -> None:
        """`paths` are all the files of one tree."""
        self._listed = paths
        self._answers = {"": ""}

    def vendored_folder(self, folder: str) -> str:
        """The innermost vendored folder that this one is or lies in; empty if there is none."""
        if (answer := self._answers.get(folder)) is None:
            answer, parent, in_assets = "", "", False
            for name in folder.split("/"):
                if self._is_vendored(parent, name, in_assets):
                    answer = parent + name
                parent, in_assets = f"{parent}{name}/", in_assets or name.lower() in _ASSET_FOLDERS
            self._answers[folder] = answer
        return answer

    def _is_vendored(self, parent: str, name: str, in_assets: bool) -> bool:
        if name.lower() not in _AMBIGUOUS_FOLDERS:
            return name.lower() in DEPENDENCY_FOLDERS
        signs = [
            *(parent + each for each in _MANIFESTS),
            *(f"{parent}{name}/{m}" for m in _MARKERS),
        ]
        return not parent or in_assets or not self._paths.isdisjoint(signs)

    @cached_property
    def _paths(self) -> frozenset[str]:
        return frozenset(self._listed)
