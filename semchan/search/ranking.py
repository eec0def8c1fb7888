"""Score candidates: a weighted sum of signals, each from 0 to 1, then a few discounts.

Their weights are here. docs/quality.md describes each.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

from semchan.index.rows import Row
from semchan.search.candidates import Candidate, FileFacts
from semchan.search.query import ParsedQuery
from semchan.search.roles import ASKED_FOR_BY, role_of
from semchan.settings import Mode
from semchan.text.statements import import_share
from semchan.text.words import stem, words

WEIGHTS = {
    "meaning": 1.8,  # closeness of the vectors
    "words": 0.45,  # BM25; beside meaning, times the share of the query's words that it has
    "definition": 1.0,  # it defines an identifier that the query spells out
    "file_name": 0.3,  # how much of the file's name the query says
    "file_words": 0.3,  # the query's words across all of the file's candidates
    "file_support": 0.2,  # how many good candidates the file has
    "file_size": 0.25,  # the core of a project tends to be in its larger files
    "substance": 0.35,  # it is more than a stub, and it decides or refuses something
    "terms": 1.3,  # BM25 of the added terms, times their strength
    "terms_in_name": 0.3,  # how much of the file's name they say, likewise
}
DISCOUNTS = {
    "test": 0.5,
    "generated": 0.6,
    "sideline": 0.3,
    "interface": 0.5,
    "imports": 0.6,  # times the share of its lines that are imports
}
REPEAT_FACTOR = 0.87  # for each better snippet in the same file

_SIGNALS_OF_MODE = {
    "hybrid": tuple(WEIGHTS),
    "vector": ("meaning", "file_support", "file_size", "substance"),
    "keyword": tuple(name for name in WEIGHTS if name != "meaning"),
}
# Nobody writes a line of code that is this long.
_MINIFIED_CHARS = 1000
_OF_TERMS = ("terms", "terms_in_name")
_DECISIONS = (" if ", " unless ", " rais ", " throw ", " return ")  # as terms


def rank(
    query: ParsedQuery,
    found: Sequence[Candidate],
    mode: Mode,
    unrelated: float,
) -> list[Candidate]:
    """Fill in each candidate's score, signals and discounts. The order is unchanged.

    `unrelated` is the model's usual distance between texts that have nothing in common.
    """
    if not found:
        return []
    signals = _signals(query, found, mode, unrelated)
    # Without a symbol to define, that weight would only squeeze the scores' range.
    names = [n for n in _SIGNALS_OF_MODE[mode] if n != "definition" or query.identifiers]
    weights = {n: WEIGHTS[n] * (query.strength if n in _OF_TERMS else 1) for n in names}
    names, total = [name for name in names if weights[name]], sum(weights.values())
    columns = [[weights[name] / total * value for value in signals[name]] for name in names]
    asked_for = {role for role, cues in ASKED_FOR_BY.items() if not cues.isdisjoint(query.terms)}
    ranked = []
    for each, values in zip(found, zip(*columns, strict=True), strict=True):
        file, row = each.file, each.row
        discounts = {}
        is_minified = len(row.text) > _MINIFIED_CHARS and any(
            len(line) > _MINIFIED_CHARS for line in row.text.split("\n")
        )
        if (
            role := "generated" if file.is_generated or is_minified else role_of(file.own_path)
        ) and role not in asked_for:
            discounts[role] = DISCOUNTS[role]
        if imports := import_share(row.text):
            discounts["imports"] = DISCOUNTS["imports"] * imports
        if query.is_symbol and _defines(row, query) == 1:  # asked for by name, wherever it is
            discounts = {kind: discounts[kind] for kind in discounts.keys() & {"test", "generated"}}
        weighted = dict(zip(names, values, strict=True))
        score = sum(weighted.values()) * math.prod([1 - share for share in discounts.values()])
        ranked.append(each._replace(score=score, signals=weighted, discounts=discounts))
    return ranked


def _signals(
    query: ParsedQuery,
    found: Sequence[Candidate],
    mode: Mode,
    unrelated: float,
) -> dict[str, list[float]]:
    rows, files = [each.row for each in found], [each.file for each in found]
    count = max(1, len(query.terms))
    meaning = _scaled([max(0.0, unrelated - each.distance) for each in found])
    bm25 = _scaled([each.bm25 for each in found])
    nearness = _spread(meaning) if mode != "keyword" else [0.0] * len(found)

    support = dict.fromkeys(files, 0.0)
    terms_by_file: dict[FileFacts, list[str]] = {key: [] for key in support}
    for file, row, near, matching in zip(files, rows, nearness, bm25, strict=True):
        support[file] += (near + matching) ** 2
        terms_by_file[file].append(row.terms)
    covered = {key: query.count_in(" ".join(each)) / count for key, each in terms_by_file.items()}
    said = frozenset(query.full_text.split())
    named = {key: _share_of_name(key.own_path, said) for key in support}
    return {
        "meaning": meaning,
        "words": [
            # One rare word out of eight can top BM25. A match by joined words counts as one.
            score * max(1, query.count_in(row.terms)) / count
            if score and mode == "hybrid"
            else score
            for row, score in zip(rows, bm25, strict=True)
        ],
        "definition": [_defines(row, query) if query.identifiers else 0.0 for row in rows],
        "file_name": [named[file] for file in files],
        "file_words": [covered[file] for file in files],
        "file_support": _scaled([math.sqrt(support[file]) for file in files]),
        "file_size": [min(1.0, math.log(file.chunks) / 4) for file in files],
        "terms": _scaled([each.added_bm25 for each in found]),
        "terms_in_name": [_share_among(file.own_path, query.added) for file in files],
        "substance": [_substance(row.terms) for row in rows],
    }


def _scaled(values: list[float]) -> list[float]:
    top = max(*values, 1e-9)
    return [value / top for value in values]


def _spread(values: list[float]) -> list[float]:
    """Rescale values so that the median is 0 and the best is 1.

    Nearly all candidates are somewhat close, so only the lead over the median tells.
    """
    middle = sorted(values)[(len(values) - 1) // 2]
    return _scaled([max(0.0, value - middle) for value in values])


def _defines(row: Row, query: ParsedQuery) -> float:
    # In Session.close, the thing asked for is close.
    asked = query.identifiers[-1:] if query.is_symbol else query.identifiers
    names, folded = row.names.split(), row.names.lower().split()
    match = max(1.0 if name in names else 0.5 * (name.lower() in folded) for name in asked)
    return match if query.is_symbol else 0.4 * match


@lru_cache(maxsize=8192)
def _name_stems(path: str) -> tuple[str, ...]:
    return tuple(map(stem, words(path.rpartition("/")[2].partition(".")[0])))


def _share_among(path: str, terms: frozenset[str]) -> float:
    stems = _name_stems(path)
    return sum(part in terms for part in stems) / max(1, len(stems))


def _share_of_name(path: str, said: frozenset[str]) -> float:
    """The share of the words in a file's name that the query has.

    A name may abbreviate the query's word, as auth does authentication.
    """
    stems = _name_stems(path)
    longer = tuple(term for term in said if len(term) > 2)
    matched = sum(
        part in said
        or (len(part) > 2 and (part.startswith(longer) or any(t.startswith(part) for t in longer)))
        for part in stems
    )
    return matched / max(1, len(stems))


@lru_cache(maxsize=8192)
def _substance(row_terms: str) -> float:
    size = min(1.0, row_terms.count(" ") / 100)
    decisions = min(1.0, sum(map(row_terms.count, _DECISIONS)) / 3)
    return 0.6 * size + 0.4 * decisions
