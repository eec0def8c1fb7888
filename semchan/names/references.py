"""Answer `refs`: a name's definitions, its uses, and the callers of those."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from semchan.errors import UsageError
from semchan.matching.corpus import may_match
from semchan.names.callers import Callers, UseLine
from semchan.names.languages import forms_of, platform_of
from semchan.names.meanings import Defined, Found, Meaning, Outside, Unknown, Variable
from semchan.names.occurrences import Site
from semchan.names.uses import Certainty, Names, open_names
from semchan.notes import Note
from semchan.settings import MAX_RESULTS
from semchan.source.kinds import is_test
from semchan.text.chunks import MAX_CHUNK_CHARS
from semchan.text.display import plural, some_of
from semchan.text.document import Document
from semchan.text.outline import Definition
from semchan.workspace.documents import Coverage
from semchan.workspace.filters import Filters
from semchan.workspace.workspace import Workspace

_NAME = re.compile(r"(?:[\w$]+(?:\.|::|->|#|\\))*#?[\w$][\w$-]*[?!=]?")
_SEPARATOR = re.compile(r"::|->|(?<=\w)#|\\")
_FILE_AND_NAME = re.compile(r"(.+?[^:]):([^:].*)")


class ReferenceRequest(NamedTuple):
    name: str
    """The name to look up: `erase`, `Api.erase`, `store.erase` or `app/store.py:erase`."""
    filters: Filters = Filters()
    depth: int = 1
    """1 lists the uses, 2 also the uses of the functions that those lie in, and so on."""
    top: int = MAX_RESULTS
    """How many uses to give. The others are only counted."""
    tests_last: bool = False
    with_namesakes: bool = False
    """Also list the uses that mean something else."""
    within: tuple[str, ...] = ()
    """The path prefixes to stay within. No file outside them is read."""


class DefinitionLine(NamedTuple):
    path: str
    definition: Definition
    text: str


class References(NamedTuple):
    name: str
    definitions: list[DefinitionLine]
    uses: list[UseLine]
    total: int
    """How many lines use or mention the name, shown or not."""
    elsewhere: int
    """How many other lines have the name, but mean something else by it."""
    notes: list[Note]
    coverage: Coverage


class _Line(NamedTuple):
    """A line of the answer before it is read, since most of a long list is only counted."""

    rank: int
    path: str
    line: int
    make: Callable[[], UseLine]


def find_definitions(workspace: Workspace, name: str, filters: Filters) -> list[Defined]:
    with workspace.open(filters) as documents:
        return [
            Defined(path, definition)
            for path, document in may_match(documents, re.findall(r"\w+", name, re.ASCII)[-1:])
            for definition in definitions_named(document, name)
        ]


def definitions_named(document: Document, symbol: str) -> list[Definition]:
    """The definitions in a document that a symbol names.

    `symbol` is as an outline gives it, such as a route's, or is the end of one.
    """
    name = _SEPARATOR.sub(".", symbol.strip().removesuffix("()"))
    # Outlines are slow, and a definition's last word is in its file.
    if not all(word in document.text for word in re.findall(r"\w+", name)[-1:]):
        return []
    every = [each for each in document.definitions_and_variables if each.kind != "impl"]
    exact = [each for each in every if each.symbol in (symbol, name)]
    return exact or [each for each in every if each.symbol.endswith(f".{name}")]


def parse_name(text: str) -> tuple[str, str]:
    """Split `file:name` into the file, if any, and the name. `Api::erase()` becomes Api.erase."""
    name = text.strip().removesuffix("()")
    file, name = both.groups() if (both := _FILE_AND_NAME.fullmatch(name)) else ("", name)
    if not _NAME.fullmatch(name := name.lstrip("\\")):
        examples = "erase, Api.erase or api.py:erase"
        raise UsageError(f"{text} is not a name; give one such as {examples}, or search for it")
    return file, _SEPARATOR.sub(".", name)


def meant_by(names: Names, text: str, base: str = "") -> tuple[list[Defined], list[Defined]]:
    """The definitions that a name stands for, and all that share its last part."""
    file, qualified = parse_name(text)
    namesakes = meant = names.occurrences(qualified.rpartition(".")[2]).definitions
    if file:
        tail = re.sub(r"\A(?:\.\.?/)+", "", file)
        paths = [
            p for p in names.project.types if f"/{p}".endswith(f"/{tail}") or tail.endswith(f"/{p}")
        ]
        if not paths:
            raise UsageError(f"{file} is not a searched file; give a path as results do")
        exact = [path for path in paths if path in (f"{base}/{tail}".lstrip("/"), tail)]
        meant = [each for each in meant if each.path in (exact or paths)]
        if whole := [each for each in meant if each.definition.symbol == qualified]:
            return whole, namesakes
    by_symbol = [each for each in meant if f".{each.definition.symbol}".endswith(f".{qualified}")]
    return by_symbol or [d for d in meant if _is_in_module(names, d, qualified)], namesakes


def _is_in_module(names: Names, defined: Defined, qualified: str) -> bool:
    """Whether the name starts with the definition's file, package or namespace."""
    path, definition = defined
    stem = re.sub(r"/(?:__init__|index|mod|lib)\Z", "", path.rpartition(".")[0])
    modules = [stem, path.rpartition("/")[0]]
    if forms_of(names.project.types[path]):
        modules.append(names.resolver.file(path).namespace)
    written = f".{qualified.removeprefix('crate.')}"
    return any(f".{m.replace('/', '.')}.{definition.symbol}".endswith(written) for m in modules)


