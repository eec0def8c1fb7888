"""JSON over urllib to an OpenAI-compatible server: its key, retries, redirects and refusals.

Nothing here knows what is asked for. Each client holds one endpoint, and so only that one's key.
"""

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
from typing import Any, ClassVar, NamedTuple, TypeVar

from semchan import __version__
from semchan.errors import EmbedError, UsageError
from semchan.settings import Endpoint
from semchan.text.hosts import is_loopback

_Result = TypeVar("_Result")

FIRST_BACKOFF_SECONDS = 0.25
_MAX_REPLY_BYTES = 256 * 1024 * 1024
# Five waits of these outlast a quota that is counted by the minute.
FIRST_QUOTA_WAIT_SECONDS, _QUOTA_GROWTH, _LONGEST_BACKOFF_SECONDS = 0.6, 3, 45
_NOTABLE_WAIT_SECONDS = 5
_SECRET_NAME = re.compile("key|token|secret|sig|pass|auth|code", re.IGNORECASE)
_RETRY_DELAY = re.compile(r'"retryDelay"\s*:\s*"(\d+(?:\.\d+)?)s"')
CHECK_CREDIT = "check the account's plan and credit"
_BAD_REQUEST = (400, 413, 422)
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


class Api(NamedTuple):
    """What a server is asked for, and the words in which its failures name the user's settings."""

    name: str
    path: str
    url_variable: str
    model_variable: str
    key_variable: str
    check_key: str
    if_absent: str
    if_slow: str
    if_stopped: str = ""

    @property
    def check_url(self) -> str:
        return f"check that {self.url_variable} ends in /v1, and {self.model_variable}"

    def url_at(self, base: str) -> str:
        try:
            parts = urllib.parse.urlsplit(base.strip())
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or re.search(r"[^!-~]", base.strip()):
            raise UsageError(
                f"the {self.name} URL is not valid; give one like http://localhost:8080/v1"
            )
        if parts.username is not None:
            raise UsageError(
                f"the {self.name} URL holds credentials; put the key in {self.key_variable}"
            )
        path = parts.path.rstrip("/").removesuffix(self.path) + self.path
        return urllib.parse.urlunsplit((parts.scheme, parts.netloc, path, parts.query, ""))


class HttpReply(NamedTuple):
    status: int
    headers: Message
    body: str

    @property
    def lacks_credit(self) -> bool:
        return self.status in (403, 429) and bool(_NO_CREDIT.search(self.body))


class PassingError(Exception):
    """A transient failure, which a retry may not meet."""

    def __init__(self, cause: str, status: int | None = None, wait: float | None = None) -> None:
        """`status` is 500 for a time-out too: a text or a batch can be the reason for either."""
        super().__init__(cause)
        self.status = status
        self.wait = wait


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Refuses redirects, since urllib would hand the key to whichever host one names."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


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
    """A pattern for a secret as it is, and as a URL or JSON would escape it."""
    plain = ("[ +]" if each == " " else re.escape(each) for each in secret)
    return "".join(
        rf"(?:\\?{itself}|%(?:25)?{code:02x}|\\u{code:04x})"
        for itself, code in zip(plain, map(ord, secret), strict=True)
    )


