"""One `/v1/embeddings` exchange over urllib: retries, size errors and replies not to be trusted."""

import base64
import email.utils
import http.client
import ipaddress
import json
import random
import re
import socket
import ssl
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable, Sequence
from email.message import Message
from typing import Any

import numpy as np

from semchan import __version__
from semchan.embed.base import Vectors, normalise
from semchan.errors import EmbedError, UsageError
from semchan.settings import Endpoint

FIRST_BACKOFF_SECONDS = 0.25
# OpenAI's own client gives up here too; Azure has asked for a whole day.
MAX_RETRY_AFTER_SECONDS = 120
_MAX_REPLY_BYTES = 256 * 1024 * 1024
_SHORTEST_CUT = 16
_TOO_LARGE = re.compile(
    "maximum context length|max_tokens_per_request|too large to process|max context size"
    "|exceeds the context length|must have less than|maximum allowed batch size"
    "|maximum input length|input is too long|too many (inputs|tokens)",
    re.IGNORECASE,
)
_CHECK_KEY = "check SEMCHAN_API_KEY and --embed-key-header"
_CHECK_URL = "check that SEMCHAN_EMBED_URL ends in /v1, and SEMCHAN_EMBED_MODEL"
_REMEDIES = {401: _CHECK_KEY, 403: _CHECK_KEY, 501: "start the server with embeddings turned on"}


class _TooLargeError(Exception):
    pass


