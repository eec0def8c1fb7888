"""Take each query of a request through the stages of a search."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from semchan.embed.base import Vectors
from semchan.embed.identity import BUILT_IN
from semchan.errors import EmbedError
from semchan.index.progress import Progress
from semchan.index.store import StoreQuery
from semchan.matching import regex
from semchan.matching.hits import Answer, Results, TermSource, results_of
from semchan.matching.listing import Matcher
from semchan.matching.passages import passage_lines
from semchan.matching.request import Patterns
from semchan.matching.scanning import FileMatches
from semchan.notes import Note
from semchan.search import rescoring
from semchan.search.answers import fused, grouped
from semchan.search.candidates import Candidates, nearest_file
from semchan.search.choosing import Chooser, MatchChooser, SnippetChooser
from semchan.search.cutoff import apply_cutoff
from semchan.search.expansion import Expander, Expansion, blended, stems_of
from semchan.search.grouping import Choice
from semchan.search.query import ParsedQuery, is_foreign, is_prose, parse_query
from semchan.search.ranking import rank
from semchan.search.request import Example, Query, Question, SearchRequest
from semchan.search.rescoring import Rescorer
from semchan.search.retrieval import Retriever
from semchan.settings import MAX_RESULTS, Mode
from semchan.source.languages import main_languages
from semchan.text.words import words
from semchan.workspace.documents import Documents
from semchan.workspace.workspace import Workspace

# Candidates from each of the two searches: by vector, and by words.
POOL = 100
# Three chunks can merge into one snippet, so this still yields MAX_RESULTS.
MAX_POOL = 3 * MAX_RESULTS
_ROWS_AT_ONCE = 10_000
_LANGUAGES_NAMED = 3


class _Plan(NamedTuple):
    """How one query is searched."""

    query: Query
    parsed: ParsedQuery
    mode: Mode
    asked: StoreQuery
    guess: Sequence[str]
    """The asker's terms, or a chat model's."""
    source: TermSource
    notes: list[Note]
    expansion: Expansion | None = None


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
    def answer_all(documents: Documents) -> list[Answer]:
        answers, count = [], len(request.queries)
        for answer in _Searcher(request, documents, workspace).answers():
            answers.append(answer)
            if count > 1:
                workspace.observer.progress(Progress(len(answers), count, "searching", "queries"))
        symbols = [query.symbol for query in request.queries if isinstance(query, Example)]
        if request.fuse and len(set(symbols)) > 1:
            return [grouped(answers, symbols, request.top)]
        return [fused(answers, request.top)] if request.fuse else answers

    return results_of(*workspace.with_indexes(request.filters, request.update, answer_all))


class _Searcher:
    def __init__(self, request: SearchRequest, documents: Documents, workspace: Workspace) -> None:
        self._settings, self._caches = workspace.settings, workspace.caches
        self._rescorer = self._caches.kept(Rescorer, self._settings, workspace.observer.notify)
        self._request = request
        self._documents = documents
        self._retriever = Retriever(documents)
        self._is_built_in = self._retriever.model.name == BUILT_IN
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
            plans = self._plans(queries, vectors)
            # Queries without patterns have the same filter, so they share one scan of the vectors.
            plain = [plan.asked for plan in plans if not plan.query.patterns]
            fetched = iter(self._retriever.fetch(plain, limit))
            for plan in plans:
                candidates = self._fetch(plan, limit) if plan.query.patterns else next(fetched)
                yield self._answer(plan, candidates, limit)

    def _find_matches(self) -> None:
        for _, results in self._matcher.find(self._documents, across_lines=True):
            for known, found in zip(self._matches.values(), results, strict=True):
                known.update(found)
        self._matcher.look_in_skipped(self._documents, self._request.is_trusted)

    def _plans(self, queries: Sequence[Query], vectors: Sequence[Vectors]) -> list[_Plan]:
        """Plan each query's search, with any added terms.

        A question to expand is first searched alone, to learn what terms it needs and the code has.
        """
        plans = list(map(self._plan, queries, vectors))
        waiting = [n for n, plan in enumerate(plans) if plan.guess or self._uses_phrasebook(plan)]
        probes = [
            StoreQuery(
                vectors[n], plans[n].mode != "keyword", "", " ".join(stems_of(plans[n].guess))
            )
            for n in waiting
        ]
        # Without a guess, only the nearest distance is wanted.
        limit = POOL if any(plans[n].guess for n in waiting) else 1
        for n, alone in zip(waiting, self._retriever.fetch(probes, limit), strict=True):
            plans[n] = self._expanded(plans[n], alone)
        return plans

    def _plan(self, query: Query, vector: Vectors) -> _Plan:
        parsed, mode = parse_query(query), self._request.mode
        guess, source, notes = self._guess(query, parsed)
        terms = "" if mode == "vector" else parsed.full_text
        # Only the vector search returns every chunk that holds a match.
        asked = StoreQuery(vector, mode != "keyword" or bool(query.patterns), terms)
        plan = _Plan(query, parsed, mode, asked, guess, source, notes)
        return plan if guess else self._unaided(plan)

    def _unaided(self, plan: _Plan) -> _Plan:
        """Switch a hybrid plan to keyword mode if the model lacks most of the question's words.

        Without a guess, such a question can only be matched by its words.
        """
        if plan.mode != "hybrid" or not is_foreign(plan.query, self._retriever.knows):
            return plan
        # A number alone would make any gibberish find something.
        terms = " ".join(term for term in plan.asked.terms.split() if not term.isdigit())
        asked = plan.asked._replace(by_vector=bool(plan.query.patterns), terms=terms)
        fact = "the built-in model lacks most of these words, so they were matched as they are"
        note = Note("language", fact, "--embed-url sets another model", "")
        notes = plan.notes if plan.query.patterns else [*plan.notes, note]
        return plan._replace(mode="keyword", asked=asked, notes=notes)

    def _guess(
        self, query: Query, parsed: ParsedQuery
    ) -> tuple[Sequence[str], TermSource, list[Note]]:
        """The asker's terms, or else a chat model's."""
        own, chat = query.terms if isinstance(query, Question) else (), self._settings.chat
        if own or chat is None or not self._request.expand or not is_prose(query, parsed):
            return own, TermSource("asker"), []
        from semchan.embed.chat import Guesser  # urllib is slow to import

        guesser = self._caches.kept(Guesser, chat, self._settings.home)
        try:
            guess = guesser.guess(query.text, self._languages)
        except EmbedError as error:
            note = Note("chat", f"searched without the chat model: {error}")
            return (), TermSource("chat"), [note]
        return guess.terms, TermSource("chat", evidence=(guess.answer,)), []

    @cached_property
    def _languages(self) -> list[str]:
        return main_languages(self._documents.scope.types.values(), _LANGUAGES_NAMED)

    def _uses_phrasebook(self, plan: _Plan) -> bool:
        # Its weights are those of the built-in model.
        is_wanted = self._request.expand and self._is_built_in and plan.mode != "keyword"
        return is_wanted and is_prose(plan.query, plan.parsed)

    def _expanded(self, plan: _Plan, alone: Candidates) -> _Plan:
        def encode(text: str) -> Vectors | None:
            effort = self._request.effort
            is_wanted = effort == "deep" or len(text.split()) >= rescoring.FEWEST_WORDS
            is_available = is_wanted and self._is_built_in and self._rescorer.is_available(effort)
            return self._rescorer.encode(text) if is_available else None

        unrelated, with_rows = self._retriever.model.unrelated, self._uses_phrasebook(plan)
        expander = Expander(plan.query.text, plan.parsed, alone.found, unrelated, encode)
        expansion = expander.from_guess(plan.guess, plan.source, with_rows)
        if not expansion:
            plan = self._unaided(plan)
            expansion = expander.from_phrasebook() if self._uses_phrasebook(plan) else None
        if not expansion:
            return plan
        vector = expansion.meaning
        if not self._is_built_in:
            [added] = self._retriever.embed(
                [Question(" ".join(expansion.terms))], plan.mode == "keyword"
            )
            vector = blended(plan.asked.vector, expansion.weight * added)
        stems = expansion.stems
        asked = plan.asked._replace(
            vector=vector, added="" if plan.mode == "vector" else " ".join(stems)
        )
        parsed = plan.parsed._replace(
            meaning=expansion.meaning, added=frozenset(stems), strength=expansion.source.strength
        )
        return plan._replace(parsed=parsed, asked=asked, expansion=expansion)

    def _fetch(self, plan: _Plan, limit: int) -> Candidates:
        if patterns := plan.query.patterns:
            return self._retriever.fetch_matched(plan.asked, self._matches[patterns], limit)
        return self._retriever.fetch([plan.asked], limit)[0]

    def _chooser(self, plan: _Plan) -> Chooser:
        shared = plan.query, plan.parsed, self._request, self._documents
        if patterns := plan.query.patterns:
            return MatchChooser(*shared, self._matches[patterns], self._reach)
        return SnippetChooser(*shared)

    def _answer(self, plan: _Plan, candidates: Candidates, limit: int) -> Answer:
        query, parsed, expansion = plan.query, plan.parsed, plan.expansion
        request, model = self._request._replace(mode=plan.mode), self._retriever.model
        by_rows = parsed.strength if expansion and expansion.source.name == "phrasebook" else 0.0
        depth = rescoring.depth_for(query, plan.mode, request.effort, by_rows)
        if depth and not self._rescorer.is_available(request.effort):
            depth = None
        while True:
            found = candidates.found
            if isinstance(query, Example) and query.origin:
                found = self._retriever.apart_from(query.origin, plan.asked.vector, found)
            kept, bound, relaxed = apply_cutoff(
                found, parsed, model, request, bool(query.patterns), expansion
            )
            ranked = rank(parsed, kept, request.mode, model.unrelated)
            # Beyond the cutoff only a chunk with all the words passes, and those rank high by BM25.
            words_may_pass = sum(each.bm25 > 0 for each in kept) > limit // 2
            is_exhausted = candidates.is_complete or (
                candidates.farthest > bound and not words_may_pass
            )
            chooser = self._chooser(plan)
            choices = chooser.choose(
                ranked, max(self._top + 1, depth.hits if depth else 0), is_exhausted
            )
            if is_exhausted or len(choices) > self._top or limit == MAX_POOL:
                break
            limit = min(limit * (4 if request.top else 16), MAX_POOL)
            candidates = self._fetch(plan, limit)
        if depth and len(choices) > 1:
            choices = self._rescored(plan, choices, depth)
        for chunk in ranked[: min(self._top, POOL)]:
            self._retriever.check(chunk)
        hits = chooser.hits(choices[: self._top])
        more, relaxed = len(choices) > self._top or not is_exhausted, relaxed if hits else None
        notes = [*self._notes(plan, chooser, relaxed, more)]
        nearest = None if query.patterns else nearest_file(found, model.unrelated)
        answer = Answer(query.label, hits, bool(relaxed), more, notes, chooser.total, nearest)
        if expansion:
            return answer._replace(added=expansion.terms, source=expansion.source)
        return answer

    def _rescored(
        self, plan: _Plan, choices: Sequence[Choice], depth: rescoring.Depth
    ) -> list[Choice]:
        digests = []
        for choice in choices[: depth.hits]:
            lines = passage_lines(self._documents.get(choice.path), choice.passage)
            digests.append(
                rescoring.digest(choice.best.file.own_path, choice.passage.definition, lines)
            )
        text = plan.query.text
        if plan.expansion and plan.expansion.source.name != "phrasebook":
            text = " ".join([text, *words(" ".join(plan.expansion.terms))])
        return rescoring.rescored(choices, self._rescorer.similarities(text, digests, depth.tokens))

    def _notes(
        self, plan: _Plan, chooser: Chooser, relaxed: tuple[float, float] | None, more: bool
    ) -> Iterator[Note]:
        yield from (
            self._matcher.notes(plan.query.patterns) if plan.query.patterns else chooser.notes()
        )
        yield from plan.notes
        if relaxed:
            fact = "no close match; relaxed the distance cutoff from {:.2f} to {:.2f}"
            yield Note("relaxed", fact.format(*relaxed))
        if more and self._top == MAX_RESULTS:
            yield Note(
                "limit", f"stopped at the limit of {MAX_RESULTS:,} results", "narrow the search"
            )
