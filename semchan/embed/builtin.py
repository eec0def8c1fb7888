"""The built-in embedder: a text's vector is the normalised sum of its distinct words' rows."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

import numpy as np

from semchan.embed.base import ChunkText, EmbedDocuments, OnProgress, Vectors, normalise
from semchan.embed.features import Vocabulary
from semchan.embed.identity import BUILT_IN, ModelIdentity
from semchan.embed.table import Table, read_table

# Set on labelled against off-topic queries; docs/quality.md has the figures.
CUTOFF = 0.62
RELAXED_CUTOFF = 0.72
# Names and paths say more about a chunk than its average word does.
CONTEXT_WEIGHT = 0.55


class BuiltinEmbedder:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._vocabulary = Vocabulary(dict(zip(table.names, range(len(table.names)), strict=True)))
        dimensions = table.values.shape[1]
        self._identity = ModelIdentity(
            BUILT_IN, dimensions, table.checksum, CUTOFF, RELAXED_CUTOFF, 1.0
        )

    def identify(self, known: ModelIdentity | None) -> ModelIdentity:
        return known if known and known.fingerprint == self._table.checksum else self._identity

    def knows(self, word: str) -> bool:
        return bool(self._vocabulary.rows_of(word))

    def embed_queries(self, queries: Sequence[str]) -> Vectors:
        return self.embed_code(queries)

    def embed_code(self, texts: Sequence[str]) -> Vectors:
        return normalise(self._sums(texts))

    def embed_weighted(self, weights: Mapping[str, float]) -> Vectors:
        """One vector for these words, each counting by its weight."""
        sums = self._sums(weights)
        vector: Vectors = normalise(np.array([list(weights.values())], np.float32) @ sums)[0]
        return vector

    def rarity(self, text: str) -> float:
        """How rare a text's words are: the length of their rows' sum, greater for rarer words."""
        return float(np.linalg.norm(self._sums([text])))

    def has_row(self, word: str) -> bool:
        """Whether the table has this very word, and no stand-in for it."""
        return word in self._vocabulary

    def for_index(self, model: ModelIdentity, afresh: bool = False) -> EmbedDocuments:
        return self.embed_documents

    def embed_documents(self, documents: Sequence[ChunkText], on_progress: OnProgress) -> Vectors:
        bodies = self.embed_code([document.legible for document in documents])
        contexts = self.embed_code([document.context for document in documents])
        return normalise(bodies + np.float32(CONTEXT_WEIGHT) * contexts)

    def _sums(self, texts: Iterable[str]) -> Vectors:
        """For each text, the sum of its distinct rows."""
        scales, values = self._table.scales, self._table.values
        rows, sizes = _distinct_rows(list(map(self._vocabulary.packed_rows_of, texts)))
        sums, starts = np.zeros((len(sizes), values.shape[1]), np.float32), sizes.cumsum() - sizes
        by_size: dict[int, list[int]] = {}
        for place, size in enumerate(sizes.tolist()):
            by_size.setdefault(size, []).append(place)
        # Texts with equally many rows make one array operation, in blocks that fit the cache.
        for size, places in by_size.items():
            step = 1 + 1024 // (size + 1)
            for start in range(0, len(places) if size else 0, step):
                block = np.array(places[start : start + step])
                picked = rows[starts[block, None] + np.arange(size)]
                sums[block] = (scales[picked][:, None] @ values[picked].astype(np.float32))[:, 0]
        return sums


def _distinct_rows(packed: list[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """The sorted and distinct rows of one text after another, and how many each text has."""
    # Each key has the text's number in its upper half, and the row in its lower.
    keys = (np.arange(len(packed)) << 32).repeat([len(each) // 4 for each in packed])
    keys |= np.frombuffer(b"".join(packed), np.uint32)
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return keys & 0xFFFF_FFFF, np.bincount(keys >> 32, minlength=len(packed))


@cache
def builtin_embedder() -> BuiltinEmbedder:
    return BuiltinEmbedder(read_table())
