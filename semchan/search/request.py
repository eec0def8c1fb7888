"""What a front end asks of a workspace."""

from collections.abc import Container
from typing import Literal, NamedTuple, get_args

from semchan.errors import UsageError
from semchan.settings import MAX_QUERY_CHARS, MAX_RESULTS
from semchan.source.changes import RevisionRange

Mode = Literal["hybrid", "vector", "keyword"]
MODES: tuple[Mode, ...] = get_args(Mode)
DEFAULT_MODE: Mode = "hybrid"
Effort = Literal["fast", "normal", "deep"]
"""What the transformer rescores: nothing, a sentence's first hits, or more hits of any query."""
DEFAULT_TOP = 10


class LineRange(NamedTuple):
    path: str
    start_line: int
    end_line: int


class Question(NamedTuple):
    text: str
    patterns: tuple[str, ...] = ()
    """If given, the hits are the code that matches one of these, and the text only ranks them."""

    @property
    def label(self) -> str:
        return self.text


class Example(NamedTuple):
    """Code to find more of."""

    text: str
    label: str
    origin: LineRange | None = None
    """Left out of the answer."""
    patterns: tuple[str, ...] = ()


Query = Question | Example


class Filters(NamedTuple):
    prefixes: tuple[str, ...] = ()
    globs: tuple[str, ...] = ()
    iglobs: tuple[str, ...] = ()
    glob_base: str = ""
    """The current directory, which globs start from."""
    types: tuple[str, ...] = ()
    types_not: tuple[str, ...] = ()
    changed_since: str | None = None
    diff: RevisionRange | None = None
    """Only the definitions that this touches. Its tip must be the tree that is searched."""
    excluded: Container[str] = ()
    """With a diff, the files of which no version may be shown."""


class Context(NamedTuple):
    """What to show besides a hit's own lines."""

    before: int = 0
    after: int = 0
    whole_definition: bool = False


class SearchRequest(NamedTuple):
    """Ranked hits for each query."""

    queries: tuple[Query, ...]
    filters: Filters = Filters()
    top: int = DEFAULT_TOP
    """0 for all that pass."""
    mode: Mode = DEFAULT_MODE
    max_distance: float | None = None
    relax: bool = True
    without: tuple[str, ...] = ()
    update: bool = True
    context: Context = Context()
    effort: Effort = "normal"
    fuse: bool = False
    """The queries ask for one thing, and get one answer."""


class MatchRequest(NamedTuple):
    """Every line that matches one of the patterns, in file order."""

    patterns: tuple[str, ...]
    filters: Filters = Filters()
    top: int = 0
    without: tuple[str, ...] = ()
    context: Context = Context()


class ReferenceRequest(NamedTuple):
    name: str
    filters: Filters = Filters()
    depth: int = 1
    """1 lists the uses, 2 also the uses of the functions that those lie in, and so on."""
    top: int = MAX_RESULTS
    """How many uses to give. The others are only counted."""
    tests_last: bool = False


def checked_text(text: str) -> str:
    if not text.strip():
        raise UsageError("the query is empty; say what to look for")
    if len(text) > MAX_QUERY_CHARS:
        raise UsageError(f"the query is over {MAX_QUERY_CHARS:,} characters; shorten it")
    return text
