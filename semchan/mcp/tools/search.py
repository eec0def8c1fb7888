"""The tool semchan_search."""

from collections.abc import Sequence
from itertools import islice
from typing import Literal

from semchan.errors import UsageError
from semchan.matching.hits import Hit, cut_to_a_piece
from semchan.matching.patterns import names_line_feed
from semchan.matching.request import MatchRequest, Without
from semchan.mcp.service import Revisions
from semchan.mcp.tools.arguments import Argument, choice, integer, text, texts
from semchan.mcp.tools.base import Outcome, ToolCall
from semchan.mcp.tools.filters import MAX_TOP_K
from semchan.mcp.tools.hits import FindsHits
from semchan.mcp.tools.locating import Located, around_hit, around_matches
from semchan.search.request import MOST_TERMS, Question, checked_terms, checked_text
from semchan.settings import MAX_LISTED_LINES, MODES, Mode

_MOST_QUERIES, _MOST_READ, _MOST_CONTEXT, _RUNNERS_UP = 8, 5, 50, 5


class SearchTool(FindsHits):
    tool_name, title = "semchan_search", "Search code by meaning"
    description = (
        "Find code by what it does. Give `query`, the question or bug report in your own words, "
        "and always `terms`, your guess at the code's words, as in query 'wait longer after each "
        "failure', terms ['backoff', 'jitter', 'retry_after', 'attempt', 'sleep']. A wrong one is "
        "cheap. Returns ranked definitions with one line each; `read` adds the first ones' code. "
        "`regex` alone is grep. Sees your latest edits."
    )
    one_of = ("query", "queries", "regex", "diff")

    query = text("What the code does, in English; or an identifier.")
    queries = texts("Several phrasings of one question.", _MOST_QUERIES)
    terms = texts("About ten words or identifiers that the code probably contains.", MOST_TERMS)
    read = integer(
        "Also return the code of the first N hits; 1 is mostly enough.", 0, 0, maximum=_MOST_READ
    )
    context = integer("Lines around each match of regex.", 0, 0, maximum=_MOST_CONTEXT)
    mode: Argument[Mode | Literal["fast", "deep"]] = choice(
        "fast skips rescoring; deep rescores more.", (*MODES, "fast", "deep")
    )

    def run(self, context: ToolCall) -> Outcome:
        phrasings = [each for each in dict.fromkeys((self.query, *self.queries)) if each.strip()]
        if self.regex and not phrasings:
            return self._list(context)
        if self.diff and not phrasings:
            return self._changed(context)
        questions = [Question(checked_text(each), terms=self.guessed) for each in phrasings or [""]]
        match mode := self.mode:
            case "fast" | "deep":
                return self.ranked(context, questions, effort=mode)
            case _:
                return self.ranked(context, questions, mode)

    def default_top(self, context: ToolCall) -> int:
        is_brief = self.read and context.is_plain and not self.regex
        return self.read + _RUNNERS_UP if is_brief else super().default_top(context)

    @property
    def guessed(self) -> tuple[str, ...]:
        return checked_terms([each for each in self.terms if each.strip()])

    def to_read(
        self, context: ToolCall, hits: Sequence[Hit], revisions: Revisions
    ) -> tuple[list[Located], int]:
        first = [around_hit(context, h, revisions.searched(h.path)) for h in hits[: self.read]]
        if not (self.context and self.regex):
            return first, len(first)
        return [*first, *around_matches(context, hits[self.read :], self.context, revisions)], len(
            hits
        )

    def _changed(self, context: ToolCall) -> Outcome:
        """The definitions that the diff touches, each by its first line."""
        filters = self.filters(context.service)
        request = MatchRequest((r"\S",), filters, MAX_LISTED_LINES, Without(self.guards))
        answer, firsts = context.service.matches(request, context.call), dict[object, Hit]()
        for hit in answer.hits:
            first = hit._replace(line=hit.start_line, matches=())
            firsts.setdefault((hit.path, hit.symbol or hit.start_line), first)
        end = self.offset + (self.top_k or MAX_TOP_K)
        hits = list(firsts.values())[self.offset : end]
        answer = answer._replace(query=self.diff, hits=hits, more=len(firsts) > end, total=None)
        return self.present(context, answer, context.service.revisions(filters))

    def _list(self, context: ToolCall) -> Outcome:
        if names_line_feed(self.regex):
            raise UsageError("a regex alone matches one line at a time; add a query to allow \\n")
        end = self.offset + (self.top_k or MAX_TOP_K)
        request = MatchRequest(
            (self.regex,), self.filters(context.service), end, Without(self.guards)
        )
        answer = context.service.matches(request, context.call)
        lines = (
            Hit(hit.path, match.line, [match.text], match.line, hit.symbol, matches=[match])
            for hit in answer.hits
            for match in hit.matches
        )
        hits = list(map(cut_to_a_piece, islice(lines, self.offset, end)))
        answer = answer._replace(hits=hits, more=(answer.total or 0) > end)
        return self.present(context, answer, context.service.revisions(request.filters))
