"""What semchan_search and semchan_similar share: asking for hits, and presenting them."""

from collections.abc import Sequence

from semchan.matching.hits import Answer, Hit
from semchan.matching.request import Without
from semchan.mcp.excerpts import DEFAULT_BYTES
from semchan.mcp.places import Address, from_uri
from semchan.mcp.protocol import Json
from semchan.mcp.service import Page, Revisions, UnfinishedError
from semchan.mcp.tools.arguments import number, text
from semchan.mcp.tools.base import (
    PAGED,
    RANGE,
    STATE,
    Outcome,
    Tool,
    ToolCall,
    array,
    paged,
    record,
    unfinished_note,
)
from semchan.mcp.tools.filters import FilteredByDiff
from semchan.mcp.tools.listing import PREVIEW_CHARS, ListedLine, fitting, listed, preview
from semchan.mcp.tools.locating import Located
from semchan.mcp.tools.reading import PART, PART_EXTRAS, read_places
from semchan.search.answers import weakness
from semchan.search.highlights import highlights
from semchan.search.request import DEFAULT_TOP, Query, SearchRequest
from semchan.settings import Effort, Mode
from semchan.text.display import plural, some_of, visible

# In compact form the longest previews are cropped until the answer has this much for each hit.
_CHARS_FOR_A_HIT, _CHARS_OF_A_URI = 170, 30
_WIDTHS = range(PREVIEW_CHARS, 23, -4)
_REMOVED_LINES = (
    "removed lines are not searched; semchan_audit with this diff shows those of a topic"
)
_HIT = record(
    RANGE | {"line": "integer", "score": "number", "preview": "string", "uri": "string"},
    symbol="string",
    others=array("string"),
    copies=array("string"),
    matches=array(record({"line": "integer", "preview": "string"})),
)


class FindsHits(FilteredByDiff, Tool):
    outputs = record(
        {"query": "string", "state": STATE, "relaxed": "boolean", **PAGED, "results": array(_HIT)},
        total="integer",
        terms=array("string"),
        next_offset="integer",
        weak="string",
        excerpts=array(record(PART, **PART_EXTRAS)),
    )

    regex = text("Rust syntax. Alone, it lists every matching line; a query ranks the matches.")
    max_distance = number("Cosine cutoff.", 2)

    def ranked(
        self,
        context: ToolCall,
        queries: Sequence[Query],
        mode: Mode = "hybrid",
        effort: Effort = "normal",
    ) -> Outcome:
        patterns = (self.regex,) if self.regex else ()
        request = SearchRequest(
            tuple(query._replace(patterns=patterns) for query in queries),
            self.filters(context.service),
            mode=mode,
            max_distance=self.max_distance,
            without=Without(self.guards),
            effort=effort,
            fuse=len(queries) > 1,
        )
        page = Page(self.offset, self.top_k or self.default_top(context))
        try:
            answer, state = context.service.search(request, page, context.call), "ready"
        except UnfinishedError as how_far:
            answer = Answer(queries[0].label, [], notes=[unfinished_note(how_far)])
            state = "indexing"
        asked = " ".join(query.text for query in queries)
        revisions = context.service.revisions(request.filters)
        return self.present(context, answer, revisions, asked, state)

    def present(
        self,
        context: ToolCall,
        answer: Answer,
        revisions: Revisions,
        asked: str = "",
        state: str = "ready",
    ) -> Outcome:
        """Turn an answer into the tool's text, structure and links.

        Without `asked`, the hits are a list of single lines.
        """
        results = [_result(hit, asked, revisions) for hit in answer.hits]
        del results[fitting(map(_in_full, results)) :]
        hits = answer.hits[: len(results)]
        more = answer.more or len(hits) < len(answer.hits)
        weak = (
            weakness(answer, asked, self.guessed)
            if asked and not self.regex and not self.offset
            else ""
        )
        notes = context.worded(answer.notes, is_in_doubt=bool(weak) or not hits)
        if self.diff:
            notes.append(_REMOVED_LINES)
        places, listed_from = self.to_read(context, hits, revisions)
        parts, code, unread = read_places(context, places, DEFAULT_BYTES, is_listed=True)
        # What is read needs no preview. If any is left unread, all are listed.
        listed_from = 0 if unread or not context.compact else listed_from
        ending, fields = paged(self.offset, len(hits), more, [*notes, *unread])
        if terms := answer._replace(hits=hits).terms:
            fields["terms"] = list(terms)
            if not (context.is_plain and self.guessed):
                ending.insert(0, f"Terms in these hits: {visible(' '.join(terms))}")
        if answer.total is not None:
            fields["total"] = answer.total
            ending.insert(0, f"{plural(answer.total, 'matching line')} in all.")
        if self.offset and not hits and state == "ready":
            ending.insert(0, f"No result is left at offset {self.offset}.")
        if not context.compact:
            lines = [_in_full(each, is_ranked=bool(asked)) for each in results]
        elif asked and listed_from and context.is_plain:  # these are only the runners-up
            lines = [_named(each | {"others": []}, is_plain=True) for each in results[listed_from:]]
        elif asked:
            spent = sum(len(line) + 1 for line in ending)
            lines = _compact(hits[listed_from:], asked, revisions, spent, context.is_plain)
        else:
            rows = (_row(each, revisions) for each in results[listed_from:])
            lines = list(listed(rows, context.is_plain))
        structure = {"query": answer.query, "state": state, "relaxed": answer.relaxed, **fields}
        structure |= {name: value for name, value in (("weak", weak), ("excerpts", parts)) if value}
        body = [*code, *lines] if context.compact else [*lines, *code]
        return Outcome(
            "\n".join([*([f"WEAK: {visible(weak)}"] if weak else []), *body, *ending]),
            structure | {"results": results},
            list(map(_link, results)),
        )

    def default_top(self, context: ToolCall) -> int:
        return DEFAULT_TOP

    @property
    def guessed(self) -> tuple[str, ...]:
        return ()

    def to_read(
        self, context: ToolCall, hits: Sequence[Hit], revisions: Revisions
    ) -> tuple[list[Located], int]:
        """The code to send with the hits, and how many of the first hits it stands for."""
        return [], 0


