"""Make examples of a change, and leave an example's own lines out of the search."""

from collections.abc import Iterator, Sequence

from semchan.errors import UsageError
from semchan.index.rows import Row
from semchan.search.ranking import import_share
from semchan.search.references import CONSTRUCTORS
from semchan.search.request import Example, LineRange
from semchan.settings import MAX_QUERY_CHARS
from semchan.source.kinds import is_test, kind_of
from semchan.text.chunks import Chunking
from semchan.text.diffs import Edit
from semchan.text.document import Document
from semchan.text.patches import hunks_of
from semchan.text.words import terms

# Each costs a search, and a fix that is any larger is about many things.
MOST_EXAMPLES = 20
_CONTEXT_LINES = 5


def examples_in(text: str, label: str) -> list[Example]:
    """Code is one example. A patch gives one for the old side of each hunk."""
    hunks = hunks_of(text)
    if hunks is None and text.strip():
        return [Example(text[:MAX_QUERY_CHARS], label)]
    found = [(path, Example(old[:MAX_QUERY_CHARS], label)) for path, old in hunks or ()]
    if examples := worth_searching(found):
        return examples
    if hunks:
        raise UsageError("the patch has no old code, as it only adds lines; give the code itself")
    raise UsageError("there is nothing on stdin; give it code or a patch")


def old_code(old: Document, edits: Sequence[Edit]) -> list[tuple[str, str]]:
    """For each edit: its function's symbol, and that function or else the lines around the edit."""
    found = {}
    for edit in edits if old.lines else ():
        line = min(edit.old.start, len(old.lines))
        first, last = max(1, line - _CONTEXT_LINES), edit.old.stop - 1 + _CONTEXT_LINES
        function = old.function_at(line)
        if function and not edit.old and line == function.start_line and len(edit.new) > 2:
            continue  # a new function was put before this one
        if function and function.end_line - function.start_line < Chunking().lines:
            first, last = function.start_line, function.end_line
        text = "\n".join(old.lines[first - 1 : last])[:MAX_QUERY_CHARS]
        found[text] = function.symbol if function else ""
    # A fix that needs a new collaborator also changes a constructor, and those all look alike.
    pairs = [(symbol, text) for text, symbol in found.items()]
    return [pair for pair in pairs if pair[0].rpartition(".")[2] not in CONSTRUCTORS] or pairs


def worth_searching(found: Sequence[tuple[str, Example]]) -> list[Example]:
    """Each comes with its path. Tests, documents and imports count only if there is no more."""
    filled = [(path, example) for path, example in found if example.text.strip()]
    code = [
        example
        for path, example in filled
        if not is_test(path)
        and kind_of(path).needs <= {"other"}
        and import_share(example.text) < 0.5
    ]
    return (code or [example for _, example in filled])[:MOST_EXAMPLES]


def overlaps(row: Row, origin: LineRange) -> bool:
    return row.start_line <= origin.end_line and origin.start_line <= row.end_line


def remainders(row: Row, origin: LineRange) -> Iterator[Row]:
    """What a chunk holds before and after the example. A variant is often the next function."""
    lines = row.text.split("\n")
    before = row.start_line, lines[: max(0, origin.start_line - row.start_line)]
    after = origin.end_line + 1, lines[origin.end_line + 1 - row.start_line :]
    for start, kept in (before, after):
        if (text := "\n".join(kept)).strip():
            yield Row(row.file_id, start, start + len(kept) - 1, -1, text, "", terms(text))