class Transport:
    """The base of each client."""

    api: ClassVar[Api]
    # OpenAI's own client gives up here too; Azure has asked for a whole day.
    longest_wait_seconds: ClassVar[float] = 120

    def __init__(self, endpoint: Endpoint, notify: Callable[[str], None] = lambda _: None) -> None:
        self._endpoint = endpoint
        self._notify = notify
        self._url = self.api.url_at(endpoint.url)
        parts = urllib.parse.urlsplit(self._url)
        self.shown_url = self._url.partition("?")[0]  # the query may hold a key
        key = endpoint.key.strip()
        given = urllib.parse.parse_qsl(parts.query)
        secrets = [key, *(v for name, v in given if len(v) > 11 or _SECRET_NAME.search(name))]
        self._secrets = {each: re.compile(_any_spelling(each), re.I) for each in secrets if each}
        self._headers = {"Content-Type": "application/json", "User-Agent": f"semchan/{__version__}"}
        if re.search(r"[^ -~]", key):
            raise UsageError(
                f"{self.api.key_variable} holds a line break or other odd character; reset it"
            )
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

    def error(self, what: str, remedy: str) -> EmbedError:
        message = f"{self.shown_url} {what}"
        return EmbedError(self._redact(f"{message}; {remedy}" if remedy else message))

    def _reason_in(self, body: str) -> str:
        """The server's message, with the names of the quotas that Google gives beside it."""
        reason = _message_in(body)
        if quotas := [name for name in _QUOTA_NAME.findall(body) if name not in reason]:
            reason += f" ({', '.join(quotas)})"
        # Redacted before it is cut, or the cut could leave half a key unrecognised.
        return self._redact(reason)[:_MOST_REASON_CHARS]

    def _redact(self, text: str) -> str:
        return " ".join(self._masked(text).split())

    def _masked(self, text: str, shortest: int = 0) -> str:
        for secret, spellings in self._secrets.items():
            if len(secret) >= shortest:
                text = spellings.sub("***", text)
        return text

    def _with_retries(
        self,
        request: Callable[[], _Result],
        stop: threading.Event,
        most_retries: Mapping[int | None, int],
        given_up: Callable[[str, int | None], EmbedError],
    ) -> _Result:
        """Call `request`, and retry with backoff after each PassingError.

        `given_up` makes the final error from what the last attempt met, and its status.
        """
        attempt = 0
        while True:
            try:
                return request()
            except PassingError as error:
                wait = _backoff(error.status, attempt) if error.wait is None else error.wait
                attempt += 1
                if not wait <= self.longest_wait_seconds:
                    raise self.error(
                        f"{error}, and asks for {wait:.0f} s", "run again later"
                    ) from None
                is_futile = error.wait is None and attempt > most_retries.get(error.status, attempt)
                is_last = is_futile or attempt > self._endpoint.retries
                if not is_last and wait >= _NOTABLE_WAIT_SECONDS:
                    self._notify(self._redact(f"the endpoint {error}; waiting {wait:.0f} s"))
                if is_last or stop.wait(max(wait, 0)):
                    raise given_up(f"{error} (attempt {attempt})", error.status) from None

    def _post(self, data: bytes) -> HttpReply:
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
                return HttpReply(response.status, response.headers, body.decode(errors="replace"))
        except (OSError, http.client.HTTPException) as error:
            cause = getattr(error, "reason", None) or error
            is_absent = isinstance(cause, ConnectionRefusedError | socket.gaierror)
            is_untrusted = isinstance(getattr(error, "reason", None), ssl.SSLCertVerificationError)
            if is_untrusted or (is_absent and not self._has_answered):
                raise self.error(f"cannot be reached ({cause})", self.api.if_absent) from None
            if isinstance(cause, TimeoutError):
                raise PassingError(f"timed out; {self.api.if_slow}", 500) from None
            raise PassingError(f"dropped the connection ({cause})") from None

    def _blames_content(self, reply: HttpReply, texts: Sequence[str]) -> bool:
        """Whether the fault may be in what this request held, so that another may pass."""
        if reply.status not in _BAD_REQUEST:
            return False
        # A refusal may quote the texts. If those speak of keys, its wording proves nothing.
        return any(map(_BAD_KEY.search, texts)) or not _BAD_KEY.search(self._reason_in(reply.body))

    def _refused(self, reply: HttpReply) -> str:
        return f"answered {reply.status}: {self._reason_in(reply.body)}"

    def _refusal(self, reply: HttpReply) -> Exception:
        status, headers, body = reply
        reason, what = self._reason_in(body), self._refused(reply)
        if 300 <= status < 400:
            target = headers.get("Location", "").partition("?")[0]
            return self.error(
                f"redirects to {target}", f"set {self.api.url_variable} to the final address"
            )
        if reply.lacks_credit:
            return self.error(what, "the account has no credit")
        if status in (403, 429) and _LONG_QUOTA.search(reason):
            return self.error(what, f"run again when the quota is renewed{self.api.if_stopped}")
        if status in (408, 409, 429) or (status >= 500 and status != 501):
            return PassingError(what, status, _requested_wait(headers, body))
        if status in (401, 403) or (status in _BAD_REQUEST and _BAD_KEY.search(reason)):
            return self.error(what, self.api.check_key)
        remedies = {
            402: CHECK_CREDIT,
            404: self.api.check_url,
            405: self.api.check_url,
            501: f"start the server with {self.api.name} turned on",
        }
        return self.error(what, remedies.get(status, ""))
