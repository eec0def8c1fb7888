"""Answer queries from one snapshot: fetch candidates, have them ranked, and attach their lines."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial

import numpy as np

from semchan.embed.base import Embedder, Vectors
from semchan.embed.builtin import builtin_embedder
from semchan.index import predicates
from semchan.index.index import ModelChangedError, Snapshot
from semchan.index.rows import Found
from semchan.index.store import Catch, Probe
from semchan.search.cutoff import apply_cutoff
from semchan.search.key_line import key_line
from semchan.search.likeness import overlaps, remainders
from semchan.search.ranking import FileFacts, rank
from semchan.search.request import Answer, Hit, Options, Place, Query
from semchan.search.snippets import Snippet, merge
from semchan.search.wording import Wording, wording_of
from semchan.settings import MAX_RESULTS
from semchan.text.phrases import plural

# Candidates from each of the two searches. More did not improve the benchmarks.
POOL = 100
# Three chunks can merge into one snippet, so this still yields MAX_RESULTS.
MAX_POOL = 3 * MAX_RESULTS
_ROWS_AT_ONCE = 10_000


class Retrieval:
    def __init__(
        self,
        snapshot: Snapshot,
        embedder: Embedder,
        files: Mapping[int, FileFacts],
        options: Options,
    ) -> None:
        """`files` are the files to search, by id; there is at least one."""
        self._snapshot = snapshot
        self._embedder = embedder
        self._files = files
        self._options = options
        self._top = options.top or MAX_RESULTS
        self._model_was_checked = False
        stored = [record.id for record in snapshot.meta.files.values() if record.chunks]
        for pattern in (options.regex, options.without):
            if pattern is not None:
                snapshot.store.check_pattern(pattern)
        self._where = predicates.all_of(
            predicates.file_filter(files, stored),
            None if options.regex is None else predicates.text_matches(options.regex),
        )
        self._notes = []
        if options.without is not None:
            guarded = predicates.text_matches(options.without)
            if dropped := snapshot.store.count(predicates.all_of(self._where, guarded)):
                self._notes.append(
                    f"{plural(dropped, 'chunk')} left out for matching {options.without} "
                    "somewhere; a chunk can hold more than one function"
                )
            self._where = predicates.all_of(self._where, f"NOT {guarded}")

    def answer(self, queries: Sequence[Query]) -> Iterator[Answer]:
        limit = min(max(POOL, 3 * self._options.top), MAX_POOL)
        step = max(1, _ROWS_AT_ONCE // limit)
        for start in range(0, len(queries), step):
            group = queries[start : start + step]
            wordings = [wording_of(query) for query in group]
            probes = list(map(self._probe, self._embed(group), wordings))
            catches = self._snapshot.store.search(probes, self._where, limit)
            yield from map(partial(self._answer, limit), group, wordings, probes, catches)

    def _embed(self, queries: Sequence[Query]) -> Vectors:
        embed = self._embedder.embed_code if queries[0].like else self._embedder.embed_queries
        vectors = embed([query.text for query in queries])
        if vectors.shape[1] != self._snapshot.meta.model.dimensions:
            raise ModelChangedError
        return vectors

    def _probe(self, vector: Vectors, wording: Wording) -> Probe:
        mode = self._options.mode
        # Only the vector search returns every row that a regex lets through.
        by_vector = (mode != "keyword" and not wording.signs) or self._options.regex is not None
        return Probe(vector, by_vector, "" if mode == "vector" else wording.full_text)

    def _answer(
        self, limit: int, query: Query, wording: Wording, probe: Probe, catch: Catch
    ) -> Answer:
        if probe.by_vector:
            self._check_model(catch)
        model = self._snapshot.meta.model
        while True:
            found = self._apart_from(query.like, probe, catch.found) if query.like else catch.found
            kept, bound, relaxed = apply_cutoff(found, wording, model, self._options)
            ranked = rank(wording, kept, self._files, self._options.mode, model.unrelated)
            snippets = merge(ranked, self._still_matches)
            # Beyond the cutoff only a row with all the words passes, and those rank high by BM25.
            words_may_pass = sum(each.bm25 > 0 for each in kept) > limit // 2
            is_exhausted = catch.is_complete or (catch.farthest > bound and not words_may_pass)
            if is_exhausted or wording.signs or len(snippets) > self._top or limit == MAX_POOL:
                break
            limit = min(limit * (4 if self._options.top else 16), MAX_POOL)
            [catch] = self._snapshot.store.search([probe], self._where, limit)
        meaning = cache(lambda: builtin_embedder().embed_queries([query.text])[0])
        hits = [self._hit(snippet, wording, meaning) for snippet in snippets[: self._top]]
        more = len(snippets) > self._top or not is_exhausted
        notes = list(self._notes)
        if relaxed and hits:
            strict, loose = relaxed
            notes.append(
                f"no close match; relaxed the distance cutoff from {strict:.2f} to {loose:.2f}"
            )
        if more and self._top == MAX_RESULTS:
            notes.append(f"stopped at the limit of {len(hits):,} results; narrow the search")
        return Answer(query.label, hits, bool(relaxed and hits), more, notes)

    def _apart_from(self, place: Place, probe: Probe, found: list[Found]) -> list[Found]:
        """A chunk that holds the place is near because of it, so the rest is measured anew."""
        apart, rest = [], []
        for each in found:
            if self._files[each.row.file_id].path == place.path and overlaps(each.row, place):
                rest += [
                    row for row in remainders(each.row, place) if self._still_matches(row.text)
                ]
            else:
                apart.append(each)
        if rest:
            distances = 1 - self._embedder.embed_code([row.text for row in rest]) @ probe.vector
            apart += [
                Found(row, max(0, float(d)), 0) for row, d in zip(rest, distances, strict=True)
            ]
        return apart

    def _check_model(self, catch: Catch) -> None:
        """Another model's query lands near nothing. Only then is it worth a request to ask."""
        model = self._snapshot.meta.model
        if not self._model_was_checked and all(f.distance > model.cutoff for f in catch.found):
            self._model_was_checked = True
            if self._embedder.identify(model) is not model:
                raise ModelChangedError

    def _matching(self, lines: Sequence[str]) -> list[int]:
        if self._options.regex is None:
            return list(range(len(lines)))
        from semchan.search.patterns import matching_places  # pyarrow.compute is slow to import

        return matching_places(self._options.regex, lines)

    def _still_matches(self, text: str) -> bool:
        return bool(self._matching([text]))

    def _hit(self, snippet: Snippet, wording: Wording, meaning: Callable[[], Vectors]) -> Hit:
        def closeness(lines: Sequence[str]) -> list[float]:
            # Always the built-in model: an endpoint would charge for every line.
            return list(np.dot(builtin_embedder().embed_code(lines), meaning()))

        best, lines = snippet.best, snippet.lines
        eligible = self._matching(lines) or range(len(lines))
        place = key_line(lines, eligible, wording, best.row.names, closeness)
        return Hit(
            best.path,
            snippet.start_line,
            lines,
            snippet.start_line + place,
            round(snippet.score, 4),
            round(best.distance, 4),
            best.shares() | {"repeat": snippet.score - best.score},
            best.row.column,
        )
