"""What a path says about a file: its type, and which `--also` kinds a search needs to cover it."""

import re
from functools import lru_cache
from typing import NamedTuple

from semchan.source import languages

_VENDORED_FOLDERS = frozenset(
    """node_modules vendor dist build bower_components third_party thirdparty site-packages
    .venv .yarn""".split()
)
_VENDORED_ENDINGS = (
    ".min.js", ".min.mjs", ".min.css", ".bundle.js", ".js.map", ".css.map",
    ".lock", "-lock.json", "-lock.yaml", "go.sum",
)  # fmt: skip
_NAMES_WITH_ANY_SUFFIX = ("dockerfile", "containerfile", "makefile", "jenkinsfile")
_WRAPPER_EXTENSIONS = (".in", ".example", ".sample", ".dist", ".template")

_TEST_PATH = re.compile(
    r"(?:^|/)(?i:tests?|specs?|__tests__|__mocks__|testdata|testing|e2e|cypress|fixtures"
    r"|test[-_]\w+|[\w.]+[-_.]tests?)/"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py|tests?\.\w+)$"
    r"|[._-](?:tests?|spec)\.\w+$|[a-z0-9](?:Tests?|Spec)\.\w+$"
)


class FileKind(NamedTuple):
    type: str
    """A key of `languages.TYPES`, or empty when the name does not tell."""
    needs: frozenset[str]
    """The `--also` kinds without which the file is left out. Empty for the project's own code."""


def _kinds(table: dict[str, str], *needs: str) -> dict[str, FileKind]:
    return {
        entry: FileKind(type_name, frozenset(needs))
        for type_name, entries in table.items()
        for entry in entries.split()
    }


_KNOWN = (
    _kinds(languages.CODE)
    | _kinds(languages.CONFIG, "config")
    | _kinds(languages.DOCS, "docs")
    | _kinds(languages.STYLES, "styles")
    | dict.fromkeys(languages.BINARY, FileKind("binary", frozenset()))
)
_UNKNOWN = FileKind("", frozenset({"other"}))


@lru_cache(maxsize=1 << 17)  # a server asks again before every search
def kind_of(path: str) -> FileKind:
    folder, _, name = path.lower().rpartition("/")
    kind = _kind_of_name(name)
    if _is_vendored(folder) or name.endswith(_VENDORED_ENDINGS):
        return FileKind(kind.type, kind.needs | {"vendored"})
    return kind


def _kind_of_name(name: str) -> FileKind:
    if name.startswith(".env."):
        return _KNOWN[".env"]
    if name in _KNOWN:
        return _KNOWN[name]
    base, dot, extension = name.rpartition(".")
    if dot + extension in _KNOWN:
        return _KNOWN[dot + extension]
    if name.endswith(_WRAPPER_EXTENSIONS):
        # A filled-in copy of a template is code; a sample of anything else keeps its own kind.
        return _KNOWN.get("." + base.rpartition(".")[2], _UNKNOWN)
    if (first := name.partition(".")[0]) in _NAMES_WITH_ANY_SUFFIX:
        return _KNOWN[first]
    return _UNKNOWN


@lru_cache(maxsize=4096)
def _is_vendored(folder: str) -> bool:
    return not _VENDORED_FOLDERS.isdisjoint(folder.split("/"))


def script_type(head: bytes) -> str:
    """The type that a shebang line names, or empty if the file has none."""
    line = head.removeprefix(b"\xef\xbb\xbf").partition(b"\n")[0].decode("latin-1")
    if not re.match(r"#!\s*/", line):
        return ""
    named = (languages.INTERPRETERS.get(word) for word in re.findall("[a-z]+", line))
    return next(filter(None, named), "sh")


def is_test(path: str) -> bool:
    return _TEST_PATH.search(path) is not None
