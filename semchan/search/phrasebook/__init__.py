"""The phrasebook: look up the words that code uses for a behaviour that is put in plain words.

A row of `rows/*.tsv` is one behaviour: its technical name, its code's words, and three phrasings.
`keys.bin` has a line of JSON, the mean of all phrasings, and each row's key in 8 bits. A key is the
transformer's vector followed by the word table's. `make phrasebook` writes it.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from semchan.embed.base import Vectors, normalise
from semchan.errors import EmbedError
from semchan.text.words import STOP_WORDS, words

ROWS_FOLDER = os.path.join(os.path.dirname(__file__), "rows")
KEYS_PATH = os.path.join(os.path.dirname(__file__), "keys.bin")
KEY_SCALE = 400
"""The factor by which a unit vector's values are multiplied to be stored in 8 bits."""
PHRASINGS = (0, 2, 3, 4)
"""The fields that make a row's key."""

_TRANSFORMER_SHARE = 0.75
# The table alone finds rows this much closer than both models do, and no better ones.
_TABLE_FLATTERY = 0.05
_NEAREST_ROWS = 32
# A row that is this much farther than another has 1/e of its say.
_TEMPERATURE = 0.04
_NAME_WEIGHT = 0.6
# A block's 32-bit copy stays in the processor's cache.
_BLOCK_ROWS = 256


class Phrase(NamedTuple):
    """One row, as it was found for a question."""

    name: str
    code_words: str
    closeness: float
    weight: float
    """The row's share of the vote. The weights of one lookup add up to 1."""


def nearest_rows(by_table: Vectors, by_transformer: Vectors | None) -> list[Phrase]:
    """The rows nearest to a question's vectors, nearest first."""
    try:
        files, closeness = _closeness(by_table, by_transformer)
        near = np.flatnonzero(closeness >= np.partition(closeness, -_NEAREST_ROWS)[-_NEAREST_ROWS])
        numbers = near[np.argsort(-closeness[near], kind="stable")[:_NEAREST_ROWS]]
        rows = [_row(files, number) for number in numbers.tolist()]
    except (OSError, ValueError, LookupError) as error:
        raise EmbedError(
            "the phrasebook is damaged; run `semchan clean --all`, or reinstall"
        ) from error
    nearest = closeness[numbers]
    weights = np.exp((nearest - nearest[0]) / _TEMPERATURE)
    shares = (weights / weights.sum()).tolist()
    names, code_words, *_ = zip(*rows, strict=True)
    return list(map(Phrase, names, code_words, nearest.tolist(), shares))


def votes(rows: list[Phrase]) -> dict[str, float]:
    """Score each word and compound in the rows' code words by the weights of the rows with it."""
    found: defaultdict[str, float] = defaultdict(float)
    for row in rows:
        compounds = (term for term in row.code_words.split() if len(words(term)) > 1)
        for term in dict.fromkeys([*_telling(row.code_words), *compounds]):
            found[term] += row.weight
    return found


def word_weights(rows: list[Phrase]) -> dict[str, float]:
    """The words of the rows' code and names, weighted for a vector."""
    found: defaultdict[str, float] = defaultdict(float)
    for row in rows:
        for text, share in ((row.code_words, 1.0), (row.name, _NAME_WEIGHT)):
            for word in _telling(text):
                found[word] += share * row.weight
    return found


def _telling(text: str) -> Iterator[str]:
    return (word for word in dict.fromkeys(words(text)) if word[1:] and word not in STOP_WORDS)


def _closeness(by_table: Vectors, by_transformer: Vectors | None) -> tuple[dict[str, int], Vectors]:
    """Each file's number of rows, and each row's closeness. Read in blocks, to keep memory low."""
    with open(KEYS_PATH, "rb") as file:
        header = json.loads(file.readline())
        width = header["dimensions"]
        mean = np.frombuffer(file.read(4 * width), "<f4")
        split, query = width - len(by_table), np.zeros(width, np.float32)
        query[split:] = normalise((by_table - mean[split:])[None])[0]
        if by_transformer is not None:
            query[split:] *= 1 - _TRANSFORMER_SHARE
            query[:split] = _TRANSFORMER_SHARE * normalise((by_transformer - mean[:split])[None])[0]
        blocks = iter(lambda: file.read(_BLOCK_ROWS * width), b"")
        keys = (np.frombuffer(block, np.int8).reshape(-1, width) for block in blocks)
        used = slice(split if by_transformer is None else 0, None)
        parts = [each[:, used].astype(np.float32) @ query[used] for each in keys]
        closeness: Vectors = np.concatenate(parts)
    closeness /= KEY_SCALE
    return header["files"], closeness - (_TABLE_FLATTERY if by_transformer is None else 0)


def _row(files: dict[str, int], number: int) -> list[str]:
    for name, count in files.items():
        if number < count:
            with open(os.path.join(ROWS_FOLDER, name), "rb") as file:
                file.seek(_line_starts(name)[number])
                return file.readline().decode().rstrip().split("\t")
        number -= count
    raise IndexError(number)


@cache
def _line_starts(name: str) -> list[int]:
    content = np.fromfile(os.path.join(ROWS_FOLDER, name), np.uint8)
    return [0, *(np.flatnonzero(content == ord("\n")) + 1).tolist()]
