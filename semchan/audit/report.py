"""What a report holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Mapping, Sequence
from typing import NamedTuple

from semchan.audit.changes import Change, ChangeGroup
from semchan.audit.checklist import Topic
from semchan.audit.places import Chain, Place
from semchan.matching.as_json import JsonPaths
from semchan.notes import Note
from semchan.text.display import cropped, plural, some_of
from semchan.workspace.repository import Commit

PURPOSE = "These are places to read, not findings."
_NO_MATCH = "No good match. That does not show that there is no such code."
_NO_ROUTER = (
    "No router that semchan knows. Routes by convention, or in a chain of ifs, are not listed."
)
_COMMON_GUARDS, _GUARD_CHARS, _DEEPEST_FOLDER = 8, 60, 8
# Fewer places of a dull kind than this are each worth a row.
_FEWEST_FOLDED = 4
_BROWSER_CODE = (
    r"(?:\A|/)(?:static|public|assets|frontend|client|web|ui|www)/.*\.[jt]sx?\Z"
    r"|\.(?:vue|svelte|html)\Z"
)


class TopicReport(NamedTuple):
    topic: Topic
    places: list[Place]
    """All the topic's places, best first."""
    top: int = 0
    more: bool = False
    """Whether a longer report would find more places by meaning."""
    guarded: int = 0
    known: Sequence[Place] = ()
    """The places that the baseline already has."""
    folds: bool = False
    """Whether dull places are only counted, and not shown, as in a review of a diff."""

    @property
    def shown(self) -> list[Place]:
        """The places to print: the first `top` that are not folded.

        A route whose guards have changed is shown however short the report is.
        """
        kept = [place for place, kind in zip(self.places, self._folded_as, strict=True) if not kind]
        cut = kept[self.top :] if self.top else []
        return kept[: self.top or None] + [p for p in cut if p.guards_added or p.guards_removed]

    @property
    def folded(self) -> Counter[str]:
        return Counter(filter(None, self._folded_as))

    @property
    def _folded_as(self) -> list[str]:
        """For each place, why it is only counted, if it is."""
        if not self.folds:
            return [""] * len(self.places)
        kinds, seen = [], set[Hashable]()
        edits = Counter(place.edit for place in self.places)
        for place in self.places:
            is_alike = place.edit and edits[place.edit] >= _FEWEST_FOLDED and not place.entry_point
            kinds.append(
                "like edits" if is_alike and place.edit in seen else _dull_kind(place, self.topic)
            )
            seen.add(place.edit)
        counts = Counter(kinds)
        return [kind if counts[kind] >= _FEWEST_FOLDED - 1 else "" for kind in kinds]

    @property
    def common_guards(self) -> list[tuple[str, int]]:
        """Each guard with the number of routes that have it, commonest first.

        With this, a reader need not know the guards' names.
        """
        routes = (each.entry_point for each in self.places if each.entry_point and not each.removed)
        texts = ({g.text for g in route.guards if not g.is_conditional} for route in routes)
        counts = Counter(text for some in texts for text in some)
        return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))

    @property
    def guard_summary(self) -> str:
        routes = [each.entry_point for each in self.places if each.entry_point]
        if self.guarded or self.folds or not (counts := self.common_guards):
            return ""
        # What nearly every route has is mostly logging, so it must not crowd out the rest.
        few = [pair for pair in counts if pair[1] < 0.9 * len(routes)][:_COMMON_GUARDS]
        many = [pair for pair in counts if pair[1] >= 0.9 * len(routes)][:_COMMON_GUARDS]
        listed = ", ".join(
            f"{cropped(text, _GUARD_CHARS)} on {count:,}" for text, count in many + few
        )
        bare = sum(not route.guards for route in routes)
        return (
            f"Guards: {listed}; none on {bare:,}. --without RE leaves out the routes that have one."
        )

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
        """The counts for a topic's heading, such as "5 of 227; 12 by meaning"."""
        by_meaning = sum(not place.is_match for place in self.places)
        unresolved = sum(not p.entry_point.is_resolved for p in self.places if p.entry_point)
        unreached = sum(place.chains == () for place in self.places)
        parts = {
            f"{by_meaning:,} by meaning"
            if by_meaning < len(self.places)
            else "by meaning": by_meaning,
            f"{unresolved:,} unresolved": unresolved,
            f"{unreached:,} with no chain": unreached,
            **{f"{count:,} {kind} folded": count for kind, count in self.folded.items()},
            f"{self.guarded:,} guarded left out": self.guarded,
            f"{len(self.known):,} known left out": len(self.known),
        }
        count = f"{shown:,} of {len(self.places):,}{' or more' * self.more}"
        return "; ".join([count, *(text for text, number in parts.items() if number)])

    @property
    def why_empty(self) -> str:
        if self.known or self.guarded:
            return "Nothing new." if self.known else "None unguarded."
        return _NO_ROUTER if self.topic.has_route_table and not self.folds else _NO_MATCH


