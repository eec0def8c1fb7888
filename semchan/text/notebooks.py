"""The source of a Jupyter notebook, with each line where it stands in the file.

`json.loads` would lose the line numbers, so this reads the JSON's strings and brackets itself.
"""

import json
import re
from collections.abc import Iterator

from semchan.text.decoding import Decoded
from semchan.text.display import valid_unicode

_TOKEN = re.compile(r'("(?>(?:[^"\\\n]++|\\.)*)"?)(\s*+:)?|[{}\[\]]')
# A cell's source is one string or a list of them. Format 3 calls it input.
_SOURCE_PATHS = (['"cells"', "", '"source"'], ['"cells"', "", '"input"'])


def _cells(text: str) -> Iterator[tuple[bool, list[tuple[int, str]]]]:
    """For each cell: whether it is code, and its source strings, still quoted, by line."""
    keys: list[str] = []  # under which each open bracket stands
    key, line, counted = "", 0, 0
    is_code, source = True, list[tuple[int, str]]()
    for token in _TOKEN.finditer(text):
        if token[2]:
            key = token[1]
        elif token[0] in "{[":
            keys.append(key)
            key = ""
        elif token[0] in "}]":
            if keys[-2:] == ['"cells"', ""]:
                yield is_code, source
                is_code, source = True, []
            key = ""
            del keys[-1:]
        elif keys[-2:] == ['"cells"', ""] and key == '"cell_type"':
            is_code = token[1] == '"code"'
        elif ([*keys[-2:], key] if key else keys[-3:]) in _SOURCE_PATHS:
            line += text.count("\n", counted, token.start())
            counted = token.start()
            source.append((line, token[1]))


def _unquoted(string: str) -> str:
    try:
        return valid_unicode(json.loads(string, strict=False))
    except ValueError:
        return string


def notebook_source(text: str) -> Decoded:
    """Outputs become blank lines, and prose becomes comments. Text with no cells stays as it is."""
    pieces: dict[int, list[str]] = {}
    has_cells = False
    for is_code, source in _cells(text):
        has_cells = True
        for line, string in source:
            parts = filter(str.strip, _unquoted(string).replace("\r", "").split("\n"))
            pieces.setdefault(line, []).extend(part if is_code else f"# {part}" for part in parts)
    if not has_cells:
        return Decoded(text)
    lines = (pieces.get(line, []) for line in range(max(pieces, default=-1) + 1))
    is_joined = any(len(parts) > 1 for parts in pieces.values())
    return Decoded("".join(" ".join(parts) + "\n" for parts in lines), has_joined_lines=is_joined)
