"""Take the words from what a chat model wrote, whatever form it chose."""

import re

from semchan.text.words import STOP_WORDS

# Ten are asked for. A model that gives far more is looping.
MOST_GUESSES, _LONGEST_GUESS, _MOST_ANSWER_CHARS = 24, 60, 4000
_THOUGHT = "(?:think|thinking|thought|reasoning)"
# Some templates open the reasoning in the prompt, so that a reply has only its end.
_REASONING_END = re.compile(rf"(?i)[<\[]/{_THOUGHT}[>\]]|<\|channel\|>final<\|message\|>")
_REASONING_START = re.compile(rf"(?i)<{_THOUGHT}>|\[think\]|<\|channel\|>analysis")
_FENCED = re.compile(r"```(?:[\w+#-]*[ \t]*\r?\n)?(.*?)(?:```|\Z)", re.S)
# Colour codes, special tokens, tags, and JSON's keys and escapes.
_MARKUP = re.compile(
    r'\x1b\[[\d;]*[A-Za-z]|<\|\w+\|>|</?\w+>|"[\w -]+"\s*:|\\u[\da-fA-F]{4}|\\[nrt]'
)
_BULLET = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s+")
_LABEL_END = re.compile(r"(?<!:):(?=[\s*]|$)")
_HEAD_END = re.compile(rf"{_LABEL_END.pattern}|\s[-\u2013\u2014]\s|\s\(")
_CALL = re.compile(r"\w\(")
_QUOTED = re.compile(r"`([^`]+)`")
_TERM = re.compile(r"\w+(?:(?:\.|::|-)\w+)*")
_APOLOGY = re.compile(r"(?i)\b(?:sorry|I can(?:not|.t)|unable to)\b")
# Of a sentence's words, at least this share are stop words. A list has hardly any.
_SENTENCE_SHARE = 0.2


def without_reasoning(content: str, is_cut_off: bool) -> str:
    """A reply without its reasoning, of bounded length, and with no half of a word at its end."""
    answer, *unfinished = _REASONING_START.split(_REASONING_END.split(content)[-1], 1)
    if len(answer) > _MOST_ANSWER_CHARS or (is_cut_off and not unfinished):
        answer = re.sub(r"\b\w+\Z", "", answer[:_MOST_ANSWER_CHARS])
    return answer.strip()


def guesses_in(answer: str) -> tuple[str, ...]:
    """The distinct terms in an answer, in the order and the spelling in which they first come."""
    fenced = "\n".join(_FENCED.findall(answer))
    lines = _MARKUP.sub(" ", fenced if fenced.strip() else answer).splitlines()
    items = [line[bullet.end() :] for line in lines if (bullet := _BULLET.match(line))]
    listed = map(_listed_in_item, items) if items else map(_listed_in_line, lines)
    terms = _terms_in(" ".join(listed))
    if not terms and not _APOLOGY.search(answer):
        terms = _terms_in(" ".join(line for line in lines if not line.rstrip().endswith(":")))
    return terms


def _listed_in_item(item: str) -> str:
    """The part of a list item that holds terms.

    An item may be a term and its explanation, or a heading and its terms.
    """
    head, *rest = _HEAD_END.split(item, 1)
    if rest and "," in rest[0] and not _is_sentence(rest[0]):
        return item
    return " ".join(_QUOTED.findall(item)) or head


def _listed_in_line(line: str) -> str:
    """The part of a line that lists terms; empty for a sentence or a heading.

    A list may follow a label, and stand between sentences. Code has no labels.
    """
    if quoted := _QUOTED.findall(line):
        return " ".join(quoted)
    if _CALL.search(line):
        return line
    listed = _LABEL_END.split(line, 1)[-1]
    return "" if _is_sentence(listed) or listed.startswith("#") else listed


def _is_sentence(text: str) -> bool:
    found = _TERM.findall(text.lower())
    if len(found) <= 2 * (text.count(",") + 1):
        return len(found) <= 2 and text.rstrip().endswith("!")
    return sum(word in STOP_WORDS for word in found) >= _SENTENCE_SHARE * len(found)


def _terms_in(text: str) -> tuple[str, ...]:
    distinct: dict[str, str] = {}
    for term in _TERM.findall(text):
        is_word = 1 < len(term) <= _LONGEST_GUESS and any(map(str.isalpha, term))
        if is_word and term.lower() not in STOP_WORDS:
            distinct.setdefault(term.lower(), term)
    return tuple(distinct.values())[:MOST_GUESSES]
