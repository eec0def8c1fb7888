"""Write regular expressions in ripgrep's syntax."""

import re

_ASCII = {r"\w": "[[:word:]]", r"\s": "[[:space:]]", r"\d": "[0-9]", r"\b": r"(?-u:\b)"}


def escaped(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def as_regex(
    pattern: str, fixed: bool, whole_word: bool, ignore_case: bool, smart_case: bool
) -> str:
    """What ripgrep's -F, -w, -i and -S make of a pattern."""
    regex = escaped(pattern) if fixed else pattern
    letters = re.sub(r"\\[pP]\{[^}]*\}|\\.|\(\?[^:)]*", "", regex)
    if whole_word:
        regex = rf"\b{{start-half}}(?:{regex})\b{{end-half}}"
    return "(?i)" * (ignore_case or (smart_case and letters.islower())) + regex


def ascii_only(pattern: str) -> str:
    """Limit a pattern's word, space, digit and boundary escapes to ASCII.

    It then compiles and runs many times faster.
    """
    return re.sub(r"\\.", lambda escape: _ASCII.get(escape[0], escape[0]), pattern)


def names_line_feed(pattern: str) -> bool:
    r"""Whether it has a \n outside any class. In [^\n] it does no harm."""
    return bool(re.match(r"(?>\[(?:\\.|[^\]\\])*\]|\\[^n]|[^\\\[])*\\n", pattern))
