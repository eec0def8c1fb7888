"""Read an entry point's method, path and handler from the statement that declares it."""

import re
from collections.abc import Iterable

from semchan.audit.pattern_tables import Pattern
from semchan.audit.places import EntryPoint, Place, matched_hit, surroundings
from semchan.matching.guards import Guards
from semchan.matching.passages import MAX_HIT_LINES, Passage, fits_in_a_hit
from semchan.names.meanings import Defined
from semchan.text.document import Document
from semchan.text.lines import Span
from semchan.text.outline import Definition
from semchan.text.statements import Code, call_arguments, code_of, statement_end
from semchan.text.words import words

VERBS = ("get", "post", "put", "patch", "delete", "head", "options")
_VERB = "|".join(VERBS)
_LISTED_METHODS = re.compile(
    r"(?i)\b(?:methods?|via|api_view|match)\b\W{0,6}((?:(?:\w+\.)?(?:method)?"
    rf"(?:{_VERB})\b\W{{0,6}})+)"
)
_METHOD_AND_PATH = re.compile(r"([A-Z]{3,7}) +(\S+)")
_KEYWORD = re.compile(r"(\w+)\s*(?:=|:)\s*[\[{]?\s*\w?$")
_PATH_KEYWORDS = ("path", "value", "url", "uri", "route", "pattern", "rule", "queues", "topics")
_PATH_DECORATOR = re.compile(r"(?:@|\[|, ?)(?:RequestMapping|Controller|Route|Path)\(")
_ROUTE_FILE = re.compile(
    r"(?:^|/)(?:app(/.*?)?/route|routes(/.*?)?/\+(?:page\.)?server"
    r"|(?:pages|server)(/api/.*?)(?:/index)?(?:\.[a-z]+)??)\.[jt]sx?$"
)
# "stories#show", "Stories@show", and [Stories::class, "show"].
_OWNER_AND_NAME = re.compile(r"""["']([\w/\\]+)[#@](\w+)["']|(\w+)::class(?:,\s*["'](\w+)["'])?""")
_DOTTED = re.compile(r"[A-Za-z_$][\w$]*(?:(?:\.|::)[A-Za-z_$][\w$]*)*(\s*\()?")
_INLINE = re.compile(r"=>|->\s*[{\w]|\b(?:func|function|lambda|fn)\b|^(?:async |move )*\|")


def entry_place(path: str, document: Document, line: int, span: Span, pattern: Pattern) -> Place:
    definition = document.section_at(line).definition
    own = definition if definition and definition.start_line <= line <= definition.line else None
    end = statement_end(document, line)
    statement = code_of(document, line, end, span[0])
    if own and own.line == line and own.kind != "handler":  # the function itself declares it
        statement, route = statement.cut(0, span[1] - span[0]), _path_of_file(path)
    else:
        route = _path_in(statement, span[1] - span[0])
    if own and own.kind != "handler":
        route = _with_decorators(route, document, own)
    method = pattern.method or _method_in(statement, span[1] - span[0])
    if both := _METHOD_AND_PATH.fullmatch(route):
        method, route = both.groups()
    if own:
        name = "" if own.kind == "handler" else own.symbol
        entry = EntryPoint(method, route, name, location=Defined(path, own))
        passage = surroundings(document, line)
    else:
        names = _handler_names(statement, span[1] - span[0], document.language)
        entry = EntryPoint(method, route, names[0] if names else "", tuple(names))
        passage = Passage(line, min(end, line + MAX_HIT_LINES - 1), None)
        passage = passage if fits_in_a_hit(document, passage) else Passage(line, line, None)
    hit = matched_hit(path, document, passage, line, span)
    return Place(hit, own, pattern.risky, entry_point=entry)


def joined_entry(earlier: Place, later: Place) -> Place | None:
    """One place for both, if they are two annotations that declare the same entry point."""
    first, second = earlier.entry_point, later.entry_point
    if not (first and second and first.location) or first.location != second.location:
        return None
    if later.hit.line == first.location.definition.line != earlier.hit.line:
        return earlier  # the signature says nothing that the annotation does not
    pairs = (first.method, second.method), (first.path, second.path)
    if any(one and other and one != other for one, other in pairs):
        return None
    entry = first._replace(method=first.method or second.method, path=first.path or second.path)
    return earlier._replace(entry_point=entry)


def _method_in(statement: Code, matched: int) -> str:
    callee = re.split(r"[(\"'`]", statement.masked[:matched])[0]
    if named := [word for word in words(callee) if word in VERBS]:
        return named[-1].upper()
    # An inline handler's body may say anything.
    head = statement.source[
        : m.start() if (m := re.search(r"\)[^(\n]*\{\n", statement.masked)) else None
    ]
    listed = _LISTED_METHODS.search(head)
    verbs = (
        words(listed[1]) if listed else re.findall(rf"\b({_VERB})\(", statement.masked[: len(head)])
    )
    return ",".join(dict.fromkeys(verb.upper() for verb in verbs if verb in VERBS))


