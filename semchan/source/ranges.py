"""Parse a range of commits, as git spells it."""

import re
from typing import NamedTuple

from semchan.errors import UsageError

# The first dots outside braces, which hold a date or a pattern.
_RANGE = re.compile(r"((?>[@^]\{[^}]*\}|.)*?)(\.\.\.?)(.*)")
_WITH_PARENTS = re.compile(r"(.+)\^(?:(@)|!|-(\d*))")


class RevisionRange(NamedTuple):
    """What --diff compares."""

    base: str
    tip: str | None
    """The newer commit; None for the files that are searched anyway."""
    from_merge_base: bool

    def __str__(self) -> str:
        dots = "..." if self.from_merge_base else ".."
        return self.base if self.tip is None else f"{self.base}{dots}{self.tip}"


def parse_range(text: str) -> RevisionRange:
    """Parse REV, A..B, A...B, REV^!, REV^-N or REV^@. As in git, a side left out is HEAD."""
    if not text.strip("."):
        raise UsageError("a diff needs a commit or a range, such as HEAD~1 or v1.0..v1.1")
    if found := _WITH_PARENTS.fullmatch(text):
        commit, only_parents, number = found.groups()
        parent = f"{commit}^{number or 1}"
        return RevisionRange(parent, None if only_parents else commit, bool(only_parents))
    if found := _RANGE.fullmatch(text):
        base, dots, tip = found.groups()
        if not base.startswith(":/") or _may_be_revision(tip or "HEAD"):
            return RevisionRange(base or "HEAD", tip or "HEAD", dots == "...")
    return RevisionRange(text, None, True)


def _may_be_revision(text: str) -> bool:
    """Tell a revision from the rest of a message, by what git allows in a name."""
    name = re.sub(r"[@^]\{[^}]*\}", "", text)
    return text.startswith(":/") or not re.search(r"[\s:?*\[\\]|\.\.|^[./]|[./]$|^\d{1,3}$", name)
