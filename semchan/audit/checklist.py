"""Read a checklist: TOML with topics, or one question a line."""

import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from semchan.audit import pattern_tables
from semchan.audit.pattern_tables import Pattern, boolean, check_keys, strings
from semchan.errors import UsageError
from semchan.search.request import checked_text
from semchan.settings import MAX_QUERIES, MAX_RESULTS
from semchan.source.user_files import parse_toml, read_user_file
from semchan.text.words import words

BUILT_IN = os.path.join(os.path.dirname(__file__), "checklist.toml")
_TOP_KEYS = ("topic", "strict", "code_only", "patterns_from", "by_meaning", "wrappers")
_KEYS = (
    *("id", "title", "queries", "cwe", "signs", "patterns"),
    *("by_meaning", "wrappers", "parameters", "entry_points"),
)


class Topic(NamedTuple):
    id: str
    title: str
    queries: tuple[str, ...]
    cwe: int | None = None
    signs: tuple[str, ...] = ()
    strict: bool = False
    patterns: tuple[Pattern, ...] = ()
    """The topic's patterns, including one made from its signs."""
    by_meaning: int | None = None
    """The most places that each query adds. None leaves that to the report's length."""
    follows_wrappers: bool = False
    lists_entry_points: bool = False
    parameter_words: frozenset[str] = frozenset()
    """Last words of parameter names that make a function with a match a wrapper."""
    has_route_table: bool = False
    """Whether it has the built-in entry point patterns, and so lists the whole route table too."""


def read_checklist(path: str) -> list[Topic]:
    text = read_user_file(path)
    try:
        is_toml = path.lower().endswith(".toml") or re.search(r"^\s*\[\[", text, re.MULTILINE)
        topics = _from_toml(parse_toml(text), path) if is_toml else _from_lines(text)
        ids = [topic.id for topic in topics]
        if not topics or sum(len(topic.queries) for topic in topics) > MAX_QUERIES:
            raise UsageError(f"a checklist needs from 1 to {MAX_QUERIES:,} questions")
        if len(set(ids)) < len(ids):
            raise UsageError(f"two topics have the id {max(ids, key=ids.count)}; rename one")
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    return topics


def pick(topics: Sequence[Topic], ids: Sequence[str]) -> list[Topic]:
    known = [topic.id for topic in topics]
    if unknown := set(ids) - set(known):
        raise UsageError(f"unknown topic {min(unknown)}; choose from {', '.join(known)}")
    return [topic for topic in topics if not ids or topic.id in ids]


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text.lower()).strip("-")[:60] or "topic"


def _from_lines(text: str) -> list[Topic]:
    topics: dict[str, Topic] = {}
    for number, line in enumerate(dict.fromkeys(map(str.strip, text.split("\n"))), 1):
        if line and not line.startswith("#"):
            key = _slug(line) + f"-{number}" * (_slug(line) in topics)
            topics[key] = Topic(key, line, (checked_text(line),))
    return list(topics.values())


def _from_toml(document: dict[str, Any], path: str) -> list[Topic]:
    entries = document.get("topic")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise UsageError(f"expected [[topic]] tables with the keys {', '.join(_KEYS)}")
    check_keys(document, _TOP_KEYS)
    filed: dict[str, list[Pattern]] = {}
    for name in strings(document, "patterns_from"):
        is_built_in = name == "built-in"
        folder = os.path.join(os.path.dirname(path), name)
        for key, pattern in pattern_tables.read_pattern_files(
            pattern_tables.BUILT_IN_FOLDER if is_built_in else folder
        ):
            if not is_built_in and all(entry.get("id") != key for entry in entries):
                raise UsageError(f"{name} has patterns for {key}, but no topic has that id")
            filed.setdefault(key, []).append(pattern)
    topics = []
    for number, entry in enumerate(entries, 1):
        try:
            check_keys(entry, _KEYS)
            topics.append(_topic(document | entry, filed))
        except UsageError as error:
            raise UsageError(f"topic {number}: {error}") from None
    return topics


def _topic(entry: dict[str, Any], filed: dict[str, list[Pattern]]) -> Topic:
    """Build a topic from its table. `entry` includes the keys that stand above the topics."""
    queries, signs = tuple(map(checked_text, strings(entry, "queries"))), strings(entry, "signs")
    title = entry.get("title") or entry.get("id") or next(iter(queries), "")
    key = entry.get("id") or _slug(str(title))
    if not isinstance(title, str) or not isinstance(key, str):
        raise UsageError("id and title must be strings")
    own = entry.get("patterns", [])
    patterns = list(map(pattern_tables.pattern_of, own if isinstance(own, list) else [own]))
    patterns += filed.get(key, [])
    if not queries and not (patterns and title):
        raise UsageError('it needs queries = ["a question", ...], or an id and patterns')
    cwe = str(entry.get("cwe", "")).upper().removeprefix("CWE-")
    if not re.fullmatch(r"[0-9]{0,6}", cwe):
        raise UsageError("cwe must be a number, such as 89")
    by_meaning = entry.get("by_meaning", 0 if patterns else None)
    if by_meaning is not None and not (type(by_meaning) is int and 0 <= by_meaning <= MAX_RESULTS):
        raise UsageError(f"by_meaning must be a number of places, from 0 to {MAX_RESULTS:,}")
    if signs:
        patterns.append(pattern_tables.pattern_of_signs(signs, boolean(entry, "code_only")))
    lists_entry_points = boolean(entry, "entry_points")
    return Topic(
        key,
        title,
        queries,
        int(cwe) if cwe else None,
        signs,
        boolean(entry, "strict"),
        tuple(patterns),
        by_meaning if queries else 0,
        boolean(entry, "wrappers", default=True) and not lists_entry_points,
        lists_entry_points,
        frozenset(word for name in strings(entry, "parameters") for word in words(name)),
        lists_entry_points and key in filed and "built-in" in strings(entry, "patterns_from"),
    )
