"""Decode files as people really save them."""

import codecs

_SNIFFED_BYTES = 8000  # as git does
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Only the offending bytes are reread, so one stray byte spares the rest of a UTF-8 file."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("semchan-1252", _as_windows_1252)


def decode(data: bytes) -> str | None:
    """Text with plain line feeds and no byte order mark, or None for binary data."""
    head = data[:_SNIFFED_BYTES]
    if encoding := _wide_encoding(head):
        text = data.decode(encoding, "replace")
    elif _is_binary(head):
        return None
    else:
        text = data.removeprefix(codecs.BOM_UTF8).decode("utf-8", "semchan-1252")
    return text.replace("\r\n", "\n") if "\r" in text else text


def _is_binary(head: bytes) -> bool:
    # Most languages allow a NUL in a string or comment, so one must not hide a file from an audit.
    if b"\0" not in head:
        return False
    controls = len(head) - len(head.translate(None, bytes([*range(9), *range(14, 27)])))
    return controls > max(1, len(head) // 50)


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if len(head) < 4 or b"\0" not in head:
        return None
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if min(even, odd) <= len(head) // 100 and max(even, odd) > len(head) * 0.35:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None
