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
    """The flag that a server would need, if the remedy takes the command line; else None.

    It is empty if no flag helps.
    """

    def __str__(self) -> str:
        return f"{self.fact}; {self.remedy}" if self.remedy else self.fact
