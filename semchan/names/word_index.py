"""Which files have a word, and which may declare a name. Both are told from their raw text."""

from array import array
from collections.abc import Mapping
from typing import NamedTuple
from zlib import crc32

from semchan.names.languages import forms_of
from semchan.text.regex_parts import compiled

_WORD_BYTES = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte == ord("_") else ord(" ")
    for byte in range(256)
)


class FileWords(NamedTuple):
    hashes: bytes
    """A 32-bit hash of each distinct word."""
    declared: tuple[str, ...]


def words_of(text: str, language: str) -> FileWords:
    words = set(text.encode(errors="replace").translate(_WORD_BYTES).split())
    return FileWords(array("I", map(crc32, words)).tobytes(), declared_in(text, language))


def declared_in(text: str, language: str) -> tuple[str, ...]:
    """The names that a file may declare for other files."""
    forms = forms_of(language)
    declares = forms.declares if forms else ()
    return tuple({name for form in declares for name in compiled(form).findall(text)})


class WordIndex:
    def __init__(self, files: Mapping[str, FileWords]) -> None:
        import numpy as np  # most requests need no index, and numpy is slow to import

        self._paths = sorted(files)
        hashes = [files[path].hashes for path in self._paths]
        # Each entry is a word's hash in the upper half, and a file's number in the lower.
        self._entries = np.frombuffer(b"".join(hashes), np.uint32).astype(np.uint64)
        self._entries <<= 32
        counts = [len(each) // 4 for each in hashes]
        self._entries |= np.arange(len(hashes), dtype=np.uint32).repeat(counts)
        self._entries.sort()

    def files_with(self, word: str) -> list[str]:
        """The files that have the word, in order, and now and then one whose word hashes alike."""
        first = crc32(word.encode(errors="replace")) << 32
        bounds = array("Q", [first, first + 0xFFFF_FFFF])
        start, end = self._entries.searchsorted(bounds)
        numbers = (self._entries[start:end] & 0xFFFF_FFFF).tolist()
        return [self._paths[number] for number in dict.fromkeys(numbers)]
