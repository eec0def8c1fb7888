import base64
import os

import pytest

from semchan.source.kinds import kind_of
from tests.support.indexes import ask, workspace_of
from tests.support.repos import Repo

TEXT = "# café\n\x0c\n\ndef verify_signature(payload):\n    return hmac(payload)\n"
FORMS = {
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16 without a mark": TEXT.encode("utf-16-be"),
    "utf-32": TEXT.encode("utf-32"),
    "latin-1": TEXT.encode("latin-1"),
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
        ("main.tf", "tf", ""),
        ("a/node_modules/b/c.js", "js", "vendored"),
        ("vendor/README.md", "markdown", "docs vendored"),
        ("jquery.min.js", "js", "vendored"),
        (".env.production", "config", "config"),
        ("site.scss", "css", "styles"),
        ("data.csv", "", "other"),
    ],
)
def test_paths_are_classified(path, type_name, needs):
    assert kind_of(path) == (type_name, set(needs.split()))
