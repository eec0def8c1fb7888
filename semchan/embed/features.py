"""Which rows of the built-in table a text selects. Training and search share these rules."""

from array import array
from collections.abc import Mapping
from functools import lru_cache

from semchan.text.words import Memo, stem, token_words, tokens

_SHORTEST_PART = 3
_LONGEST_COMPOUND = 24


class Vocabulary:
    def __init__(self, rows: Mapping[str, int]) -> None:
        self._rows = rows
        self._of_token = Memo(self._rows_of_token)
        self._stand_ins_of = lru_cache(20_000)(self._stand_ins)

    def __contains__(self, word: str) -> bool:
        return word in self._rows

    def rows_of(self, text: str) -> set[int]:
        return set(array("I", self.packed_rows_of(text)))

    def packed_rows_of(self, text: str) -> bytes:
        """The rows of a text as 32-bit numbers, some of them more than once."""
        return b"".join(map(self._of_token.__getitem__, tokens(text)))

    def _rows_of_token(self, token: bytes) -> bytes:
        found = []
        for word in token_words(token):
            found += [self._rows[word]] if word in self._rows else self._stand_ins_of(word)
        return array("I", found).tobytes()

    def _stand_ins(self, word: str) -> list[int]:
        """The rows for an unknown word: another form of it, or two words that it runs together."""
        rows = self._rows
        if not word.isalpha() or not _SHORTEST_PART < len(word) <= _LONGEST_COMPOUND:
            return []
        root = stem(word)
        for form in (word.removesuffix("s"), root, root + "e"):
            if form in rows:
                return [rows[form]]
        splits = [
            [rows[word[:cut]], rows[word[cut:]]]
            for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
            if word[:cut] in rows and word[cut:] in rows
        ]
        return min(splits, key=max, default=[])  # rows run from common words to rare ones
