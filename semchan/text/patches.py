"""Read the old side of a unified diff."""

import re
from typing import NamedTuple

_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,\d+)? @@")
_OLD_FILE = re.compile(r'--- "?(?:a/)?([^\t"]*)')


class Hunk(NamedTuple):
    path: str
    """The old file's path; empty if the patch does not say."""
    old_text: str


def hunks_of(text: str) -> list[Hunk] | None:
    """The old side of each hunk in a unified diff; None if the text is no patch."""
    hunks: list[tuple[str, list[str]]] = []
    path, left = "", 0
    for line in text.split("\n"):
        if header := _HUNK.match(line):
            left = int(header[1] or 1)
            hunks.append((path, []))
        # Mail programs and editors strip the space from a blank line of context.
        elif left and line[:1] in (" ", "-", ""):
            hunks[-1][1].append(line[1:])
            left -= 1
        elif not line.startswith(("+", "\\")):
            left = 0
            path = named[1] if (named := _OLD_FILE.match(line)) else path
    return [Hunk(path, "\n".join(lines)) for path, lines in hunks] if hunks else None
