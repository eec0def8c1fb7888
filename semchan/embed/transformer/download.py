"""Get the weights from the Hugging Face Hub, at a pinned revision, and convert them."""

import hashlib
import http.client
import os
import re
import urllib.parse
import urllib.request

from semchan.embed.transformer.location import MODEL, REVISION, WEIGHTS_NAME
from semchan.embed.transformer.weights import convert
from semchan.errors import EmbedError
from semchan.home import make_private

HUB = "https://huggingface.co"
SHA256 = {
    "model.safetensors": "dcbfaf2ee50d358763cbc0c08e5b045ecbf6aeb02dc0e86ffb910029bf9ebb5f",
    "tokenizer.json": "6c8aaa9a542084f2457eab775d4eeb51f92a70c0fd9de28d5edb0ddec3c08d30",
}
_TIMEOUT_SECONDS = 300
_MAX_BYTES = 200_000_000


class _HubToken(urllib.request.BaseHandler):
    """Adds the token to each request for the hub itself. A redirect elsewhere goes without it."""

    def __init__(self, hub: str, token: str) -> None:
        self._origin = urllib.parse.urlsplit(hub.lower())[:2]
        self._token = token

    def http_request(self, request: urllib.request.Request) -> urllib.request.Request:
        if self._token and urllib.parse.urlsplit(request.full_url.lower())[:2] == self._origin:
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        return request

    https_request = http_request


def _fetch(name: str) -> bytes:
    hub = (os.environ.get("HF_ENDPOINT") or HUB).rstrip("/")
    token = os.environ.get("HF_TOKEN", "").strip()
    if re.search(r"[^ -~]", token):  # urllib's own error would quote it
        raise EmbedError("HF_TOKEN holds a line break or other odd character; reset it")
    url = f"{hub}/{MODEL}/resolve/{REVISION}/{name}"
    try:
        opener = urllib.request.build_opener(_HubToken(hub, token))
        with opener.open(url, timeout=_TIMEOUT_SECONDS) as response:
            content: bytes = response.read(_MAX_BYTES)
    except (OSError, ValueError, http.client.HTTPException) as error:
        remedy = "download it on another machine, and name that folder with --model-dir"
        if getattr(error, "code", None) in (401, 403):
            remedy = f"{'check' if token else 'set'} HF_TOKEN, or {remedy}"
        raise EmbedError(f"cannot get {name} of {MODEL} ({error}); {remedy}") from error
    if hashlib.sha256(content).hexdigest() != SHA256[name]:
        raise EmbedError(f"{name} of {MODEL} is not the pinned file; try again, or check the proxy")
    return content


def download(folder: str) -> str:
    """Download and convert the weights, and return the file's path.

    Nothing is written unless both hashes are right.
    """
    safetensors, tokenizer = map(_fetch, SHA256)
    make_private(os.path.abspath(folder))
    convert(safetensors, tokenizer, path := os.path.join(folder, WEIGHTS_NAME))
    return path
