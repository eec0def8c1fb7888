"""What a report holds, and how the answers to a topic's phrasings become its places."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from semchan.audit.checklist import Topic
from semchan.embed.identity import ModelIdentity
from semchan.search.as_json import JsonPaths
from semchan.search.results import Answer, Hit
from semchan.source.kinds import is_test
from semchan.text.phrases import plural
from semchan.workspace import Commit

PURPOSE = "These are places to read, not findings."
NO_MATCH = "No good match. That does not show that there is no such code."

# A general checklist asks about much that a repository lacks, and some code is always fairly near.
# So a place for a strict topic must be closer than a search demands, by this factor.
STRICTNESS = 1.3
_SIGN_BONUS = 0.3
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
    commits: Mapping[str, Commit]
    """By each repository's folder, if there are several."""

    @property
    def paths(self) -> JsonPaths:
        return JsonPaths({folder: folder.rstrip("/") or "." for folder in self.commits})

    def facts(self) -> dict[str, str]:
        each = (
            f"{self.paths.repositories[folder]} {_described(c)}"
            for folder, c in self.commits.items()
        )
        skipped = ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.items())
        return {
            "Commit": "; ".join(each) or _described(Commit(self.commit, self.dirty)),
            "Scope": " ".join(self.scope) or "the whole repository",
            "Coverage": f"{plural(self.searched, 'file')} searched; skipped: {skipped or 'none'}",
            "Model": self.model,
            "Version": f"semchan {self.version}",
        }


def _described(commit: Commit) -> str:
    state = " with uncommitted changes (dirty)" if commit.is_dirty else " (clean)"
    return commit.id + state if commit.id else "none"


def places_for(
    topic: Topic, answers: Sequence[Answer], model: ModelIdentity, top: int
) -> list[Hit]:
    """`answers` are those to `topic.as_queries()`."""
    bound = model.unrelated - STRICTNESS * (model.unrelated - model.cutoff)
    weighed = []
    for number, answer in enumerate(answers):
        has_sign = number == len(topic.queries)
        for hit in answer.hits:
            # Scores are relative to each phrasing's best hit; closeness compares across them.
            closeness = max(0.0, 1 - hit.distance / model.unrelated)
            is_close = hit.distance <= bound or not (topic.strict or has_sign)
            if is_close or (has_sign and not is_test(hit.path)):
                weighed.append((hit.score * (closeness + _SIGN_BONUS * has_sign) ** 0.5, hit))
    by_path: dict[str, list[tuple[float, Hit]]] = {}
    for merit, hit in sorted(weighed, key=_best_first):
        in_file = by_path.setdefault(hit.path, [])
        for position, (known, kept) in enumerate(in_file):
            if _overlap(kept, hit):
                in_file[position] = known + _AGREEMENT * merit, kept
                break
        else:
            in_file.append((merit, hit))
    merits = sorted(chain.from_iterable(by_path.values()), key=_best_first)
    return [hit._replace(score=round(min(merit, 1.0), 4)) for merit, hit in merits[: top or None]]


def _best_first(weighed: tuple[float, Hit]) -> tuple[float, str, int]:
    return -weighed[0], weighed[1].path, weighed[1].start_line


def _overlap(a: Hit, b: Hit) -> bool:
    return a.start_line <= b.end_line and b.start_line <= a.end_line


def folder_of(path: str) -> str:
    return "/".join(path.split("/")[:-1][:_FOLDER_DEPTH]) or "."


def busiest_folders(sections: Sequence[Section]) -> list[tuple[str, int]]:
    counts = Counter(folder_of(hit.path) for section in sections for hit in section.places)
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
