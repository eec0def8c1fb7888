import base64
import os
import re

import pytest

from semchan.source.kinds import is_test, kind_of
from tests.support.indexes import ask, workspace_of
from tests.support.repos import Repo, assert_refused

TEXT = "# café\n\x0c\n\ndef verify_signature(payload):\n    return hmac(payload)\n"
FORMS = {
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "utf-32": TEXT.encode("utf-32"),
    "no final newline": TEXT.rstrip().encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_files_result(tmp_path, form):
    clean, saved = (
        ask(workspace_of(Repo(tmp_path / name, {"sign.py": content})), "verify signature").hits
        for name, content in (("clean", TEXT), ("saved", FORMS[form]))
    )
    assert saved == clean
    assert clean[0].line == 4  # as grep -n counts: a form feed ends no line


@pytest.mark.parametrize("encoding", ["gbk", "utf-16-be", "cp037"])
def test_another_encoding_is_named_in_a_note_and_read_with_a_flag(tmp_path, encoding):
    text = ("// 校验用户密码\n" if encoding != "cp037" else "") + "void verifyPassword() {}\n"
    repo = Repo(tmp_path, {"A.java": text.encode(encoding), "B.java": "int other;\n"})
    for asking in (["校验用户密码 verifyPassword"], ["-e", "密码|verify"]):
        for _ in range(2):  # also once the index knows the file
            assert re.search(r"A\.java; .*encoding with -E", repo.run("grep", *asking).stderr)
        result = repo.run("grep", *asking, "-E", encoding)
        assert f"A.java:1:{text.splitlines()[0]}\n" in result.stdout
        assert "A.java; " not in result.stderr


def test_changing_the_encoding_leaves_ascii_files_alone(repo):
    repo.add({"a.py": b"# caf\xe9\n"})
    workspace_of(repo).refresh()
    assert workspace_of(repo, encoding="cp1252").refresh().indexed == 1
    assert ask(workspace_of(repo, encoding="cp1252"), "café").hits[0].lines == ["# café"]
    assert workspace_of(repo).refresh().indexed == 1


def test_a_replacement_character_is_no_bad_byte(tmp_path):
    assert ask(workspace_of(Repo(tmp_path, {"a.py": "mark = '\ufffd'"})), "mark").notes == []


def test_code_that_looks_like_utf16_is_named(tmp_path):
    repo = Repo(tmp_path, {"a.php": b"<?php /*" + b"a\0" * 4100 + b"*/ system($x);", "b.py": "b"})
    assert "not searched (binary): a.php" in repo.run("grep", "-e", "system").stderr


def test_a_query_file_in_another_encoding_is_refused(shared_repo, tmp_path):
    for encoding in ("latin-1", "utf-16-le"):
        (tmp_path / "q").write_bytes("café\n".encode(encoding))
        assert_refused(shared_repo.run("grep", "-f", tmp_path / "q"), "save it as UTF-8")


@pytest.mark.parametrize(
    "content",
    [
        b"# \x81\nneedle_here()",
        b"s = '\0'\nneedle_here()",
        b"\n" + b"var a=1;" * 30_000 + b"needle_here();" + b"var b=2;" * 30_000,
        b"\n" + "密".encode() * 5000 + b" needle_here()",
    ],
    ids=["undefined byte", "nul", "minified", "three-byte characters"],
)
def test_odd_content_hides_nothing(tmp_path, content):
    hit = ask(workspace_of(Repo(tmp_path, {"odd.JS": content})), "needle_here").hits[0]
    assert hit.line == 2
    assert "needle_here" in hit.key_text
    assert len(hit.key_text) <= 4000


@pytest.mark.parametrize(
    "name", ["a b.py", "don't.py", 'q"%_\\.py', "-x.py", "new\nline.py", "ü.PY"]
)
def test_any_name_is_found_and_later_forgotten(repo, name):
    repo.commit({name: "def needle_here(): pass\n"})
    workspace = workspace_of(repo)
    assert ask(workspace, "needle_here", prefixes=(name,)).hits[0].path == name
    (repo.root / name).unlink()
    assert name not in [hit.path for hit in ask(workspace, "needle_here").hits]


def test_a_name_that_is_not_utf8_survives_in_every_output(repo):
    name = os.fsdecode(b"caf\xe9.py")
    repo.commit({name: "def needle_here(): pass\n"})
    assert repo.run("grep", "-l0k1", "needle_here").stdout == name + "\0"
    hit = repo.answer("needle_here")["results"][0]
    assert (hit["path"], base64.b64decode(hit["path_bytes"])) == ("caf\ufffd.py", b"caf\xe9.py")


@pytest.mark.parametrize(
    ("path", "type_name", "needs"),
    [
        ("deploy/Dockerfile.prod", "docker", ""),
        ("views/a.html.erb", "ruby", ""),
        ("config.h.in", "c", ""),
        ("db/full.sql.postgres", "sql", ""),
        ("db/001.up.SQL.mysql8", "sql", ""),
        ("db/full.sql.sqlite", "sql", ""),
        ("db/full.sql.postgres.in", "sql", ""),
        ("db/full.sql.gz", "binary", ""),
        ("db/full.sql.md", "markdown", "docs"),
        ("Dockerfile.postgres", "docker", ""),
        ("main.tf", "tf", ""),
        ("jquery.min.js", "js", "vendored"),
        (".env.production", "config", "config"),
        ("site.scss", "css", "styles"),
        ("data.csv", "", "other"),
    ],
)
def test_paths_are_classified(path, type_name, needs):
    assert kind_of(path) == (type_name, set(needs.split()))


TESTS = """tests_e2e/login.py e2e_test_login.py tests-unit/a.js e2e_tests/a.py my-app-tests/a.js
    e2e-tests-web/a.ts apps/shop-e2e/a.ts integration_test_db.py unittests/a.cc a_unittest.cc
    Shop.UnitTests/A.cs src/androidTest/A.kt testutil/a.go tests_login.py test-login.js
    login.cy.ts login.e2e.ts a/tests.py a_test.go a.spec.ts LoginTest.java conftest.py""".split()
NOT_TESTS = """latest/a.py contest.py attestation/a.go testimonials/a.js protests/a.py Contest.java
    latest_news.py get_latest_version.py send_test_email.py ab_test_service.py fastest-path/a.c
    Latest/A.cs testament.py api/a.py system/unit.py e2e_keys/a.py locale.cy.yml""".split()


def test_tests_are_known_by_their_paths():
    assert list(filter(is_test, TESTS + NOT_TESTS)) == TESTS


def test_the_filters_go_by_these_names(repo):
    repo.commit(dict.fromkeys(["tests_e2e/e2e_test_login.py", "full.sql.postgres"], "needle\n"))
    assert repo.run("grep", "-le", "needle", "-T", "test").stdout == "full.sql.postgres\n"
