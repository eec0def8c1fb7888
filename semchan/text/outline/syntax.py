"""What the two finders need to know about a language.

A header pattern is matched at the start of a line, after the indentation. Its last `capture` holds
the name, and the capture's role says how to go on:

    function   declared by a keyword, with or without a body
    method     has no keyword, so it counts only with a body or directly inside a type
    member     counts only directly inside a type
    arrow      a name bound to a function expression
    property   the same after a colon, where it may only be a type
    class      a name bound to a class expression
    type       takes its kind from the keyword before the name
    variable   counts only at the top level or directly inside a type
    global     counts only at the top level
    wrapped    a name bound to a call, which counts only if the call wraps a function
    export     a module's one export, which counts only if it is or wraps a function
    computed   a property, which counts only if its accessors hold code
    namespace  no definition, but its contents are at the top level
    macro      a macro of the language itself
    typedef, group   see declarations.py

In the indented languages the role is the kind, except for `type`.
"""

import functools
from typing import NamedTuple

from semchan.text.regex_parts import ANGLES, compiled

# fmt: off
_KINDS = {
    "class": "class", "object": "class", "record": "class", "actor": "class", "mixin": "class",
    "struct": "struct", "union": "struct", "message": "struct", "enum": "enum", "trait": "trait",
    "interface": "interface", "protocol": "interface", "defprotocol": "interface",
    "service": "interface", "module": "module", "mod": "module", "defmodule": "module",
    "impl": "impl", "extension": "impl", "defimpl": "impl", "contract": "contract",
    "library": "contract",
}
# fmt: on


class Braced(NamedTuple):
    header: str
    signature: str  # from the name to the body
    expression: str  # up to the end of a statement, or to the next opening bracket
    handler: str = ""  # from a call's parenthesis to the body of the function passed
    function_expression: str = ""  # a named function in the middle of a line
    accessor: str = ""  # from a property's name to the first body that holds code
    next_accessor: str = ""  # from the end of that body to the next one
    javascript: bool = False  # whether to look for routes and wrapped functions
    expression_body: str = "=>"
    preprocessor: bool = False
    nested: tuple[str, ...] = ("",)  # a function's body is searched only if it holds one of these


class Indented(NamedTuple):
    header: str
    continuation: str  # a line that belongs to a block without being indented
    closer: str = ""  # a block's last line


@functools.lru_cache(maxsize=256)
def type_kind(keywords: str) -> str:
    """The kind that the words before a type's name give it."""
    found = compiled(r"\w+").findall(keywords)
    if "enum" in found[-2:] or compiled(r"\benum (?:class|struct)\b").search(keywords):
        return "enum"
    return next((_KINDS[word] for word in reversed(found) if word in _KINDS), "type")


def qualified_name(name: str) -> str:
    """A name with dots between its parts and without type arguments."""
    if name[0] in "`'\"":
        return " ".join(name[1:-1].split()) or "_"
    owner, keyword, operator = name.partition("operator")
    if "<" in owner[1:] and (owner[0].isalpha() or owner[0] == "_"):
        owner = compiled(ANGLES).sub("", owner)
    if owner.startswith("("):  # a Go receiver
        receiver, _, method = owner.partition(")")
        owner = ".".join(
            [*compiled(r"\w+").findall(receiver.partition("[")[0])[-1:], method.strip()]
        )
    owner = compiled(r"::?").sub(".", owner).replace(".prototype.", ".")
    return " ".join((owner + keyword + operator).split())[-200:]
