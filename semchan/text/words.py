"""What counts as a word, for the model, the full-text index and the ranker alike.

Text is cut into tokens (identifiers), a token into lower-case words, and a word is stemmed
into a term. Stored indexes hold terms, so a change here needs a new index format.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import TypeVar

_Value = TypeVar("_Value")

# Longer tokens are hashes and encoded data. Their start still finds them.
MAX_TOKEN_BYTES = 120
_MEMO_ENTRIES = 125_000

_KEEP_TOKEN_BYTES = bytes(
    byte if byte >= 0x80 or chr(byte).isalnum() or byte == ord("_") else ord(" ")
    for byte in range(256)
)
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED_RUN = f"[{_UNSPACED}]+"  # slow to compile, and seldom needed
_OTHER_WORD = re.compile(r"[^\W\d_]+|\d+")
# In order: URLs, the HTTP of HTTPServer, Server or OAuth, a run of capitals, a number.
_ASCII_WORD = re.compile(
    r"[A-Z]{2,}s(?![a-z])|[A-Z]{2,}(?=[A-Z][a-z])|[A-Z]{0,2}[a-z]+|[A-Z]+|[0-9]+"
)

STOP_WORDS = frozenset(
    """a an the and or but of to in on at by for from with as into is are was were be been being
    am do does did done has have had it its this that these those there their they them he she his
    her we our you your i me my where what which who whom when why how can could would should will
    may might so than then if s t""".split()
)

# Longest first. "-ize" stays as "iz", which keeps authorize apart from author.
_SUFFIXES = (
    ("ification", "ify"), ("ization", "iz"), ("isation", "iz"), ("ifier", "ify"),
    ("ating", ""), ("ation", ""), ("ator", ""), ("ated", ""), ("ment", ""), ("ied", "y"),
    ("ate", ""), ("ing", ""), ("ion", ""), ("er", ""), ("ed", ""), ("ly", ""),
)  # fmt: skip
_ENDINGS = tuple(suffix for suffix, _ in _SUFFIXES)
_VOWEL = re.compile("[aeiouy]")


class Memo(dict[bytes, _Value]):
    """Remembers a function of tokens. A plain lookup is several times faster than lru_cache."""

    def __init__(self, compute: Callable[[bytes], _Value]) -> None:
        self._compute = compute

    def __missing__(self, token: bytes) -> _Value:
        if len(self) >= _MEMO_ENTRIES:
            self.clear()
        value = self[token] = self._compute(token)
        return value


def tokens(text: str) -> list[bytes]:
    """Cut text at everything but letters, digits and underscores."""
    return text.encode("utf-8", "replace").translate(_KEEP_TOKEN_BYTES).split()


def token_words(token: bytes) -> list[str]:
    """Split `parseHTTPHeader` into parse, http and header."""
    if token.isascii():
        return list(map(str.lower, _ASCII_WORD.findall(token[:MAX_TOKEN_BYTES].decode())))
    text = token.decode("utf-8", "ignore")
    found = []
    # Scripts without spaces are matched by overlapping pairs of characters.
    for run in re.findall(_UNSPACED_RUN, text):
        found += ["".join(pair) for pair in pairwise(run)] or [run]
    decomposed = unicodedata.normalize("NFKD", re.sub(_UNSPACED_RUN, " ", text))
    unaccented = "".join(char for char in decomposed if not unicodedata.combining(char))
    for word in _OTHER_WORD.findall(unaccented):
        found += token_words(word.encode()) if word.isascii() else [word.casefold()]
    return found


_WORDS = Memo(token_words)


def words(text: str) -> list[str]:
    return [word for token in tokens(text) for word in _WORDS[token]]


@lru_cache(maxsize=70_000)
def stem(word: str) -> str:
    """Bring validate, validators and validation to one form. Light, and for English only."""
    if len(word) < 4:
        return word
    if word.endswith("ies") and len(word) > 4:
        word = word[:-3] + "y"
    elif word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    for suffix, replacement in _SUFFIXES if word.endswith(_ENDINGS) else ():
        if word.endswith(suffix):
            root = word[: -len(suffix)] + replacement
            if len(root) >= (3 if suffix in ("ing", "ed") else 4) and _VOWEL.search(root):
                doubled = root[-1] == root[-2] and root[-1] in "bgmnpt"
                word = root[:-1] if doubled else root
                break
    return word[:-1] if len(word) > 3 and word.endswith("e") else word


def _token_terms(token: bytes) -> str:
    parts = token_words(token)
    found = list(map(stem, parts))
    if len(parts) > 1 and token.isascii():
        found.append(stem("".join(parts)))
    return " ".join(found)


_TERMS = Memo(_token_terms)


def terms(text: str) -> str:
    """The stems of the text's words, and of each compound token as a whole, space separated."""
    return " ".join(map(_TERMS.__getitem__, tokens(text)))


def singular(noun: str) -> str:
    """The singular of a noun, by the regular rules of English alone."""
    if noun.endswith("ies"):
        return f"{noun[:-3]}y"
    return noun[:-2] if noun.endswith(("sses", "xes", "ches", "shes")) else noun.removesuffix("s")
