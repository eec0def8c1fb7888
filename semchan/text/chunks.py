"""Cut a file's text into overlapping runs of lines, at the seams that its layout suggests."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from semchan.text.lines import Lines, split_lines
from semchan.text.masking import mask
from semchan.text.names import DefinedName, defined_names

# About 1,000 tokens: dense lines end a chunk early, and a longer line is cut into pieces.
MAX_CHUNK_CHARS = 4000
PIECE_CHARS = 2000
PIECE_OVERLAP = 256
_NO_SEAM = 1000


class Chunking(NamedTuple):
    lines: int = 32
    overlap: int = 2


class Chunk(NamedTuple):
    start_line: int
    end_line: int
    text: str
    names: str = ""
    """The names defined in these lines, space separated."""
    scope: str = ""
    """The names of the definitions that enclose them."""
    column: int = -1
    """Where a piece of an over-long line starts in it; -1 for whole lines."""


def chunk_text(text: str, chunking: Chunking, language: str = "") -> Iterator[Chunk]:
    lines = split_lines(text)
    definitions = defined_names(mask(text, language))
    enclosing: list[DefinedName] = []
    upcoming = next(definitions, None)
    for start, own_start, end in _spans(lines, chunking):
        indent = _indent(lines[own_start])
        scope = " ".join([outer.name for outer in enclosing if outer.indent < indent][-2:])
        names = []
        while (definition := upcoming) and definition.line <= end:
            while enclosing and enclosing[-1].indent >= definition.indent:
                enclosing.pop()
            enclosing.append(definition)
            names.append(definition.name)
            upcoming = next(definitions, None)
        body = "\n".join(lines[start:end])
        if len(body) > MAX_CHUNK_CHARS:
            for column in range(0, len(body) - PIECE_OVERLAP, PIECE_CHARS - PIECE_OVERLAP):
                yield Chunk(end, end, body[column : column + PIECE_CHARS], column=column)
        elif body.strip():
            yield Chunk(start + 1, end, body, " ".join(names), scope)


def _spans(lines: Lines, chunking: Chunking) -> Iterator[tuple[int, int, int]]:
    """Yield each chunk's start, the start of the lines that are new in it, and its end."""
    offsets = array("q", accumulate(map(len, lines), initial=0))
    budget = MAX_CHUNK_CHARS - min(chunking.lines, MAX_CHUNK_CHARS // 2)  # less the line feeds
    start = own_start = 0
    while own_start < len(lines):
        if offsets[own_start + 1] - offsets[start] > budget:
            start = own_start
        fitting = bisect_right(offsets, offsets[start] + budget, start) - 1
        end = max(own_start + 1, min(fitting, start + chunking.lines))
        if end < len(lines):
            end = _best_seam(lines, own_start + max(1, (end - own_start) // 3), end)
        yield start, own_start, end
        start, own_start = max(start + 1, end - chunking.overlap), end


def _best_seam(lines: Lines, first: int, last: int) -> int:
    """The index of the best line to start a chunk at.

    It is the least indented line that follows a blank one; of equals, the last.
    """
    best, best_indent = last, _NO_SEAM
    for index, before in enumerate(lines[first - 1 : last], first):
        if (not before or before.isspace()) and (code := lines[index].lstrip()):
            indent = len(lines[index]) - len(code)
            if indent <= best_indent:
                best, best_indent = index, indent
    return best


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def is_part_of(lines: Sequence[str], start_line: int, column: int, text: str) -> bool:
    """Whether a chunk's text stands in the lines where it says that it does."""
    own = "\n".join(lines[max(0, start_line - 1) : start_line + text.count("\n")])
    return own == text if column < 0 else own.startswith(text, column)


def join_chunks(chunks: Iterable[Chunk]) -> str:
    """Rebuild a text from its chunks, except for its blank lines between and after them."""
    lines: dict[int, str] = {}
    for chunk in sorted(chunks, key=lambda chunk: (chunk.start_line, chunk.column)):
        if chunk.column < 0:
            lines.update(enumerate(chunk.text.split("\n"), chunk.start_line))
        else:
            lines[chunk.start_line] = (
                lines.get(chunk.start_line, "")[: chunk.column].ljust(chunk.column) + chunk.text
            )
    return "".join(lines.get(number, "") + "\n" for number in range(1, max(lines, default=0) + 1))
