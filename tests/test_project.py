"""The layout and the manual stay true."""

import ast
import re
import subprocess
import sys

import pytest

from semchan.cli.flags.parsing import every_flag
from semchan.search.ranking import DISCOUNTS, WEIGHTS
from semchan.source.coverage import REMEDIES
from tests.support.repos import PROJECT

LAYERS = (
    "__main__ launcher cli mcp audit workspace search index embed source "
    "text settings errors notes home __version__"
).split()


def imported_layers(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("semchan."))


def test_imports_point_one_way():
    for file in (PROJECT / "semchan").rglob("*.py"):
        layer = file.relative_to(PROJECT / "semchan").parts[0].removesuffix(".py")
        for imported in imported_layers(file):
            assert LAYERS.index(imported) >= LAYERS.index(layer), f"{file} imports {imported}"


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("commands.md", [flag.names[-1] for flag in every_flag()]),
        ("coverage.md", REMEDIES),
        ("quality.md", WEIGHTS | DISCOUNTS),
    ],
)
def test_the_manual_names_everything(page, names):
    text = (PROJECT / "docs" / page).read_text()
    assert [name for name in names if not re.search(rf"(?<![\w-]){name}(?![\w-])", text)] == []


def test_links_in_the_manual_lead_somewhere():
    for page in [PROJECT / "README.md", *(PROJECT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page}: {target}"


def test_it_runs_as_a_module_too(repo):
    command = [sys.executable, "-m", "semchan", "grep", "-l", "thumbnail", repo.root]
    assert b"images.py" in subprocess.check_output(command, cwd=PROJECT)
