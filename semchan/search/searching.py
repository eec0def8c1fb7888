"""Take each query of a request through the stages of a search."""

from collections.abc import Iterator, Sequence
from functools import cache

from semchan.embed.base import Vectors, normalise
from semchan.embed.builtin import builtin_embedder
from semchan.embed.identity import BUILT_IN
from semchan.errors import EmbedError
from semchan.index.progress import Progress
from semchan.index.store import StoreQuery
from semchan.matching import regex
from semchan.matching.hits import Answer, Results, results_of
from semchan.matching.listing import Matcher
from semchan.matching.passages import passage_lines
from semchan.matching.request import Patterns
from semchan.matching.scanning import FileMatches
from semchan.notes import Note
from semchan.search import concepts, rescoring
from semchan.search.answers import fused
from semchan.search.candidates import Candidates, nearest_file
from semchan.search.choosing import Chooser, MatchChooser, SnippetChooser
from semchan.search.concepts import concept_of
from semchan.search.cutoff import apply_cutoff
from semchan.search.grouping import Choice
from semchan.search.query import ParsedQuery, is_foreign, parse_query
from semchan.search.ranking import rank
from semchan.search.request import Example, Mode, Query, Question, SearchRequest
from semchan.search.rescoring import Rescorer
from semchan.search.retrieval import Retriever
from semchan.settings import MAX_RESULTS
from semchan.workspace.documents import Documents
from semchan.workspace.workspace import Workspace

# Candidates from each of the two searches: by vector, and by words.
POOL = 100
# Three chunks can merge into one snippet, so this still yields MAX_RESULTS.
MAX_POOL = 3 * MAX_RESULTS
_ROWS_AT_ONCE = 10_000


def search(workspace: Workspace, request: SearchRequest) -> Results:
    # Patterns are checked before any indexing, so that a slip does not cost a long run.
    patterns = {pattern for query in request.queries for pattern in query.patterns}
    regex.check([*patterns, *request.without.patterns])
    try:
        return _search(workspace, request)
    except EmbedError as error:
        if request.mode != "keyword" or workspace.settings.endpoint is None:
            raise
        workspace.observer.notify(f"{error}; meanwhile, words are found in an index of their own")
        return _search(workspace.without_endpoint(), request)


def _search(workspace: Workspace, request: SearchRequest) -> Results:
    rescorer = workspace.caches.kept(Rescorer, workspace.settings, workspace.observer.notify)

    def answer_all(documents: Documents) -> list[Answer]:
        answers, count = [], len(request.queries)
        for answer in _Searcher(request, documents, rescorer).answers():
            answers.append(answer)
            if count > 1:
                workspace.observer.progress(Progress(len(answers), count, "searching", "queries"))
        return [fused(answers, request.top)] if request.fuse else answers

    return results_of(*workspace.with_indexes(request.filters, request.update, answer_all))


