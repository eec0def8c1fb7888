"""Make places of the route table's rows, and of the entry points that only a pattern knows."""

import re
from collections.abc import Iterable, Iterator, Sequence

from semchan.audit.baseline import fingerprint, with_aliases
from semchan.audit.pattern_tables import Pattern
from semchan.audit.places import LineExtent, Place, matched_hit, surroundings
from semchan.audit.routes.frameworks import PATH_KEYS
from semchan.audit.routes.route import VERBS, CodeSpan, Guard, Handler, Route, standing
from semchan.audit.routes.table import RouteTable
from semchan.matching.passages import MAX_HIT_LINES, Passage, fits_in_a_hit
from semchan.names.languages import forms_of
from semchan.names.meanings import Defined
from semchan.text.document import Document
from semchan.text.lines import Span
from semchan.text.outline import Definition
from semchan.text.statements import Code, call_arguments, code_of, statement_end, statement_start
from semchan.text.words import words

_VERB = "|".join(VERBS)
_LISTED_METHODS = re.compile(
    rf"(?i)\b(?:methods?|via|match)\b\W{{0,6}}((?:(?:\w+\.)?(?:method)?(?:{_VERB})\b\W{{0,6}})+)"
)
_KEYWORD = re.compile(r"(\w+)\s*(?:=|:)\s*[\[{]?\s*\w?$")
_PATH_KEYWORDS = (*PATH_KEYS, "pattern", "queues", "topics")
_INLINE = re.compile(r"=>|->\s*[{\w]|\b(?:func|function|lambda|fn)\b|^(?:async |move )*\||\(|async")

Matched = tuple[str, int, Span, Pattern]
"""A file, a line, and where in it a pattern matches."""


def entry_places(table: RouteTable, matches: Sequence[Matched], lists_all: bool) -> list[Place]:
    """A topic's entry points: the route table's rows, and those that only its patterns find.

    Unless `lists_all` is set, a row counts only if a pattern matches on its lines.
    """
    project, routes = table.reader.project, table.routes()
    places = [_place(table, route) for route in routes]
    by_line: dict[tuple[str, int], list[int]] = {}
    for number, place in enumerate(places):
        for where in _lines_of(table, place):
            by_line.setdefault(where, []).append(number)
    mounts, known, others = table.mounts, dict[int, list[str]](), list[Place]()
    for path, line, span, pattern in matches:
        document = project.document(path).redacted
        rows = (
            by_line.get((path, line), ())
            if not pattern.method or pattern.method == "SOCKET"
            else ()
        )
        if rows:
            # A baseline from before the table knows a route by the line that matched.
            old = with_aliases(
                Place(matched_hit(path, document, _passage(document, line), line, span)), document
            )
            for number in rows:
                known.setdefault(number, []).extend((fingerprint(old), *old.aliases))
        elif (path, line) not in mounts:
            found = [_place(table, each) for each in _by_pattern(table, path, line, span, pattern)]
            if not (others and found and _repeats(others[-1], found[0])):
                others += found
    kept = (
        place._replace(aliases=(*place.aliases, *known.get(number, ())))
        for number, place in enumerate(places)
        if lists_all or number in known
    )
    return sorted([*kept, *others], key=lambda place: (place.hit.path, place.hit.line))


def _lines_of(table: RouteTable, place: Place) -> Iterable[tuple[str, int]]:
    """The lines on which a pattern's match is this route, and no other."""
    route, (path, line) = place.entry_point, (place.hit.path, place.hit.line)
    assert route
    lines = {(path, line)}
    if route.extent.start < route.declared.start:  # it is among a handler's annotations
        first, last = (table.reader.line_of(path, at) for at in route.extent[1:])
        lines |= {(path, each) for each in range(first, last + 1)}
    elif (
        path,
        first := statement_start(table.reader.project.document(path), line),
    ) in table.mounts:
        lines.add((path, first))
    if handler := route.handler.definition:
        header = range(handler.definition.start_line, handler.definition.line)
        lines |= {(handler.path, each) for each in header}
    return lines


