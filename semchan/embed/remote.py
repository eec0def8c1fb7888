"""The embedder for an OpenAI-compatible endpoint. No text that it has paid for is sent again."""

import base64
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain

import numpy as np

from semchan.embed import calibration, vector_cache
from semchan.embed.base import ChunkText, EmbedDocuments, OnProgress, Vectors
from semchan.embed.batches import Sender
from semchan.embed.client import Client
from semchan.embed.identity import ModelIdentity, model_name, prefixes
from semchan.embed.vector_cache import PROBE, PaidVectors, is_same_model, probe_of, text_key
from semchan.errors import ModelChangedError
from semchan.settings import Endpoint
from semchan.text.display import some_of

# If so many are refused and none is taken, the fault is not in the texts.
_FEWEST_TO_BLAME_THE_SERVER = 3


class RemoteEmbedder:
    def __init__(
        self,
        endpoint: Endpoint,
        folder: str,
        all_folders: Callable[[], list[str]],
        stored_model: Callable[[], ModelIdentity | None],
        notify: Callable[[str], None],
    ) -> None:
        """`all_folders` gives the folder of each index of this model, to reuse its vectors."""
        self._all_folders = all_folders
        self._stored_model = stored_model
        self._endpoint = endpoint
        self._folder = folder
        self._notify = notify
        self._query_prefix, self._document_prefix = prefixes(endpoint)
        self._client = Client(endpoint, notify)
        self._reused: set[bytes] = set()
        """The queries that were answered from the disk since the model was last checked."""

    def identify(self, known: ModelIdentity | None) -> ModelIdentity:
        probe = self._probe(probe_of(known) if known else None)
        if known and is_same_model(probe, probe_of(known)):
            return known
        queries = self._embed(self._as_queries(calibration.QUERIES))
        documents = self._embed(self._as_code(calibration.DOCUMENTS))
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
        return self._embed(self._as_queries(queries), self._stored_model())

    def embed_code(self, texts: Sequence[str]) -> Vectors:
        return self._embed(self._as_code(texts), self._stored_model(), is_code=True)

    def _as_queries(self, queries: Sequence[str]) -> list[str]:
        return [self._query_prefix + query for query in queries]

    def _as_code(self, texts: Sequence[str]) -> list[str]:
        return [self._document_prefix + _squeezed(text) for text in texts]

    def for_index(self, model: ModelIdentity, afresh: bool = False) -> EmbedDocuments:
        probe = probe_of(model)
        if afresh:
            vector_cache.forget_queries(self._all_folders(), probe)
        paid = cache(lambda: PaidVectors(self._folder, self._all_folders(), probe, afresh))
        is_still_the_model = cache(lambda: self.identify(model) is model)

        def embed(documents: Sequence[ChunkText], on_progress: OnProgress) -> Vectors:
            # Without the path, a renamed file costs nothing.
            texts = self._as_code([document.text for document in documents])
            keys = {text: text_key(text) for text in texts}
            vectors = paid().find(list(keys.values()))
            unpaid = [text for text, key in keys.items() if key not in vectors]
            if unpaid and not is_still_the_model():
                raise ModelChangedError
            total, sent = sum(map(len, unpaid)), []

            def keep(batch: list[str], result: Vectors) -> None:
                self._client.join([probe[None], result])
                batch_keys = [keys[text] for text in batch]
                paid().add(batch_keys, result)
                vectors.update(zip(batch_keys, result, strict=True))
                sent.append(len(batch))

            if unpaid:
                on_progress(0, total)
                sender = Sender(self._client, self._endpoint, keep, paid().has_any())
                sender.send(unpaid, lambda: on_progress(sum(sent) / len(unpaid), total))
                if len(sender.refused) >= _FEWEST_TO_BLAME_THE_SERVER and not paid().has_any():
                    raise sender.takes_nothing(min(sender.refused.values()))
                self._report(sender, dict(zip(documents, texts, strict=True)))
            refused = np.full(len(probe), np.nan, np.float32)
            return np.array([vectors.get(keys[text], refused) for text in texts], np.float32)

        return embed

    def _report(self, sender: Sender, texts: dict[ChunkText, str]) -> None:
        if cut := {each.path for each, text in texts.items() if text in sender.cut}:
            self._notify(
                f"some text in {some_of(cut)} was too long for the model, or was refused, and was "
                "embedded by its start (keywords still cover all of it); lower --chunk-lines, or "
                "raise the server's limit"
            )
        if refused := {each.path for each, text in texts.items() if text in sender.refused}:
            cause = min(sender.refused.values())
            self._notify(f"for some text in {some_of(refused)}, the endpoint {cause}")

    def _probe(self, expected: Vectors | None) -> Vectors:
        """Embed a fixed text, whose vector tells which model answers.

        A name proves nothing: some servers echo any name back.
        """
        probe: Vectors = self._client.embed([self._document_prefix + PROBE])[0]
        if expected is not None and not is_same_model(probe, expected):
            # The latest of the queries that are filed under the old model may be the new one's.
            vector_cache.forget_queries(self._all_folders(), expected)
        return probe

    def _embed(
        self, texts: Sequence[str], model: ModelIdentity | None = None, is_code: bool = False
    ) -> Vectors:
        """Embed what a search asks. With the index's `model`, each text is paid for once."""
        # A vector of only a text's start has its own key, so that the note is given every time.
        keys = {text: (text_key(text), text_key(text + "\0start")) for text in texts}
        probe, vectors = None, dict[bytes, Vectors]()
        if model:
            probe, vectors = self._recall(model, [*chain(*keys.values())], is_code)
        answers: dict[str, Vectors] = {}

        def keep(batch: list[str], result: Vectors) -> None:
            # Rounded as on the disk, so that a second run gives the same answer.
            answers.update(zip(batch, result.astype("<f2").astype(np.float32), strict=True))

        sender = Sender(self._client, self._endpoint, keep, is_proven=False)
        try:
            sender.send([text for text, pair in keys.items() if vectors.keys().isdisjoint(pair)])
        finally:
            paid = {keys[text][text in sender.cut]: v for text, v in answers.copy().items()}
            if probe is not None and {len(each) for each in paid.values()} == {len(probe)}:
                vector_cache.keep_queries(self._folder, probe, paid)
        if sender.refused:
            cause = min(sender.refused.values())
            raise self._client.error(f"refuses the query: it {cause}", "reword it")
        vectors |= paid
        used = [
            whole if whole in vectors else start for whole, start in map(keys.__getitem__, texts)
        ]
        if any(whole not in vectors for whole, _ in keys.values()):
            self._notify("the query was too long for the model, and was embedded by its start")
        return self._client.join([vectors[key][None] for key in used])

    def _recall(
        self, model: ModelIdentity, keys: Sequence[bytes], is_code: bool
    ) -> tuple[Vectors, dict[bytes, Vectors]]:
        """The probe of the model that answers, and the vectors that it gave for these before."""
        probe, folders = probe_of(model), [self._folder, *self._all_folders()]
        found = vector_cache.find_queries(folders, probe, keys, is_code)
        # Stored vectors cannot show that the model has changed. One check serves a whole search,
        # and a text that comes a second time marks another search.
        if found and not (self._reused and self._reused.isdisjoint(found)):
            self._reused.clear()
            if not is_same_model(answering := self._probe(probe), probe):
                return answering, {}
        self._reused.update(found)
        return probe, found


def _squeezed(text: str) -> str:
    """The text without indentation or blank lines, which cost tokens and say little."""
    return "\n".join(filter(None, map(str.strip, text.split("\n")))) or "(blank)"
