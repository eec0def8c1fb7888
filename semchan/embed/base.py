"""The interface that the index and the workspace know a model by."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from semchan.embed.identity import ModelIdentity

Vectors = NDArray[np.float32]
"""One row for each text: of length 1, or all zero where the model can make nothing of the text."""


class ChunkText(NamedTuple):
    text: str
    legible: str
    """The text without its runs of encoded data."""
    context: str
    """Its path and the names around it. A model may ignore this."""
    path: str = ""
    """For messages."""


OnProgress = Callable[[float, int], None]
"""Hears the share that is done, and how many characters these documents send to an endpoint."""
EmbedDocuments = Callable[[Sequence[ChunkText], OnProgress], Vectors]
"""The row of a text that an endpoint refuses is NaN."""


class Embedder(Protocol):
    def identify(self, known: ModelIdentity | None) -> ModelIdentity:
        """Who is answering now. Returns `known` itself if that is still the model."""

    def knows(self, word: str) -> bool:
        """Whether the word has any effect on a vector."""

    def embed_queries(self, queries: Sequence[str]) -> Vectors: ...

    def embed_code(self, texts: Sequence[str]) -> Vectors:
        """Code that serves as a query."""

    def for_index(self, model: ModelIdentity, afresh: bool = False) -> EmbedDocuments:
        """For one update. Raises ModelChangedError rather than mix in another model.

        With `afresh`, the only vectors that are reused are those of an unfinished rebuild.
        """


def normalise(vectors: Vectors) -> Vectors:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    unit: Vectors = vectors / np.maximum(lengths, np.float32(1e-12))
    return unit
