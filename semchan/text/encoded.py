"""Find runs of base64 or hexadecimal, whose letters would otherwise be read as words."""

import re

# A line of a PEM file has 64 characters.
_SHORTEST_RUN = 60
# A hash is something that people search for, so up to SHA-512's length it stays a word.
_LONGEST_HASH = 128
_RUN = re.compile(rf"(?<![\w+/-])[\w+/-]{{{_SHORTEST_RUN},}}", re.ASCII)
_RUN_BYTES = bytes(bool(_RUN.match(chr(byte) * _SHORTEST_RUN)) for byte in range(256))
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_HASH = re.compile(rf"[0-9a-fA-F]{{1,{_LONGEST_HASH}}}")


def _unless_encoded(run: re.Match[str]) -> str:
    # Split at its capitals and digits, random text has words of two letters or so.
    sample = run[0][:1000]
    is_random = len(_WORD.findall(sample)) * 3.2 > len(sample) and not _HASH.fullmatch(run[0])
    return " " if is_random or len(run[0]) > 1000 else run[0]


def without_encoded_runs(text: str) -> str:
    # This test is many times faster than the pattern, and nearly all text fails it.
    has_run = b"\1" * _SHORTEST_RUN in text.encode().translate(_RUN_BYTES)
    return _RUN.sub(_unless_encoded, text) if has_run else text
