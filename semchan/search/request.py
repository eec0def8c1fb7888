"""What a front end asks for, and what it gets back."""

from typing import Literal, NamedTuple, get_args

from semchan.errors import UsageError
from semchan.settings import MAX_QUERY_CHARS

Mode = Literal["hybrid", "vector", "keyword"]
MODES: tuple[Mode, ...] = get_args(Mode)
DEFAULT_MODE: Mode = "hybrid"


class Place(NamedTuple):
    path: str
    start_line: int
    end_line: int


class Query(NamedTuple):
    text: str
    like: Place | None = None
    """Set when the text is the code at this place, which the answer leaves out."""
    signs: tuple[str, ...] = ()
    """If given, only candidates with one of these literal texts count, and at any distance."""

    @property
    def label(self) -> str:
        return "{}:{}-{}".format(*self.like) if self.like else self.text


class Filters(NamedTuple):
    prefixes: tuple[str, ...] = ()
    globs: tuple[str, ...] = ()
    iglobs: tuple[str, ...] = ()
    glob_base: str = ""
    """The folder that a glob with a slash starts from."""
    types: tuple[str, ...] = ()
    types_not: tuple[str, ...] = ()
    changed_since: str | None = None


class Options(NamedTuple):
    filters: Filters = Filters()
    top: int = 10
    """0 for all that pass."""
    mode: Mode = "hybrid"
    max_distance: float | None = None
    relax: bool = True
    regex: str | None = None
    without: str | None = None
    update: bool = True
    before: int = 0
    after: int = 0


class Hit(NamedTuple):
    path: str
    start_line: int
    lines: list[str]
    line: int
    """The key line: the one closest to the query."""
    score: float
    distance: float
    shares: dict[str, float]
    """What each signal added to the score, or took from it."""
    column: int = -1
    """If the hit is a piece of one over-long line, where in that line it starts."""
    stale: bool = False
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()

    @property
    def end_line(self) -> int:
        return self.start_line + len(self.lines) - 1

    @property
    def key_text(self) -> str:
        return self.lines[self.line - self.start_line]

    def around_key_line(self, count: int) -> list[tuple[int, str]]:
        """Numbered lines; more come after the key line, where a definition's body is."""
        first = max(0, min(self.line - self.start_line - count // 3, len(self.lines) - count))
        return list(enumerate(self.lines[first : first + count], self.start_line + first))


class Answer(NamedTuple):
    query: str
    hits: list[Hit]
    relaxed: bool
    more: bool
    notes: list[str]


def checked_query(text: str) -> Query:
    if not text.strip():
        raise UsageError("the query is empty; say what to look for")
    if len(text) > MAX_QUERY_CHARS:
        raise UsageError(f"the query is over {MAX_QUERY_CHARS:,} characters; shorten it")
    return Query(text)
