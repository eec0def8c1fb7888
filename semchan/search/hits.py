"""Make hits out of passages: their lines, key line, symbol, matches and context."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from semchan.search.key_line import Closeness, key_line
from semchan.search.matches import listed_passages
from semchan.search.narrowing import Choice, comment_above, passage_lines
from semchan.search.passages import between
from semchan.search.query import ParsedQuery
from semchan.search.request import Context
from semchan.search.results import Hit, Match
from semchan.text.chunks import MAX_CHUNK_CHARS
from semchan.text.document import Document
from semchan.text.lines import Span


def _cut(lines: Sequence[str]) -> tuple[str, ...]:
    return tuple(line[:MAX_CHUNK_CHARS] for line in lines)


def _in_context(hit: Hit, document: Document, first: int, last: int) -> Hit:
    """With the lines from `first` to `last` that are not its own."""
    before = document.lines[max(0, first - 1) : hit.start_line - 1]
    return hit._replace(before=_cut(before), after=_cut(document.lines[hit.end_line : last]))


def key_line_of(
    choice: Choice,
    document: Document,
    matched: Sequence[int],
    query: ParsedQuery,
    closeness: Closeness,
) -> int:
    """One of the `matched` lines if there are any, or else a line of the passage's definition."""
    passage, definition = choice.passage, choice.passage.definition
    own = matched
    if not own:
        top = definition.start_line if definition else passage.start_line
        own = [*range(comment_above(document, top, passage.start_line), top)]
        own += (n for n in passage.numbers if document.section_at(n).definition == definition)
    eligible = [number - passage.start_line for number in own or passage.numbers]
    names = [*choice.snippet.best.row.names.split(), *([definition.name] if definition else [])]
    lines = passage_lines(document, passage)
    return passage.start_line + key_line(lines, eligible, query, names, closeness)


def ranked_hit(
    choice: Choice, document: Document, line: int, matched: Sequence[int], context: Context
) -> Hit:
    (start, end, definition, offset), best = choice.passage, choice.snippet.best
    lines = passage_lines(document, choice.passage)
    shares = best.shares() | {"repeat": choice.score - (choice.rescoring or 0.0) - best.score}
    hit = Hit(
        best.path,
        start,
        lines,
        line,
        document.symbol_at(line if matched or not definition else max(line, definition.start_line)),
        round(choice.score, 4),
        round(best.distance, 4),
        shares if choice.rescoring is None else shares | {"rescoring": choice.rescoring},
        [Match(number, document.lines[number - 1], ()) for number in matched],
        offset,
    )
    return _in_context(hit, document, start - context.before, end + context.after)


def listed_hits(
    path: str, document: Document, matching: Sequence[int], context: Context
) -> list[Hit]:
    """Hits in file order. As in grep, no line is shown twice, not even as context."""
    passages = listed_passages(document, matching, context.whole_definition)
    starts = [*(passage.start_line for passage in passages), len(document.lines) + 1]
    hits, shown = [], 0
    for passage, (start, following) in zip(passages, pairwise(starts), strict=True):
        numbers = between(matching, start, passage.end_line)
        matches = [Match(number, document.lines[number - 1], ()) for number in numbers]
        lines = passage_lines(document, passage)
        hit = Hit(path, start, lines, numbers[0], document.symbol_at(numbers[0]), matches=matches)
        first, shown = (
            max(start - context.before, shown + 1),
            min(hit.end_line + context.after, following - 1),
        )
        hits.append(_in_context(hit, document, first, shown) if any(context[:2]) else hit)
    return hits


def with_spans(hit: Hit, spans: Mapping[str, Sequence[Span]], columns: Mapping[int, int]) -> Hit:
    """`spans` are by a line's text. `columns` give where matches across lines start, by line."""
    matches = [
        Match(line, text, spans[text] or [(columns.get(line, 0), len(text))])
        for line, text, _, _ in hit.matches
    ]
    return hit._replace(matches=matches)
