"""Look into an index, and search it, within the test's own process."""

import os

from semchan.index import lance
from semchan.index.meta import read_meta
from semchan.index.store import Store
from semchan.matching.request import Without
from semchan.search.request import Question, SearchRequest
from semchan.search.searching import search
from semchan.settings import Settings
from semchan.source.tree import WorkTree
from semchan.workspace.caches import Caches
from semchan.workspace.filters import Filters
from semchan.workspace.workspace import Workspace


def workspace_of(repo, observer=None, home=None, resident=False, **settings):
    home = str(home or os.environ["SEMCHAN_HOME"])
    return Workspace(
        str(repo.root),
        [WorkTree(str(repo.root), Settings(home, **settings))],
        observer,
        Caches(resident),
    )


def ask(workspace, text, regex=None, without=None, **options):
    """The answer, with all its notes as text."""
    filters = Filters(**{name: options.pop(name) for name in Filters._fields if name in options})
    question = Question(text, (regex,) if regex else ())
    request = SearchRequest(
        (question,), filters, without=Without((without,) if without else ()), **options
    )
    [answer], coverage = search(workspace, request)
    return answer._replace(notes=[str(note) for note in (*coverage.notes, *answer.notes)])


def found_paths(workspace, text, **options):
    return [hit.path for hit in ask(workspace, text, **options).hits]


def folder_of(workspace):
    return workspace.repositories[0].index_folder


def contents(workspace):
    """Every stored row but for its file id, which depends on history."""
    folder = folder_of(workspace)
    meta = read_meta(folder)
    store = Store.open(folder, *meta.table[:2], meta.chunk_count(), writable=False)
    rows = [
        r
        for b in lance.run(lambda: lance.read_batches(store._table.query()))
        for r in b.to_pylist()
    ]
    for row in rows:
        assert meta.files[row["path"]].id == row.pop("file_id")
    return sorted(tuple(row.values()) for row in rows)


def fresh_contents(repo, home):
    fresh = workspace_of(repo, home=home)
    fresh.refresh(rebuild=True)
    return contents(fresh)


def random_code(random, functions=3):
    nouns = "order user token image cache queue invoice session socket report".split()
    verbs = "load save check parse send render delete merge".split()
    return "\n".join(
        f"def {random.choice(verbs)}_{random.choice(nouns)}(value):\n"
        + "".join(
            f"    {random.choice(nouns)} = {random.choice(verbs)}(value, {random.randrange(999)})\n"
            for _ in range(random.randint(1, 14))
        )
        for _ in range(functions)
    )