def _repeats(earlier: Place, later: Place) -> bool:
    """Whether a function's signature only says again what its annotation has."""
    first, second = earlier.entry_point, later.entry_point
    assert first and second
    is_same = first.handler.definition and first.handler.definition == second.handler.definition
    return bool(is_same and second.path in ("", first.path) and second.method in ("", first.method))


def _own_definition(document: Document, line: int) -> Definition | None:
    definition = document.section_at(line).definition
    return definition if definition and definition.start_line <= line <= definition.line else None


def _passage(document: Document, line: int) -> Passage:
    if _own_definition(document, line):
        return surroundings(document, line)
    passage = Passage(line, min(statement_end(document, line), line + MAX_HIT_LINES - 1), None)
    return passage if fits_in_a_hit(document, passage) else Passage(line, line, None)


def _place(table: RouteTable, route: Route) -> Place:
    (path, start, end), project = route.declared, table.reader.project
    document = project.document(path).redacted
    line, column = document.position_of(start)
    hit = matched_hit(
        path, document, _passage(document, line), line, (column, column + end - start)
    )
    handled = None
    if defined := route.handler.definition:
        handled = LineExtent(
            defined.path, defined.definition.start_line, defined.definition.end_line
        )
    elif code := route.handler.code:
        handled = LineExtent(code.path, *(table.reader.line_of(code.path, at) for at in code[1:]))
    place = Place(hit, _own_definition(document, line), entry_point=route, handler_lines=handled)
    return with_aliases(place, document)


def _by_pattern(
    table: RouteTable, path: str, line: int, span: Span, pattern: Pattern
) -> Iterator[Route]:
    """Make routes from a pattern's match, for a kind or framework that the table does not know."""
    document = table.reader.project.document(path)
    own, matched = _own_definition(document, line), span[1] - span[0]
    statement = code_of(document.redacted, line, statement_end(document, line), span[0])
    is_signature = bool(own and own.line == line and own.kind != "handler")
    statement = statement.cut(0, matched) if is_signature else statement
    text = "" if is_signature else _path_in(statement, matched)
    methods = [pattern.method] if pattern.method else _methods_in(statement, matched)
    declared = CodeSpan(path, document.offset_of(line, span[0]), document.offset_of(line, span[1]))
    served, guards = [(method, Handler()) for method in methods or [""]], list[Guard]()
    handler = table.handlers.of_declaration(Defined(path, own)) if own else None
    if (not own or own.kind == "handler") and forms_of(document.language):
        named, guards = table.calls.of_any_call(declared)
        handler = named if named and (named.is_known or not own) else handler
    if handler:
        is_view = not (own or pattern.method) and handler.definition and not handler.code
        served = (
            table.handlers.by_method(handler, {}) if is_view else [(m, handler) for m, _ in served]
        )
    for method, each in served:
        # What a framework that is not known puts before a path cannot be told.
        every = standing([*guards, *each.guards])
        yield Route(method, text, each, every, bool(pattern.method), declared, declared)


def _methods_in(statement: Code, matched: int) -> list[str]:
    callee = re.split(r"[(\"'`]", statement.masked[:matched])[0]
    if named := [word.upper() for word in words(callee) if word.upper() in VERBS]:
        return named[-1:]
    # An inline handler's body may say anything.
    body = re.search(r"\)[^(\n]*\{\n", statement.masked)
    listed = _LISTED_METHODS.search(statement.source[: body.start() if body else None])
    verbs = (word.upper() for word in words(listed[1] if listed else ""))
    return [verb for verb in dict.fromkeys(verbs) if verb in VERBS]


def _path_in(statement: Code, matched: int) -> str:
    for argument in call_arguments(statement, matched):
        if _INLINE.match(argument.masked):
            break
        for start, content in argument.strings():
            keyword = _KEYWORD.search(argument.masked[:start])
            is_path = keyword[1].lower() in _PATH_KEYWORDS if keyword else "#" not in content
            if is_path and content.upper() not in VERBS:
                return content
        if symbol := re.match(r":(\w+)", argument.source):
            return symbol[1]
    return ""