def _written_as(names: Names, qualified: str) -> list[Site]:
    """The uses of a library's function, such as `Process.Start`, on that type or by that name."""
    *outer, name = qualified.split(".")
    is_written = re.compile(
        rf"(?i)(?<![^\W_]){re.escape(outer[-1])}(?:\.|::|->)\Z" if outer else "(?!)"
    ).search
    return sorted(
        site
        for sense, sites in names.occurrences(name).senses.items()
        if isinstance(sense.meaning, Outside | Unknown)
        for site in sites
        if outer[-1:] == [getattr(sense.meaning, "type_name", None)]
        or is_written(
            names.project.document(site.path).line(site.line),
            max(0, site.column - 200),
            site.column,
        )
    )


def find_references(workspace: Workspace, request: ReferenceRequest) -> References:
    name = parse_name(request.name)[1].rpartition(".")[2]
    with (
        workspace.surveyed(),
        workspace.open(request.filters) as documents,
        open_names(workspace, request.within) as names,
    ):
        callers, files = Callers(names), documents.scope.types
        meant, namesakes = meant_by(names, request.name, request.filters.glob_base)
        # A filter narrows the definitions too, unless it leaves none.
        targets = [each for each in meant if each.path in files] or meant or namesakes
        written = [] if meant else _written_as(names, parse_name(request.name)[1])
        targets, namesakes = ([], []) if written else (targets, namesakes)
        every = _lines(callers, name, targets, bool(meant or written), written)
        lines = [each for each in every if each.path in files]
        own = [each for each in lines if each.rank < _ELSEWHERE]
        listed = sorted(
            lines if request.with_namesakes else own,
            key=lambda each: (each.rank, request.tests_last and is_test(each.path), *each[1:3]),
        )
        uses = [each.make() for each in listed[: request.top]]
        was_cut = callers.add_tree(uses, targets, request.depth, documents)
        definitions = [_with_text(names, each) for each in targets[:MAX_RESULTS]]
        documents.adopt_findings(names.project.documents)
        by_name = {files[each.path] for each in own if each.rank < _MENTION}
    notes = list(_notes(request, meant, namesakes, len(lines) - len(own), bool(lines)))
    if unresolved := {language for language in by_name if not forms_of(language)}:
        fact = f"uses in {some_of(unresolved)} are matched by name alone, so all are possible"
        notes.append(Note("by-name", fact))
    if not (lines or namesakes):
        searched = plural(documents.coverage.searched, "file")
        notes = [Note("no-match", f"{name} is nowhere in {searched}")]
    if max(len(listed), len(targets)) > MAX_RESULTS and request.top == MAX_RESULTS:
        fact = f"stopped at the limit of {MAX_RESULTS:,} lines"
        notes.append(Note("limit", fact, "name a folder"))
    if was_cut:
        fact = "the tree leaves out some callers"
        notes.append(Note("limit", fact, "ask for a function's own references"))
    counts = len(listed), len(lines) - len(own)
    return References(request.name, definitions, uses, *counts, notes, documents.coverage)


