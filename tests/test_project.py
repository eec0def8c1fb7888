"""The layout and the manual stay true."""

import re
import subprocess
import sys

import pytest

from semchan.cli.flags import COMMANDS, flags_of
from semchan.search.ranking import DISCOUNTS, WEIGHTS
from semchan.source.coverage import REMEDIES
from tests.support.repos import PROJECT

LAYERS = (
    "__main__ cli mcp audit workspace retrieval reading status search index embed source "
    "display words settings errors launcher __init__"
).split()


def test_imports_point_one_way():
    for file in (PROJECT / "semchan").rglob("*.py"):
        layer = file.relative_to(PROJECT / "semchan").parts[0].removesuffix(".py")
        for imported in re.findall(r"from semchan\.(\w+)", file.read_text()):
            assert LAYERS.index(imported) >= LAYERS.index(layer), f"{file} imports {imported}"


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("commands.md", [flag.names[-1] for name in COMMANDS for flag in flags_of(name)]),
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
