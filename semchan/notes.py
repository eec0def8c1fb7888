"""What a user must be told beside the results."""

from typing import Literal, NamedTuple

NoteKind = Literal[
    "walked",
    "gap",
    "skipped",
    "encoding",
    "copies",
    "language",
    "chat",
    "stale",
    "relaxed",
    "no-match",
    "guarded",
    "limit",
    "by-name",
    "baseline",
    "server",
]


class Note(NamedTuple):
    kind: NoteKind
    fact: str
    remedy: str = ""
    setting: str | None = None
    """For a remedy that needs the command line: the flag for a server, or empty if none helps."""

    def __str__(self) -> str:
        return f"{self.fact}; {self.remedy}" if self.remedy else self.fact
