"""The embedder for an OpenAI-compatible endpoint: batches in flight, and no text sent twice."""

import base64
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from semchan.embed import calibration
from semchan.embed.base import ChunkText, EmbedDocuments, Vectors
from semchan.embed.client import Client
from semchan.embed.identity import ModelIdentity, model_name, prefixes
from semchan.embed.vector_cache import PROBE, PaidVectors, is_same_model, text_key
from semchan.errors import ModelChangedError
from semchan.settings import Endpoint

# Code can cost a token a character, and OpenAI takes 300,000 tokens in a request.
_BATCH_CHARS = 100_000


def _probe_of(model: ModelIdentity) -> Vectors:
    return np.frombuffer(base64.b64decode(model.fingerprint), "<f2").astype(np.float32)


def _batches(texts: Sequence[str], size: int) -> Iterator[list[str]]:
    batch: list[str] = []
    chars = 0
    for text in texts:
        if batch and (len(batch) == size or chars + len(text) > _BATCH_CHARS):
            yield batch
            batch, chars = [], 0
        batch.append(text)
        chars += len(text)
    if batch:
        yield batch


class RemoteEmbedder:
    def __init__(
        self,
        endpoint: Endpoint,
        folder: str,
        all_folders: Callable[[], list[str]],
        notify: Callable[[str], None],
    ) -> None:
        """`all_folders` gives those of every index of this model, whose vectors can be reused."""
        self._all_folders = all_folders
        self._endpoint = endpoint
        self._folder = folder
        self._notify = notify
        self._query_prefix, self._document_prefix = prefixes(endpoint)
        self._text_was_cut = threading.Event()
        self._client = Client(endpoint, self._text_was_cut.set)

    def identify(self, known: ModelIdentity | None) -> ModelIdentity:
        # A name proves nothing: some servers echo any name back.
        [probe] = self._client.embed([self._document_prefix + PROBE])
        if known and is_same_model(probe, _probe_of(known)):
            return known
        queries = self.embed_queries(calibration.QUERIES)
        documents = self.embed_code(calibration.DOCUMENTS)
        self._client.join([probe[None], queries, documents])
        return ModelIdentity(
            model_name(self._endpoint),
            len(probe),
            base64.b64encode(probe.astype("<f2").tobytes()).decode(),
            *calibration.cutoffs(queries, documents),
        )

    def knows(self, word: str) -> bool:
        return True

    def embed_queries(self, queries: Sequence[str]) -> Vectors:
        return self._embed([self._query_prefix + query for query in queries])

    def embed_code(self, texts: Sequence[str]) -> Vectors:
        return self._embed([self._document_prefix + _squeezed(text) for text in texts])

    def for_index(self, model: ModelIdentity) -> EmbedDocuments:
        probe = _probe_of(model)
        caches = cache(lambda: PaidVectors(self._folder, self._all_folders(), probe))
        is_still_the_model = cache(lambda: self.identify(model) is model)

        def embed(documents: Sequence[ChunkText], on_progress: Callable[[float], None]) -> Vectors:
            # Without the path, a renamed file costs nothing.
            texts = [self._document_prefix + _squeezed(document.text) for document in documents]
            keys = {text: text_key(text) for text in texts}
            vectors = caches().find(list(keys.values()))
            unpaid = [text for text, key in keys.items() if key not in vectors]
            if unpaid and not is_still_the_model():
                raise ModelChangedError
            for batch, result in self._in_flight(unpaid):
                self._client.join([probe[None], result])
                batch_keys = [keys[text] for text in batch]
                caches().add(batch_keys, result)
                vectors.update(zip(batch_keys, result, strict=True))
                on_progress(len(vectors) / len(keys))
            return np.array([vectors[keys[text]] for text in texts], np.float32)

        return embed

    def _embed(self, texts: Sequence[str]) -> Vectors:
        answers = {
            text: result[place : place + 1]
            for batch, result in self._in_flight(list(dict.fromkeys(texts)))
            for place, text in enumerate(batch)
        }
        return self._client.join([answers[text] for text in texts])

    def _in_flight(self, texts: Sequence[str]) -> Iterator[tuple[list[str], Vectors]]:
        """Yield batches as they finish. After a failure, those already sent are still yielded."""
        waiting = list(_batches(texts, self._endpoint.batch))[::-1]
        finished: queue.Queue[tuple[list[str], Vectors] | Exception | None] = queue.Queue()
        stop = threading.Event()

        def work() -> None:
            try:
                while not stop.is_set():
                    try:
                        batch = waiting.pop()
                    except IndexError:
                        break
                    finished.put((batch, self._client.embed(batch, stop)))
            except Exception as error:
                finished.put(error)
                stop.set()
            finished.put(None)

        working = min(self._endpoint.concurrency, len(waiting))
        for _ in range(working):
            # Daemons, so that Ctrl-C does not wait for a slow server.
            threading.Thread(target=work, daemon=True).start()
        failure = None
        try:
            while working:
                item = finished.get()
                if item is None:
                    working -= 1
                elif isinstance(item, Exception):
                    failure = failure or item
                else:
                    yield item
        finally:
            stop.set()
        if failure:
            raise failure
        if self._text_was_cut.is_set():
            self._text_was_cut.clear()
            self._notify(
                "some text was too long for the model and was embedded by its start (keywords "
                "still cover all of it); lower --chunk-lines, or raise the server's limit"
            )


def _squeezed(text: str) -> str:
    """Indentation costs tokens and says little."""
    return "\n".join(filter(None, map(str.strip, text.split("\n")))) or "(blank)"
