"""Blank comments and the contents of strings, keeping every offset and line feed."""

import re

from semchan.text.outline.languages import literal_syntax
from semchan.text.outline.literals import LITERALS
from semchan.text.outline.patterns import compiled

_TO_SPACES = b" " * 10 + b"\n" + b" " * 245
_SCRIPT = r"<script\b[^<>]*+>([\s\S]*?)(?:</script>|\Z)|\A---\n([\s\S]*?)(?:\n---|\Z)"
_ERB_CODE = r"<%(?![#%])[=-]?([\s\S]*?)(?:-?%>|\Z)"
_RUBY_FILE = r"(?m)^(?:class|module|def|require|require_relative|describe|RSpec)\b|<<[~-][A-Z'\"]"
_PHP_OPENER = r"<\?(?:php|=|(?=\s))"
_MARKUP = r"(?m)^[ \t]*+(?:<[\w!]|@\w|\{\{)"


def mask(text: str, language: str) -> str:
    """`text` with spaces in place of comments, the contents of strings, and markup around code."""
    syntax = literal_syntax(language)
    if not syntax:
        return text
    literals = compiled("|".join(LITERALS[syntax]))
    return _blank_literals(_blank_markup(text, language), literals)


def blank(text: str) -> str:
    return text.encode("ascii", "replace").translate(_TO_SPACES).decode("ascii")


def _blank_literals(text: str, literals: re.Pattern[str]) -> str:
    spaces = blank(text)
    parts: list[str] = []
    position = 0
    for match in literals.finditer(text):
        start, end = match.span(match.lastindex or 0)
        if match.lastgroup == "heredoc":  # The rest of its first line is still code.
            parts += text[position : match.start("rest")], _blank_literals(match["rest"], literals)
            position = start
        parts += text[position:start], spaces[start:end]
        position = end
    parts.append(text[position:])
    return "".join(parts)


def _blank_markup(text: str, language: str) -> str:
    if language == "php":
        if opener := compiled(_PHP_OPENER).search(text):
            return blank(text[: opener.end()]) + text[opener.end() :]
        return blank(text) if compiled(_MARKUP).search(text) else text
    if language in ("vue", "svelte", "html"):
        return _keep_only(_SCRIPT, text)
    if language == "ruby" and "<%" in text:
        is_ruby = compiled(_RUBY_FILE).search(text, 0, text.index("<%")) or "\nend\n" in text
        return text if is_ruby else _keep_only(_ERB_CODE, text)
    return text


def _keep_only(code: str, text: str) -> str:
    parts: list[str] = []
    position = 0
    for match in compiled(code).finditer(text):
        start, end = match.span(match.lastindex or 0)
        parts += blank(text[position:start]), text[start:end]
        position = end
    parts.append(blank(text[position:]))
    return "".join(parts)
