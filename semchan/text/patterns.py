"""Write regular expressions in ripgrep's syntax."""

import re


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
