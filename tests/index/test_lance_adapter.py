"""The adapter uses a private module, so it is held against the public API."""

import json
import random
import sqlite3
import subprocess
import sys

import numpy as np
import pytest

from semchan.embed.base import normalise
from semchan.embed.builtin import builtin_embedder
from semchan.index import predicates
from semchan.index.meta import read_meta
from semchan.index.predicates import Subset
from semchan.index.rows import Row
from semchan.index.store import Store, StoreQuery
from semchan.text.chunks import MAX_CHUNK_CHARS
from tests.support.indexes import folder_of, random_code, workspace_of

PUBLIC = """
import json, sys, lancedb
folder, name, vector, where = json.load(sys.stdin)
table = lancedb.connect(folder).open_table(name)
near = table.search(vector).distance_type("dot").where(where).limit(15).to_list()
words = table.search("invoic pars", query_type="fts").where(where).limit(15).to_list()
print(json.dumps([[row["_distance"] for row in near], [row["_score"] for row in words]]))
"""


def test_both_searches_agree_with_the_public_api(repo):
    rng = random.Random(0)
    repo.commit({f"m{n}.py": random_code(rng, 6) for n in range(30)})
    workspace = workspace_of(repo)
    workspace.refresh()
    folder = folder_of(workspace)
    meta = read_meta(folder)
    vector, where = builtin_embedder().embed_queries(["parse an invoice"])[0], "file_id > 9"
    question = json.dumps([folder, meta.table.name, vector.tolist(), where])
    answer = subprocess.check_output([sys.executable, "-c", PUBLIC], input=question.encode())
    distances, scores = json.loads(answer)

    store = Store.open(folder, *meta.table[:2], meta.chunk_count(), writable=False)
    near, words = store.search(
        [StoreQuery(vector, True, ""), StoreQuery(vector, False, "invoic pars")],
        Subset("file_id", range(10, 99), where),
        15,
    )
    assert len(distances) == len(scores) == 15
    assert sorted(distance for _, distance, *_ in near.rows) == pytest.approx(distances, abs=2e-3)
    assert sorted((bm25 for _, _, bm25, _ in words.rows), reverse=True) == pytest.approx(scores)


@pytest.mark.parametrize(("wanted", "limit"), [(range(90), 7), (range(41, 90), 7), (range(9), 99)])
@pytest.mark.parametrize("is_edited", [False, True])
def test_every_way_to_scan_finds_the_same_rows(tmp_path, wanted, limit, is_edited):
    where = predicates.subset("file_id", wanted, range(90))
    vectors = normalise(np.random.default_rng(0).standard_normal((90, 16), np.float32))
    store = Store.create(str(tmp_path), 16)
    for start in (0, 30, 60):
        store.write_coarse_vectors()
        rows = [Row(n, 1, 1, -1, "x", "", "x") for n in range(start, start + 30)]
        store.add(rows, ["a"] * 30, vectors[start : start + 30])
    store.delete([3, 50, 63])
    if not is_edited:
        store.write_coarse_vectors()
    probes = [StoreQuery(vectors[n], n != 9, "") for n in (50, *range(3, 70, 2), 50)]

    def ids(catch):
        return sorted(row.file_id for row, *_ in catch.rows), catch.is_complete

    together = list(map(ids, store.search(probes, where, limit)))
    assert together == [ids(*store.search([probe], where, limit)) for probe in probes]
    store.use_coarse_vectors(16)
    store._scan = None
    assert together == list(map(ids, store.search(probes, where, limit)))
    assert [bool(found) for found, _ in together] == [probe.by_vector for probe in probes]


@pytest.mark.parametrize("share", [0.02, 0.3, 0.7, 0.98])
def test_every_form_of_file_filter_keeps_exactly_the_wanted(share):
    rng = random.Random(0)
    stored = rng.sample(range(2000), 600)
    wanted = {file_id for file_id in stored if rng.random() < share}
    rows = ",".join(f"({file_id})" for file_id in stored)
    where = predicates.subset("file_id", wanted, stored).sql
    query = f"WITH t(file_id) AS (VALUES {rows}) SELECT * FROM t WHERE {where}"
    assert {file_id for (file_id,) in sqlite3.connect(":memory:").execute(query)} == wanted


@pytest.mark.parametrize("dimensions", [1, 1024, 8192])
def test_the_largest_rows_and_vectors_survive_the_layout(tmp_path, dimensions):
    rng = random.Random(0)
    text = "".join(chr(rng.randrange(0x20000, 0x2A000)) for _ in range(MAX_CHUNK_CHARS))
    rows = [Row(n, 1, 1, -1, text[n:], text[n:] * 20, text[n:] * 20) for n in range(20)]
    vectors = np.full((20, dimensions), dimensions**-0.5, np.float32)
    store = Store.create(str(tmp_path), dimensions)
    store.add(rows, ["a"] * 20, vectors)
    [catch] = store.copy().search([StoreQuery(vectors[0], True, "")], None, 99)
    assert sorted(row for row, *_ in catch.rows) == rows
