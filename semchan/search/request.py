"""What a front end asks of a search by meaning."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from semchan.errors import UsageError
from semchan.matching.request import ContextLines, Without
from semchan.settings import DEFAULT_MODE, MAX_QUERY_CHARS, Effort, Mode
from semchan.workspace.filters import Filters

DEFAULT_TOP = 10
# Ten are enough, and each costs the full-text search a posting list.
MOST_TERMS, _LONGEST_TERM = 100, 120


class LineRange(NamedTuple):
    path: str
    start_line: int
    end_line: int


class Question(NamedTuple):
    text: str
    patterns: tuple[str, ...] = ()
    """Regular expressions. If given, the hits match one of them, and the text only ranks those."""
    terms: tuple[str, ...] = ()
    """The asker's guess at the words of the code."""

    @property
    def label(self) -> str:
        return self.text


class Example(NamedTuple):
    """Code to find more of."""

    text: str
    label: str
    origin: LineRange | None = None
    """Where the code comes from. Those lines are left out of the answer."""
    patterns: tuple[str, ...] = ()
    symbol: str = ""
    """The function that a fix has changed."""


Query = Question | Example


class SearchRequest(NamedTuple):
    """A request for ranked hits for each query."""

    queries: tuple[Query, ...]
    filters: Filters = Filters()
    top: int = DEFAULT_TOP
    """The most hits for each query; 0 for all that pass the cutoff."""
    mode: Mode = DEFAULT_MODE
    max_distance: float | None = None
    relax: bool = True
    without: Without = Without()
    update: bool = True
    context: ContextLines = ContextLines()
    effort: Effort = "normal"
    expand: bool = True
    """Whether a chat model or the phrasebook supplies terms when the asker gives none."""
    fuse: bool = False
    """Whether the queries ask for one thing, and so get one answer."""
    is_trusted: bool = True
    """Whether the asker may learn what is in skipped files. An MCP client may not."""
    redact: bool = False
    """Whether the hits hide the values of secrets."""


def checked_text(text: str) -> str:
    if not text.strip():
        raise UsageError("the query is empty; say what to look for")
    if len(text) > MAX_QUERY_CHARS:
        raise UsageError(f"the query is over {MAX_QUERY_CHARS:,} characters; shorten it")
    return text


def checked_terms(given: Sequence[str]) -> tuple[str, ...]:
    """The terms in these texts, which separate them by spaces or commas."""
    listed = dict.fromkeys(re.findall(r"[^\s,]+", " ".join(given)))
    terms = tuple(term for term in listed if re.search(r"[^\W_]", term))
    if given and not terms:
        raise UsageError(
            'the terms are empty; give words that the code may have, as in "jitter backoff"'
        )
    if len(terms) > MOST_TERMS or any(len(term) > _LONGEST_TERM for term in terms):
        limits = f"{MOST_TERMS} words of up to {_LONGEST_TERM} characters"
        raise UsageError(
            f"the terms are too many or too long; give about ten, and at most {limits}"
        )
    return terms