class _Searcher:
    def __init__(self, request: SearchRequest, documents: Documents, rescorer: Rescorer) -> None:
        self._rescorer = rescorer
        self._request = request
        self._documents = documents
        self._retriever = Retriever(documents)
        self._is_built_in = self._retriever.model.name == BUILT_IN
        self._parsed = cache(self._parse)
        self._top = request.top or MAX_RESULTS
        self._reach = self._retriever.chunking.lines // 2
        self._matches: dict[Patterns, dict[str, FileMatches]] = {
            query.patterns: {} for query in request.queries if query.patterns
        }
        self._matcher = Matcher(list(self._matches), request.without, self._reach)

    def answers(self) -> Iterator[Answer]:
        if self._matches:
            self._find_matches()
        limit = min(max(POOL, 3 * self._request.top), MAX_POOL)
        if not self._request.top and all(query.patterns for query in self._request.queries):
            limit = MAX_POOL  # there is no cutoff, so every chunk with a match is needed
        step = max(1, _ROWS_AT_ONCE // limit)
        for start in range(0, len(self._request.queries), step):
            queries = self._request.queries[start : start + step]
            # A search by words shows distances, but does not rank by them.
            is_optional = self._request.mode == "keyword" and self._request.max_distance is None
            vectors = self._retriever.embed(queries, is_optional)
            asked = list(map(self._store_query, queries, vectors))
            # Queries without patterns have the same filter, so they share one scan of the vectors.
            plain = [each for query, each in zip(queries, asked, strict=True) if not query.patterns]
            fetched = iter(self._retriever.fetch(plain, limit))
            for query, each in zip(queries, asked, strict=True):
                candidates = self._fetch(query, each, limit) if query.patterns else next(fetched)
                yield self._answer(query, each, candidates, limit)

    def _find_matches(self) -> None:
        for _, results in self._matcher.find(self._documents, across_lines=True):
            for known, found in zip(self._matches.values(), results, strict=True):
                known.update(found)
        self._matcher.look_in_skipped(self._documents, self._request.is_trusted)

    def _mode(self, query: Query) -> Mode:
        mode = self._request.mode
        return "keyword" if mode == "hybrid" and is_foreign(query, self._retriever.knows) else mode

    def _parse(self, query: Query) -> ParsedQuery:
        parsed = parse_query(query)
        # Concepts are tuned to the built-in model, and a query with an identifier knows its words.
        is_plain_question = isinstance(query, Question) and not (
            query.patterns or parsed.has_compound
        )
        if is_plain_question and self._is_built_in and self._mode(query) == "hybrid":
            return parsed._replace(concept=concept_of(query.text, builtin_embedder().embed_queries))
        return parsed

    def _store_query(self, query: Query, vector: Vectors) -> StoreQuery:
        mode, parsed = self._mode(query), self._parsed(query)
        # Only the vector search returns every chunk that holds a match.
        by_vector = mode != "keyword" or bool(query.patterns)
        terms = "" if mode == "vector" else parsed.search_terms()
        if mode != self._request.mode:  # a number alone would make any gibberish find something
            terms = " ".join(term for term in terms.split() if not term.isdigit())
        if concept := parsed.concept:
            words = builtin_embedder().embed_queries([concept.words])
            [vector] = normalise(vector + concepts.WORDS_WEIGHT * concept.strength * words)
        return StoreQuery(vector, by_vector, terms)

    def _fetch(self, query: Query, asked: StoreQuery, limit: int) -> Candidates:
        if query.patterns:
            return self._retriever.fetch_matched(asked, self._matches[query.patterns], limit)
        return self._retriever.fetch([asked], limit)[0]

    def _chooser(self, query: Query) -> Chooser:
        if query.patterns:
            return MatchChooser(
                query,
                self._parsed(query),
                self._request,
                self._documents,
                self._matches[query.patterns],
                self._reach,
            )
        return SnippetChooser(query, self._parsed(query), self._request, self._documents)

    def _answer(
        self, query: Query, asked: StoreQuery, candidates: Candidates, limit: int
    ) -> Answer:
        request = self._request._replace(mode=self._mode(query))
        model, parsed = self._retriever.model, self._parsed(query)
        depth = self._depth(query, request.mode)
        while True:
            found = candidates.found
            if isinstance(query, Example) and query.origin:
                found = self._retriever.apart_from(query.origin, asked.vector, found)
            kept, bound, relaxed = apply_cutoff(found, parsed, model, request, bool(query.patterns))
            ranked = rank(parsed, kept, request.mode, model.unrelated)
            # Beyond the cutoff only a chunk with all the words passes, and those rank high by BM25.
            words_may_pass = sum(each.bm25 > 0 for each in kept) > limit // 2
            is_exhausted = candidates.is_complete or (
                candidates.farthest > bound and not words_may_pass
            )
            chooser = self._chooser(query)
            choices = chooser.choose(
                ranked, max(self._top + 1, depth.hits if depth else 0), is_exhausted
            )
            if is_exhausted or len(choices) > self._top or limit == MAX_POOL:
                break
            limit = min(limit * (4 if request.top else 16), MAX_POOL)
            candidates = self._fetch(query, asked, limit)
        if depth and len(choices) > 1:
            choices = self._rescored(query, choices, depth)
        for chunk in ranked[: min(self._top, POOL)]:
            self._retriever.check(chunk)
        hits = chooser.hits(choices[: self._top])
        more, relaxed = len(choices) > self._top or not is_exhausted, relaxed if hits else None
        notes = list(self._notes(query, chooser, relaxed, more))
        nearest = None if query.patterns else nearest_file(found, model.unrelated)
        return Answer(query.label, hits, bool(relaxed), more, notes, chooser.total, nearest)

    def _depth(self, query: Query, mode: Mode) -> rescoring.Depth | None:
        depth = rescoring.depth_for(query, mode, self._request.effort)
        return depth if depth and self._rescorer.is_available(self._request.effort) else None

    def _rescored(
        self, query: Query, choices: Sequence[Choice], depth: rescoring.Depth
    ) -> list[Choice]:
        digests = []
        for choice in choices[: depth.hits]:
            lines = passage_lines(self._documents.get(choice.path), choice.passage)
            digests.append(
                rescoring.digest(choice.best.file.own_path, choice.passage.definition, lines)
            )
        similarities = self._rescorer.similarities(query.text, digests, depth.tokens)
        return rescoring.rescored(choices, similarities)

    def _notes(
        self, query: Query, chooser: Chooser, relaxed: tuple[float, float] | None, more: bool
    ) -> Iterator[Note]:
        yield from self._matcher.notes(query.patterns) if query.patterns else chooser.notes()
        if self._mode(query) != self._request.mode and not query.patterns:
            fact = "the built-in model lacks most of these words, so they were matched as they are"
            yield Note("language", fact, "--embed-url sets another model", "")
        if relaxed:
            fact = "no close match; relaxed the distance cutoff from {:.2f} to {:.2f}"
            yield Note("relaxed", fact.format(*relaxed))
        if more and self._top == MAX_RESULTS:
            yield Note(
                "limit", f"stopped at the limit of {MAX_RESULTS:,} results", "narrow the search"
            )