def _path_in(statement: Code, matched: int) -> str:
    for argument in call_arguments(statement, matched):
        if _INLINE.match(argument.masked) or argument.masked.startswith(("(", "async")):
            break
        for start, content in argument.strings():
            keyword = _KEYWORD.search(argument.masked[:start])
            is_path = keyword[1].lower() in _PATH_KEYWORDS if keyword else "#" not in content
            if is_path and content.lower() not in VERBS:
                return content
        if symbol := re.match(r":(\w+)", argument.source):
            return symbol[1]
    return ""


def _path_of_file(path: str) -> str:
    """For frameworks that route by folder. A folder in parentheses is no part of the path."""
    found = _ROUTE_FILE.search(path)
    return (
        (re.sub(r"/\([^/]*\)", "", "".join(filter(None, found.groups()))) or "/") if found else ""
    )


def _with_decorators(route: str, document: Document, handler: Definition) -> str:
    """The path may be in another decorator of the handler, and its class may give a prefix."""

    def declared(definition: Definition) -> str:
        header = code_of(document, definition.start_line, definition.line)
        found = _PATH_DECORATOR.search(header.masked)
        return _path_in(header.cut(found.start()), len(found[0])) if found else ""

    route = route or declared(handler)
    owner = handler.symbol.rpartition(".")[0]
    prefix = next(
        (
            declared(each)
            for each in document.named(owner.rpartition(".")[2])
            if each.symbol == owner
        ),
        "",
    )
    return f"{prefix.rstrip('/')}/{route.lstrip('/')}" if prefix and route else prefix or route


def _handler_names(statement: Code, matched: int, language: str) -> list[str]:
    if named := _OWNER_AND_NAME.search(statement.source):
        owner, name = named[1] or named[3], named[2] or named[4]
        return [".".join(filter(None, (re.split(r"[/\\]", owner)[-1], name)))]
    if keyed := re.search(r"\b(?:handler|view_func|view)\s*[:=]\s*([\w$.]+)", statement.masked):
        return [keyed[1].removesuffix(".as_view")]
    given = [
        each.masked
        for each in call_arguments(statement, matched)
        if not re.match(r"\w?[\"'`:\[{]|\w+\s*(?:=(?!>)|: )", each.masked)
    ]
    if not given or language == "ruby" or _INLINE.search(given[-1]):
        return []
    # Middleware comes before the handler, except in Python. What is passed comes before its callee.
    names = sorted(_DOTTED.finditer(given[0 if language == "py" else -1]), key=lambda m: bool(m[1]))
    return [m[0].rstrip("( \n").replace("::", ".").removesuffix(".as_view") for m in names]


def _folded(name: str) -> str:
    return "".join(words(name)).removesuffix("controller")


class Handlers:
    """The definitions that routes may name, filed so that finding one takes no search."""

    def __init__(self, definitions: Iterable[Defined]) -> None:
        self._filed: dict[tuple[str, str | None, str], list[Defined]] = {}
        for each in sorted(definitions, key=_depth):
            folder, _, file = each.path.rpartition("/")
            *outer, name = each.definition.symbol.split(".")
            owners = [*outer[-1:], file.partition(".")[0], folder.rpartition("/")[2]]
            for owner in {None, *map(_folded, owners)}:
                for where in (each.path, f"{folder}/", ""):
                    self._filed.setdefault((name, owner, where), []).append(each)

    def find(self, qualified: str, route_file: str) -> Defined | None:
        """The definition that fits better than all others: by its owner, then by how near it is."""
        *outer, name = qualified.split(".")
        owners: list[str | None] = [_folded(owner) for owner in outer[-1:]]
        # A class that is named in full must be the owner. A variable may be of any type.
        if not (outer and outer[-1][:1].isupper()):
            owners.append(None)
        for owner in owners:
            for where in (route_file, route_file.rpartition("/")[0] + "/", ""):
                if found := self._filed.get((name, owner, where)):
                    is_best = not found[1:] or (owner and _depth(found[0]) < _depth(found[1]))
                    return found[0] if is_best else None
        return None


def _depth(defined: Defined) -> int:
    return defined.path.count("/")


def is_guarded_handler(handler: Defined, document: Document, guards: Guards) -> bool:
    """A class needs the guard on itself, or in every method: one must not hide the others."""
    path, definition = handler
    if definition.kind != "class":
        return bool(guards.within(path, definition.start_line, definition.end_line))
    sections = list(document.sections(definition.start_line, definition.end_line))
    if any(guards.within(path, *each[:2]) for each in sections if each.definition == definition):
        return True
    inside = {d for *_, d in sections if d and d.symbol == f"{definition.symbol}.{d.name}"}
    methods = [each for each in inside if each.name in VERBS] or inside
    return bool(methods) and all(guards.within(path, d.start_line, d.end_line) for d in methods)
