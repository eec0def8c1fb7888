"""One `/v1/embeddings` exchange: whether a text is at fault, and replies not to be trusted."""

import base64
import json
import re
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from semchan.embed.base import Vectors, normalise
from semchan.embed.transport import CHECK_CREDIT, Api, HttpReply, Transport
from semchan.errors import EmbedError

_DROP_DIMENSIONS = "some servers refuse --embed-dimensions, so try without it"
_TOO_LARGE = re.compile(r"(?i)(?:request|batch|input|payload)(?: is)? too (?:large|big|long)")
_TOKEN_LIMIT = re.compile(r"(?i)token|\btpm\b")


class BatchError(EmbedError):
    """The endpoint failed this request, and the fault may be in its size or in one of its texts."""

    def __init__(self, message: str, cause: str, is_too_large: bool) -> None:
        super().__init__(message)
        self.cause = cause
        self.is_too_large = is_too_large


def parse_vectors(reply: Any, count: int) -> Vectors:
    """Read the unit vectors from an embeddings reply.

    A vector that is not finite becomes all NaN. Raises ValueError for any other fault.
    """
    rows = reply.get("data") if isinstance(reply, dict) else None
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise ValueError("no `data` list")
    if len(rows) != count:
        raise ValueError(f"{len(rows)} vectors for {count} inputs")
    by_index = {row.get("index", place): row.get("embedding") for place, row in enumerate(rows)}
    if set(by_index) != set(range(count)):
        raise ValueError("repeated or missing `index` values")
    decoded = [
        np.frombuffer(base64.b64decode(value), "<f4") if isinstance(value, str) else value
        for value in map(by_index.get, range(count))
    ]
    with np.errstate(over="ignore"):
        vectors = np.array(decoded, dtype=np.float32)
    if vectors.ndim != 2 or vectors.size == 0:
        raise ValueError("not one flat vector for each input")
    vectors[~np.isfinite(vectors).all(axis=1)] = np.nan
    return normalise(vectors)


class Client(Transport):
    api = Api(
        "embeddings",
        "/embeddings",
        "SEMCHAN_EMBED_URL",
        "SEMCHAN_EMBED_MODEL",
        "SEMCHAN_API_KEY",
        check_key="check SEMCHAN_API_KEY and --embed-key-header",
        if_absent="check the server, or unset SEMCHAN_EMBED_URL for the built-in model",
        if_slow="--embed-timeout allows longer",
        if_stopped="; finished work is kept",
    )

    def embed(self, texts: Sequence[str], stop: threading.Event | None = None) -> Vectors:
        """Embed texts that any model takes, so that every failure is the server's."""
        vectors = self._vectors(texts, stop or threading.Event(), {})
        if np.isnan(vectors).any():
            raise self.error("gave values that are not finite", "check the server's model")
        return vectors

    def attempt(self, texts: Sequence[str], stop: threading.Event, has_failed: bool) -> Vectors:
        """Embed texts that may be at fault. Raises BatchError, or gives such a text's row as NaN.

        Waiting does not mend a text, so a 500 is not retried, and little else is once one
        `has_failed`.
        """
        fewer = dict.fromkeys((None, 502, 503, 504), 1) if has_failed else {}
        return self._vectors(texts, stop, fewer | {500: 0})

    def join(self, parts: Sequence[Vectors]) -> Vectors:
        if len({part.shape[1] for part in parts}) > 1:
            raise self.error("changed its vectors' length", "serve one model, then run again")
        return np.concatenate(parts)

    def _batch_error(self, what: str, remedy: str, is_too_large: bool = False) -> BatchError:
        return BatchError(str(self.error(what, remedy)), self._redact(what), is_too_large)

    def _vectors(
        self, texts: Sequence[str], stop: threading.Event, most_retries: Mapping[int | None, int]
    ) -> Vectors:
        def given_up(what: str, status: int | None) -> EmbedError:
            if status != 429:
                return self._batch_error(
                    what, f"check the server and run again{self.api.if_stopped}"
                )
            # A batch that is over a whole minute's tokens never passes, however long the wait.
            is_suspect = len(texts) > 1 and _TOKEN_LIMIT.search(what)
            failed = self._batch_error if is_suspect else self.error
            return failed(what, f"run again later{self.api.if_stopped}")

        return self._with_retries(lambda: self._request(texts), stop, most_retries, given_up)

    def _request(self, texts: Sequence[str]) -> Vectors:
        payload: dict[str, Any] = {"input": [t.encode(errors="replace").decode() for t in texts]}
        if self._endpoint.model:
            payload["model"] = self._endpoint.model
        if dimensions := self._endpoint.dimensions:
            payload["dimensions"] = dimensions
        reply = self._post(json.dumps(payload).encode())
        if reply.status != 200:
            raise self._refusal_of(texts, reply)
        body = reply.body
        try:
            vectors = parse_vectors(json.loads(body), len(texts))
        except (ValueError, TypeError, RecursionError, OverflowError) as error:
            is_error = body.lstrip().startswith("{") and '"error"' in body[:200]
            cause = self._reason_in(body) if is_error else self._redact(str(error))[:200]
            failed = self._batch_error if is_error else self.error
            raise failed(f"did not answer with embeddings ({cause})", self.api.check_url) from None
        if dimensions and vectors.shape[1] != dimensions:
            what = f"gave {vectors.shape[1]} dimensions, not {dimensions}"
            raise self.error(what, "leave out --embed-dimensions")
        return vectors

    def _refusal_of(self, texts: Sequence[str], reply: HttpReply) -> Exception:
        reason, what = self._reason_in(reply.body), self._refused(reply)
        if self._blames_content(reply, texts):
            is_suspect = self._endpoint.dimensions and re.search("(?i)dimension|param", reason)
            return self._batch_error(what, _DROP_DIMENSIONS if is_suspect else "")
        if reply.status == 429 and not reply.lacks_credit and _TOO_LARGE.search(reason):
            return self._batch_error(what, CHECK_CREDIT, is_too_large=True)
        return self._refusal(reply)
