"""What an inventory is asked for, and what it answers with."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from semchan.search.request import Filters
from semchan.search.results import Coverage, Hit
from semchan.text.outline import Definition

ArgumentKind = Literal["constant", "variable", "built"]
"""A built argument joins fixed text with a variable."""


class Pattern(NamedTuple):
    regex: str
    types: frozenset[str] = frozenset()
    """Empty for all but `types_not`."""
    types_not: frozenset[str] = frozenset()
    globs: tuple[str, ...] = ()
    unless: str = ""
    file_has: str = ""
    in_comments: bool = True
    is_sign: bool = False
    """Plain text that hints at the topic, so its line need not be a call."""
    risky: bool = False
    method: str = ""
    """For an entry point that is not plain HTTP."""

    def suits(self, type_name: str) -> bool:
        return (not self.types or type_name in self.types) and type_name not in self.types_not


class Subject(NamedTuple):
    """One list to make."""

    patterns: tuple[Pattern, ...]
    phrasings: tuple[str, ...]
    follows_wrappers: bool = False
    lists_entry_points: bool = False
    parameter_words: frozenset[str] = frozenset()
    """A function with a match is a wrapper if a parameter's name ends in one of these."""


class InventoryRequest(NamedTuple):
    subjects: tuple[Subject, ...]
    filters: Filters = Filters()
    without: tuple[str, ...] = ()
    also: frozenset[str] = frozenset()
    """Kinds of file to scan besides those that the settings cover."""
    within: tuple[str, ...] = ()
    """Wrappers and handlers are looked for under these prefixes, whatever the filters."""


class Location(NamedTuple):
    path: str
    definition: Definition


class EntryPoint(NamedTuple):
    """Each string is empty if the text does not give it."""

    method: str
    path: str
    handler: str
    candidates: tuple[str, ...] = ()
    """The names under which the handler may be defined, likeliest first."""
    location: Location | None = None


class Site(NamedTuple):
    hit: Hit
    function: Definition | None = None
    risky: bool = False
    is_sign: bool = False
    in_comment: bool = False
    argument: ArgumentKind | None = None
    via: str = ""
    """The wrapper that it calls, if it is no match itself."""
    entry_point: EntryPoint | None = None
    removed: bool = False
    """Its path and lines are those from before the diff."""
    closeness: float = 0.0
    """To the subject's nearest phrasing, by the built-in model, from -1 to 1."""
    steps_from_entry: int | None = None
    """0 in a handler, and 1 in a function that a handler names."""


class Change(NamedTuple):
    """The edits in one function, or one edit outside any."""

    path: str
    new_lines: frozenset[int]
    old_path: str
    old_lines: frozenset[int]


class Inventory(NamedTuple):
    sites: list[list[Site]]
    """For each subject."""
    guarded: list[int]
    """For each subject, how many sites `without` dropped."""
    removals: list[list[Site]]
    """For each subject, every run of removed lines, whether or not it is close."""
    changes: list[Change]
    types: Mapping[str, str]
    """Of the files that were scanned."""
    generated: set[str]
    """Among the files that have sites."""
    coverage: Coverage
