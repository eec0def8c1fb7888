"""What a user must be told beside the results."""

from typing import Literal, NamedTuple

NoteKind = Literal[
    "walked",
    "gap",
    "skipped",
    "encoding",
    "copies",
    "language",
    "stale",
    "relaxed",
    "no-match",
    "guarded",
    "limit",
    "by-name",
    "server",
]


class Note(NamedTuple):
    kind: NoteKind
    fact: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.fact}; {self.remedy}" if self.remedy else self.fact
