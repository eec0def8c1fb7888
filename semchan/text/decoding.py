"""Turn bytes into text: by the encoding that is named, else the byte order mark's, else UTF-8."""

import codecs
import re
from typing import NamedTuple

from semchan.text.display import valid_unicode

_SNIFFED_CHARS = 8000  # as git does
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class Decoded(NamedTuple):
    text: str
    """The text, with plain line feeds and no byte order mark."""
    has_bad_bytes: bool = False
    """Whether some bytes could not be decoded, and were replaced."""
    joints: tuple[int, ...] = ()
    """The offsets of spaces that stand for line feeds, where a notebook has those lines on one."""
    is_truncated: bool = False
    """Whether the text is a notebook that ends before its brackets close."""


def decode(data: bytes, encoding: str = "") -> Decoded:
    used = encoding or next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    text = data.decode(used, "replace")
    has_bad_bytes = "\ufffd" in text and len(text) != len(data.decode(used, "ignore"))
    text = (valid_unicode(text) if encoding else text).removeprefix("\ufeff")
    if "\r" in text:  # classic Mac OS ended lines with it alone
        text = text.replace("\r\n" if "\n" in text else "\r", "\n")
    return Decoded(text, has_bad_bytes)


def looks_binary(text: str) -> bool:
    # Most languages allow a NUL in a string or comment, so one must not hide a file from an audit.
    head = text[:_SNIFFED_CHARS]
    return "\0" in head and len(_CONTROL.findall(head)) > max(1, len(head) // 50)


def keeps_ascii(encoding: str) -> bool:
    """Whether plain ASCII reads the same in it. It does not in UTF-16, or where escapes shift."""
    sample = bytes(range(128)) + b"\x1b$B+A-"
    return decode(sample, encoding).text == sample.decode()
