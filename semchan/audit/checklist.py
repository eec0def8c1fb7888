"""Read a checklist: TOML with topics, or one question a line."""

import os
import re
import tomllib
from collections.abc import Sequence
from typing import Any, NamedTuple

from semchan.errors import UsageError
from semchan.search.request import Question, checked_text
from semchan.settings import MAX_QUERIES
from semchan.source.user_files import read_user_file
from semchan.text.patterns import escaped

BUILT_IN = os.path.join(os.path.dirname(__file__), "checklist.toml")
_KEYS = ("id", "title", "queries", "cwe", "signs")


class Topic(NamedTuple):
    id: str
    title: str
    queries: tuple[str, ...]
    cwe: int | None = None
    signs: tuple[str, ...] = ()
    strict: bool = False

    def as_queries(self) -> list[Question]:
        """The query for the signs, if there are any, comes last."""
        pattern = "|".join(map(_sign_pattern, self.signs))
        by_sign = [Question(" ".join(self.queries), (pattern,))] if self.signs else []
        return [*map(Question, self.queries), *by_sign]


def _sign_pattern(sign: str) -> str:
    """A sign starts where a word does: eval is not in retrieval, but Cipher is in NewCipher."""
    literal = escaped(sign)
    if not re.match(r"[A-Za-z0-9]", sign) or re.match(r"[A-Z][a-z]", sign):
        return literal
    return rf"(?:(?-u:\b)|_){literal}"


def read_checklist(path: str) -> list[Topic]:
    text = read_user_file(path)
    try:
        is_toml = path.lower().endswith(".toml") or re.search(r"^\s*\[\[", text, re.MULTILINE)
        topics = _from_toml(tomllib.loads(text)) if is_toml else _from_lines(text)
        ids = [topic.id for topic in topics]
        if not topics or sum(len(topic.queries) for topic in topics) > MAX_QUERIES:
            raise UsageError(f"a checklist needs from 1 to {MAX_QUERIES:,} questions")
        if len(set(ids)) < len(ids):
            raise UsageError(f"two topics have the id {max(ids, key=ids.count)}; rename one")
    except (tomllib.TOMLDecodeError, UsageError) as error:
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


def _from_toml(document: dict[str, Any]) -> list[Topic]:
    entries = document.get("topic")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise UsageError(f"expected [[topic]] tables with the keys {', '.join(_KEYS)}")
    if unknown := document.keys() - {"topic", "strict"}:
        raise UsageError(f"{min(unknown)} is no key of a checklist; use [[topic]] and strict")
    strict = document.get("strict", False)
    if not isinstance(strict, bool):
        raise UsageError("strict must be true or false")
    return [_topic(entry, number, strict) for number, entry in enumerate(entries, 1)]


def _topic(entry: dict[str, Any], number: int, strict: bool) -> Topic:
    if unknown := entry.keys() - set(_KEYS):
        raise UsageError(f"topic {number} has the key {min(unknown)}; use {', '.join(_KEYS)}")
    queries = entry.get("queries")
    queries = [queries] if isinstance(queries, str) else queries
    if not isinstance(queries, list) or not queries or not all(type(q) is str for q in queries):
        raise UsageError(f'topic {number} needs queries = ["a question", ...]')
    title = entry.get("title") or entry.get("id") or queries[0]
    key = entry.get("id") or _slug(str(title))
    if not isinstance(title, str) or not isinstance(key, str):
        raise UsageError(f"the id and title of topic {number} must be strings")
    cwe = str(entry.get("cwe", "")).upper().removeprefix("CWE-")
    if not re.fullmatch(r"[0-9]{0,6}", cwe):
        raise UsageError(f"the cwe of topic {number} must be a number, such as 89")
    signs = entry.get("signs", [])
    if not isinstance(signs, list) or not all(type(sign) is str and sign for sign in signs):
        raise UsageError(f'the signs of topic {number} must be a list such as ["eval("]')
    texts = tuple(checked_text(query) for query in queries)
    return Topic(key, title, texts, int(cwe) if cwe else None, tuple(signs), strict)
