"""Who may talk to the HTTP server: checks of Host, Origin and the bearer token."""

import hashlib
import hmac
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from semchan.errors import UsageError
from semchan.text.hosts import address_in, is_loopback


def _host_in(url: str) -> str:
    try:
        parts = urlsplit(url)
        return parts.hostname or "" if parts.username is None else ""
    except ValueError:
        return ""


def _digest(token: str) -> bytes:
    """Hash a token. Digests have one length, so comparing them does not reveal the token's."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


class Access:
    def __init__(self, token: str, bound_host: str, origins: Sequence[str]) -> None:
        if not token or not token.isascii() or not token.isprintable():
            raise UsageError("the bearer token must be one line of ASCII, and not empty")
        for origin in origins:
            if not _host_in(origin):
                raise UsageError(f"{origin} is no origin; write it like https://host.example:8443")
        self._token = _digest(token)
        self._is_public = not is_loopback(bound_host)
        self._origins = {origin.lower().rstrip("/") for origin in origins}
        self._hosts = {bound_host.lower(), *map(_host_in, origins)} - {""}

    def is_listed(self, origin: str) -> bool:
        return origin.lower() in self._origins

    def is_welcome(self, headers: Mapping[str, str]) -> bool:
        """Whether a request's Host and Origin are allowed.

        DNS rebinding needs a name, so a public server takes any address as its Host.
        """
        host, origin = _host_in("//" + headers.get("host", "")), headers.get("origin")
        is_ours = is_loopback(host) or host in self._hosts or (self._is_public and address_in(host))
        return bool(is_ours) and (
            origin is None or self.is_listed(origin) or is_loopback(_host_in(origin))
        )

    def has_token(self, headers: Mapping[str, str]) -> bool:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(_digest(token.strip()), self._token)
        return matches and scheme.lower() == "bearer"
