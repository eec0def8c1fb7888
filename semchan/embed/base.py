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
    """The chunk's path and the names around it. A model may ignore this."""
    path: str = ""
    """The file's path, for use in messages."""


OnProgress = Callable[[float, int], None]
"""A callback for the share that is done, and the characters these documents send to an endpoint."""
EmbedDocuments = Callable[[Sequence[ChunkText], OnProgress], Vectors]
"""A function that embeds chunks. The row of a text that an endpoint refuses is NaN."""


class Embedder(Protocol):
    def identify(self, known: ModelIdentity | None) -> ModelIdentity:
        """Identify the model that answers now. Returns `known` itself if it is still that one."""

    def knows(self, word: str) -> bool:
        """Whether the word has any effect on a vector."""

    def embed_queries(self, queries: Sequence[str]) -> Vectors: ...

    def embed_code(self, texts: Sequence[str]) -> Vectors:
        """Embed code that serves as a query."""

    def for_index(self, model: ModelIdentity, afresh: bool = False) -> EmbedDocuments:
        """The function that embeds chunks for one update of an index.

        It raises ModelChangedError rather than mix in another model. With `afresh`, the only
        vectors that are reused are those of an unfinished rebuild.
        """


def normalise(vectors: Vectors) -> Vectors:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    unit: Vectors = vectors / np.maximum(lengths, np.float32(1e-12))
    return unit
