"""One `/v1/embeddings` exchange over urllib: retries, refusals and replies not to be trusted."""

import base64
import email.utils
import http.client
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
from collections.abc import Callable, Mapping, Sequence
from email.message import Message
from typing import Any

import numpy as np

from semchan import __version__
from semchan.embed.base import Vectors, normalise
from semchan.errors import EmbedError, UsageError
from semchan.settings import Endpoint
from semchan.text.hosts import is_loopback

FIRST_BACKOFF_SECONDS = 0.25
# OpenAI's own client gives up here too; Azure has asked for a whole day.
MAX_RETRY_AFTER_SECONDS = 120
_MAX_REPLY_BYTES = 256 * 1024 * 1024
# Five waits of these outlast a quota that is counted by the minute.
FIRST_QUOTA_WAIT_SECONDS, _QUOTA_GROWTH, _LONGEST_BACKOFF_SECONDS = 0.6, 3, 45
_NOTABLE_WAIT_SECONDS = 5
_SECRET_NAME = re.compile("key|token|secret|sig|pass|auth|code", re.IGNORECASE)
_RETRY_DELAY = re.compile(r'"retryDelay"\s*:\s*"(\d+(?:\.\d+)?)s"')
_CHECK_KEY = "check SEMCHAN_API_KEY and --embed-key-header"
_CHECK_URL = "check that SEMCHAN_EMBED_URL ends in /v1, and SEMCHAN_EMBED_MODEL"
_DROP_DIMENSIONS = "some servers refuse --embed-dimensions, so try without it"
_CHECK_CREDIT = "check the account's plan and credit"
_REMEDIES = {
    401: _CHECK_KEY,
    402: _CHECK_CREDIT,
    403: _CHECK_KEY,
    404: _CHECK_URL,
    405: _CHECK_URL,
    501: "start the server with embeddings turned on",
}
# No server's reason is this long, but a web page or an echo of the request may be.
_MOST_REASON_CHARS = 2000
_QUOTA_NAME = re.compile(r'"quota(?:Id|_limit)"\s*:\s*"([^"]+)"')
# Where one status has several meanings, only the wording tells them apart.
_BAD_KEY = re.compile(
    r"(?i)api[ _-]?(?:key|token)|authori[sz]|authenticat|credential|(?:access|bearer|auth) token"
)
_NO_CREDIT = re.compile(
    r"(?i)insufficient[ _](?:quota|balance|credit|funds)|credits? (?:are|is|balance)|spending cap"
)
_LONG_QUOTA = re.compile(
    r"(?i)(?:per|by|/)[ _-]?(?:day|week|month)|daily|weekly|monthly|\b[rt]pd\b"
)
_TOO_LARGE = re.compile(r"(?i)(?:request|batch|input|payload)(?: is)? too (?:large|big|long)")
_TOKEN_LIMIT = re.compile(r"(?i)token|\btpm\b")


class BatchError(EmbedError):
    """The endpoint failed this request, and the fault may be in its size or in one of its texts."""

    def __init__(self, message: str, cause: str, is_too_large: bool) -> None:
        super().__init__(message)
        self.cause = cause
        self.is_too_large = is_too_large


class _PassingError(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, cause: str, status: int | None = None, wait: float | None = None) -> None:
        """`status` is 500 for a time-out too: a text or a batch can be the reason for either."""
        super().__init__(cause)
        self.status = status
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


def _requested_wait(headers: Message, body: str) -> float | None:
    if delay := _RETRY_DELAY.search(body):  # Gemini sends no header
        return float(delay[1])
    try:
        if milliseconds := headers.get("retry-after-ms"):
            return float(milliseconds) / 1000
        value = headers.get("retry-after", "").strip()
        if re.fullmatch(r"[\d.]+", value):
            return float(value)
        return email.utils.parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return None


def _backoff(status: int | None, attempt: int) -> float:
    first, growth = (
        (FIRST_QUOTA_WAIT_SECONDS, _QUOTA_GROWTH) if status == 429 else (FIRST_BACKOFF_SECONDS, 2)
    )
    wait: float = min(first * growth ** min(attempt, 9), _LONGEST_BACKOFF_SECONDS)
    return wait * random.uniform(1, 1.5)


