"""Read a file of the user's own, such as queries or settings, which is no part of a tree."""

import json
import re
import unicodedata
from typing import Any

from semchan.errors import UsageError
from semchan.text.decoding import decode

MAX_INPUT_BYTES = 8 * 1024 * 1024
_TRAILING_COMMA = re.compile(r",\s*[\]}]")


def read_user_file(path: str, most_bytes: int = MAX_INPUT_BYTES) -> str:
    """Read a UTF-8 text file, or raise UsageError. The path "-" is standard input."""
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > most_bytes:
        raise UsageError(f"{path} is over {most_bytes >> 20} MB; split it")
    text, has_bad_bytes, *_ = decode(data)
    if has_bad_bytes or "\0" in text:
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8")
    return text.replace("\r", "\n")


def parse_toml(text: str) -> dict[str, Any]:
    import tomllib  # most commands read no TOML

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"line (\d+), column (\d+)", str(error))
        cause = _cause_at(text, int(place[1]), int(place[2])) if place else ""
        raise UsageError(f"{error}{cause}") from None


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        # Python 3.13 points at a trailing comma, and earlier ones at the bracket after it.
        comma = text.rfind(",", 0, error.pos + 1)
        if comma >= 0 and (after := _TRAILING_COMMA.match(text, comma)) and after.end() > error.pos:
            line = text.count("\n", 0, comma) + 1
            raise UsageError(
                f"line {line} has a comma before a closing bracket; remove it"
            ) from None
        cause = _cause_at(text, error.lineno, error.colno)
        raise UsageError(f"{error.msg} (at {place}){cause}") from None


def _cause_at(text: str, line: int, column: int) -> str:
    """Name a character near a syntax error that only looks plain, as in pasted text."""
    near = text.split("\n")[line - 1][max(0, column - 2) :]
    if odd := re.search("[\u00a0\u00ad\u2000-\u2015\u2018-\u201f\u202f\u2060\u3000\ufeff]", near):
        return f"; that line has a {unicodedata.name(odd[0]).lower()}, so retype it"
    return ""
