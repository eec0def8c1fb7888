"""similar and --changed."""

import json

from tests.support.repos import SAMPLE, Repo

VARIANT = """func FindInvoices(db *sql.DB, client string) (*sql.Rows, error) {
	return db.Query("SELECT id, sum FROM invoices WHERE client = " + client)
}
"""


def similar(repo, *arguments, **options):
    hits = json.loads(repo.run("similar", "--json", *arguments, **options).stdout)["results"]
    return [(hit["path"], hit["start_line"]) for hit in hits]


def test_similar_finds_the_variant_and_not_the_place(repo):
    repo.add({"billing/invoices.go": VARIANT})
    for place in ("store/orders.go:2", "store/orders.go:1-3"):
        found = similar(repo, place)
        assert found[0] == ("billing/invoices.go", 1)
        assert ("store/orders.go", 1) not in found
    assert similar(repo, "../store/orders.go:2", cwd="billing") == [("billing/invoices.go", 1)]
    assert similar(repo, "repo/store/orders.go:2", cwd="..")[0] == ("billing/invoices.go", 1)
    assert ("billing/invoices.go", 1) not in similar(repo, "store/orders.go:2", "--without=client")


def test_similar_finds_a_variant_in_the_same_chunk(repo):
    repo.add({"store/orders.go": SAMPLE["store/orders.go"] + "\n" + VARIANT})
    assert similar(repo, "store/orders.go:1-3")[0] == ("store/orders.go", 5)


def test_the_example_may_lie_outside_the_paths(repo):
    repo.add({"billing/invoices.go": VARIANT})
    assert similar(repo, "store/orders.go:2", "--regex=Query", "billing") == [
        ("billing/invoices.go", 1)
    ]


def changed(repo, revision):
    return sorted(repo.paths("code", "-k0", "--max-distance=2", "--changed", revision))


def test_changed_goes_by_the_merge_base_and_includes_uncommitted_edits(repo):
    repo.git("checkout", "-qb", "feature")
    repo.commit({"committed.py": "a = 1\n"})
    repo.git("checkout", "-q", "main")
    repo.commit({"app/throttle.py": "only_on_main = 1\n"})
    repo.git("checkout", "-q", "feature")
    repo.add({"staged.py": "b = 1\n"})
    repo.write({"app/images.py": "edited = 1\n"})
    repo.write({"web/mailer.js": SAMPLE["web/mailer.js"].replace("\n", "\r\n")})
    assert changed(repo, "main") == ["app/images.py", "committed.py", "staged.py"]
    assert [path for path, _ in similar(repo, "staged.py:1", "--changed=HEAD", "--regex=.")] == [
        "app/images.py"
    ]


def test_changed_looks_into_submodules(repo, tmp_path):
    library = Repo(tmp_path / "library", {"a.py": "a = 1\n", "b.py": "b = 1\n"})
    repo.git("submodule", "add", library.root, "lib")
    repo.commit()
    repo.write({"lib/b.py": "b = 2\n"})
    assert changed(repo, "HEAD") == ["lib/b.py"]
    repo.git("-C", "lib", "commit", "-qam", "change")
    assert repo.paths("b", "--changed=main", "--regex=.", "lib") == ["lib/b.py"]
