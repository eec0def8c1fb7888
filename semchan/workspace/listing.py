"""List every line that matches, in file order. No index and no model is involved."""

from semchan.errors import UsageError
from semchan.index import regex
from semchan.notes import Note
from semchan.search.hits import listed_hits
from semchan.search.matches import unguarded_lines
from semchan.search.request import MatchRequest
from semchan.search.results import Answer, Hit
from semchan.settings import MAX_LISTED_LINES
from semchan.text.patterns import names_line_feed
from semchan.workspace.scanning import batches, guarded_note, located, scan
from semchan.workspace.scope import Scope


def list_matches(scope: Scope, request: MatchRequest) -> Answer:
    regex.check([*request.patterns, *request.without])
    if any(map(names_line_feed, request.patterns)):
        raise UsageError("-e matches one line at a time, so \\n never matches; --regex allows it")
    hits: list[Hit] = []
    total = guarded = 0
    for batch in batches(scope.documents(matching=request.patterns)):
        [found] = scan(batch, [request.patterns], across_lines=False)
        [guards] = scan({path: batch[path] for path in found}, [request.without])
        listed: list[Hit] = []
        for path, (lines, _) in found.items():
            lines = touched = scope.touched_among(path, lines)
            if path in guards:
                lines = unguarded_lines(batch[path], lines, guards[path].lines, reach=0)
                guarded += len(touched) - len(lines)
            if not request.top or len(hits) + len(listed) < request.top:
                room = max(0, MAX_LISTED_LINES - total)
                listed += listed_hits(path, batch[path], lines[:room], request.context)
            total += len(lines)
        hits += located(listed, request.patterns, found)
    hits = hits[: request.top or None]
    notes = [guarded_note(guarded, "matching line", request.without)] if guarded else []
    if total > MAX_LISTED_LINES and not request.top:
        notes.append(
            Note(
                "limit", f"stopped at the limit of {MAX_LISTED_LINES:,} lines", "narrow the search"
            )
        )
    more = total > sum(len(hit.matches) for hit in hits)
    return Answer("|".join(request.patterns), hits, more=more, notes=notes, total=total)