_RESOLVED, _POSSIBLE, _IMPORT, _MENTION, _ELSEWHERE = range(5)


def _lines(
    callers: Callers, name: str, targets: Sequence[Defined], is_meant: bool, written: Sequence[Site]
) -> list[_Line]:
    """Each line with the name, once, ranked by the best that can be said of it."""
    names, found = callers.names, dict[tuple[str, int], _Line]()
    for uses in callers.lines_of(names.uses(targets)):
        site, basis, _ = uses[0]
        rank = _IMPORT if site.role == "import" else _POSSIBLE if basis != "resolved" else _RESOLVED
        found[site[:2]] = _Line(rank, site.path, site.line, partial(callers.row, uses))

    def add(sites: Sequence[Site], rank: int, certainty: Certainty, means: str = "") -> None:
        for (path, line), same in groupby(sites, key=lambda site: (site.path, site.line)):
            if (path, line) not in found or rank < found[path, line].rank:
                make = partial(_row, callers, list(same), certainty, means)
                found[path, line] = _Line(rank, path, line, make)

    add(written, _POSSIBLE, "possible")
    occurrences = names.occurrences(name)
    platforms = {platform_of(names.project.types[each.path]) for each in targets}
    for sense, sites in occurrences.senses.items():
        if not is_meant and not (targets and isinstance(sense.meaning, Found | Variable)):
            add(sites, _POSSIBLE, "possible")
        elif isinstance(sense.meaning, Unknown) and targets and sense.platform not in platforms:
            add(sites, _MENTION, "mention")
        else:
            add(sites, _ELSEWHERE, "mention", _described(sense.meaning))
    add(occurrences.mentions, _MENTION, "mention")
    return list(found.values())


def _row(callers: Callers, sites: list[Site], certainty: Certainty, means: str) -> UseLine:
    row = callers.line_of(sites, certainty)
    row.means = means
    if certainty == "mention" and not means:
        row.role = "mention"
    row.is_doubtful = certainty == "possible" and callers.names.is_common(row.name)
    if row.is_doubtful and not callers.names.occurrences(row.name).definitions:
        row.is_doubtful = False  # a library's function is asked for by its name
    return row


def _described(meaning: Meaning) -> str:
    if isinstance(meaning, Found):
        path, definition = meaning.definitions[0]
        return f"{path}:{definition.symbol}"
    if isinstance(meaning, Variable):
        return "a variable"
    return "a library's" if isinstance(meaning, Outside) else "something else"


def _with_text(names: Names, defined: Defined) -> DefinitionLine:
    text = names.project.document(defined.path).line(defined.definition.line)
    return DefinitionLine(*defined, text[:MAX_CHUNK_CHARS])


def _notes(
    request: ReferenceRequest,
    meant: Sequence[Defined],
    namesakes: Sequence[Defined],
    elsewhere: int,
    is_used: bool,
) -> Iterator[Note]:
    name = parse_name(request.name)[1].rpartition(".")[2]
    if is_used and not namesakes:
        fact = f"nothing here defines {request.name}"
        fact += ": it is a library's, a variable or a field, or it is gone"
        yield Note("by-name", fact)
    elif namesakes and not meant:
        yield Note("by-name", f"nothing is defined as {request.name}, so every {name} is shown")
    if len(symbols := {(each.path, each.definition.symbol) for each in meant}) > 1:
        path, symbol = min(symbols)
        fact = f"{plural(len(symbols), 'definition')} share {name}, and these are the uses of all"
        yield Note("by-name", fact, f"name one, as in {path}:{symbol}")
    if elsewhere and not request.with_namesakes:
        fact = f"{plural(elsewhere, 'line')} left out, where {name} means something else"
        yield Note("by-name", fact, "--all lists them", "")
