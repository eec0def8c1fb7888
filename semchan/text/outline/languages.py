"""Which patterns serve which file type."""

from semchan.text.outline.braced_languages import (
    GO,
    KOTLIN,
    PHP,
    RUST,
    SCALA,
    SHELL,
    SOLIDITY,
    SWIFT,
)
from semchan.text.outline.c_languages import CSHARP, JAVA, C
from semchan.text.outline.indented_languages import ELIXIR, GENERIC, PYTHON, RUBY, SQL
from semchan.text.outline.javascript import JAVASCRIPT

# fmt: off
BRACED = {
    "c": C, "csharp": CSHARP, "go": GO, "java": JAVA, "js": JAVASCRIPT, "kotlin": KOTLIN,
    "php": PHP, "rust": RUST, "scala": SCALA, "sh": SHELL, "solidity": SOLIDITY, "swift": SWIFT,
}
INDENTED = {
    "elixir": ELIXIR, "generic": GENERIC, "py": PYTHON, "ruby": RUBY, "sql": SQL,
}
_RELATIVES = {
    "ts": "js", "vue": "js", "svelte": "js", "html": "js", "qml": "js", "cpp": "c", "cuda": "c",
    "dart": "java", "vala": "csharp", "bazel": "py", "crystal": "ruby", "jupyter": "py",
}
# fmt: on
_GENERIC = frozenset(
    """abap al rpg sas tact
    ada apex asm asp awk bat clojure cmake cobol coffeescript coldfusion d docker elm erlang
    fortran fsharp gdscript gleam grammar graphql groovy haskell haxe idl infra julia lisp lua make
    nim nix objc ocaml pascal perl policy powershell puppet r shader tcl template tf vb verilog vim
    zig""".split()
)


def family(language: str) -> str:
    """A key of BRACED or INDENTED, or "" for a type that is not code."""
    if language in BRACED or language in INDENTED:
        return language
    return "generic" if language in _GENERIC else _RELATIVES.get(language, "")
