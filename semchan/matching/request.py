"""What a front end asks of a list of matches. A ranked search shares the parts."""

from typing import NamedTuple

from semchan.workspace.filters import Filters

Patterns = tuple[str, ...]
"""Alternatives: a line matches if any of them does."""


class Without(NamedTuple):
    """The guards whose presence drops a hit."""

    patterns: Patterns = ()
    is_strict: bool = False
    """Whether a match must lie within one line, and outside comments."""


class ContextLines(NamedTuple):
    """What to show besides a hit's own lines."""

    before: int = 0
    after: int = 0
    whole_definition: bool = False


class MatchRequest(NamedTuple):
    """A request for every line that matches one of the patterns, in file order."""

    patterns: Patterns
    filters: Filters = Filters()
    top: int = 0
    without: Without = Without()
    context: ContextLines = ContextLines()
    is_trusted: bool = True
    """Whether the asker may learn what is in skipped files. An MCP client may not."""
