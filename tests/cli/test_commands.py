"""Settings, index, status, clean and doctor; and what start-up may import."""

import json
import os
import re
import shutil

import pytest

from tests.support.repos import SAMPLE, Repo, assert_refused
from tests.support.servers import request


def configured(tmp_path, text, encoding="utf-8"):
    (tmp_path / "semchan").mkdir(exist_ok=True)
    (tmp_path / "semchan/config.toml").write_bytes(text.encode(encoding))
    return {"XDG_CONFIG_HOME": str(tmp_path)}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_flags_beat_the_environment_which_beats_the_config(repo, tmp_path, endpoint, encoding):
    text = f'embed-url = "{endpoint.url}"\r\nembed-model = "a"\r\nalso = ["docs"]\r\nport = 1\r\n'
    env = configured(tmp_path, text, encoding)
    assert "docs" not in repo.status(env=env)["skipped"]
    assert repo.status(env=env)["model"] == "a"
    env["SEMCHAN_EMBED_MODEL"] = "b"
    assert repo.status(env=env)["model"] == "b"
    assert repo.status("--embed-model=c", env=env)["model"] == "c"
    assert repo.status("--embed-url=", env=env)["model"] == "built-in"


@pytest.mark.parametrize("text", ["top = ", "colour = 1", 'top = "x"', "top = true", "full = 3"])
def test_a_bad_config_is_named(shared_repo, tmp_path, text):
    assert_refused(shared_repo.run("grep", "x", env=configured(tmp_path, text)), "config.toml")


def test_a_flag_beats_a_setting_of_another_name(repo, tmp_path):
    env = configured(tmp_path, 'type-not = ["test"]\nafter-context = 3\nchunk-lines = 1')
    [hit] = repo.answer("test", "-ttest", "-C0", "--regex=^def", env=env)["results"]
    assert (hit["path"], "after" in hit) == ("tests/test_accounts.py", False)


@pytest.mark.parametrize("top", [0, 500])
def test_a_setting_that_suits_one_command_suits_them_all(shared_repo, tmp_path, top):
    env = configured(tmp_path, f"top = {top}")
    assert "store/orders.go" in shared_repo.run("audit", "--topic=sql", env=env).stdout


def test_status_before_and_after_indexing(repo):
    before = repo.status()
    assert (before["state"], before["files"], before["stale"]) == ("missing", 0, 6)
    assert not os.path.exists(before["index_dir"])
    assert repo.run("index").stdout.startswith(
        "6 files in 6 chunks: 6 indexed, 0 removed, 2 skipped"
    )
    expected = {"root": str(repo.root), "model": "built-in", "files": 6, "chunks": 6, "stale": 0}
    assert repo.status().items() >= (expected | {"skipped": {"config": 1, "docs": 1}}).items()
    assert os.stat(before["index_dir"]).st_mode & 0o777 == 0o700


def test_clean_removes_only_what_it_is_asked_to(repo, tmp_path, own_home):
    env = {"SEMCHAN_HOME": str(own_home)}
    doomed, kept = (Repo(tmp_path / name, SAMPLE) for name in ("doomed", "kept"))
    for each in (repo, doomed, kept):
        each.run("index", env=env)
    shutil.rmtree(doomed.root)
    assert "removed 1 index " in repo.run("clean", env=env).stdout
    assert "removed 1 index " in repo.run("clean", "--orphans", env=env).stdout
    assert kept.status(env=env)["state"] == "ready"
    (own_home / "mine.txt").write_text("not semchan's")
    repo.run("clean", "--all", env=env)
    assert os.listdir(own_home) == ["mine.txt"]


def test_doctor_says_what_to_do(shared_repo, endpoint):
    healthy = shared_repo.run("doctor", env=endpoint.env)
    assert (healthy.returncode, healthy.stdout.count("ok   ")) == (0, 4)
    endpoint.fault = lambda _: (401, "")
    ill = shared_repo.run("doctor", env=endpoint.env | {"PATH": "/nonexistent"})
    assert ill.returncode == 2
    assert re.search(r"FAIL git .*install.*\nok .*\nFAIL model .*SEMCHAN_API_KEY", ill.stdout)


def imported(repo, *arguments, **options):
    log = repo.run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}, **options).stderr
    modules = set(re.findall(r"\| +([\w.]+)$", log, re.M))
    assert "semchan.cli.main" in modules
    return modules


@pytest.mark.parametrize(
    "command", ["--help", "--version", "mcp", "status", "outline", "grep --type-list"]
)
def test_quick_commands_and_the_handshake_load_nothing_heavy(shared_repo, command):
    handshake = [request("initialize", {"protocolVersion": "2025-11-25"}), request("tools/list")]
    modules = imported(shared_repo, *command.split(), input="\n".join(map(json.dumps, handshake)))
    assert not modules & {
        "numpy",
        "pyarrow",
        "asyncio",
        "zipfile",
        "http.client",
        "semchan.index.lance",
    }


def test_a_warm_search_loads_only_what_it_needs(shared_repo):
    shared_repo.run("index")
    modules = imported(shared_repo, "grep", "password")
    assert "semchan.index.lance" in modules
    slow = {"lancedb", "pydantic", "pyarrow.compute", "urllib.request", "zipfile", "tomllib"}
    assert not modules & (slow | {"semchan.mcp", "semchan.audit"})
