"""The embedder for an OpenAI-compatible endpoint. No text that it has paid for is sent again."""

import base64
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from semchan.embed import calibration
from semchan.embed.base import ChunkText, EmbedDocuments, OnProgress, Vectors
from semchan.embed.batches import Sender
from semchan.embed.client import Client
from semchan.embed.identity import ModelIdentity, model_name, prefixes
from semchan.embed.vector_cache import PROBE, PaidVectors, is_same_model, probe_of, text_key
from semchan.errors import ModelChangedError
from semchan.settings import Endpoint
from semchan.text.phrases import some_of

# If so many are refused and none is taken, the fault is not in the texts.
_FEWEST_TO_BLAME_THE_SERVER = 3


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
        self._client = Client(endpoint, notify)

    def identify(self, known: ModelIdentity | None) -> ModelIdentity:
        # A name proves nothing: some servers echo any name back.
        [probe] = self._client.embed([self._document_prefix + PROBE])
        if known and is_same_model(probe, probe_of(known)):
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

    def for_index(self, model: ModelIdentity, afresh: bool = False) -> EmbedDocuments:
        probe = probe_of(model)
        paid = cache(lambda: PaidVectors(self._folder, self._all_folders(), probe, afresh))
        is_still_the_model = cache(lambda: self.identify(model) is model)

        def embed(documents: Sequence[ChunkText], on_progress: OnProgress) -> Vectors:
            # Without the path, a renamed file costs nothing.
            texts = [self._document_prefix + _squeezed(document.text) for document in documents]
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

    def _embed(self, texts: Sequence[str]) -> Vectors:
        answers: dict[str, Vectors] = {}

        def keep(batch: list[str], result: Vectors) -> None:
            answers.update(zip(batch, result[:, None], strict=True))

        sender = Sender(self._client, self._endpoint, keep, is_proven=False)
        sender.send(list(dict.fromkeys(texts)))
        if sender.refused:
            cause = min(sender.refused.values())
            raise self._client.error(f"refuses the query: it {cause}", "reword it")
        if sender.cut:
            self._notify("the query was too long for the model, and was embedded by its start")
        return self._client.join([answers[text] for text in texts])


def _squeezed(text: str) -> str:
    """Indentation costs tokens and says little."""
    return "\n".join(filter(None, map(str.strip, text.split("\n")))) or "(blank)"
