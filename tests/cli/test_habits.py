"""Flags and commands that people bring from grep and ripgrep."""

import pytest

from tests.support.repos import Repo, assert_refused


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    files = {"a.py": "f(x)\nfx\nFX\n", "lib/b.js": "prefx\n"}
    return Repo(tmp_path_factory.mktemp("small"), files)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-rn -R --hidden -c -e fx", "a.py:1 lib/b.js:1"),
        ("-e fx --include *.js", "lib/b.js:1:prefx"),
        ("-e fx --exclude=*.js", "a.py:2:fx"),
        ("-e fx --exclude-dir lib", "a.py:2:fx"),
        ("-w -e fx", "a.py:2:fx"),
        ("-F -e f(", "a.py:1:f(x)"),
        ("-Sw -e fx", "a.py:2:fx a.py:3:FX"),
        ("-S -e FX", "a.py:3:FX"),
        ("code --summary -F --regex f(", "a.py:1:f(x)"),
    ],
)
def test_flags_with_greps_meaning(small, flags, expected):
    assert small.run("grep", *flags.split()).stdout.split() == expected.split()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("grep x -m 3", "-k N"),
        ("grep x -nv", "--without"),
        ("grep -F x", "-e"),
        ("grep -E a|b", "use -e"),
        ("search passwords -k3", "semchan grep passwords -k3"),
    ],
)
def test_the_rest_name_ours(small, arguments, said):
    assert_refused(small.run(*arguments.split()), said)
