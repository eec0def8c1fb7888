"""The source of a Jupyter notebook, with each line where it stands in the file.

`json.loads` would lose the line numbers, so this reads the JSON's strings and brackets itself.
"""

import json
import re
from contextlib import suppress

from semchan.text.decoding import Decoded
from semchan.text.display import valid_unicode

_TOKEN = re.compile(r'("(?>(?:[^"\\\n]++|\\.)*)"?)(\s*+:)?|[{}\[\]]')
# The keys under which a cell stands; an item of a list has none. Format 3 has worksheets.
_CELL_PATHS = (["", '"cells"', ""], ["", '"worksheets"', "", '"cells"', ""])
# A cell's source is one string or a list of them. Format 3 calls it input.
_SOURCE_KEYS = ('"source"', '"input"')


class _Cell:
    def __init__(self) -> None:
        self.is_code = True
        self.source: list[tuple[int, str]] = []
        """Its strings, still quoted, each with the number of line feeds before it."""


def _cells(text: str) -> tuple[list[_Cell], bool]:
    """The cells, and whether the text ends inside a bracket."""
    cells: list[_Cell] = []
    keys: list[str] = []  # under which each open bracket stands
    key, line, counted = "", 0, 0
    for token in _TOKEN.finditer(text):
        if token[2]:
            key = token[1]
        elif token[0] in "{[":
            keys.append(key)
            key = ""
            if keys in _CELL_PATHS:
                cells.append(_Cell())
        elif token[0] in "}]":
            key = ""
            del keys[-1:]
        elif len(keys) <= 6:
            *owner, own_key = [*keys, key] if key or not keys else keys
            if owner in _CELL_PATHS and own_key == '"cell_type"':
                cells[-1].is_code = token[1] == '"code"'
            elif owner in _CELL_PATHS and own_key in _SOURCE_KEYS:
                line += text.count("\n", counted, token.start())
                counted = token.start()
                cells[-1].source.append((line, token[1]))
    return cells, bool(keys)


def _unquoted(string: str) -> str:
    """Decode a JSON string, even one that is cut off and so lacks its closing quote."""
    for whole in (string, string + '"'):
        with suppress(ValueError):
            return valid_unicode(json.loads(whole, strict=False))
    return string


def notebook_source(text: str) -> Decoded:
    """A notebook's source, with outputs as blank lines and prose as comments.

    Text with no cells stays as it is.
    """
    cells, is_truncated = _cells(text)
    if not cells:
        return Decoded(text, is_truncated=is_truncated)
    pieces: dict[int, list[str]] = {}
    for cell in cells:
        for line, string in cell.source:
            parts = filter(str.strip, _unquoted(string).replace("\r", "").split("\n"))
            pieces.setdefault(line, []).extend(p if cell.is_code else f"# {p}" for p in parts)
    lines = (pieces.get(line, []) for line in range(max(pieces, default=-1) + 1))
    source = "".join("\r".join(parts) + "\n" for parts in lines)
    joints = tuple(joint.start() for joint in re.finditer("\r", source))
    return Decoded(source.replace("\r", " "), joints=joints, is_truncated=is_truncated)
