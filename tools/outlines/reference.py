"""The definitions that tree-sitter finds in a file."""

import functools
import importlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

# The grammars to try, as module and function. The one with the fewest unparsed lines is used.
GRAMMARS = {
    "py": ["python"],
    "js": ["javascript"],
    "ts": ["typescript.language_typescript", "typescript.language_tsx"],
    "go": ["go"],
    "java": ["java"],
    "kotlin": ["kotlin"],
    "csharp": ["c_sharp"],
    "rust": ["rust"],
    "ruby": ["ruby"],
    "php": ["php.language_php"],
    "c": ["c", "cpp"],
    "cpp": ["cpp"],
    "swift": ["swift"],
    "elixir": ["elixir"],
    "solidity": ["solidity"],
    "sh": ["bash"],
}
FUNCTIONS = frozenset(
    """function_definition function_declaration generator_function_declaration function_signature
    method_definition method_signature abstract_method_signature method_declaration method_elem
    constructor_declaration compact_constructor_declaration annotation_type_element_declaration
    secondary_constructor destructor_declaration operator_declaration local_function_statement
    conversion_operator_declaration function_item function_signature_item method singleton_method
    init_declaration deinit_declaration subscript_declaration protocol_function_declaration
    modifier_definition constructor_definition fallback_receive_definition""".split()
)
TYPES = frozenset(
    """class_definition class_declaration abstract_class_declaration interface_declaration class
    enum_declaration type_alias_declaration type_spec type_alias record_declaration module
    annotation_type_declaration object_declaration companion_object struct_declaration struct_item
    enum_item union_item trait_item type_item associated_type mod_item impl_item macro_definition
    trait_declaration struct_specifier class_specifier union_specifier enum_specifier preproc_def
    preproc_function_def type_definition alias_declaration protocol_declaration event_definition
    typealias_declaration contract_declaration library_declaration error_declaration
    type_alias_statement user_defined_type_definition""".split()
)
FUNCTION_VALUES = frozenset(["arrow_function", "function_expression", "generator_function"])
BINDINGS = {
    "variable_declarator": "name",
    "assignment_expression": "left",
    "pair": "key",
    "field_definition": "property",
    "public_field_definition": "name",
}
ELIXIR_FUNCTIONS = frozenset(b"def defp defmacro defmacrop defguard defguardp defdelegate".split())
ELIXIR_TYPES = frozenset(b"defmodule defprotocol defimpl".split())
KEYWORD_NAMES = frozenset("constructor init deinit subscript fallback receive operator".split())


class Reference(NamedTuple):
    functions: list[tuple[str, int, int]]  # name, line, last line
    others: list[tuple[str, int]]  # name, line
    unparsed: set[int]  # lines


@functools.cache
def _parser(grammar: str) -> Parser:
    module, _, function = grammar.partition(".")
    load = getattr(importlib.import_module(f"tree_sitter_{module}"), function or "language")
    return Parser(Language(load()))


def comparable(name: str) -> str:
    """A name without its qualifiers, type arguments and quotes. All operators are alike."""
    if re.search(r"\boperator\b", name):
        return "operator"
    if name.startswith("`"):
        return name.strip("`")
    name = re.sub(r"(?<=\w)<.*>", "", name, flags=re.DOTALL)
    return re.split(r"::|\.(?=.)", name)[-1].strip("'\"[]$& ") or name


def _walk(root: Node) -> Iterator[Node]:
    stack = [root]
    while stack:
        node = stack.pop()
        yield node
        stack += node.children


def _name(node: Node) -> Node | None:
    if inner := node.child_by_field_name("declarator"):
        while True:
            if inner.type == "operator_cast":
                return inner
            deeper = inner.child_by_field_name("declarator") or inner.child_by_field_name("name")
            if not deeper and inner.type.endswith("_declarator") and inner.named_children:
                deeper = inner.named_children[-1]
            if not deeper:
                return inner
            inner = deeper
    keyword = next((child for child in node.children if child.type in KEYWORD_NAMES), None)
    return (
        keyword
        or node.child_by_field_name("name")
        or node.child_by_field_name("type")
        or next((child for child in node.children if child.type.endswith("identifier")), None)
    )


def _elixir_name(call: Node) -> Node | None:
    head = next((c.named_children[0] for c in call.children if c.type == "arguments"), None)
    while head and head.type in ("binary_operator", "call"):
        head = head.named_children[0]
    return head


def _is_pure_virtual(node: Node) -> bool:
    """The C++ grammar reads some of these as fields."""
    return node.type == "field_declaration" and bool(re.match(rb"(?s)virtual\b.*= ?0;", node.text))


def _classify(node: Node, language: str) -> tuple[Node | None, bool]:
    """The name that the node defines, if any, and whether it is a function's."""
    if not node.is_named:
        return None, False
    if language == "elixir":
        keyword = node.children[0].text if node.type == "call" else b""
        if keyword in ELIXIR_FUNCTIONS | ELIXIR_TYPES:
            return _elixir_name(node), keyword in ELIXIR_FUNCTIONS
    elif node.type in FUNCTIONS or _is_pure_virtual(node):
        return _name(node), True
    elif language in ("js", "ts") and (node.type in FUNCTION_VALUES or node.type == "class"):
        is_function = node.type != "class"
        if node.parent and node.parent.type in BINDINGS:
            name = node.parent.child_by_field_name(BINDINGS[node.parent.type])
            # An unnamed `module.exports` is a handler, as `export default` is.
            if name and name.text == b"module.exports" and is_function:
                return node.child_by_field_name("name") and name, is_function
            return (None if name and name.type == "subscript_expression" else name), is_function
        return node.child_by_field_name("name"), is_function
    elif node.type in TYPES and node.parent:
        return _name(node), False
    return None, False


def _last_line(node: Node) -> int:
    """Some grammars take the comments after a block into it."""
    while children := [c for c in node.children if "comment" not in c.type and c.text.strip()]:
        node = children[-1]
    return node.end_point.row + 1


def _read(source: bytes, language: str, grammar: str) -> Reference:
    found = Reference([], [], set())
    for node in _walk(_parser(grammar).parse(source).root_node):
        # The body of a Rust macro is only a list of tokens to tree-sitter.
        if node.is_error or node.is_missing or node.type in ("token_tree", "macro_rule"):
            found.unparsed.update(range(node.start_point.row + 1, node.end_point.row + 2))
        name, is_function = _classify(node, language)
        if not name:
            continue
        text, line = comparable(name.text.decode()), name.start_point.row + 1
        if not is_function:
            found.others.append((text, line))
        elif node.has_error:
            found.unparsed.add(line)
        else:
            found.functions.append((text, line, _last_line(node)))
    return found


def read_reference(text: str, language: str) -> Reference:
    readings = []
    for grammar in GRAMMARS[language]:
        readings.append(_read(text.encode(), language, grammar))
        if not readings[-1].unparsed:
            break
    return min(readings, key=lambda reading: len(reading.unparsed))
