"""Read patterns from TOML: those in a checklist, and the files that hold a language's."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from semchan.errors import UsageError
from semchan.matching.patterns import ascii_only, escaped
from semchan.source.languages import CONFIG, TYPES, type_named
from semchan.source.user_files import parse_toml, read_user_file

BUILT_IN_FOLDER = os.path.join(os.path.dirname(__file__), "patterns")
# The examples are for readers, and for the test of the built-in files.
_EXAMPLE_KEYS = ("example", "counterexample")
_TEXT_KEYS = ("regex", "unless", "file_has", "method", "example_path")
_KEYS = (*_TEXT_KEYS, *_EXAMPLE_KEYS, "types", "globs", "risky", "hard_coded")


class Pattern(NamedTuple):
    regex: str
    types: frozenset[str] = frozenset()
    """The file types that it applies to; empty for all but `types_not`."""
    types_not: frozenset[str] = frozenset()
    globs: tuple[str, ...] = ()
    unless: str = ""
    file_has: str = ""
    in_comments: bool = True
    is_sign: bool = False
    """Whether it is plain text that only hints at the topic, so its line need not be a call."""
    risky: bool = False
    method: str = ""
    """The method to show for an entry point that is not plain HTTP."""
    hard_coded: bool = False
    """Whether it matches the secrets that are written into code, and has no regex."""

    def suits(self, type_name: str) -> bool:
        return (not self.types or type_name in self.types) and type_name not in self.types_not


def strings(table: dict[str, Any], key: str) -> tuple[str, ...]:
    """The list of strings under a key. A single string stands for a list of one."""
    given = table.get(key, [])
    listed = [given] if isinstance(given, str) else given
    if not isinstance(listed, list) or not all(type(each) is str and each for each in listed):
        raise UsageError(f"{key} must be a list of strings that are not empty")
    return tuple(listed)


def boolean(table: dict[str, Any], key: str, default: bool = False) -> bool:
    given = table.get(key, default)
    if not isinstance(given, bool):
        raise UsageError(f"{key} must be true or false")
    return given


def check_keys(table: dict[str, Any], keys: Sequence[str]) -> None:
    if unknown := table.keys() - set(keys):
        raise UsageError(f"{min(unknown)} is no key here; use {', '.join(keys)}")


def pattern_of(entry: Any, default_types: Sequence[str] = ()) -> Pattern:
    table = entry if isinstance(entry, dict) else {"regex": entry}
    check_keys(table, _KEYS)
    is_text = all(type(table.get(key, "")) is str for key in _TEXT_KEYS)
    if not is_text or bool(table.get("regex")) == boolean(table, "hard_coded"):
        raise UsageError("""a pattern is a string, or a table such as { regex = 'eval\\(' }""")
    types = frozenset(
        map(type_named, strings(table, "types") if "types" in table else default_types)
    )
    if unknown := types - TYPES.keys():
        raise UsageError(f"unknown file type {min(unknown)}; --type-list has them, or use globs")
    return Pattern(
        table.get("regex", ""),
        types,
        globs=strings(table, "globs"),
        unless=table.get("unless", ""),
        file_has=table.get("file_has", ""),
        risky=boolean(table, "risky"),
        method=table.get("method", ""),
        hard_coded=boolean(table, "hard_coded"),
    )


def pattern_of_signs(signs: Sequence[str], code_only: bool) -> Pattern:
    pattern = Pattern("|".join(map(_sign_regex, signs)), is_sign=True)
    return (
        pattern._replace(types_not=frozenset(CONFIG), in_comments=False) if code_only else pattern
    )


def _sign_regex(sign: str) -> str:
    """A regular expression that finds a sign where a word starts.

    So eval is not in retrieval, but Cipher is in NewCipher.
    """
    literal = escaped(sign)
    if not re.match(r"[A-Za-z0-9]", sign) or re.match(r"[A-Z][a-z]", sign):
        return literal
    return rf"(?:(?-u:\b)|_){literal}"


def read_pattern_files(folder: str) -> Iterator[tuple[str, Pattern]]:
    """Read a folder's TOML files, and yield each pattern with its topic's id."""
    try:
        names = sorted(name for name in os.listdir(folder) if name.endswith(".toml"))
    except OSError as error:
        raise UsageError(f"cannot read the patterns in {folder}: {error.strerror}") from None
    for name in names:
        text = read_user_file(os.path.join(folder, name))
        try:
            yield from _patterns_in(parse_toml(text))
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from None


def _patterns_in(document: dict[str, Any]) -> Iterator[tuple[str, Pattern]]:
    types = strings(document, "types")
    for topic, entries in document.items():
        if topic == "types":
            continue
        if not isinstance(entries, list):
            raise UsageError(f"write [[{topic}]] above each of that topic's patterns")
        for entry in entries:
            pattern = pattern_of(entry, types)
            yield (
                topic,
                pattern._replace(
                    regex=ascii_only(pattern.regex),
                    unless=ascii_only(pattern.unless),
                    file_has=ascii_only(pattern.file_has),
                    in_comments=False,
                ),
            )
