"""--diff, --baseline, and the variants of a fix."""

import json

import pytest

from tests.support.audits import lines, report, topic
from tests.support.repos import Repo, assert_refused

VIEWS = """def show(cursor, key):
    return cursor.execute("SELECT * FROM books WHERE id = " + key)


def erase(user, cursor, key):
    check_permission(user, "erase")
    return cursor.execute("DELETE FROM books WHERE id = " + key)


def area(width, height):
    return width * height
"""
EDITED = VIEWS.replace("DELETE FROM books", "DELETE FROM shelves")


@pytest.fixture
def books(tmp_path):
    return Repo(tmp_path / "books", {"views.py": VIEWS, "other.py": VIEWS.replace("books", "pens")})


def test_diff_keeps_only_the_touched_definitions_in_every_command(books):
    books.write({"views.py": EDITED})
    found = topic(books, "sql", "--diff=HEAD")["results"]
    assert [(hit["symbol"], hit.get("removed")) for hit in found] == [
        ("erase", True),
        ("erase", None),
    ]
    for search in (["execute cursor where id"], ["-e", "execute"], ["sql", "--regex", "execute"]):
        hits = books.answer(*search, "--diff=HEAD")["results"]
        assert [(hit["path"], hit["symbol"]) for hit in hits] == [("views.py", "erase")]
    alike = json.loads(books.run("similar", "other.py:2", "--diff=HEAD", "--json").stdout)
    assert [hit["symbol"] for hit in alike["results"]] == ["erase"]


def test_a_range_is_read_from_history_whatever_the_work_tree_holds(books):
    books.commit({"views.py": EDITED})
    books.commit({"views.py": "moved_on = 1\n"})
    [hit] = books.answer("-e", "execute", "--diff=HEAD~2..HEAD~1")["results"]
    assert "shelves" in hit["text"]
    assert_refused(books.run("audit", "--diff=HEAD..nowhere"), "nowhere")
    assert_refused(books.run("audit", "--diff=HEAD", "--changed=HEAD"), "one of them")


def test_a_deleted_guard_is_shown_and_so_is_its_deleted_file(books):
    books.write({"views.py": VIEWS.replace('    check_permission(user, "erase")\n', "")})
    books.git("rm", "-q", "other.py")
    found = topic(books, "authorization", "--diff=HEAD")
    removed = [hit for hit in found["results"] if hit.get("removed")]
    assert lines({"results": removed}) == [("other.py", 6), ("views.py", 6)]
    assert "(removed)" in books.run("audit", "--diff=HEAD").stdout


def test_changes_that_fit_no_topic_are_counted_and_translations_are_no_places(books):
    books.commit({"lang/de/auth.php": "<?php\nreturn ['throttle' => 'Too many login attempts'];\n"})
    books.write({"views.py": EDITED.replace("width * height", "height * width")})
    document = report(books, "--diff=HEAD~1")
    assert {hit["path"] for each in document["topics"] for hit in each["results"]} == {"views.py"}
    assert document["changes"]["total"] == 3
    unmatched = [
        (each["path"], each["start_line"]) for each in document["changes"]["without_topic"]
    ]
    assert unmatched == [("lang/de/auth.php", 1), ("views.py", 10)]


def test_a_renamed_file_is_no_change(books):
    books.git("mv", "views.py", "pages.py")
    assert topic(books, "sql", "--diff=HEAD")["total"] == 0


def test_a_baseline_hides_what_it_knew_wherever_that_has_moved(books, tmp_path):
    old = tmp_path / "old.json"
    books.run("audit", "-k1", "--output", old)
    books.git("mv", "other.py", "moved.py")
    books.write({"views.py": "import os\n\n\n" + VIEWS})
    same = books.run("audit", "--baseline", old, "-k0")
    assert (same.returncode, "Nothing new" in same.stdout) == (1, True)
    again = '    cursor.execute("SELECT * FROM books WHERE id = " + key)\n'
    books.write({"views.py": VIEWS.replace("\n", "\n" + again * 2, 1)})
    books.run("audit", "--baseline", old, "--output", new := tmp_path / "new.json")
    assert lines(topic(books, "sql", "--baseline", old)) == [("views.py", 2), ("views.py", 3)]
    assert topic(books, "sql", "--baseline", new)["total"] == 0


def test_a_report_of_the_first_release_serves_as_a_baseline(books, tmp_path):
    shown = {"path": "views.py", "start_line": 1, "line": 1, "text": VIEWS}
    (tmp_path / "old.json").write_text(json.dumps({"topics": [{"id": "sql", "results": [shown]}]}))
    assert {p for p, _ in lines(topic(books, "sql", "--baseline", tmp_path / "old.json"))} == {
        "other.py"
    }


@pytest.mark.parametrize("content", ["", "[]", '{"topics": [1]}', '{"runs": []}'])
def test_another_file_is_no_baseline(shared_repo, tmp_path, content):
    (tmp_path / "old.json").write_text(content)
    assert_refused(shared_repo.run("audit", "--baseline", tmp_path / "old.json"), "not an audit")


def test_variants_come_from_code_a_patch_or_a_commit(books):
    fixed = VIEWS.replace('SELECT * FROM books WHERE id = " + key', 'SELECT ?", [key]')
    books.commit({"views.py": fixed})
    patch = books.git("show").decode()
    for arguments, given in ((["-"], VIEWS[:90]), (["-"], patch), (["--fix=HEAD"], "")):
        result = books.run("similar", *arguments, "--json", "-k2", input=given)
        hits = [(hit["path"], hit["symbol"]) for hit in json.loads(result.stdout)["results"]]
        assert ("other.py", "show") in hits
    assert ("views.py", "show") not in hits
    assert_refused(books.run("similar", "-", input=""), "nothing on stdin")
    assert_refused(books.run("similar", "--fix=HEAD~1"), "no parent")


def test_variants_of_a_fix_of_several_functions_are_grouped_by_function(books):
    books.commit({"views.py": EDITED.replace("width * height", "abs(width * height)")})
    hits = json.loads(books.run("similar", "--fix=HEAD", "--json", "-k1").stdout)["results"]
    assert [(hit["like"], hit["path"]) for hit in hits] == [
        ("erase", "other.py"),
        ("area", "other.py"),
    ]
