"""Read one file, if and only if a search with these settings would cover it."""

from semchan.errors import RefusedError, UnlistedError, UsageError
from semchan.search.request import Example, LineRange
from semchan.settings import MAX_QUERY_CHARS
from semchan.source import coverage
from semchan.source.content import searchable_text
from semchan.source.files import FileSkipped
from semchan.source.survey import Skip
from semchan.source.tree import Tree
from semchan.text.chunks import Chunking, chunk_text
from semchan.text.document import Document
from semchan.text.phrases import plural


def read_searched_file(tree: Tree, own_path: str, path: str) -> Document:
    """`path` is the name to use in messages."""
    # The path must be one that the listing spells out, so no spelling of it can lead elsewhere.
    survey = tree.survey(only=own_path)
    skip = survey.skipped.get(own_path)
    if own_path in survey.files:
        type_name = survey.files[own_path].type
        try:
            with tree.open() as files:
                data = files.read(own_path)[0]
            return Document(
                searchable_text(data, type_name, tree.settings.encoding).text, type_name
            )
        except FileSkipped as skipped:
            skip = Skip(skipped.reason)
    if skip is None:
        raise UnlistedError(f"{path} is not a tracked file; give a path as search results do")
    raise RefusedError(coverage.skip_note(f"{path} is not searched ({skip.reason})", skip))


def example_in(
    document: Document, path: str, first: int, last: int | None, chunk_lines: int
) -> Example:
    lines = document.lines
    if not 1 <= first <= len(lines):
        raise UsageError(f"{path} has {plural(len(lines), 'line')}; pick one of them")
    if last is None:
        first, last = _around(document, first, chunk_lines)
    if last < first:
        raise UsageError(f"the range {first}-{last} ends before it starts; swap the numbers")
    code = "\n".join(lines[first - 1 : last])
    if not code.strip():
        raise UsageError(f"{path}:{first} is blank; pick a line of code")
    origin = LineRange(path, first, min(last, len(lines)))
    return Example(code[:MAX_QUERY_CHARS], "{}:{}-{}".format(*origin), origin)


def _around(document: Document, line: int, chunk_lines: int) -> tuple[int, int]:
    """The line's definition if that is no longer than a chunk, so that like meets like."""
    definition = document.section_at(line).definition
    if definition and definition.end_line - definition.start_line < chunk_lines:
        return definition.start_line, definition.end_line
    chunks = chunk_text(document.text, Chunking(chunk_lines, overlap=0))
    return next((c[:2] for c in chunks if c.start_line <= line <= c.end_line), (line, line))
