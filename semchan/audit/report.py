"""What a report holds, and how the answers to a topic's phrasings become its places."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from semchan.audit.checklist import Topic
from semchan.embed.identity import ModelIdentity
from semchan.search.request import Answer, Hit
from semchan.source.coverage import plural

PURPOSE = "These are places to read, not findings."
NO_MATCH = "No good match. That does not show that there is no such code."

# Nobody rephrases a checklist's question on seeing noise, so a place must be closer than a search
# demands: within this share of the model's cutoff.
STRICTNESS = 0.88
# What a second phrasing adds to a place that it finds too.
_AGREEMENT = 0.15
_FOLDER_DEPTH = 2


class Section(NamedTuple):
    topic: Topic
    places: list[Hit]

    @property
    def heading(self) -> str:
        return self.topic.title + (f" (CWE-{self.topic.cwe})" if self.topic.cwe else "")

    @property
    def wording(self) -> str:
        return " ".join(self.topic.queries)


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
    notes: list[str]
    sections: list[Section]

    def facts(self) -> dict[str, str]:
        state = " with uncommitted changes (dirty)" if self.dirty else " (clean)"
        skipped = ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.items())
        return {
            "Commit": self.commit + state if self.commit else "none",
            "Scope": " ".join(self.scope) or "the whole repository",
            "Coverage": f"{plural(self.searched, 'file')} searched; skipped: {skipped or 'none'}",
            "Model": self.model,
            "Version": f"semchan {self.version}",
        }


def places_for(answers: Sequence[Answer], model: ModelIdentity, top: int) -> list[Hit]:
    bound = STRICTNESS * model.cutoff
    hits = [hit for answer in answers for hit in answer.hits if hit.distance <= bound]
    merits: list[tuple[float, Hit]] = []
    for hit in sorted(hits, key=lambda hit: (-hit.score, hit.path, hit.start_line)):
        for place, (merit, kept) in enumerate(merits):
            if (
                kept.path == hit.path
                and kept.start_line <= hit.end_line
                and hit.start_line <= kept.end_line
            ):
                merits[place] = merit + _AGREEMENT * hit.score, kept
                break
        else:
            # Scores are relative to each phrasing's best hit; closeness compares across them.
            closeness = 1 - hit.distance / model.unrelated
            merits.append((hit.score * closeness**0.5, hit))
    merits.sort(key=lambda pair: -pair[0])
    return [hit._replace(score=round(min(merit, 1.0), 4)) for merit, hit in merits[:top]]


def folder_of(path: str) -> str:
    return "/".join(path.split("/")[:-1][:_FOLDER_DEPTH]) or "."


def busiest_folders(sections: Sequence[Section]) -> list[tuple[str, int]]:
    counts = Counter(folder_of(hit.path) for section in sections for hit in section.places)
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
