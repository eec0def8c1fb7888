"""Gather a name's definitions, uses and callers from the files in a scope."""

import re
from functools import partial
from itertools import islice
from typing import NamedTuple

from semchan.matching.corpus import may_match
from semchan.matching.patterns import escaped
from semchan.names import uses as naming
from semchan.names.uses import Defined, Use
from semchan.notes import Note
from semchan.settings import MAX_RESULTS
from semchan.source.kinds import is_test
from semchan.text.chunks import MAX_CHUNK_CHARS
from semchan.text.display import plural, some_of
from semchan.workspace.documents import Coverage, Documents
from semchan.workspace.filters import Filters
from semchan.workspace.workspace import Workspace

# Callers are picked from among this many uses of a name.
_USES_CONSIDERED = 2000


class ReferenceRequest(NamedTuple):
    name: str
    filters: Filters = Filters()
    depth: int = 1
    """1 lists the uses, 2 also the uses of the functions that those lie in, and so on."""
    top: int = MAX_RESULTS
    """How many uses to give. The others are only counted."""
    tests_last: bool = False


class References(NamedTuple):
    name: str
    definitions: list[Defined]
    uses: list[Use]
    total: int
    """How many lines use the name, shown or not."""
    notes: list[Note]
    coverage: Coverage


def find_definitions(workspace: Workspace, name: str, filters: Filters) -> list[Defined]:
    with workspace.open(filters) as documents:
        return [
            Defined(path, definition, document.lines[definition.line - 1][:MAX_CHUNK_CHARS])
            for path, document in may_match(documents, re.findall(r"\w+", name, re.ASCII)[-1:])
            for definition in naming.definitions_named(document, name)
        ]


def find_references(workspace: Workspace, request: ReferenceRequest) -> References:
    qualified = naming.qualified_name(request.name)
    name = qualified.rpartition(".")[2]
    namesakes: list[Defined] = []
    early: list[Use] = []
    late: list[Use] = []
    total = 0
    with workspace.open(request.filters) as documents:
        for path, document in may_match(documents, [escaped(name)]):
            if naming.occurrences(document, name):
                for definition in naming.definitions_of(document, name):
                    text = document.lines[definition.line - 1][:MAX_CHUNK_CHARS]
                    namesakes.append(Defined(path, definition, text))
                columns = naming.use_columns(document, name)
                total += len(columns)
                own = late if request.tests_last and is_test(path) else early
                kept = islice(columns.items(), max(0, request.top - max(len(early), len(own))))
                own += (naming.use_at(path, document, name, *each) for each in kept)
        uses = [*early, *late][: request.top]
        was_cut = naming.add_callers(uses, name, request.depth, partial(_uses_in_code, documents))
    meant = [each for each in namesakes if f".{each.definition.symbol}".endswith(f".{qualified}")]

    coverage = documents.coverage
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


def _uses_in_code(documents: Documents, names: set[str]) -> dict[str, list[Use]]:
    found: dict[str, list[Use]] = {name: [] for name in sorted(names)}
    for path, document in may_match(documents, ["|".join(map(escaped, found))]):
        for name, uses in found.items():
            if len(uses) < _USES_CONSIDERED:
                columns = islice(naming.use_columns(document, name).items(), _USES_CONSIDERED)
                every = (naming.use_at(path, document, name, *each) for each in columns)
                uses += (use for use in every if use.is_code)
    return found
