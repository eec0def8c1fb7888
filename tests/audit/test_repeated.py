"""An audit keeps what it found in each file and forks. Neither may change a report."""

import os
import time
from pathlib import Path
from unittest.mock import Mock

import pytest

from semchan.audit import file_scan
from semchan.audit.checklist import BUILT_IN, pick, read_checklist
from semchan.audit.runner import AuditRequest, run_checklist
from semchan.audit.wrappers import MOST_FILES
from semchan.cache_folder import AUDITS
from semchan.names.occurrences import Occurrences
from tests.support.audits import lines, report, topic
from tests.support.indexes import workspace_of
from tests.support.repos import Repo

FILES = {
    "shell.py": "import os\n\n\ndef run_shell(command):\n    os.system(command)\n",
    "jobs.py": "from shell import run_shell\n\n\ndef tidy(name):\n    run_shell('rm ' + name)\n",
    "app.py": "from flask import Flask\napp = Flask(__name__)\n\n\n"
    "@app.get('/a')\ndef a():\n    password = 'k3J9xQ2mZ7pL'\n",
    "latin.py": b"import os\nos.system('caf\xe9')\n",
    "deploy.yml": "privileged: true\n",
}


def settle():
    """Nothing is kept of a file that changed within a clock tick of being read."""
    time.sleep(0.06)


def kept():
    return list(Path(os.environ["SEMCHAN_HOME"], AUDITS.name).glob("*"))


@pytest.fixture
def repo(tmp_path):
    AUDITS.remove_all(os.environ["SEMCHAN_HOME"])
    made = Repo(tmp_path / "repo", FILES)
    settle()
    return made


@pytest.fixture
def scanned(repo, monkeypatch):
    """Audits in this process, and gives the files that were matched against the patterns."""
    real, listed = file_scan.scan_patterns, read_checklist(BUILT_IN)
    monkeypatch.setattr("os.fork", Mock(side_effect=BlockingIOError))

    def audit():
        paths = []
        monkeypatch.setattr(
            file_scan, "scan_patterns", lambda batch, own: paths.extend(batch) or real(batch, own)
        )
        run_checklist(workspace_of(repo), AuditRequest(listed, pick(listed, ["commands"])))
        return paths

    return audit


def test_only_changed_files_are_scanned_again(repo, scanned):
    assert scanned() == sorted(FILES)
    assert scanned() == []
    repo.write({"jobs.py": "import os\n"})
    settle()
    assert scanned() == ["jobs.py"]
    assert scanned() == []


def test_a_second_report_is_the_same_with_its_notes(repo):
    first = report(repo, "-k0")
    assert kept() and any("latin.py" in note for note in first["notes"])
    assert report(repo, "-k0") == first


@pytest.mark.parametrize(
    "edit",
    [
        {"shell.py": "import os\n\n\ndef run_shell(command):\n    print(command)\n"},
        {"shell.py": FILES["shell.py"].replace("system", "sistem")},
        {"shell.py": "\n\n" + FILES["shell.py"]},
        {"more.py": "import shell\nshell.run_shell(input())\n"},
        {"app.py": FILES["app.py"].replace("/a", "/b")},
        {"deploy.yml": "privileged: false\n"},
        {"jobs.py": b"\0binary"},
    ],
)
def test_a_report_after_an_edit_is_that_of_a_first_audit(repo, edit):
    before = report(repo, "-k0")
    repo.add(edit)
    after = report(repo, "-k0")
    AUDITS.remove_all(os.environ["SEMCHAN_HOME"])
    assert after == report(repo, "-k0")
    assert after["topics"] != before["topics"]


_JAVA = {
    "Shell.java": "class Shell {\n  void run(String s) {\n    new ProcessBuilder(s);\n  }\n}\n",
    "Safe.java": "class Safe { void run(String line) {} }\n",
    "Base.java": "class Base {\n    Safe tool() { return null; }\n}\n",
    "Middle.java": "class Middle extends Base {}\n",
    # The second use finds the first one's results remembered.
    **{
        f"{name}.java": f"class {name} extends Middle {{\n  void f() {{ tool().run(s); }}\n}}\n"
        for name in ("A", "B")
    },
}
_GO = {
    "go.mod": "module example.org/other\n",
    "sh/a.go": 'package sh\n\nimport "os/exec"\n\nfunc Run(s string) {\n\texec.Command(s)\n}\n',
    "main.go": 'package main\n\nimport "example.org/app/sh"\n\nfunc main() {\n\tsh.Run(s)\n}\n',
}
_CSHARP = {
    "Shell.cs": "namespace Tools;\nclass Shell {\n  static void Run(string line) {\n"
    "    Process.Start(line);\n  }\n  static void Run() {}\n}\n",
    "Usings.cs": "using static Tools.Shell;\n",
    "Use.cs": "class Use {\n  void Go(string s) {\n    Run(s);\n  }\n}\n",
}
FAR_EDITS = {
    "an inherited method's type": (
        _JAVA,
        {"Base.java": _JAVA["Base.java"].replace("Safe", "Shell")},
        ["A.java", "B.java"],
    ),
    "a class that appears in an old file": (
        _JAVA | {"Middle.java": "class Unused {}\n"},
        {"Middle.java": "class Middle {\n    Shell tool() { return null; }\n}\n"},
        ["A.java", "B.java"],
    ),
    "a module's name": (_GO, {"go.mod": "module example.org/app\n"}, ["main.go"]),
    "a global import": (_CSHARP, {"Usings.cs": "global " + _CSHARP["Usings.cs"]}, ["Use.cs"]),
}


