"""Choose the passages to show for one query's ranked chunks, reading their files as needed."""

import sys
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import attrgetter

from semchan.embed.builtin import builtin_embedder
from semchan.index.rows import Row
from semchan.matching.guards import Dropped, Guards
from semchan.matching.hits import Hit, cut_to_a_piece, hit_of, with_context
from semchan.matching.passages import Passage, clipped, ranked_passages
from semchan.matching.scanning import NO_MATCHES, FileMatches, located
from semchan.notes import Note
from semchan.search import grouping, narrowing
from semchan.search.candidates import Candidate, FileFacts
from semchan.search.grouping import Choice
from semchan.search.key_line import key_line
from semchan.search.narrowing import Fit
from semchan.search.query import ParsedQuery
from semchan.search.request import Example, Query, SearchRequest
from semchan.text.lines import between
from semchan.workspace.documents import Documents

# Further down a list of matches, nobody needs the best order within a chunk or the best key line.
_CAREFULLY_RANKED = 200


class Chooser(ABC):
    """Chooses the hits of one answer. It remembers which lines it has given out."""

    def __init__(
        self, query: Query, parsed: ParsedQuery, request: SearchRequest, documents: Documents
    ) -> None:
        self._query = query
        self._parsed = parsed
        self._request = request
        self._documents = documents
        self._matches: dict[str, FileMatches] = {}
        self._taken: defaultdict[str, set[int]] = defaultdict(set)
        # No example's own lines answer another example of the same change.
        self._origins = [q.origin for q in request.queries if isinstance(q, Example) and q.origin]
        for path, first, last in self._origins:
            self._taken[path].update(range(first, last + 1))
        self.total: int | None = None
        """How many lines match, if there is a regular expression."""

    def notes(self) -> list[Note]:
        return []

    @abstractmethod
    def choose(self, ranked: Sequence[Candidate], count: int, is_exhausted: bool) -> list[Choice]:
        """Choose up to `count` passages, best first.

        `is_exhausted` says that the index has no further candidates.
        """

    def hits(self, choices: Sequence[Choice]) -> list[Hit]:
        hits = {}
        # In order of path, so that each file is read once.
        for rank, choice in sorted(enumerate(choices), key=lambda pair: pair[1].path):
            hits[rank] = self._hit(choice, is_careful=rank < _CAREFULLY_RANKED)
        return [hits[rank] for rank in range(len(choices))]

    def _hit(self, choice: Choice, is_careful: bool) -> Hit:
        best, passage, score, rescoring = choice
        document, (before, after, _) = self._documents.get(choice.path), self._request.context
        matched = between(self._matches.get(choice.path, NO_MATCHES).lines, *passage[:2])
        if matched and not is_careful:
            line = matched[0]
        else:
            line = key_line(choice, document, matched, self._parsed, self._closeness)
        if self._request.redact:
            document = document.redacted
        shares = best.shares() | {"repeat": score - (rescoring or 0.0) - best.score}
        hit = hit_of(choice.path, document, passage, line, matched)._replace(
            score=round(score, 4),
            distance=round(best.distance, 4),
            shares=shares if rescoring is None else shares | {"rescoring": rescoring},
            stale=choice.path in self._documents.stale,
        )
        if passage.definition and line < passage.definition.start_line and not matched:
            hit = hit._replace(symbol=document.symbol_at(passage.definition.start_line))
        return with_context(hit, document, passage.start_line - before, passage.end_line + after)

    def _fits(self, snippet: Choice, passages: Sequence[Passage]) -> list[Fit]:
        document = self._documents.get(snippet.path)
        return narrowing.fits(document, passages, self._parsed, self._closeness)

    def _take(self, choice: Choice, passage: Passage) -> Choice:
        if self._request.context.whole_definition:
            passage = passage.whole()
        self._taken[choice.path].update(passage.numbers)
        return choice._replace(passage=passage)

    def _closeness(self, texts: Sequence[str]) -> list[float]:
        # Always the built-in model: an endpoint would charge for every line.
        return list((builtin_embedder().embed_code(texts) @ self._parsed.meaning).tolist())


