"""What a report holds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from semchan.audit.changes import Change
from semchan.audit.checklist import Topic
from semchan.audit.places import Place
from semchan.matching.as_json import JsonPaths
from semchan.notes import Note
from semchan.text.display import plural, some_of
from semchan.workspace.repository import Commit

PURPOSE = "These are places to read, not findings."
_NO_MATCH = "No good match. That does not show that there is no such code."
_FOLDER_DEPTH = 2


class TopicReport(NamedTuple):
    topic: Topic
    places: list[Place]
    """All of them, best first."""
    top: int = 0
    more: bool = False
    """A longer report would find more by meaning."""
    guarded: int = 0
    known: Sequence[Place] = ()
    """Those that the baseline has."""

    @property
    def shown(self) -> list[Place]:
        return self.places[: self.top or None]

    @property
    def heading(self) -> str:
        return self.topic.title + (f" (CWE-{self.topic.cwe})" if self.topic.cwe else "")

    @property
    def wording(self) -> str:
        return " ".join(self.topic.queries)

    @property
    def tally(self) -> str:
        return self.tally_of(len(self.shown))

    def tally_of(self, shown: int) -> str:
        """Such as "5 of 227; 12 by meaning"."""
        by_meaning = sum(not place.is_match for place in self.places)
        parts = {
            f"{by_meaning:,} by meaning"
            if by_meaning < len(self.places)
            else "by meaning": by_meaning,
            f"{self.guarded:,} guarded left out": self.guarded,
            f"{len(self.known):,} known left out": len(self.known),
        }
        count = f"{shown:,} of {len(self.places):,}{' or more' * self.more}"
        return "; ".join([count, *(text for text, number in parts.items() if number)])

    @property
    def why_empty(self) -> str:
        return "Nothing new." if self.known else "None unguarded." if self.guarded else _NO_MATCH


class ChangeCount(NamedTuple):
    total: int
    unmatched: list[Change]
    """Those that fit no topic."""


class Report(NamedTuple):
    """No time and no absolute path, so that the same input gives the same bytes."""

    repository: str
    commit: str | None
    dirty: bool | None
    model: str
    version: str
    scope: list[str]
    searched: int
    skipped: dict[str, int]
    notes: list[Note]
    sections: list[TopicReport]
    commits: Mapping[str, Commit]
    """By each repository's folder, if there are several."""
    changes: ChangeCount | None = None

    @property
    def paths(self) -> JsonPaths:
        return JsonPaths({folder: folder.rstrip("/") or "." for folder in self.commits})

    def facts(self) -> dict[str, str]:
        each = (
            f"{self.paths.repositories[folder]} {_described(c)}"
            for folder, c in self.commits.items()
        )
        skipped = ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.items())
        facts = {
            "Commit": "; ".join(each) or _described(Commit(self.commit, self.dirty)),
            "Scope": " ".join(self.scope) or "the whole repository",
            "Coverage": f"{plural(self.searched, 'file')} searched; skipped: {skipped or 'none'}",
            "Model": self.model,
            "Version": f"semchan {self.version}",
        }
        if self.changes:
            total, unmatched = self.changes
            where = f", in {some_of({each.path for each in unmatched})}" if unmatched else ""
            facts["Changes"] = (
                f"{len(unmatched):,} of {plural(total, 'change')} fit no topic{where}"
            )
        return facts


def _described(commit: Commit) -> str:
    state = " with uncommitted changes (dirty)" if commit.is_dirty else " (clean)"
    return commit.id + state if commit.id else "none"


def remarks(place: Place) -> list[str]:
    """What a reader must know about a place, besides where it is."""
    applying = {
        "removed": place.removed,
        f"via {place.via}": place.via,
        f"also in {some_of(place.hit.copies)}": place.hit.copies,
        "secret hidden": place.hit.redacted,
        "stale": place.hit.stale,
    }
    return [text for text, applies in applying.items() if applies]


def route_of(place: Place) -> str:
    """Such as "GET /users -> list_users", as far as the text gives it."""
    method, path, handler, *_ = place.entry_point or ("", "", "")
    return " ".join(filter(None, [method, path, handler and f"-> {handler}"]))


def folder_of(path: str) -> str:
    return "/".join(path.split("/")[:-1][:_FOLDER_DEPTH]) or "."


def busiest_folders(sections: Sequence[TopicReport]) -> list[tuple[str, int]]:
    counts = Counter(folder_of(each.hit.path) for section in sections for each in section.places)
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
