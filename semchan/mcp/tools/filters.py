"""The arguments that narrow a request, which several tools share."""

from semchan.errors import UsageError
from semchan.mcp.places import parse_place
from semchan.mcp.service import Service
from semchan.mcp.tools.arguments import Arguments, integer, text, texts
from semchan.settings import MAX_LISTED_LINES
from semchan.source.kinds import kind_of
from semchan.source.languages import type_named
from semchan.source.ranges import parse_range
from semchan.workspace.filters import Filters, known_types

MAX_TOP_K = 100
SHARED = (
    *("paths", "globs", "iglobs", "types", "exclude_types", "changed", "diff"),
    *("top_k", "offset", "regex", "max_distance"),
)
"""The arguments that semchan_search describes, so that other tools need not."""


class Paged(Arguments):
    offset = integer("Results to skip, for the next page.", 0, 0, maximum=MAX_LISTED_LINES)


class Filtered(Paged):
    top_k = integer("Default 10 hits, or 100 lines of a list.", None, maximum=MAX_TOP_K)
    paths = texts("Only these folders or files.")
    globs = texts("As in ripgrep: *.py, !**/migrations/**")
    iglobs = texts("Globs that ignore case.")
    types = texts("Languages, such as py, ts or go; or test.")
    exclude_types = texts("Types to leave out, such as test.")
    changed = text("Only files changed since this commit; HEAD for uncommitted work.", "HEAD")

    def filters(self, service: Service) -> Filters:
        known = known_types(service.added_types)
        for name in (*self.types, *self.exclude_types):
            if type_named(name) not in known:
                holder = kind_of(f"file.{name.lstrip('*.')}").type
                hint = f"such files are of type {holder}; " if holder in known else ""
                raise UsageError(f"unknown type {name}; {hint}valid: {' '.join(sorted(known))}")
        paths = [parse_place(each).path if "://" in each else each for each in self.paths]
        return Filters(
            tuple(paths),
            self.globs,
            self.iglobs,
            types=self.types,
            types_not=self.exclude_types,
            changed_since=self.changed or None,
        )


class FilteredByDiff(Filtered):
    diff = text(
        "Only definitions that a change touches: REV (against the files now) or A..B.", "HEAD"
    )
    without = text("Drop definitions that match this regex, such as a guard's name.")

    @property
    def guards(self) -> tuple[str, ...]:
        return (self.without,) if self.without else ()

    def filters(self, service: Service) -> Filters:
        if self.diff and self.changed:
            raise UsageError("diff narrows what changed selects; give one of them")
        return super().filters(service)._replace(diff=parse_range(self.diff) if self.diff else None)
