"""Make untrusted text safe and short enough to show, and word counts and lists."""

import re
from collections.abc import Iterable

PATH, NUMBER, MATCH, FAINT, BOLD = "35", "32", "1;31", "2", "1"
_NAMED_PATHS = 3

# Controls other than tab, the marks that reorder or hide text, and bytes that were not UTF-8.
_UNSAFE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    "\ud800-\udfff\U000e0000-\U000e007f]"
)


def _spelled_out(match: re.Match[str]) -> str:
    code = ord(match[0])
    if code < 0x100 or 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code & 0xFF:02x}"
    return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def paint(text: str, code: str, colour: bool) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if colour and text else text


def visible(text: str) -> str:
    return _UNSAFE.sub(_spelled_out, text)


def window(length: int, width: int, focus: int) -> slice:
    """At most `width` of `length` characters, around the one at `focus`."""
    start = 0 if focus < width * 2 // 3 else max(0, min(focus - width // 3, length - width))
    return slice(start, start + width)


def cropped(text: str, width: int, focus: int = 0) -> str:
    part = window(len(text), width, focus)
    return f"{'…' * (part.start > 0)}{text[part]}{'…' * (part.stop < len(text))}"


def valid_unicode(text: str) -> str:
    """Replace the lone surrogates that stand for undecodable bytes.

    Strict JSON readers refuse them.
    """
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('x') else 's'}"


def some_of(paths: Iterable[str]) -> str:
    ordered = sorted(paths)
    rest = len(ordered) - _NAMED_PATHS
    return ", ".join(ordered[:_NAMED_PATHS]) + (f" and {rest:,} more" if rest > 0 else "")
