"""The text that a file is searched by."""

from semchan.source.files import FileSkipped
from semchan.text.decoding import Decoded, decode, looks_binary
from semchan.text.notebooks import notebook_source

LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_LONGEST_POINTER = 1024


def searchable_text(data: bytes, type_name: str, encoding: str) -> Decoded:
    """Decode a file into the text to search. Raises FileSkipped for a binary or an LFS pointer."""
    if data.startswith(LFS_POINTER) and len(data) < _LONGEST_POINTER:
        raise FileSkipped("lfs-pointer")
    decoded = decode(data, encoding)
    if looks_binary(decoded.text):
        raise FileSkipped("binary")
    if type_name == "jupyter":
        return notebook_source(decoded.text)._replace(has_bad_bytes=decoded.has_bad_bytes)
    return decoded