def _result(hit: Hit, asked: str, revisions: Revisions, width: int = PREVIEW_CHARS) -> Json:
    previews = {match.line: preview(match.text, match.spans, width) for match in hit.matches}
    matches = [{"line": line, "preview": each} for line, each in previews.items()]
    optional = {"matches": matches, "others": list(hit.others.values()), "copies": hit.copies}
    column, revision = (hit.offset or 0) + 1, revisions.searched(hit.path)
    return {
        "path": hit.path,
        "start_line": hit.start_line,
        "end_line": hit.end_line,
        "line": hit.line,
        "symbol": hit.symbol,
        "score": round(hit.score, 2),
        "preview": previews.get(hit.line)
        or preview(hit.key_text, highlights(hit.key_text, asked), width),
        "uri": Address(hit.path, hit.start_line, hit.end_line, column, revision).uri,
    } | {name: value for name, value in optional.items() if value}


def _named(result: Json, is_plain: bool = False) -> str:
    copies = f" (also in {visible(some_of(result['copies']))})" if "copies" in result else ""
    # A neighbour is mostly of the same class.
    names = {symbol.rpartition(".")[2] for symbol in result.get("others", ())}
    others = f", with {visible(some_of(names))}" if names else ""
    address = from_uri(result["uri"]).written(is_plain)
    return f"{address} {visible(result['symbol'])}".rstrip() + others + copies


def _previews(result: Json) -> list[str]:
    return [f"{each['line']}: {each['preview']}" for each in result.get("matches", [result])]


def _in_full(result: Json, is_ranked: bool = True) -> str:
    score = f" {result['score']:.2f}" * is_ranked
    heading = f"{_range(result)}{score} {_named(result)}"
    return "\n ".join([heading, *_previews(result)])


def _compact(
    hits: Sequence[Hit], asked: str, revisions: Revisions, spent: int, is_plain: bool
) -> list[str]:
    previews = sum(len(hit.matches) or 1 for hit in hits)
    room = (_CHARS_FOR_A_HIT - _CHARS_OF_A_URI * is_plain) * max(previews, DEFAULT_TOP) - spent
    for width in _WIDTHS:
        results = [_result(hit, asked, revisions, width) for hit in hits]
        lines = [line for each in results for line in (_named(each, is_plain), *_previews(each))]
        if sum(len(line) + 1 for line in lines) <= room:
            break
    return lines


def _row(result: Json, revisions: Revisions) -> ListedLine:
    path = result["path"]
    return ListedLine(
        path, result["line"], result["symbol"], result["preview"], revisions.searched(path)
    )


def _range(result: Json) -> str:
    return f"{visible(result['path'])}:{result['start_line']}-{result['end_line']}"


def _link(result: Json) -> Json:
    name = _range(result)
    return {"type": "resource_link", "uri": result["uri"], "name": name, "mimeType": "text/plain"}
