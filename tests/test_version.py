"""The version tells builds apart."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from build_zipapp import commit_of
from semchan import __version__
from tests.support.repos import PROJECT, Repo


def test_the_build_and_its_reports_name_the_commit(shared_repo):
    version = shared_repo.run("--version").stdout.split()[1]
    commit = r"\+[0-9a-f]{12}(\.dirty)?" if commit_of(PROJECT) else ""
    assert re.fullmatch(re.escape(__version__) + commit, version)
    report, sarif = (
        json.loads(shared_repo.run("audit", "--topic=sql", f"--format={form}").stdout)
        for form in ("json", "sarif")
    )
    assert report["version"] == sarif["runs"][0]["tool"]["driver"]["version"] == version


@pytest.mark.parametrize(
    ("change", "mark"), [("notes.txt", ""), ("README.md", ".dirty"), ("semchan/new.py", ".dirty")]
)
def test_uncommitted_changes_are_marked(repo, change, mark):
    repo.write({change: "changed"})
    assert commit_of(repo.root) == repo.git("rev-parse", "HEAD").decode()[:12] + mark


def test_a_copy_without_history_has_no_commit(repo, tmp_path, monkeypatch):
    assert commit_of(repo.root / "app") == commit_of(Repo(tmp_path / "new").root) == ""
    monkeypatch.setenv("PATH", str(tmp_path))
    assert commit_of(repo.root) == ""


@pytest.mark.parametrize(
    ("origin", "suffix"),
    [({"vcs_info": {"commit_id": "ab" * 20}}, "+abababababab"), ({"dir_info": {}}, "")],
)
def test_an_install_says_what_pip_recorded(tmp_path, origin, suffix):
    record = f"semchan-{__version__}.dist-info/direct_url.json"
    Repo(tmp_path, {record: json.dumps(origin)}, git=False)
    (tmp_path / "semchan").mkdir()
    shutil.copy(PROJECT / "semchan/__init__.py", tmp_path / "semchan")
    command = [sys.executable, "-c", "import semchan; print(semchan.full_version())"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == f"{__version__}{suffix}\n"
