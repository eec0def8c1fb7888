"""Take examples from history: the code that a commit changed, as it was before."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from semchan.errors import UsageError
from semchan.index.progress import Observer
from semchan.search.examples import old_code, worth_searching
from semchan.search.request import Example, Filters, LineRange
from semchan.source.changes import RevisionRange, commit_id
from semchan.source.revision import RevisionTree
from semchan.text.document import Document
from semchan.workspace.reading import read_searched_file
from semchan.workspace.repository import Repository
from semchan.workspace.scope import Scope


def mended_code(repositories: Sequence[Repository], revision: str) -> list[Example]:
    """From the first repository that has the commit."""
    if ".." in revision:
        raise UsageError(
            f"--fix takes one commit; for a range, `git diff {revision} | semchan similar -`"
        )
    for repository in repositories:
        try:
            commit = commit_id(repository.tree.root, revision, "--fix")
            break
        except UsageError:
            if repository is repositories[-1]:
                raise
    try:
        parent = commit_id(repository.tree.root, f"{commit}^", "--fix")
    except UsageError:
        raise UsageError(
            f"{revision} has no parent here; if the clone is shallow, deepen it"
        ) from None
    examples = worth_searching(list(_examples(repository, parent, commit, f"fix {revision}")))
    if not examples:
        raise UsageError(f"{revision} changes no code that was there before; name another commit")
    return examples


def _examples(
    repository: Repository, parent: str, commit: str, label: str
) -> Iterator[tuple[str, Example]]:
    tree = repository.tree
    fixed = Repository(RevisionTree(tree.root, tree.settings, commit), "", Observer())
    with Scope(Filters(diff=RevisionRange(parent, commit, False)), [fixed]) as scope:
        scope.add_files(fixed)
        for path, _ in scope.documents():
            change, now = scope.change(path), Document("", "")
            with suppress(UsageError):  # it may be gone by now
                now = read_searched_file(tree, path, path)
            for symbol, text in old_code(change.old, change.edits):
                # The mended function is closest to its own past, and is no variant.
                origins = (
                    LineRange(repository.folder + path, each.start_line, each.end_line)
                    for each in now.definitions
                    if each.symbol == symbol
                )
                yield path, Example(text, label, next(origins, None))
