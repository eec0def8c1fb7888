"""Byte-level byte-pair encoding, as in GPT-2.

Blank space is reduced to single spaces first, and no text can stand for a special token.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import count, pairwise

FIRST_TOKEN, LAST_TOKEN = 50281, 50282
_PIECE = re.compile(r"'(?:[stmd]|re|ve|ll)| ?[A-Za-z]+| ?[0-9]+| ?[^ A-Za-z0-9]+")
# Merging takes time with the square of a piece's length.
_LONGEST_PIECE = 100

# The vocabulary spells each byte as a printable character.
_PRINTABLE = {*range(33, 127), *range(161, 173), *range(174, 256)}
_SPELLING = dict(zip(sorted(set(range(256)) - _PRINTABLE), count(256), strict=False))


def _class_of(char: re.Match[str]) -> str:
    """An ASCII character of the same class as this one, since `re` has no Unicode categories."""
    return {"L": "x", "N": "0"}.get(unicodedata.category(char[0])[0], "!")


class Tokenizer:
    def __init__(self, tokens: Sequence[str], merges: Sequence[str]) -> None:
        self._ids = dict(zip(tokens, count()))
        self._ranks = dict(zip(merges, count()))
        self._piece_ids = lru_cache(50_000)(self._merged)

    def encode(self, text: str, limit: int) -> list[int]:
        """A text's token ids: at most `limit`, including the two that mark the ends."""
        text = " ".join(unicodedata.normalize("NFC", text).split())
        ids = [FIRST_TOKEN]
        for piece in _PIECE.finditer(re.sub(r"[^\x00-\x7f]", _class_of, text)):
            ids += self._piece_ids(text[piece.start() : piece.end()][:_LONGEST_PIECE])
            if len(ids) >= limit:
                break
        return [*ids[: limit - 1], LAST_TOKEN]

    def _merged(self, piece: str) -> list[int]:
        parts = list(piece.encode(errors="replace").decode("latin-1").translate(_SPELLING))
        unmergeable = len(self._ranks)
        while ranks := [self._ranks.get(f"{a} {b}", unmergeable) for a, b in pairwise(parts)]:
            if (best := min(ranks)) == unmergeable:
                break
            at = ranks.index(best)
            parts[at : at + 2] = [parts[at] + parts[at + 1]]
        return [self._ids[part] for part in parts]