@pytest.mark.parametrize("name", FAR_EDITS)
def test_an_edit_reaches_the_unchanged_files_whose_names_depend_on_it(tmp_path, name):
    files, edit, callers = FAR_EDITS[name]
    repo = Repo(tmp_path, files)
    settle()

    def wrapper_calls():
        return sorted(hit["path"] for hit in topic(repo, "commands")["results"] if hit.get("via"))

    assert wrapper_calls() == []
    repo.write(edit)
    assert wrapper_calls() == callers


def test_what_a_cycle_of_imports_cut_short_is_not_kept(tmp_path):
    files = {
        "core.py": "import os\ndef run(command):\n    os.system(command)\n",
        "other.py": "def run(x):\n    pass\n",
        "a.py": "from b import *\nfrom core import *\n",
        "b.py": "from a import *\n",
        "use_a.py": "from a import run\nrun(input())\n",
        "use_b.py": "from b import run\nrun(input())\n",
    }
    repo = Repo(tmp_path, files)
    settle()
    topic(repo, "commands")
    repo.write({"use_a.py": "pass\n"})
    assert lines(topic(repo, "commands")) == [("core.py", 3), ("use_b.py", 2)]


def test_names_are_resolved_again_only_where_an_edit_can_matter(repo, scanned, monkeypatch):
    real, paths = Occurrences._find, []
    monkeypatch.setattr(Occurrences, "_find", lambda *given: paths.append(given[1]) or real(*given))
    scanned()
    assert {"shell.py", "jobs.py"} <= set(paths)
    repo.write({"jobs.py": "\n" + FILES["jobs.py"]})
    settle()
    paths.clear()
    scanned()
    assert set(paths) == {"jobs.py"}


def test_other_patterns_or_another_encoding_are_scanned_for_anew(repo, tmp_path):
    checklist = tmp_path / "own.toml"
    for pattern, path in (("Flask", "app.py"), ("tidy", "jobs.py")):
        checklist.write_text(f'[[topic]]\nid = "own"\npatterns = ["{pattern}"]\nwrappers = false\n')
        assert {p for p, _ in lines(topic(repo, "own", "--checklist", checklist))} == {path}
    assert "café" not in str(topic(repo, "commands"))
    assert "café" in str(topic(repo, "commands", "-E", "latin-1"))


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-9], lambda b: b"", lambda b: b.replace(b"rm", b"ls")]
)
def test_a_damaged_cache_changes_nothing(repo, damage):
    first = topic(repo, "commands")
    assert len(kept()) == 2
    for file in kept():
        file.write_bytes(damage(file.read_bytes()))
    assert topic(repo, "commands") == first


def test_the_cache_is_private_and_clean_removes_it(repo):
    topic(repo, "commands")
    assert {file.stat().st_mode & 0o077 for file in kept()} == {0}
    assert repo.run("clean").returncode == 0
    assert not kept()


def test_a_revision_is_read_rightly_by_several_processes(tmp_path):
    filler = "x = 1\n" * 8000
    repo = Repo(tmp_path, {f"m{n}.py": f"os.system(c{n})\n{filler}" for n in range(50)})
    repo.commit({"m0.py": ""})
    found = topic(repo, "commands", "--rev", "HEAD~")["results"]
    assert {hit["path"]: hit["text"].split()[0] for hit in found} == {
        f"m{n}.py": f"os.system(c{n})" for n in range(50)
    }


def test_a_method_with_a_widespread_name_is_followed_less_far_and_that_is_said(tmp_path):
    files = {
        "shell.py": "import os\nclass Shell:\n    def run(self, command):\n"
        "        os.system(command)\nshared = Shell()\n",
        "near.py": "from shell import Shell\nShell().run(input())\n",
        "far.py": "from shell import shared\nshared.run(input())\n",
    }
    repo = Repo(tmp_path, files)
    assert lines(topic(repo, "commands")) == [("far.py", 2), ("near.py", 2), ("shell.py", 4)]
    assert not report(repo, "--topic", "commands")["notes"]
    repo.add({f"other/m{n}.py": "# run\n" for n in range(MOST_FILES)})
    assert lines(topic(repo, "commands")) == [("near.py", 2), ("shell.py", 4)]
    [note] = report(repo, "--topic", "commands")["notes"]
    assert "calls of run are listed only from" in note and "semchan refs" in note
    assert "far.py" in repo.run("refs", "Shell.run").stdout
