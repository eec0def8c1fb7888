"""Texts to vectors on every core, with a bounded cache on disk."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from semchan.embed.base import Vectors
from semchan.embed.transformer.cache import KEY_BYTES, SlotCache
from semchan.embed.transformer.forward import WIDTH, forward
from semchan.embed.transformer.tokenizer import Tokenizer
from semchan.embed.transformer.weights import Weights
from semchan.settings import core_count

# Each thread holds a layer's weights as floats, and a search has only some thirty texts.
_MOST_THREADS = 8


class Encoder:
    def __init__(self, weights_path: str, cache_path: str) -> None:
        self._weights = Weights(weights_path)
        self._tokenizer = Tokenizer(self._weights.lines("tokens"), self._weights.lines("merges"))
        self._cache = SlotCache(cache_path)

    def encode(self, texts: Sequence[tuple[str, int]]) -> Vectors:
        """A vector for each text, from the cache if possible. Each comes with its token limit."""
        tokens = [self._tokenizer.encode(*each) for each in texts]
        keys = [hashlib.sha256(repr(ids).encode()).digest()[:KEY_BYTES] for ids in tokens]
        vectors = self._cache.find(keys)
        if missing := {
            key: ids for key, ids in zip(keys, tokens, strict=True) if key not in vectors
        }:
            computed = self._compute(missing)
            self._cache.add(computed)
            vectors |= computed
        stored = np.frombuffer(b"".join(map(vectors.__getitem__, keys)), "<f2")
        return stored.astype(np.float32).reshape(-1, WIDTH)

    def _compute(self, texts: dict[bytes, list[int]]) -> dict[bytes, bytes]:
        """Run the model on these token ids, spread over threads.

        Vectors are rounded as the cache stores them, so that an answer is the same with and without
        it.
        """
        shares: list[dict[bytes, list[int]]] = [
            {} for _ in range(min(core_count(), _MOST_THREADS, len(texts)))
        ]
        for key, ids in sorted(texts.items(), key=lambda pair: -len(pair[1])):
            min(shares, key=lambda share: sum(map(len, share.values())))[key] = ids
        with ThreadPoolExecutor(len(shares)) as pool:
            results = list(
                pool.map(lambda share: forward(self._weights, list(share.values())), shares)
            )
        return {
            key: vector.astype("<f2").tobytes()
            for share, vectors in zip(shares, results, strict=True)
            for key, vector in zip(share, vectors, strict=True)
        }
