"""Next, and the frameworks that route by file as it does."""

import re
from collections.abc import Iterator

from semchan.audit.routes.handlers import Handlers
from semchan.audit.routes.reading import CodeReader
from semchan.audit.routes.route import ANY, VERBS, CodeSpan, Handler, Mounting, Route
from semchan.names.declarations import EXPORTED
from semchan.names.meanings import Module, Variable
from semchan.text.regex_parts import compiled

# A file either exports a function for each method, or one for all.
ROUTE_FILE = (
    r"(?:\A|/)(?:app(/.*?)?/route|routes(/.*?)?/\+server"
    r"|(?:pages|server)(/api(?:/.*?)??)(?:/index)?(?:\.(get|post|put|patch|delete))?)\.[jt]sx?\Z"
)


def file_routes(reader: CodeReader, handlers: Handlers, path: str) -> Iterator[Route]:
    named, file = compiled(ROUTE_FILE).search(path), reader.file(path)
    assert named
    # A folder in parentheses, or one that starts with @, is no part of the path.
    served = re.sub(r"/(?:\([^/]*\)|@[^/]*)", "", named[1] or named[2] or named[3] or "")
    exports, text = file.bindings(None), file.code.text
    for name in ("default",) if named[3] else VERBS:
        declaration = rf"export\s++(?:async\s++)?(?:function|const|let)\s++({name})\b"
        own = compiled(declaration).search(text)
        at = (
            own.start(1)
            if own
            else next((each.at for each in exports.get(EXPORTED + name, ())), None)
        )
        if at is None:  # as in `export const { GET } = handlers` and `module.exports = ...`
            form = r"module\.(exports)\b" if named[3] else rf"export const \{{[^}}]*?\b({name})\b"
            if not (other := compiled(form).search(text)):
                continue
            at = other.start(1)
        word, handler = CodeSpan(path, at, at + len(name)), Handler(name)
        # An outline takes `GET = guarded(async () => {})` for a function, which hides the guard.
        if value := compiled(r"(?::[^=\n]++)?\s*+=(?!>)|\s++(?=[\w.]++\()(?!function|async)").match(
            text, word.end
        ):
            handler = handlers.of_expression(reader.value_at(path, value.end()), {})
        if not handler.is_known:
            meaning = reader.resolver.member(path, Module(path), name, "value")
            values = reader.values(meaning) if isinstance(meaning, Variable) else []
            found = (
                handlers.of_expression(values[0].span, {})
                if values
                else handlers.of_meaning(meaning, name)
            )
            handler = found if found.is_known else handler
        method = name if name in VERBS else (named[4] or ANY).upper()
        yield Mounting().route(
            method, served, handler._replace(name=handler.name or name), (), word, word
        )