def _message_in(body: str) -> str:
    try:
        reply = json.loads(body)
        reply = reply[0] if isinstance(reply, list) and reply else reply
        error = reply.get("error", reply)
        return str(error.get("message", body) if isinstance(error, dict) else error)
    except (ValueError, AttributeError, RecursionError):
        return body


def _any_spelling(secret: str) -> str:
    """A pattern for it as it is, and as a URL or JSON would escape it."""
    plain = ("[ +]" if each == " " else re.escape(each) for each in secret)
    return "".join(
        rf"(?:\\?{itself}|%(?:25)?{code:02x}|\\u{code:04x})"
        for itself, code in zip(plain, map(ord, secret), strict=True)
    )


def parse_vectors(reply: Any, count: int) -> Vectors:
    """A vector that is not finite becomes all NaN. Raises ValueError for any other fault."""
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


class Client:
    def __init__(self, endpoint: Endpoint, notify: Callable[[str], None] = lambda _: None) -> None:
        self._endpoint = endpoint
        self._notify = notify
        self._url = embeddings_url(endpoint.url)
        parts = urllib.parse.urlsplit(self._url)
        self.shown_url = self._url.partition("?")[0]  # the query may hold a key
        key = endpoint.key.strip()
        given = urllib.parse.parse_qsl(parts.query)
        secrets = [key, *(v for name, v in given if len(v) > 11 or _SECRET_NAME.search(name))]
        self._secrets = [re.compile(_any_spelling(each), re.IGNORECASE) for each in secrets if each]
        self._headers = {"Content-Type": "application/json", "User-Agent": f"semchan/{__version__}"}
        if re.search(r"[^ -~]", key):
            raise UsageError("SEMCHAN_API_KEY holds a line break or other odd character; reset it")
        if key:
            is_bearer = endpoint.key_header.lower() == "authorization"
            self._headers[endpoint.key_header] = f"Bearer {key}" if is_bearer else key
        host = parts.hostname or ""
        is_local = is_loopback(host) or host.endswith(".localhost")
        proxies = {} if is_local else urllib.request.getproxies()
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler(proxies), _NoRedirects
        )
        self._has_answered = False

    def embed(self, texts: Sequence[str], stop: threading.Event | None = None) -> Vectors:
        """For texts that any model takes, so that every failure is the server's."""
        vectors = self._with_retries(texts, stop or threading.Event(), {})
        if np.isnan(vectors).any():
            raise self.error("gave values that are not finite", "check the server's model")
        return vectors

    def attempt(self, texts: Sequence[str], stop: threading.Event, has_failed: bool) -> Vectors:
        """For texts that may be at fault. Raises BatchError, or gives such a text's row as NaN.

        Waiting does not mend a text, so a 500 is not retried, and little else is once one
        `has_failed`.
        """
        fewer = dict.fromkeys((None, 502, 503, 504), 1) if has_failed else {}
        return self._with_retries(texts, stop, fewer | {500: 0})

    def join(self, parts: Sequence[Vectors]) -> Vectors:
        if len({part.shape[1] for part in parts}) > 1:
            raise self.error("changed its vectors' length", "serve one model, then run again")
        return np.concatenate(parts)

    def error(self, what: str, remedy: str) -> EmbedError:
        message = f"{self.shown_url} {what}"
        return EmbedError(self._redact(f"{message}; {remedy}" if remedy else message))

    def _batch_error(self, what: str, remedy: str, is_too_large: bool = False) -> BatchError:
        return BatchError(str(self.error(what, remedy)), self._redact(what), is_too_large)

    def _reason_in(self, body: str) -> str:
        """The server's message, with the names of the quotas that Google gives beside it."""
        reason = _message_in(body)
        if quotas := [name for name in _QUOTA_NAME.findall(body) if name not in reason]:
            reason += f" ({', '.join(quotas)})"
        # Redacted before it is cut, or the cut could leave half a key unrecognised.
        return self._redact(reason)[:_MOST_REASON_CHARS]

    def _redact(self, text: str) -> str:
        for secret in self._secrets:
            text = secret.sub("***", text)
        return " ".join(text.split())

    def _with_retries(
        self, texts: Sequence[str], stop: threading.Event, most_retries: Mapping[int | None, int]
    ) -> Vectors:
        attempt = 0
        while True:
            try:
                return self._request(texts)
            except _PassingError as error:
                wait = _backoff(error.status, attempt) if error.wait is None else error.wait
                attempt += 1
                if not wait <= MAX_RETRY_AFTER_SECONDS:
                    raise self.error(
                        f"{error}, and asks for {wait:.0f} s", "run again later"
                    ) from None
                is_futile = error.wait is None and attempt > most_retries.get(error.status, attempt)
                is_last = is_futile or attempt > self._endpoint.retries
                if not is_last and wait >= _NOTABLE_WAIT_SECONDS:
                    self._notify(self._redact(f"the endpoint {error}; waiting {wait:.0f} s"))
                if is_last or stop.wait(max(wait, 0)):
                    raise self._given_up(error, attempt, len(texts)) from None

    def _given_up(self, error: _PassingError, attempts: int, texts: int) -> EmbedError:
        what = f"{error} (attempt {attempts})"
        if error.status != 429:
            return self._batch_error(what, "check the server and run again; finished work is kept")
        # A batch that is over a whole minute's tokens never passes, however long the wait.
        failed = self._batch_error if texts > 1 and _TOKEN_LIMIT.search(what) else self.error
        return failed(what, "run again later; finished work is kept")

    def _request(self, texts: Sequence[str]) -> Vectors:
        payload: dict[str, Any] = {"input": [t.encode(errors="replace").decode() for t in texts]}
        if self._endpoint.model:
            payload["model"] = self._endpoint.model
        if dimensions := self._endpoint.dimensions:
            payload["dimensions"] = dimensions
        status, headers, body = self._post(json.dumps(payload).encode())
        if status != 200:
            raise self._refusal(status, headers, body, texts)
        try:
            vectors = parse_vectors(json.loads(body), len(texts))
        except (ValueError, TypeError, RecursionError, OverflowError) as error:
            is_error = body.lstrip().startswith("{") and '"error"' in body[:200]
            cause = self._reason_in(body) if is_error else self._redact(str(error))[:200]
            failed = self._batch_error if is_error else self.error
            raise failed(f"did not answer with embeddings ({cause})", _CHECK_URL) from None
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
                raise _PassingError("timed out; --embed-timeout allows longer", 500) from None
            raise _PassingError(f"dropped the connection ({cause})") from None

    def _refusal(self, status: int, headers: Message, body: str, texts: Sequence[str]) -> Exception:
        reason = self._reason_in(body)
        what = f"answered {status}: {reason}"
        if 300 <= status < 400:
            target = headers.get("Location", "").partition("?")[0]
            return self.error(
                f"redirects to {target}", "set SEMCHAN_EMBED_URL to the final address"
            )
        if status in (400, 413, 422):
            # A refusal may quote the code. If that speaks of keys, the check of the server decides.
            if _BAD_KEY.search(reason) and not any(map(_BAD_KEY.search, texts)):
                return self.error(what, _CHECK_KEY)
            is_suspect = self._endpoint.dimensions and re.search("(?i)dimension|param", reason)
            return self._batch_error(what, _DROP_DIMENSIONS if is_suspect else "")
        if status in (403, 429) and _NO_CREDIT.search(body):
            return self.error(what, "the account has no credit")
        if status == 429 and _TOO_LARGE.search(reason):
            return self._batch_error(what, _CHECK_CREDIT, is_too_large=True)
        if status in (403, 429) and _LONG_QUOTA.search(reason):
            return self.error(what, "run again when the quota is renewed; finished work is kept")
        if status in (408, 409, 429) or (status >= 500 and status != 501):
            return _PassingError(what, status, _requested_wait(headers, body))
        return self.error(what, _REMEDIES.get(status, ""))
