"""Read one statement of a document: where it ends, and the arguments of a call in it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from semchan.text.document import Document

MOST_LINES = 200
_MOST_CHARS = 8000
_IMPORT = re.compile(r"\n[ \t]*+(?:import|from|use|using|require|package|namespace|#include)\b")
_CHAINED = re.compile(r"\s*(?:\??\.|->)\w")
_AS_PARENTHESES = bytes.maketrans(b"[{", b"((")
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"()[]{}\n")
_PUNCTUATION = re.compile(r"[()\[\]{},]")
_STRING = re.compile(r"([\"'`])\1{2}\s+\1{3}|([\"'`])\s*\2")


class Code(NamedTuple):
    source: str
    masked: str
    """The source with comments and the contents of strings blanked. It has the same length."""

    def cut(self, start: int, end: int | None = None) -> "Code":
        return Code(self.source[start:end], self.masked[start:end])

    def stripped(self) -> "Code":
        return self.cut(len(self.masked) - len(self.masked.lstrip()), len(self.masked.rstrip()))

    def strings(self) -> list[tuple[int, str]]:
        """Where each string starts, and its content."""
        quotes = ((each, 3 if each[1] else 1) for each in _STRING.finditer(self.masked))
        return [(m.start(), self.source[m.start() + n : m.end() - n]) for m, n in quotes]


def statement_end(document: Document, line: int) -> int:
    """The last line of the statement that starts on this line.

    There its brackets are closed, and no comma or chained call carries it on. A line whose brackets
    never close is a statement of its own.
    """
    lines, depths, lowest = document.code_lines, *_depths(document)
    if lowest[line] > depths[line - 1]:
        return line
    for number in range(line, min(len(lines), line + MOST_LINES) + 1):
        if depths[number] <= depths[line - 1]:
            code = lines[number - 1].rstrip()
            # In other languages, a comma after the brackets have closed ends an item of a list.
            goes_on = code.endswith((".", "\\")) or (
                document.language == "ruby" and code[-1:] == ","
            )
            if not goes_on and not _CHAINED.match("".join(lines[number : number + 1])):
                break
    return number


@lru_cache(maxsize=4)  # a file's statements are read together
def _depths(document: Document) -> tuple[list[int], list[int]]:
    """For each line: how many brackets are open after it, and the fewest from there on."""
    text = "\n".join(document.code_lines).encode(errors="replace")
    brackets = text.translate(_AS_PARENTHESES, _NOT_BRACKETS).split(b"\n")
    opened = [2 * line.count(b"(") - len(line) if line else 0 for line in brackets]
    depths = list(accumulate(opened, initial=0))
    return depths, list(accumulate(reversed(depths), min))[::-1]


def statement_start(document: Document, line: int) -> int:
    """The first line of the chain of calls that this line carries on."""
    lines, depth, first = document.code_lines, 0, line
    while first > max(1, line - MOST_LINES):
        above = lines[first - 2].rstrip()
        if depth <= 0 and not above.endswith(".") and not _CHAINED.match(lines[first - 1]):
            break
        depth += sum(map(above.count, ")]}")) - sum(map(above.count, "([{"))
        first -= 1
    return first


def code_of(document: Document, first: int, last: int, column: int = 0) -> Code:
    def joined(lines: Sequence[str]) -> str:
        start = lines[first - 1][column : column + _MOST_CHARS]
        return "\n".join([start, *(each[:_MOST_CHARS] for each in lines[first:last])])[:_MOST_CHARS]

    return Code(joined(document.lines), joined(document.code_lines))


def arguments_in(code: Code) -> list[Code]:
    """Split a call's arguments at the commas between them.

    `code` starts after the call's opening parenthesis, or after its name if it has none.
    """
    found, start, end, depth = [], 0, None, 0
    for mark in _PUNCTUATION.finditer(code.masked):
        if mark[0] == "," and not depth:
            found.append(code.cut(start, mark.start()))
            start = mark.end()
        elif mark[0] != ",":
            depth += 1 if mark[0] in "([{" else -1
        if depth < 0:
            end = mark.start()
            break
    return [each.stripped() for each in [*found, code.cut(start, end)] if each.masked.strip()]


def call_arguments(call: Code, matched: int) -> list[Code]:
    """The arguments of the call that a pattern matched.

    `call` starts with that match, which is `matched` characters long.
    """
    opened: list[int] = []
    for mark in re.finditer(r"[()]", call.masked[:matched]):
        opened = [*opened, mark.end()] if mark[0] == "(" else opened[:-1]
    if opened:
        return arguments_in(call.cut(opened[0]))
    if following := re.compile(r"\w*\s*\(").match(call.masked, matched):
        return arguments_in(call.cut(following.end()))
    # Without parentheses, a pattern may have matched the start of the first argument too.
    bare = re.match(r"\s*[\w.:$>-]+[!?]?\s*=?", call.masked)
    return arguments_in(call.cut(min(matched, bare.end()) if bare else matched))


def is_import(line: str) -> bool:
    return _IMPORT.match(f"\n{line}") is not None


@lru_cache(maxsize=8192)
def import_share(text: str) -> float:
    """The share of the lines that are imports, blank ones aside."""
    imports = len(_IMPORT.findall("\n" + text))
    return imports and imports / sum(map(bool, map(str.strip, text.split("\n"))))
