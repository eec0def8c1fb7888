"""Make a site of a matching line: the lines to show, and the lines that a guard must be in."""

import re

from semchan.search.inventory.arguments import kind_of_argument, main_argument
from semchan.search.inventory.model import Site
from semchan.search.passages import Passage, fits_in_a_hit, is_over_long
from semchan.search.results import Hit, Match, cut_to_a_piece
from semchan.source.languages import CONFIG
from semchan.text.document import Document
from semchan.text.lines import Span
from semchan.text.statements import Code, call_arguments, code_of, statement_end

# Of a long function, or outside any, this many lines are shown on each side.
_REACH = 10
# Not Rust's and PHP's #[...], a template's #{...}, or a @Route(...) in a comment, which PHP reads.
_COMMENT = re.compile(
    r"\s*(?:#(?![\[{])|//|/\*|\*(?:\s(?!@[A-Z][\w\\]*\()|/|$)|--\s|<!--|<%#|\{[{#]--)"
)
# In the others, markup around the code is blanked too.
_ALL_CODE = ("py", "go", "java", "kotlin", "csharp", "rust")


def is_comment(document: Document, line: int) -> bool:
    """Or a line inside a long string, such as a docstring."""
    if _COMMENT.match(document.lines[line - 1]):
        # In .npmrc, a line with a token starts with //.
        return document.language != "config" or not document.lines[line - 1].startswith("//")
    return document.language in _ALL_CODE and not document.code_lines[line - 1].strip()


def code_text(document: Document, first: int, last: int) -> str:
    """Without comment lines: a guard that is commented out guards nothing."""
    lines = document.lines[first - 1 : last]
    return "\n".join(line for line in lines if not _COMMENT.match(line))


def surroundings(document: Document, line: int) -> Passage:
    """A short function whole. Of configuration only the line, as its neighbours may be secret."""
    lines, (first, last, definition) = document.lines, document.section_at(line)
    if document.language in CONFIG or is_over_long(lines[line - 1]):
        return Passage(line, line, definition)
    if (function := document.function_at(line)) and fits_in_a_hit(document, function):
        return Passage(function.start_line, function.end_line, function)

    def can_join(number: int) -> bool:
        text = lines[number - 1]
        return not is_over_long(text) and bool(function or text.strip())

    start = end = line
    while start > max(first, line - _REACH) and can_join(start - 1):
        start -= 1
    while end < min(last, line + _REACH) and can_join(end + 1):
        end += 1
    return Passage(start, end, definition)


def hit_of(path: str, document: Document, passage: Passage, line: int, span: Span | None) -> Hit:
    lines = document.lines[passage.start_line - 1 : passage.end_line]
    matches = [Match(line, document.lines[line - 1], [span])] if span else []
    hit = Hit(path, passage.start_line, lines, line, document.symbol_at(line), matches=matches)
    return cut_to_a_piece(hit)


def argument_at(document: Document, line: int, span: Span) -> Code | None:
    call = code_of(document, line, statement_end(document, line), span[0])
    if not call.masked[: span[1] - span[0]].strip():  # it is in a template's markup, or a string
        return None
    return main_argument(call_arguments(call, span[1] - span[0]))


def call_site(path: str, document: Document, line: int, span: Span, argument: Code | None) -> Site:
    function = document.function_at(line)
    return Site(
        hit_of(path, document, surroundings(document, line), line, span),
        function,
        in_comment=is_comment(document, line),
        argument=kind_of_argument(argument, document, function, line) if argument else None,
    )
