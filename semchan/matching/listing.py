"""List every line that matches, in file order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from semchan.errors import UsageError
from semchan.matching import regex
from semchan.matching.corpus import may_match
from semchan.matching.guards import Dropped, Guards
from semchan.matching.hits import Answer, Hit, Results, hit_of, results_of, with_context
from semchan.matching.passages import listed_passages
from semchan.matching.patterns import names_line_feed
from semchan.matching.request import ContextLines, MatchRequest, Patterns, Without
from semchan.matching.scanning import FileMatches, batches, located, scan
from semchan.notes import Note
from semchan.settings import MAX_LISTED_LINES
from semchan.source.coverage import skipped_matches_note
from semchan.source.survey import Skip
from semchan.text.document import Document
from semchan.text.lines import between
from semchan.workspace.documents import Documents
from semchan.workspace.workspace import Workspace

# The skipped files in which a match is looked for, likeliest first, and how much of them.
_SKIPPED_KINDS = ("other", "config", "untracked", "docs", "styles", "vendored")
_MOST_SKIPPED_CHARS = 16_000_000


class Matcher:
    """Finds the lines that match a search, lie in the diff if there is one, and have no guard."""

    def __init__(self, searches: Sequence[Patterns], without: Without, reach: int) -> None:
        """`reach` is how many lines away a guard counts, outside a definition."""
        self._searches = searches
        self._guards = Guards(without)
        self._reach = reach
        self._dropped: dict[Patterns, Dropped] = {patterns: Counter() for patterns in searches}
        self._skipped: dict[Patterns, list[Note]] = {}

    def find(
        self, documents: Documents, across_lines: bool
    ) -> Iterator[tuple[dict[str, Document], list[dict[str, FileMatches]]]]:
        """Each batch of files, with each search's matches in it."""
        for batch in batches(may_match(documents, [*set().union(*self._searches)])):
            results = scan(batch, self._searches, across_lines)
            self._guards.read({path: batch[path] for found in results for path in found}.items())
            for found, dropped in zip(results, self._dropped.values(), strict=True):
                for path, (lines, columns) in list(found.items()):
                    lines = documents.touched_among(path, lines)
                    lines = self._guards.unguarded(path, batch[path], lines, self._reach, dropped)
                    found[path] = FileMatches(lines, columns)
                    if not lines:
                        del found[path]
            yield batch, results

    def look_in_skipped(self, documents: Documents, is_trusted: bool) -> None:
        """Note the skipped files that match, since a total without them can mislead.

        Someone who may not read them learns only counts, of tracked files with secrets hidden.
        """
        kinds = [kind for kind in _SKIPPED_KINDS if is_trusted or kind != "untracked"]
        skips: dict[str, Skip] = {}
        batch: dict[str, Document] = {}
        room = _MOST_SKIPPED_CHARS
        for path, skip, document in documents.skipped(kinds):
            if (room := room - len(document.text)) < 0:
                break
            skips[path], batch[path] = skip, document if is_trusted else document.redacted
        for patterns, found in zip(self._searches, scan(batch, self._searches, False), strict=True):
            if matching := {path: skips[path] for path in found}:
                self._skipped[patterns] = [skipped_matches_note(matching, is_trusted, room < 0)]

    def notes(self, patterns: Patterns) -> list[Note]:
        guarded = self._guards.notes(self._dropped[patterns], "matching line")
        return guarded + self._skipped.get(patterns, [])


def list_matches(workspace: Workspace, request: MatchRequest) -> Results:
    regex.check([*request.patterns, *request.without.patterns])
    if any(map(names_line_feed, request.patterns)):
        raise UsageError("-e matches one line at a time, so \\n never matches; --regex allows it")
    matcher = Matcher([request.patterns], request.without, reach=0)
    hits: list[Hit] = []
    total = 0
    with workspace.open(request.filters) as documents:
        for batch, [found] in matcher.find(documents, across_lines=False):
            listed: list[Hit] = []
            for path, (lines, _) in found.items():
                if not request.top or len(hits) + len(listed) < request.top:
                    room = max(0, MAX_LISTED_LINES - total)
                    listed += _hits(path, batch[path], lines[:room], request.context)
                total += len(lines)
            hits += located(listed, request.patterns, found)
        matcher.look_in_skipped(documents, request.is_trusted)
    hits, notes = hits[: request.top or None], matcher.notes(request.patterns)
    if total > MAX_LISTED_LINES and not request.top:
        fact = f"stopped at the limit of {MAX_LISTED_LINES:,} lines"
        notes.append(Note("limit", fact, "narrow the search"))
    more = total > sum(len(hit.matches) for hit in hits)
    answer = Answer("|".join(request.patterns), hits, more=more, notes=notes, total=total)
    return results_of([answer], documents.coverage)


def _hits(
    path: str, document: Document, matching: Sequence[int], context: ContextLines
) -> Iterator[Hit]:
    """Hits in file order. As in grep, no line is shown twice, not even as context."""
    passages = listed_passages(document, matching, context.whole_definition)
    starts = [*(passage.start_line for passage in passages), len(document.lines) + 1]
    shown = 0
    for passage, (start, following) in zip(passages, pairwise(starts), strict=True):
        numbers = between(matching, start, passage.end_line)
        hit = hit_of(path, document, passage, numbers[0], numbers)
        first = max(start - context.before, shown + 1)
        shown = min(hit.end_line + context.after, following - 1)
        yield with_context(hit, document, first, shown) if any(context[:2]) else hit