class _PassingError(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would hand the key to whichever host the redirect names."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def embeddings_url(base: str) -> str:
    try:
        parts = urllib.parse.urlsplit(base.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"[^!-~]", base.strip()):
        raise UsageError("the embeddings URL is not valid; give one like http://localhost:8080/v1")
    if parts.username is not None:
        raise UsageError("the embeddings URL holds credentials; put the key in SEMCHAN_API_KEY")
    path = parts.path.rstrip("/").removesuffix("/embeddings") + "/embeddings"
    return urllib.parse.urlunsplit((parts.scheme, parts.netloc, path, parts.query, ""))


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def _requested_wait(headers: Message) -> float | None:
    try:
        if milliseconds := headers.get("retry-after-ms"):
            return float(milliseconds) / 1000
        value = headers.get("retry-after", "").strip()
        if re.fullmatch(r"[\d.]+", value):
            return float(value)
        return email.utils.parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return None


def _message_in(body: str) -> str:
    try:
        reply = json.loads(body)
        error = reply.get("error", reply)
        return str(error.get("message", body) if isinstance(error, dict) else error)
    except (ValueError, AttributeError, RecursionError):
        return body


def parse_vectors(reply: Any, count: int) -> Vectors:
    """Raises ValueError, saying what is wrong with the reply."""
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
    if not np.isfinite(vectors).all():
        raise ValueError("values that are not finite")
    return normalise(vectors)


class Client:
    def __init__(self, endpoint: Endpoint, on_cut: Callable[[], None] = lambda: None) -> None:
        self._endpoint = endpoint
        self._on_cut = on_cut
        self._url = embeddings_url(endpoint.url)
        parts = urllib.parse.urlsplit(self._url)
        self.shown_url = self._url.partition("?")[0]  # the query may hold a key
        key = endpoint.key.strip()
        self._secrets = [key, *(v for _, v in urllib.parse.parse_qsl(parts.query) if len(v) > 11)]
        self._headers = {"Content-Type": "application/json", "User-Agent": f"semchan/{__version__}"}
        if re.search(r"[^ -~]", key):
            raise UsageError("SEMCHAN_API_KEY holds a line break or other odd character; reset it")
        if key:
            is_bearer = endpoint.key_header.lower() == "authorization"
            self._headers[endpoint.key_header] = f"Bearer {key}" if is_bearer else key
        proxies = {} if _is_loopback(parts.hostname or "") else urllib.request.getproxies()
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler(proxies), _NoRedirects
        )
        self._has_answered = False

    def embed(self, texts: Sequence[str], stop: threading.Event | None = None) -> Vectors:
        """A batch that is too large is halved; so is a single text that is too long."""
        try:
            return self._with_retries(texts, stop or threading.Event())
        except _TooLargeError as error:
            if len(texts) > 1:
                middle = len(texts) // 2
                return self.join(
                    [self.embed(texts[:middle], stop), self.embed(texts[middle:], stop)]
                )
            if len(texts[0]) < _SHORTEST_CUT:
                raise self.error(f"refuses even a short text ({error})", "check it") from None
        self._on_cut()
        return self.embed([texts[0][: len(texts[0]) // 2]], stop)

    def join(self, parts: Sequence[Vectors]) -> Vectors:
        if len({part.shape[1] for part in parts}) > 1:
            raise self.error("changed its vectors' length", "serve one model, then run again")
        return np.concatenate(parts)

    def error(self, what: str, remedy: str) -> EmbedError:
        return EmbedError(self._redact(f"{self.shown_url} {what}; {remedy}"))

    def _redact(self, text: str) -> str:
        for secret in filter(None, self._secrets):
            text = text.replace(secret, "***")
        return " ".join(text.split())

    def _with_retries(self, texts: Sequence[str], stop: threading.Event) -> Vectors:
        attempt = 0
        while True:
            try:
                return self._request(texts)
            except _PassingError as error:
                wait = error.wait
                if wait is None:
                    wait = FIRST_BACKOFF_SECONDS * 2 ** min(attempt, 7) * random.uniform(1, 1.5)
                attempt += 1
                if not wait <= MAX_RETRY_AFTER_SECONDS:
                    raise self.error(
                        f"{error}, and asks for {wait:.0f} s", "run again later"
                    ) from None
                if attempt > self._endpoint.retries or stop.wait(max(wait, 0)):
                    remedy = "check the server and run again; finished work is kept"
                    raise self.error(f"{error} (attempt {attempt})", remedy) from None

    def _request(self, texts: Sequence[str]) -> Vectors:
        payload: dict[str, Any] = {"input": [t.encode(errors="replace").decode() for t in texts]}
        if self._endpoint.model:
            payload["model"] = self._endpoint.model
        if dimensions := self._endpoint.dimensions:
            payload["dimensions"] = dimensions
        status, headers, body = self._post(json.dumps(payload).encode())
        if status != 200:
            raise self._refusal(status, headers, body)
        try:
            vectors = parse_vectors(json.loads(body), len(texts))
        except (ValueError, TypeError, RecursionError, OverflowError) as error:
            is_error = body.lstrip().startswith("{") and '"error"' in body[:200]
            cause = self._redact(_message_in(body) if is_error else str(error))[:200]
            raise self.error(f"did not answer with embeddings ({cause})", _CHECK_URL) from None
        if dimensions and vectors.shape[1] != dimensions:
            what = f"gave {vectors.shape[1]} dimensions, not {dimensions}"
            raise self.error(what, "leave out --embed-dimensions")
        return vectors

    def _post(self, data: bytes) -> tuple[int, Message, str]:
        request = urllib.request.Request(self._url, data, self._headers)
        try:
            try:
                response = self._opener.open(request, timeout=self._endpoint.timeout)
            except urllib.error.HTTPError as refusal:
                response = refusal
            self._has_answered = True
            with response:
                body = response.read(_MAX_REPLY_BYTES)
                if getattr(response, "length", 0):
                    raise http.client.IncompleteRead(b"")
                return response.status, response.headers, body.decode(errors="replace")
        except (OSError, http.client.HTTPException) as error:
            cause = getattr(error, "reason", None) or error
            is_absent = isinstance(cause, ConnectionRefusedError | socket.gaierror)
            is_untrusted = isinstance(getattr(error, "reason", None), ssl.SSLCertVerificationError)
            if is_untrusted or (is_absent and not self._has_answered):
                remedy = "check the server, or unset SEMCHAN_EMBED_URL for the built-in model"
                raise self.error(f"cannot be reached ({cause})", remedy) from None
            if isinstance(cause, TimeoutError):
                raise _PassingError("timed out; --embed-timeout allows longer") from None
            raise _PassingError(f"dropped the connection ({cause})") from None

    def _refusal(self, status: int, headers: Message, body: str) -> Exception:
        # Redacted before it is cut, or the cut could leave half a key unrecognised.
        what = f"answered {status}: {self._redact(_message_in(body))[:200]}"
        if 300 <= status < 400:
            target = headers.get("Location", "").partition("?")[0]
            return self.error(
                f"redirects to {target}", "set SEMCHAN_EMBED_URL to the final address"
            )
        if status == 413 or (status in (400, 422, 500) and _TOO_LARGE.search(body)):
            return _TooLargeError(what)
        if status == 429 and "insufficient_quota" in body:
            return self.error(what, "the account has no credit")
        if status in (408, 409, 429) or (status >= 500 and status != 501):
            return _PassingError(what, _requested_wait(headers))
        return self.error(what, _REMEDIES.get(status, _CHECK_URL))
