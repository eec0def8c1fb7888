"""Imports point one way."""

import ast
import re
import subprocess
import sys
from collections import Counter
from importlib.util import resolve_name

import pytest

from tests.support.repos import PROJECT

LAYERS = (
    "__main__ launcher cli mcp audit search names matching workspace index embed source "
    "text cache_folder forking tuples settings errors notes home __version__ full_version"
).split()


def imported_layers(source, package):
    """By a statement, relative or not, or by a name in a string, as importlib and -c take it."""
    for node in ast.walk(ast.parse(source)):
        names = []
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            names = re.findall(rf"\bsemchan\.(?:{'|'.join(LAYERS)})\b", node.value)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(
            ("import_module", "__import__")
        ):
            name = node.args[0]
            assert isinstance(name, ast.Constant) and not name.value.startswith("."), (
                "name it in full"
            )
        for name in names:
            assert name != "semchan", "through the bare package, any layer could be reached"
            yield from name.split(".")[1:2] * name.startswith("semchan.")


def check_imports(source, path):
    layer = path.split("/")[1].removesuffix(".py")
    for imported in imported_layers(source, path.rpartition("/")[0].replace("/", ".")):
        assert imported in LAYERS[LAYERS.index(layer) :], f"{path} imports {imported}"


def test_imports_point_one_way():
    for file in (PROJECT / "semchan").glob("**/*.py"):
        if file != PROJECT / "semchan/__init__.py":
            check_imports(file.read_text(), str(file.relative_to(PROJECT)))


@pytest.mark.parametrize(
    "source",
    [
        "import semchan.cli.main as main",
        "from semchan import cli",
        "from semchan import *",
        "from ..cli import main",
        "from .. import cli",
        "import semchan",
        "def late():\n    from semchan.cli import main",
        "importlib.import_module('semchan.cli.main')",
        "importlib.import_module('..cli', __package__)",
        "__import__(name)",
        "run(['python', '-c', 'from semchan.cli import main'])",
    ],
)
def test_each_form_of_import_is_caught(source):
    with pytest.raises(AssertionError):
        check_imports(source, "semchan/text/words.py")


def test_it_runs_as_a_module_too(repo):
    command = [sys.executable, "-m", "semchan", "grep", "-l", "thumbnail", repo.root]
    assert b"images.py" in subprocess.check_output(command, cwd=PROJECT)


def test_no_two_classes_share_a_name():
    sources = (file.read_text() for file in (PROJECT / "semchan").glob("**/*.py"))
    names = Counter(
        name for source in sources for name in re.findall(r"^class (\w+)", source, re.M)
    )
    assert [name for name, count in names.items() if count > 1] == []