def _dull_kind(place: Place, topic: Topic) -> str:
    if not topic.follows_wrappers or place.risky:
        return ""
    if place.argument == "constant":
        return "constant"
    is_browser = topic.id == "outbound-requests" and re.search(_BROWSER_CODE, place.hit.path)
    return "in browser code" if is_browser else ""


class ChangeCount(NamedTuple):
    total: int
    unmatched: list[Change]
    """The changes that fit no topic."""
    review: list[ChangeGroup]


class Report(NamedTuple):
    """The result of an audit.

    It has no time and no absolute path, so that the same input gives the same bytes.
    """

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
    """Each repository's commit by its folder, if there are several repositories."""
    changes: ChangeCount | None = None

    @property
    def paths(self) -> JsonPaths:
        return JsonPaths({folder: folder.rstrip("/") or "." for folder in self.commits})

    @property
    def filled(self) -> list[TopicReport]:
        """The sections that get a heading. Under a diff, most topics have nothing to say."""
        return [s for s in self.sections if s.places or s.guarded or s.known or not self.changes]

    @property
    def untouched(self) -> str:
        empty = [each.topic.id for each in self.sections if each not in self.filled]
        return f"No place in the diff for: {', '.join(empty)}." if empty else ""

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
            total, unmatched, _ = self.changes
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
        "unresolved": place.entry_point and not place.entry_point.is_resolved,
        f"guard removed: {', '.join(place.guards_removed)}": place.guards_removed,
        f"guard added: {', '.join(place.guards_added)}": place.guards_added,
        "no chain found": place.chains == (),
        f"via {place.via}": place.via,
        f"also in {some_of(place.hit.copies)}": place.hit.copies,
        "secret hidden": place.hit.redacted,
        "stale": place.hit.stale,
    }
    return [text for text, applies in applying.items() if applies]


def route_of(place: Place) -> str:
    """A place's route as text, such as "GET /users -> list_users", as far as it is known."""
    if not (route := place.entry_point):
        return ""
    name = route.handler.name
    return " ".join(filter(None, [route.method, route.path, name and f"-> {name}"]))


def guards_of(place: Place, common: Container[str] = ()) -> list[str]:
    guards = place.entry_point.guards if place.entry_point else ()
    return [g.text + " (conditional)" * g.is_conditional for g in guards if g.text not in common]


def described_chain(chain: Chain) -> str:
    """A chain as one line of text, such as "GET /ping: ping > probe (possible)"."""
    route = " ".join(filter(None, [chain.route.method, chain.route.path]))
    steps = " > ".join(step.symbol or f"{step.path}:{step.line}" for step in chain.steps)
    return f"{route}: {steps}" + " (possible)" * (not chain.is_resolved)


def chain_lines(place: Place, most: int) -> list[str]:
    """A line for each of a place's first `most` chains (0 for all), and a count of the rest."""
    chains = place.chains or ()
    shown = [f"from {described_chain(chain)}" for chain in chains[: most or None]]
    rest = len(chains) - len(shown)
    return [*shown, f"and from {plural(rest, 'more entry point')}"] if rest else shown


def change_remarks(group: ChangeGroup) -> list[str]:
    change, paths = group.first, {each.path for each in group.alike}
    applying = {
        "adds a check": change.checks > 0,
        "drops a check": change.checks < 0,
        "removed": change.is_removed,
        f"and {plural(len(group.alike), 'like edit')}, in {some_of(paths)}": group.alike,
    }
    return [text for text, applies in applying.items() if applies]


def folders_of(sections: Sequence[TopicReport], most: int) -> dict[str, str]:
    """Map each place's file to one of at most `most` folders, or to "" if none covers it.

    Each topic weighs the same, and a folder that has much of the weight is split into its
    subfolders.
    """
    weights: defaultdict[str, float] = defaultdict(float)
    for section in sections:
        for place in section.places:
            weights[place.hit.path] += 1 / len(section.places)
    depths = dict.fromkeys(weights, 1)

    def folder(path: str) -> str:
        return "/".join(path.split("/")[:-1][: depths[path]]) or "."

    for _ in range(_DEEPEST_FOLDER):
        totals: defaultdict[str, float] = defaultdict(float)
        for path, weight in weights.items():
            totals[folder(path)] += weight
        crowded = {
            name for name, total in totals.items() if total > 3 * sum(totals.values()) / most
        }
        if not (
            deeper := [p for p in weights if folder(p) in crowded and depths[p] < p.count("/")]
        ):
            break
        depths |= {path: depths[path] + 1 for path in deeper}
    totals = defaultdict(float)
    for path, weight in weights.items():
        totals[folder(path)] += weight
    kept = set(sorted(totals, key=lambda name: (-totals[name], name))[:most])
    return {path: folder(path) if folder(path) in kept else "" for path in weights}
