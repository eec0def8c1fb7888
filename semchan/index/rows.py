"""What is stored for a chunk, and what a search gets back."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from semchan.embed.base import ChunkText
from semchan.text.chunks import Chunk
from semchan.text.encoded import without_encoded_runs
from semchan.text.words import stem, terms, words

_PATH_PARTS = 3


class Row(NamedTuple):
    file_id: int
    start_line: int
    end_line: int
    column: int
    text: str
    names: str
    terms: str


def path_label(path: str) -> str:
    """The telling end of a path: the last folders, and the name without its extension."""
    return re.sub(r"(?<=[^/])\.[^./]*$", "", "/".join(path.split("/")[-_PATH_PARTS:]))


@lru_cache(maxsize=16_384)
def definition_term(name: str) -> str:
    """A term that only the chunks defining this name have, however many others use it."""
    return "=" + stem("".join(words(name)))


def make_rows(file_id: int, path: str, chunks: Iterable[Chunk]) -> Iterator[tuple[Row, ChunkText]]:
    label = path_label(path)
    for chunk in chunks:
        legible = without_encoded_runs(chunk.text)
        if legible is not chunk.text and not any(map(str.isalpha, legible)):
            continue
        searchable = [terms(f"{label} {chunk.scope} {legible}")]
        searchable += map(definition_term, chunk.names.split())
        row = Row(
            file_id,
            chunk.start_line,
            chunk.end_line,
            chunk.column,
            chunk.text,
            chunk.names,
            " ".join(searchable),
        )
        context = f"{label} {chunk.scope} {chunk.names}"
        yield row, ChunkText(chunk.text, legible, context, path)