class SnippetChooser(Chooser):
    """Chooses the definitions in each snippet that fit the query best."""

    def __init__(
        self, query: Query, parsed: ParsedQuery, request: SearchRequest, documents: Documents
    ) -> None:
        super().__init__(query, parsed, request, documents)
        self._guards = Guards(request.without)
        self._dropped: Dropped = Counter()

    def notes(self) -> list[Note]:
        return self._guards.notes(self._dropped, "hit")

    def choose(self, ranked: Sequence[Candidate], count: int, is_exhausted: bool) -> list[Choice]:
        diff, paths = self._documents.diff, sorted({chunk.path for chunk in ranked})
        self._guards.read((path, self._documents.get(path)) for path in paths)

        def fitting(snippet: Choice) -> list[Choice]:
            passages = narrowing.split_snippet(snippet, self._documents.get(snippet.path))
            if diff:
                passages = clipped(passages, diff.of(snippet.path).touched)
            # --without and --diff judge each definition alone.
            is_apart = self._request.without.patterns or diff
            choose = narrowing.good_apart if is_apart else narrowing.good_together
            return choose(snippet, passages, self._fits(snippet, passages))

        def settle(choice: Choice) -> Choice | None:
            passage = narrowing.widened(
                self._documents.get(choice.path), choice.passage, self._taken[choice.path]
            )
            if passage is None:
                return None
            numbers = list(passage.numbers)
            if self._documents.touched_among(choice.path, numbers) != numbers:
                passage = choice.passage
            if self._guards.drops(choice.path, passage, self._dropped):
                return None
            return self._take(choice, passage)

        return narrowing.best_choices(
            grouping.merge(grouping.without_copies(ranked, self._content_of)),
            fitting,
            settle,
            count,
        )

    def _hit(self, choice: Choice, is_careful: bool) -> Hit:
        document = self._documents.get(choice.path)
        functions = narrowing.functions_in(choice, document)
        # An example is compared by its code. A name in it may be only a patch's context.
        may_rename = len(functions) > 1 and not isinstance(self._query, Example)
        if may_rename and choice.passage.definition in (f.definition for f in functions):
            best = narrowing.best_named(document, functions, self._parsed, self._closeness)
            choice = choice._replace(passage=choice.passage._replace(definition=best.definition))
        hit = super()._hit(choice, is_careful)
        shown = document.redacted if self._request.redact else document
        lines = (
            max(each.start_line, each.definition.line) for each in functions if each.definition
        )
        others = {n: shown.symbol_at(n) for n in lines if n <= hit.end_line}
        others = {n: symbol for n, symbol in others.items() if symbol != hit.symbol}
        return hit._replace(others=others, copies=self._copies_of(hit.path))

    def _content_of(self, path: str) -> str:
        # A copy of an example is its closest variant, so the example's file stands alone.
        is_origin = any(path == origin.path for origin in self._origins)
        return path if is_origin else self._documents.scope.content_id(path)

    def _copies_of(self, path: str) -> list[str]:
        content = self._content_of(path)
        return [
            other
            for other in self._documents.scope.copies_of(path)
            if self._content_of(other) == content
        ]


class MatchChooser(Chooser):
    """Chooses the passages around matching lines.

    Each is ranked by the best chunk that has one of those lines.
    """

    def __init__(
        self,
        query: Query,
        parsed: ParsedQuery,
        request: SearchRequest,
        documents: Documents,
        matches: dict[str, FileMatches],
        reach: int,
    ) -> None:
        super().__init__(query, parsed, request, documents)
        self._matches = dict(matches)
        for path in self._taken.keys() & matches.keys():  # an example's own lines
            lines, columns = matches[path]
            self._matches[path] = FileMatches(
                [n for n in lines if n not in self._taken[path]], columns
            )
        self._reach = reach
        self._offered = 0
        self._unchosen: dict[str, list[Passage]] = {}
        self.total = sum(len(found.lines) for found in self._matches.values())

    def choose(self, ranked: Sequence[Candidate], count: int, is_exhausted: bool) -> list[Choice]:
        snippets = grouping.unmerged(ranked)
        if is_exhausted and self._request.max_distance is None:
            # Blank lines lie in no chunk, yet a pattern may match them.
            snippets += map(_whole_file, self._matches)
        return narrowing.best_choices(snippets, self._matching, self._settle, count)

    def hits(self, choices: Sequence[Choice]) -> list[Hit]:
        hits = located(super().hits(choices), self._query.patterns, self._matches)
        return list(map(cut_to_a_piece, hits))

    def _matching(self, snippet: Choice) -> list[Choice]:
        path = snippet.path
        lines = self._matches[path].lines
        if path not in self._unchosen:
            document = self._documents.get(path)
            self._unchosen[path] = ranked_passages(
                document, between(lines, 1, len(document.lines)), self._reach
            )
        unchosen = self._unchosen[path]
        inside = between(lines, *snippet.passage[:2])
        if not inside:
            return []
        first = bisect_left(unchosen, inside[0], key=attrgetter("end_line"))
        last = bisect_right(unchosen, inside[-1], key=attrgetter("start_line"))
        passages, unchosen[first:last] = unchosen[first:last], []
        self._offered += len(passages)
        is_early = self._offered <= _CAREFULLY_RANKED
        fits = self._fits(snippet, passages) if is_early else [Fit(1.0, 1.0)] * len(passages)
        return narrowing.each_apart(snippet, passages, fits)

    def _settle(self, choice: Choice) -> Choice | None:
        matched = between(self._matches[choice.path].lines, *choice.passage[:2])
        return (
            None
            if self._taken[choice.path].issuperset(matched)
            else self._take(choice, choice.passage)
        )


def _whole_file(path: str) -> Choice:
    """A snippet that stands for the lines of a file that no chunk holds."""
    unranked = Candidate(FileFacts(path, path, 1), Row(0, 0, 0, -1, "", "", ""), 1.0, 0.0)
    return Choice(unranked, Passage(1, sys.maxsize, None), 0.0)
