"""Climb from a function to those that call it or pass it on."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, islice
from os.path import commonpath

from semchan.matching.hits import Match
from semchan.names.languages import forms_of, platform_of
from semchan.names.meanings import Defined
from semchan.names.occurrences import Role, Site
from semchan.names.uses import Certainty, Names, Use
from semchan.source.kinds import is_test
from semchan.text.display import plural
from semchan.text.outline import Definition
from semchan.workspace.documents import Documents

# These bound a tree, which could otherwise take in most of a repository.
MOST_CALLERS = 25
MOST_FUNCTIONS = 400
_GUESSES_SHOWN = 3
_FILES_AT_ONCE = 50


@dataclass
class UseLine:
    """One line that has a name, with the callers of its function."""

    path: str
    match: Match
    enclosing: Definition | None
    role: Role
    certainty: Certainty
    name: str
    """The name as it is written here."""
    in_text: bool = False
    """Whether the name is in a comment or a string."""
    means: str = ""
    """What the name stands for here, if that is not what was asked for."""
    is_doubtful: bool = False
    """Whether the use is a guess at a common name, so that its function is not followed."""
    callers: list["UseLine"] = field(default_factory=list)
    omitted_callers: int = 0
    omitted_guesses: int = 0
    """How many of the omitted callers only share a common name with its function."""
    is_repeat: bool = False
    """Whether the callers of its function are shown elsewhere in the tree."""
    is_unfollowed: bool = False

    @property
    def symbol(self) -> str:
        return self.enclosing.symbol if self.enclosing else ""

    @property
    def remarks(self) -> list[str]:
        """The labels to show beside the line, such as "possible". A resolved use has none."""
        applying = {
            "import": self.role == "import",
            "possible": self.certainty == "possible",
            "comment or string": self.in_text,
            "mention": self.role == "mention" and not self.in_text,
            f"means {self.means}": self.means,
            "not followed": self.is_unfollowed,
            "callers shown elsewhere": self.is_repeat,
        }
        return [remark for remark, applies in applying.items() if applies]

    @property
    def omissions(self) -> str:
        """A phrase that counts the callers left out below this line; empty if there are none."""
        others, name = self.omitted_callers - self.omitted_guesses, self.symbol.rpartition(".")[2]
        counts = {
            plural(others, "other"): others,
            f"{self.omitted_guesses:,} possible, by the common name {name}": self.omitted_guesses,
        }
        return ", and ".join(text for text, count in counts.items() if count)


class Callers:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.of = cache(self._find)
        self.likely = cache(lambda function: list(filter(names.is_likely, self.of(function))))

    def function_at(self, path: str, line: int) -> Defined | None:
        function = self.names.project.document(path).function_at(line)
        return Defined(path, function) if function else None

    def called_as(self, function: Defined) -> Defined:
        """The definition whose name calls this function: its class for a constructor, or itself."""
        resolver, (path, definition) = self.names.resolver, function
        is_known = forms_of(self.names.project.types[path])
        is_constructor = is_known and resolver.file(path).is_constructor(definition)
        return (is_constructor and resolver.owner_of(function)) or function

    def _find(self, function: Defined) -> list[Use]:
        """The calls of a function and its uses as a value, in its own language."""
        return list(self._among(function, lambda target: self.names.uses([target])))

    def first(self, function: Defined, count: int) -> list[Use]:
        """The first of a function's uses, reading little more than the files that have them."""

        def uses_of(target: Defined) -> Iterator[Use]:
            paths = tuple(self.names.project.files_with(target.definition.name))
            seen: set[Use] = set()  # an alias is followed from each file that has it
            for start in range(0, len(paths), _FILES_AT_ONCE):
                uses = self.names.uses([target], paths[start : start + _FILES_AT_ONCE])
                yield from (use for use in uses if use not in seen)
                seen.update(uses)

        return list(islice(self._among(function, uses_of), count))

    def _among(
        self, function: Defined, uses_of: Callable[[Defined], Iterable[Use]]
    ) -> Iterator[Use]:
        if not is_named(function.definition):
            return iter(())
        uses = uses_of(function)
        if (owner := self.called_as(function)) != function:
            made = (use for use in uses_of(owner) if use.site.role == "call")
            uses = chain(made, (use for use in uses if use.basis == "resolved"))
        types = self.names.project.types
        platform = platform_of(types[function.path])
        return (
            use
            for use in uses
            if use.site.role != "import" and platform_of(types[use.site.path]) == platform
        )

    def line_of(self, sites: Sequence[Site], certainty: Certainty) -> UseLine:
        """Make the `UseLine` for sites that are all on one line. The first stands for them."""
        path, line, column, name, role = sites[0]
        document = self.names.project.document(path)
        spans = sorted({(each.column, each.column + len(each.name)) for each in sites})
        match = Match(line, document.lines[line - 1], spans).pieces()[0]
        in_text = role == "mention" and document.kind_at(line, column) != "code"
        return UseLine(
            path, match, document.section_at(line).definition, role, certainty, name, in_text
        )

    def lines_of(self, uses: Sequence[Use]) -> list[list[Use]]:
        """Group uses by line, with the surest use first in each group."""
        lines: dict[tuple[str, int], list[Use]] = {}
        for use in sorted(uses, key=_sureness):
            lines.setdefault(use.site[:2], []).append(use)
        return list(lines.values())

    def row(self, uses: Sequence[Use]) -> UseLine:
        first = uses[0]
        row = self.line_of([each.site for each in uses], first.certainty)
        row.is_doubtful = first.basis == "guess" and self.names.is_common(
            first.target.definition.name
        )
        return row

    def add_tree(
        self, rows: Sequence[UseLine], asked: Sequence[Defined], depth: int, shown: Documents
    ) -> bool:
        """Add callers to the rows, level by level, following each function once.

        Returns whether a bound cut the tree short.
        """
        followed, level, was_cut = set(asked), list(rows), False
        for _ in range(depth - 1):
            callees: dict[Defined, UseLine] = {}
            for row in level:
                function = self.function_at(row.path, row.match.line)
                if row.role in ("import", "mention") or row.means or not function:
                    continue
                if row.is_doubtful:
                    row.is_unfollowed = True
                elif function in followed:
                    row.is_repeat = is_named(function.definition)
                elif len(followed) - len(asked) >= MOST_FUNCTIONS:
                    was_cut = True
                else:
                    followed.add(function)
                    callees[function] = row
            level = []
            for function, row in callees.items():
                self._add_callers(row, function, shown)
                was_cut |= row.omitted_callers > 0
                level += row.callers
        return was_cut

    def _add_callers(self, row: UseLine, function: Defined, shown: Documents) -> None:
        def remoteness(uses: list[Use]) -> tuple[bool, bool, int]:
            path = uses[0].site.path
            nearness = len(commonpath([path, function.path]))
            return uses[0].basis == "guess", is_test(path), -nearness

        files = shown.scope.types
        lines = self.lines_of([use for use in self.of(function) if use.site.path in files])
        likely = [uses for uses in lines if self.names.is_likely(uses[0])]
        kept = lines if len(lines) - len(likely) <= _GUESSES_SHOWN else likely
        row.callers = list(map(self.row, sorted(kept, key=remoteness)[:MOST_CALLERS]))
        row.omitted_callers = len(lines) - len(row.callers)
        row.omitted_guesses = len(lines) - len(kept)


def is_named(function: Definition) -> bool:
    """Whether a function has a name of its own.

    An outline names an anonymous function for the call that it is passed to.
    """
    return function.kind != "handler" or re.fullmatch(r"[\w$]+", function.name) is not None


def _sureness(use: Use) -> tuple[bool, bool, bool]:
    return use.site.role == "import", use.basis != "resolved", use.basis == "guess"
