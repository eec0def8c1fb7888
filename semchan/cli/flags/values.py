"""Check and convert the values of flags."""

import codecs
import os
import re
from argparse import ArgumentTypeError
from collections.abc import Callable

from semchan.settings import ALSO_KINDS, MAX_QUERY_CHARS, UNTRACKED_CODE

# The parser puts it before a pattern. No real argument can hold it.
PATTERN_MARK = "\0"


def whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,12}", text) or not lowest <= int(text) <= highest:
            raise ArgumentTypeError(f"{text} is not a whole number from {lowest} to {highest}")
        return int(text)

    return convert


def number(lowest: float, highest: float) -> Callable[[str], float]:
    def convert(text: str) -> float:
        try:
            if lowest <= float(text) <= highest:
                return float(text)
        except ValueError:
            pass
        raise ArgumentTypeError(f"{text} is not a number from {lowest:g} to {highest:g}")

    return convert


def file_size(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,12})([KMG]?)B?", text.upper())
    size = int(match[1]) * 1024 ** " KMG".index(match[2] or " ") if match else 0
    if not 0 < size <= 1024**3:
        raise ArgumentTypeError(f"{text} is not a size such as 500K or 32M, up to 1G")
    return int(size)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def kinds(text: str) -> list[str]:
    for name in names(text):
        if name not in (*ALSO_KINDS, UNTRACKED_CODE, "all"):
            raise ArgumentTypeError(f"{name} is not one of {', '.join(ALSO_KINDS)}, all")
    return list(ALSO_KINDS) if "all" in names(text) else names(text)


def header_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", text):
        raise ArgumentTypeError("give only the header's name, such as api-key")
    return text


def pattern(text: str) -> str:
    text = text.removeprefix(PATTERN_MARK)
    if len(text) > MAX_QUERY_CHARS:
        raise ArgumentTypeError(f"it is over {MAX_QUERY_CHARS:,} characters")
    return text


def excluded_folder(glob: str) -> str:
    return f"!{glob.rstrip('/')}/"


def type_definition(text: str) -> str:
    if not re.fullmatch(r"[\w+-]+:(?!include:)[^!].*", text):
        raise ArgumentTypeError(f"{text} is not a name and a glob, such as cobol:*.src")
    return text


def encoding(text: str) -> str:
    if text.lower() == "auto":
        return ""
    try:
        b"text".decode(text, "replace")
    except (LookupError, ValueError):
        raise ArgumentTypeError(
            f"{text} is no encoding, such as gbk or windows-1252 (for a pattern, use -e)"
        ) from None
    return codecs.lookup(text).name


def folder(text: str) -> str:
    return os.path.abspath(os.path.expanduser(text)) if text else ""
