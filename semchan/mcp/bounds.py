"""Which paths a client may ask about. The workspace then decides by each file's kind."""

import os
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import accumulate

from semchan.errors import UnlistedError, UsageError
from semchan.source.paths import is_under
from semchan.source.survey import Survey


@dataclass(frozen=True)
class Bounds:
    root: str
    prefixes: tuple[str, ...]
    """Only files under one of these are searched or read."""

    @property
    def described(self) -> str:
        """The prefixes as text for a message; empty for the whole root."""
        return "" if "" in self.prefixes else ", ".join(self.prefixes)

    def covers(self, path: str) -> bool:
        return any(is_under(path, prefix) for prefix in self.prefixes)

    def relative(self, path: str) -> str:
        """A path made relative to the root. Raises UsageError if it leads outside.

        Only the spelling is looked at, so no link is followed.
        """
        inside = f"{path}/".removeprefix(self.root.rstrip("/") + "/").removeprefix("./")
        if (inside.startswith("/") and path) or ".." in inside.split("/"):
            raise UsageError(f"{path} is refused; give a path inside {self.root}, without ..")
        return inside.rstrip("/")

    def checked(self, path: str) -> str:
        if not self.covers(inside := self.relative(path)):
            raise UnlistedError(
                f"{path} is refused; this server covers only {self.described}, and paths start at "
                f"the repository's root, as in {self.prefixes[0]}/{os.path.basename(inside)}"
            )
        return inside

    def narrowed(self, asked: Sequence[str]) -> tuple[str, ...]:
        """What the server covers of these files and folders, or of everything."""
        return tuple(
            prefix
            for folder in map(self.relative, asked or [""])
            for prefix in [own for own in self.prefixes if is_under(own, folder)]
            or [self.checked(folder)]
        )

    def check_listed(self, asked: Sequence[str], surveys: Mapping[str, Survey]) -> None:
        """Raise UsageError if none of the paths asked for exists.

        A mistyped path would look like absent code. Beside a good one, it only gets a note.
        """
        listed = (folder + path for folder, each in surveys.items() for path in each.paths())
        if set(asked).isdisjoint(self.prefixes) and not any(
            is_under(path, prefix) or is_under(prefix, path) for path in listed for prefix in asked
        ):
            searched = (folder + path for folder, each in surveys.items() for path in each.files)
            raise UsageError(no_such_path(asked[0], filter(self.covers, searched)))


def no_such_path(path: str, files: Iterable[str]) -> str:
    known = {each for file in files for each in accumulate(file.split("/"), "{}/{}".format)}
    endings = sorted(each for each in known if each.endswith(f"/{path}"))
    alike = [each for each in known if each[:1] == path[:1] and each.count("/") == path.count("/")]
    close = endings[:3] or get_close_matches(path, sorted(alike)[:5000], 1, 0.75)
    remedy = f"did you mean {' or '.join(close)}?" if close else "semchan_outline lists a folder"
    if "*" in path:
        remedy = "a pattern belongs in globs"
    return f"no such path: {path} (or git ignores it); {remedy}"


@dataclass(frozen=True)
class Withheld:
    """The files on disk that the server refuses. Their earlier versions are refused too."""

    root: str
    served: Container[str]

    def __contains__(self, path: object) -> bool:
        return path not in self.served and os.path.lexists(f"{self.root}/{path}")
