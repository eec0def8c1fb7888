"""Make examples to search by: from a place, from pasted code or a patch, or from a commit."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from semchan.errors import UsageError
from semchan.names.languages import CONSTRUCTORS
from semchan.search.request import Example, LineRange
from semchan.settings import MAX_QUERY_CHARS
from semchan.source.changes import commit_id
from semchan.source.kinds import is_test, kind_of
from semchan.source.ranges import RevisionRange, parse_range
from semchan.text.chunks import Chunking, chunk_text
from semchan.text.diffs import Edit
from semchan.text.display import plural, some_of
from semchan.text.document import Document
from semchan.text.patches import hunks_of
from semchan.text.statements import import_share
from semchan.workspace.documents import Documents
from semchan.workspace.filters import Filters
from semchan.workspace.workspace import Workspace

# Each costs a search, and a fix that is any larger is about many things.
MOST_EXAMPLES = 20
_CONTEXT_LINES = 5


def example_at(workspace: Workspace, path: str, first: int, last: int | None) -> Example:
    """Make an example of these lines. One line alone stands for the code around it."""
    document = workspace.read(path)
    lines = document.lines
    if not 1 <= first <= len(lines):
        raise UsageError(f"{path} has {plural(len(lines), 'line')}; pick one of them")
    if last is None:
        first, last = _around(document, first, workspace.repository_of(path).chunking().lines)
    if last < first:
        raise UsageError(f"the range {first}-{last} ends before it starts; swap the numbers")
    code = "\n".join(lines[first - 1 : last])
    if not code.strip():
        raise UsageError(f"{path}:{first} is blank; pick a line of code")
    origin = LineRange(path, first, min(last, len(lines)))
    return Example(code[:MAX_QUERY_CHARS], "{}:{}-{}".format(*origin), origin)


def _around(document: Document, line: int, chunk_lines: int) -> tuple[int, int]:
    """The first and last line of the definition around a line, or else of its chunk.

    A definition longer than a chunk is not used: such an example would be near no chunk.
    """
    definition = document.section_at(line).definition
    if definition and definition.end_line - definition.start_line < chunk_lines:
        return definition.start_line, definition.end_line
    chunks = chunk_text(document.text, Chunking(chunk_lines, overlap=0))
    return next((c[:2] for c in chunks if c.start_line <= line <= c.end_line), (line, line))


def examples_in(text: str, label: str) -> list[Example]:
    """Make examples of pasted text: one for code, or one for each hunk's old side in a patch."""
    hunks = hunks_of(text)
    if hunks is None and text.strip():
        return [Example(text[:MAX_QUERY_CHARS], label)]
    found = [(path, Example(old[:MAX_QUERY_CHARS], label)) for path, old in hunks or ()]
    if examples := worth_searching(found):
        return examples
    if hunks:
        raise UsageError("the patch has no old code, as it only adds lines; give the code itself")
    raise UsageError("there is nothing on stdin; give it code or a patch")


def examples_from_fix(workspace: Workspace, revision: str) -> list[Example]:
    """Make examples of the code that a commit changed, as it was before.

    The commit is taken from the first repository that has it.
    """
    if ".." in revision and parse_range(revision).tip:
        raise UsageError(
            f"--fix takes one commit; for a range, `git diff {revision} | semchan similar -`"
        )
    for repository in workspace.repositories:
        try:
            commit = commit_id(repository.tree.root, revision, "--fix")
            break
        except UsageError:
            if repository is workspace.repositories[-1]:
                raise
    try:
        parent = commit_id(repository.tree.root, f"{commit}^", "--fix")
    except UsageError:
        raise UsageError(
            f"{revision} has no parent here; if the clone is shallow, deepen it"
        ) from None
    fixed = workspace.at(commit, repository.folder)
    with fixed.open(Filters(diff=RevisionRange(parent, commit, False))) as documents:
        found = list(_mended(workspace, documents, f"fix {revision}"))
    skipped = documents.coverage.skipped.items()
    lacking = [path for path, skip in skipped if skip.reason == "not-fetched"]
    lacking += documents.diff.lacking if documents.diff else ()
    unread = f"this clone lacks a version of {some_of(lacking)}, or it is too large; "
    unread += f"`git show {revision}` fetches it"
    if examples := worth_searching(found):
        if lacking:
            workspace.observer.notify(unread)
        return examples
    if lacking:
        raise UsageError(unread)
    raise UsageError(f"{revision} changes no code that was there before; name another commit")


def _mended(workspace: Workspace, fixed: Documents, label: str) -> Iterator[tuple[str, Example]]:
    assert fixed.diff
    for path, _ in fixed.each():
        change, now = fixed.diff.of(path), Document("", "")
        with suppress(UsageError):  # it may be gone by now
            now = workspace.read(path)
        for symbol, text in old_code(change.old, change.edits):
            # The mended function is closest to its own past, and is no variant.
            origins = (
                LineRange(path, each.start_line, each.end_line)
                for each in now.definitions
                if each.symbol == symbol
            )
            yield (
                fixed.scope.locate(path)[1],
                Example(text, label, next(origins, None), symbol=symbol or path),
            )


def old_code(old: Document, edits: Sequence[Edit]) -> list[tuple[str, str]]:
    """For each edit: its function's symbol, and that function or else the lines around the edit."""
    if not old.lines:
        return []
    found = {}
    for edit in edits:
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
    """Pick the examples to search by, from pairs of path and example.

    Tests, documents and imports count only if there is nothing else.
    """
    filled = [(path, example) for path, example in found if example.text.strip()]
    code = [
        example
        for path, example in filled
        if not is_test(path)
        and kind_of(path).needs <= {"other"}
        and import_share(example.text) < 0.5
    ]
    return (code or [example for _, example in filled])[:MOST_EXAMPLES]
