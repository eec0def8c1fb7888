"""The tool semchan_search."""

from itertools import islice
from typing import Literal

from semchan.errors import UsageError
from semchan.matching.hits import Hit, cut_to_a_piece
from semchan.matching.patterns import names_line_feed
from semchan.matching.request import MatchRequest, Without
from semchan.mcp.tools.arguments import Argument, choice, text, texts
from semchan.mcp.tools.base import Outcome, ToolCall
from semchan.mcp.tools.filters import MAX_TOP_K
from semchan.mcp.tools.hits import FindsHits
from semchan.search.request import MODES, MOST_TERMS, Mode, Question, checked_terms, checked_text

_MOST_QUERIES = 8


class SearchTool(FindsHits):
    tool_name, title = "semchan_search", "Search code by meaning"
    description = (
        "Find code by what it does. Give `query`, the question in your own words, and always "
        "`terms`, your guess at the code's words, as in query 'wait longer after each failure', "
        "terms ['backoff', 'jitter', 'retry_after', 'attempt', 'sleep']. A wrong one is cheap. "
        "Returns ranked places with their definition's name and one line; read them with "
        "semchan_read_file. `regex` alone is grep, with a total. Sees your latest edits."
    )
    one_of = ("query", "queries", "regex")

    query = text("What the code does, in English; or an identifier.")
    queries = texts("Several phrasings of one question, fused into one answer.", _MOST_QUERIES)
    terms = texts("About ten words or identifiers that the code probably contains.", MOST_TERMS)
    mode: Argument[Mode | Literal["fast", "deep"]] = choice(
        "fast skips rescoring; deep rescores more.", (*MODES, "fast", "deep")
    )

    def run(self, context: ToolCall) -> Outcome:
        phrasings = [each for each in dict.fromkeys((self.query, *self.queries)) if each.strip()]
        if self.regex and not phrasings:
            return self._list(context)
        terms = checked_terms([each for each in self.terms if each.strip()])
        questions = [Question(checked_text(each), terms=terms) for each in phrasings or [""]]
        match mode := self.mode:
            case "fast" | "deep":
                return self.ranked(context, questions, effort=mode)
            case _:
                return self.ranked(context, questions, mode)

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
