"""Find a name's definitions and uses in a document, and arrange uses into a tree of callers.

Matching is by name alone: types and imports are not resolved.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os.path import commonpath
from typing import NamedTuple

from semchan.errors import UsageError
from semchan.matching.hits import Match
from semchan.source.kinds import is_test
from semchan.text.document import FUNCTION_KINDS, Document
from semchan.text.outline import Definition
from semchan.text.statements import is_import

# These bound a tree, which would otherwise take in most of a repository through names like `get`.
MOST_CALLERS = 25
MOST_FUNCTIONS = 400
_NAME = re.compile(r"(?:[\w$]+(?:\.|::|->|#|\\))*#?[\w$][\w$-]*[?!=]?")
_SEPARATOR = re.compile(r"::|->|(?<=\w)#|\\")
# In these, a definition's own name never follows a dot.
_NEVER_QUALIFIED = ("java", "php", "go", "rust", "py")
_BEFORE_A_USE = (".", "->", "::", "(", "=", " return", "\treturn", " new", "@")
CONSTRUCTORS = ("__init__", "__new__", "__construct", "constructor", "initialize")


class Defined(NamedTuple):
    path: str
    definition: Definition
    text: str = ""
    """Its line, where that is to be shown."""


@dataclass
class Use:
    path: str
    match: Match
    enclosing: Definition | None
    is_code: bool
    """False if the name is only in a comment or a string here."""
    callers: list["Use"] = field(default_factory=list)
    omitted_callers: int = 0
    is_repeat: bool = False
    """The callers of its function stand elsewhere in the tree."""

    @property
    def symbol(self) -> str:
        return self.enclosing.symbol if self.enclosing else ""


def qualified_name(text: str) -> str:
    """`Api::erase()` becomes Api.erase."""
    name = text.strip().removesuffix("()")
    if not _NAME.fullmatch(name):
        raise UsageError(
            f"{text} is not a name; give one such as erase or Api.erase, or search for it"
        )
    return _SEPARATOR.sub(".", name)


def _find(document: Document, name: str) -> Iterator[int]:
    # With the look-behind first, `re` could not skip ahead to the name.
    pattern = rf"{re.escape(name)}(?<!\w.{{{len(name)}}})"
    if name[-1] not in "?!=":
        # In these languages, user? is another name than user.
        pattern += r"(?!\w|[?!](?!=))" if document.language in ("ruby", "elixir") else r"(?!\w)"
    return (match.start() for match in re.finditer(pattern, document.text))


def occurrences(document: Document, name: str) -> dict[int, list[int]]:
    """By line, the columns at which the name stands as a whole word."""
    found: dict[int, list[int]] = {}
    text, line, line_start, counted = document.text, 1, 0, 0
    for offset in _find(document, name):
        if feeds := text.count("\n", counted, offset):
            line, line_start = line + feeds, text.rfind("\n", counted, offset) + 1
        counted = offset
        found.setdefault(line, []).append(offset - line_start)
    return found


def _may_define(document: Document, name: str) -> bool:
    """Outlines are slow, and most files that have a name only use it."""
    if document.language not in _NEVER_QUALIFIED:
        return True
    for at in _find(document, name):
        before = document.text[max(0, at - 200) : at].rpartition("\n")[2]
        is_use = before.rstrip().endswith(_BEFORE_A_USE) or is_import(before)
        if not is_use and document.masker.kind_at(at) == "code":
            return True
    return False


def definitions_of(document: Document, name: str) -> list[Definition]:
    if not _may_define(document, name):
        return []
    # An impl or extension adds to a type that is defined elsewhere.
    return [d for d in document.named(name) if d.kind != "impl"]


def definitions_named(document: Document, symbol: str) -> list[Definition]:
    """`symbol` is as an outline gives it, such as a route's, or is the end of one."""
    name = _SEPARATOR.sub(".", symbol.strip().removesuffix("()"))
    # Outlines are slow, and a definition's last word is in its file.
    if not all(word in document.text for word in re.findall(r"\w+", name)[-1:]):
        return []
    every = [each for each in document.definitions_and_variables if each.kind != "impl"]
    exact = [each for each in every if each.symbol in (symbol, name)]
    return exact or [each for each in every if each.symbol.endswith(f".{name}")]


def use_columns(document: Document, name: str) -> dict[int, list[int]]:
    """The name's occurrences, less the one in each definition of it."""
    found = occurrences(document, name)
    for definition in definitions_of(document, name):
        if found.get(definition.line):
            del found[definition.line][0]
    return {line: columns for line, columns in found.items() if columns}


def use_at(path: str, document: Document, name: str, line: int, columns: Sequence[int]) -> Use:
    text = document.lines[line - 1]

    def is_code(column: int) -> bool:
        kind = document.kind_at(line, column)
        return kind == "code" or (kind == "markup" and text.startswith("(", column + len(name)))

    match = Match(line, text, [(c, c + len(name)) for c in columns]).pieces()[0]
    return Use(path, match, document.section_at(line).definition, any(map(is_code, columns)))


def called_as(definition: Definition | None) -> str | None:
    """The name that a function's callers write, or None if it is no named function."""
    if definition is None or definition.kind not in FUNCTION_KINDS or definition.name == "default":
        return None
    *outer, name = definition.symbol.split(".")
    name = outer[-1] if outer and name in CONSTRUCTORS else name
    return name if _NAME.fullmatch(name) else None


UsesOf = Callable[[set[str]], Mapping[str, Sequence[Use]]]
"""For each name, its uses in code."""


def add_callers(uses: Sequence[Use], name: str, depth: int, uses_of: UsesOf) -> bool:
    """Climb level by level, following each name once. Returns whether a bound stopped it."""
    followed, level, was_cut = {name}, list(uses), False
    for _ in range(depth - 1):
        callees: dict[str, Use] = {}
        for use in level:
            if use.is_code and (called := called_as(use.enclosing)):
                if called in followed:
                    use.is_repeat = True
                elif len(followed) > MOST_FUNCTIONS:
                    was_cut = True
                else:
                    followed.add(called)
                    callees[called] = use
        if not callees:
            break
        level = []
        for called, callers in uses_of(set(callees)).items():
            use = callees[called]
            use.callers = nearest_first(use, callers)[:MOST_CALLERS]
            use.omitted_callers = len(callers) - len(use.callers)
            was_cut |= use.omitted_callers > 0
            level += use.callers
    return was_cut


def nearest_first(callee: Use, callers: Sequence[Use]) -> list[Use]:
    """A use nearby most likely means this function. Tests and imports matter least."""

    def remoteness(use: Use) -> tuple[bool, int]:
        shared = commonpath([use.path, callee.path])
        return is_test(use.path) or use.enclosing is None, -len(shared)

    return sorted(callers, key=remoteness)
