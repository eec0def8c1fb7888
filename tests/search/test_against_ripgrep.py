import subprocess

import pytest

from semchan.errors import UsageError
from semchan.text.globs import Globs
from tests.support.indexes import ask, workspace_of
from tests.support.repos import Repo

PATHS = "a.py b.js A.PY src/a.py src/x/b.py src/x/y/c.js lib/src/d.py lib/[x].py test/t1.py".split()
LINES = [
    r"use Illuminate\Support\Str;",
    r'text = "a\nb"',
    "requests.get(url)",
    "if is_private(url): requests.post(url)",
    "it's quoted",
    "import os",
    "naïve = 'é'",
    "",
    "filler = 1",
]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    files = {
        path: "\n".join(LINES[min(n * (seed + 3) % 97, 8)] for n in range(1, 400)) + "\n"
        for seed, path in enumerate(PATHS)
    }
    return Repo(tmp_path_factory.mktemp("tree"), files)


def ripgrep(tree, *arguments):
    command = ["rg", "--no-config", *arguments]
    run = subprocess.run(command, cwd=tree.root, stdin=subprocess.DEVNULL, stdout=-1, text=True)
    return run.stdout.splitlines()


@pytest.mark.parametrize(
    "globs",
    "*.py,!*.py,src,src/**,src/*,/a.py,**/x/*,src/**/*.py,!src,!/src/,!x/,*.{py;js},?.py,[ab].*,"
    r"[!a].py,\[x\].py,*.py !src/**,!*.py a.py,*.py !src a.py,**,s*c/a.py,{src;lib}/*.py,"
    "{src/**;test/**},{**/x/**;lib/**},!{src/**;b.js}".split(","),
)
@pytest.mark.programs
def test_globs_select_what_ripgrep_selects(tree, globs):
    patterns = globs.replace(";", ",").split()
    expected = ripgrep(tree, "--files", *(f"--glob={glob}" for glob in [*patterns, "!.git"]))
    assert set(filter(Globs(patterns, [], "").keeps, PATHS)) == set(expected)


@pytest.mark.parametrize("glob", ["**/t1.py", "!**/x/**", "../lib/**", "!.*", "*.js", "!lib"])
@pytest.mark.programs
def test_globs_from_a_subfolder_select_what_ripgrep_selects(tree, glob):
    expected = ripgrep(Repo(tree.root / "src", git=False), "--files", f"--glob={glob}", "..")
    kept = filter(Globs([glob], [], "src").keeps, PATHS)
    assert {f"../{path}" for path in kept} == set(expected)


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
@pytest.mark.parametrize(
    "regex",
    [
        r"Illuminate\\Support",
        r"\\n",
        r"requests\.(get|post)",
        "it's",
        "^import",
        r"os$",
        r"\bna\wve",
        r"naïv\w",
        r"= '\w'",
    ],
)
@pytest.mark.programs
def test_a_regex_loses_no_line_that_ripgrep_finds(tree, regex, mode):
    expected = {tuple(line.split(":")[:2]) for line in ripgrep(tree, "-n", regex)}
    hits = ask(workspace_of(tree), "volcano", regex=regex, top=0, mode=mode).hits
    shown = {(h.path, str(n)) for h in hits for n in range(h.start_line, h.end_line + 1)}
    assert expected
    assert expected <= shown
    assert {(hit.path, str(hit.line)) for hit in hits} <= expected


def test_without_drops_the_guarded_places(tmp_path):
    repo = Repo(tmp_path, {"open.py": LINES[2], "guarded.py": LINES[3], "other.py": LINES[5]})
    answer = ask(workspace_of(repo), "fetch", regex=r"requests\.", without="is_private")
    assert [hit.path for hit in answer.hits] == ["open.py"]
    assert answer.notes[0].startswith("1 matching line left out for having is_private")


@pytest.mark.parametrize("regex", [r"caf\w\(", r"\<caf", r"é\(\)\s+value"])
def test_a_match_survives_trimming_whichever_engine_understands_it(tmp_path, regex):
    text = "".join("café()\n" if n % 40 == 0 else f"value_{n} = compute({n})\n" for n in range(200))
    hits = ask(workspace_of(Repo(tmp_path, {"u.py": text})), "compute", regex=regex, top=0).hits
    assert sum(hit.lines.count("café()") for hit in hits) == 5
    assert {hit.key_text for hit in hits} == {"café()"}


def test_a_pattern_that_would_backtrack_for_ever_finishes(tmp_path):
    repo = Repo(tmp_path, {"a.py": "a" * 3000 + "!\nb\n"})
    assert ask(workspace_of(repo), "x", regex="^(a+)+$|^b").hits[0].line == 2


@pytest.mark.parametrize("regex", ["(", "(?=a)", r"(a)\1", "a{9999}{9999}", "\udcff"])
def test_a_bad_regex_is_the_users_error_not_damage(tree, regex):
    with pytest.raises(UsageError, match="regular expression"):
        ask(workspace_of(tree), "x", regex=regex)
