"""Which text `--without` judges a site by."""

from typing import NamedTuple

from semchan.search.inventory.entry_points import VERBS
from semchan.search.inventory.model import Site
from semchan.search.inventory.sites import code_text
from semchan.text.document import Document
from semchan.text.outline import Definition
from semchan.text.statements import statement_end


class Judged(NamedTuple):
    """A site is guarded if the guard is in `shared`, or in every one of the `methods`."""

    shared: str
    methods: tuple[str, ...] = ()


def of_site(site: Site, document: Document) -> Judged:
    """A route is judged alone: the function that registers it registers guarded ones too."""
    line, definition = site.hit.line, document.section_at(site.hit.line).definition
    if site.entry_point:
        return Judged(code_text(document, line, statement_end(document, line)))
    extent = definition or site.hit
    return Judged(code_text(document, extent.start_line, extent.end_line))


def of_handler(handler: Definition, document: Document) -> Judged:
    """One guarded method of a class must not hide the others."""
    if handler.kind != "class":
        return Judged(code_text(document, handler.start_line, handler.end_line))
    sections = document.sections(handler.start_line, handler.end_line)
    own = [code_text(document, *each[:2]) for each in sections if each.definition == handler]
    inside = [d for d in document.definitions if d.symbol == f"{handler.symbol}.{d.name}"]
    methods = [each for each in inside if each.name in VERBS] or inside
    texts = (code_text(document, each.start_line, each.end_line) for each in methods)
    return Judged("\n".join(own), tuple(texts))
