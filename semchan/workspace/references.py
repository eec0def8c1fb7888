"""Gather a name's definitions, uses and callers from the files in a scope."""

import re
from functools import partial
from itertools import islice

from semchan.notes import Note
from semchan.search import references
from semchan.search.references import Defined, References, Use
from semchan.search.request import ReferenceRequest
from semchan.settings import MAX_RESULTS
from semchan.source.kinds import is_test
from semchan.text.chunks import MAX_CHUNK_CHARS
from semchan.text.patterns import escaped
from semchan.text.phrases import plural, some_of
from semchan.workspace.scope import Scope

# Callers are picked from among this many uses of a name.
_USES_CONSIDERED = 2000


def find_definitions(scope: Scope, name: str) -> list[Defined]:
    return [
        Defined(path, definition, document.lines[definition.line - 1][:MAX_CHUNK_CHARS])
        for path, document in scope.documents(matching=re.findall(r"\w+", name, re.ASCII)[-1:])
        for definition in references.definitions_named(document, name)
    ]


def find_references(scope: Scope, request: ReferenceRequest) -> References:
    qualified = references.qualified_name(request.name)
    name = qualified.rpartition(".")[2]
    namesakes: list[Defined] = []
    early: list[Use] = []
    late: list[Use] = []
    total = 0
    for path, document in scope.documents(matching=[escaped(name)]):
        if references.occurrences(document, name):
            for definition in references.definitions_of(document, name):
                text = document.lines[definition.line - 1][:MAX_CHUNK_CHARS]
                namesakes.append(Defined(path, definition, text))
            columns = references.use_columns(document, name)
            total += len(columns)
            own = late if request.tests_last and is_test(path) else early
            kept = islice(columns.items(), max(0, request.top - max(len(early), len(own))))
            own += (references.use_at(path, document, name, *each) for each in kept)
    uses = [*early, *late][: request.top]
    was_cut = references.add_callers(uses, name, request.depth, partial(_uses_in_code, scope))
    meant = [each for each in namesakes if f".{each.definition.symbol}".endswith(f".{qualified}")]

    coverage = scope.coverage()
    nothing = Note("no-match", f"{name} is nowhere in {plural(coverage.searched, 'file')}")
    notes = [_by_name_note(name, namesakes) if namesakes or uses else nothing]
    if namesakes and not meant:
        notes.append(
            Note("by-name", f"nothing is defined as {qualified}, so every {name} is shown")
        )
    if max(total, len(namesakes)) > MAX_RESULTS and request.top == MAX_RESULTS:
        notes.append(
            Note("limit", f"stopped at the limit of {MAX_RESULTS:,} lines", "name a folder")
        )
    if was_cut:
        notes.append(
            Note("limit", "the tree leaves out some callers", "ask for a function's own references")
        )
    definitions = (meant or namesakes)[:MAX_RESULTS]
    return References(request.name, definitions, uses, total, notes, coverage)


def _by_name_note(name: str, namesakes: list[Defined]) -> Note:
    fact = "matched by name, not by type"
    if len(namesakes) > 1:
        symbols = {each.definition.symbol for each in namesakes}
        listed = f" ({some_of(symbols)})" if len(symbols) > 1 else ""
        fact += (
            f": {plural(len(namesakes), 'definition')} share {name}{listed}, and a use may mean any"
        )
    return Note("by-name", fact)


def _uses_in_code(scope: Scope, names: set[str]) -> dict[str, list[Use]]:
    found: dict[str, list[Use]] = {name: [] for name in sorted(names)}
    for path, document in scope.documents(matching=["|".join(map(escaped, found))]):
        for name, uses in found.items():
            if len(uses) < _USES_CONSIDERED:
                columns = islice(references.use_columns(document, name).items(), _USES_CONSIDERED)
                every = (references.use_at(path, document, name, *each) for each in columns)
                uses += (use for use in every if use.is_code)
    return found
