"""A file in the middle of a merge is outlined by one side of each conflict."""

import pytest

from semchan.text.document import Document
from semchan.text.outline import has_conflict
from tests.support.repos import Repo

FILES = {
    "py": "def tax(n):\n    rate = {0}\n    return n * rate\n\n\ndef after():\n    pass\n",
    "rb": "def tax(n)\n  if n > {0}\n    pay\n  end\nend\n\ndef after\nend\n",
    "js": "function tax(n) {{\n  if (n > {0}) {{\n    pay()\n  }}\n}}\n\nfunction after() {{\n}}\n",
    "c": "int tax(int n{0}) {{\r\n  return 1;\r\n}}\r\n\r\nint after() {{\r\n}}\r\n",
    "bzl": "def tax(n):\n    return {0}\n\n\ndef after():\n    pass\n",
}
LANGUAGES = {"rb": "ruby", "bzl": "bazel"}


@pytest.mark.parametrize(("style", "size"), [("merge", 7), ("diff3", 7), ("diff3", 12)])
def test_conflicts_as_git_writes_them(tmp_path, style, size):
    def version(n):
        return {f"a.{extension}": text.format(n) for extension, text in FILES.items()}

    repo = Repo(tmp_path, version(0) | {".gitattributes": f"* conflict-marker-size={size}\n"})
    repo.git("checkout", "-qb", "other")
    repo.commit(version(1))
    repo.git("checkout", "-q", "main")
    repo.commit(version(2))
    repo.git("-c", f"merge.conflictStyle={style}", "merge", "other", check=False)
    for extension in FILES:
        text = (tmp_path / f"a.{extension}").read_bytes().decode()
        assert has_conflict(text)
        document = Document(text, LANGUAGES.get(extension, extension))
        filled = [n for n, line in enumerate(document.lines, 1) if line.strip()]
        tax, after = document.definitions
        assert (tax.symbol, tax.end_line) == ("tax", filled[-3]), extension
        assert (after.symbol, after.line, after.end_line) == ("after", *filled[-2:]), extension


def test_a_quote_that_the_other_side_opens_hides_nothing():
    text = '<<<<<<< a\nx = """a\n=======\nx = """b\n>>>>>>> b\n"""\ndef after(): pass\n'
    assert [(each.name, each.line) for each in Document(text, "py").definitions] == [("after", 7)]


@pytest.mark.parametrize(
    "text",
    [
        "Heading\n=======\n",
        "<<<<<<< a\nx\n=======\n",
        "<<<<<<< a\nx\n>>>>>>> b\n",
        "  <<<<<<< a\n  =======\n  >>>>>>> b\n",
    ],
)
def test_stray_markers_are_no_conflict(text):
    assert not has_conflict(text)
