"""Patterns that the languages with braces share."""

from semchan.text.regex_parts import (
    ANGLES,
    BRACES,
    PARENS,
    SPACE,
    SQUARES,
    either,
    repeat,
    words,
)

ANNOTATION = rf"@(?!interface\b)[\w.:]++(?:{PARENS})?+\s*+"
CONSTANT = r"[A-Z][A-Z0-9_]{0,200}+\b"
SIGNATURE = repeat(r"[^(){}\[\];=]++", PARENS, SQUARES, "=(?!>)", most=200)
STATEMENT = repeat(r"[^(){}\[\];]++")
LINE_SIGNATURE = repeat(
    r"[^(){}\[\];=\n,:<&]++", PARENS, SQUARES, ANGLES, r"[,:<&]\s*+", "==",
    r"\s++(?=[{:=,]|->|" + words("where throws rethrows async extends with") + ")", most=200,
)  # fmt: skip


def line_expression(stop: str = "") -> str:
    """A pattern for an expression that goes on past a line feed only next to an operator."""
    return repeat(
        rf"[^(){{}}\[\];\n=|&+?:.<{stop}]++", r"=>?\s*+", r"(?:\+\+|(?<=[\w>)\]])\?)",
        rf"<(?<=\w<){ANGLES[1:]}", r"[|&+?:.<]\s*+", r"\s++(?=[.?:|&]|(?:else|extends)\b)",
    )  # fmt: skip


def modifiers(names: str, *more: str) -> str:
    return repeat(either(*names.split(), *more) + r"\s++", most=8)


def handler(function: str, trailing: str = "") -> str:
    """A pattern for a call with a string first and, after a few more arguments, a function."""
    argument = repeat(r"[^(){}\[\],;]{1,200}+", PARENS, SQUARES, BRACES, most=8)
    wrapper = r"(?:[\w.]++\(\s*+)??"
    passed = rf"(?:,\s*+{argument}){{0,6}}?,\s*+{wrapper}{function}"
    last = rf"|(?:,{argument}){{0,6}}\){SPACE}(?=\{{){trailing}" if trailing else ""
    return rf"""\(\s*+(?P<literal>["'`]\s*+["'`])\s*+(?:{passed}{last})"""
