"""Declarations that do not fit a header pattern: C's typedef and Go's groups."""

from collections.abc import Iterator

from semchan.text.outline.brackets import Brackets
from semchan.text.outline.nesting import Span
from semchan.text.outline.syntax import type_kind
from semchan.text.regex_parts import NAME, SPACE, compiled, either

_TYPEDEF_NAME = either(
    rf"\(\w*+ ?\*{SPACE}({NAME})\)\s*+\(",  # a pointer to a function
    rf"\b({NAME})(?:\[\w*+\]|\([^()]*+\))?+\s*+;",
)
_TYPEDEF_TAIL = 2000
_GO_ENTRY = rf"\n[ \t]++({NAME})"
_GO_TYPE = r"(?:\[[^\n{]{0,200}\])?[ \t]++(struct|interface) ?\{"


def typedef(start: int, after_keyword: int, brackets: Brackets) -> Iterator[Span]:
    """The span of a C typedef, if its name is found. The name comes last."""
    text = brackets.text
    end = brackets.expression_end(after_keyword)
    tail = max(after_keyword, end - _TYPEDEF_TAIL)
    brace = text.rfind("}", tail, end)
    brackets.budget -= max(0, end - tail)
    if name := compiled(_TYPEDEF_NAME).search(text, max(tail, brace), end + 1):
        keywords = text[after_keyword : after_keyword + 80].partition("{")[0]
        group = name.lastindex or 0
        kind = type_kind(keywords) if brace >= 0 else "type"
        yield start, name.start(group), end, kind, name[group]


def go_type_kind(text: str, after_name: int) -> str:
    """The kind of a Go type, from the keyword after its name: struct, interface, or else type."""
    keyword = compiled(_GO_TYPE).match(text, after_name)
    return keyword[1] if keyword else "type"


def go_group(keyword: str, position: int, brackets: Brackets) -> Iterator[Span]:
    """The entries of `const (...)`, `var (...)` or `type (...)`, from after the parenthesis."""
    text = brackets.text
    end = brackets.expression_end(position - 1)
    while brackets.budget > 0 and (entry := compiled(_GO_ENTRY).search(text, position, end)):
        position = max(entry.start(1), brackets.expression_end(entry.end()))
        kind = go_type_kind(text, entry.end()) if keyword == "type" else "variable"
        if kind == "interface":
            brackets.types[text.index("{", entry.end())] = kind
        yield entry.start(1), entry.start(1), position, kind, entry[1]
