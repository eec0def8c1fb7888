"""The full semchan.pyz, on every Python that is on PATH, in pyenv, or under build/pythons."""

import glob
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from tests.support.repos import PROJECT, PYZ, assert_refused
from tests.support.servers import stdio_server, tool_call

pytestmark = pytest.mark.dist
SEARCH = ["grep", "-lk1", "shrink a picture"]
FOUND = "app/images.py\n"


def python(version):
    candidates = glob.glob(os.path.expanduser(f"~/.pyenv/versions/{version}.*/bin/python"))
    candidates += glob.glob(f"{PROJECT}/build/pythons/*/bin/python{version}")
    for candidate in filter(None, [*candidates, shutil.which(f"python{version}")]):
        if subprocess.run([candidate, "-V"], capture_output=True).returncode == 0:
            return candidate
    return pytest.skip(f"no Python {version}")


@pytest.fixture
def box(repo, own_home):
    """Run a command in the repository, as on a machine with nothing set up."""
    own_home.mkdir()
    usual = {"HOME": str(own_home), "PATH": "/usr/bin:/bin", "TMPDIR": str(own_home.parent)}

    def start(*command, **env):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, cwd=repo.root, env=usual | env, text=True, **pipes)

    def run(*command, input="", **env):
        process = start(*command, **env)
        output = process.communicate(input, timeout=120)
        return subprocess.CompletedProcess(command, process.returncode, *output)

    run.start, run.home, run.cache = start, own_home, own_home / ".cache/semchan"
    yield run
    shutil.rmtree(own_home.parent / f"semchan-{os.geteuid()}", ignore_errors=True)


def in_namespace(set_up):
    """A command prefix that gives new mount and network namespaces."""
    prefix = ["unshare", "--map-root-user", "--mount", "--net"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("namespaces are not allowed here")
    return [*prefix, "sh", "-ec", f'{set_up}; exec "$@"', "sh"]


@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13", "3.14"])
def test_everything_works_offline_and_leaves_no_trace(box, version):
    offline = [*in_namespace("true"), python(version), PYZ]
    first = box(*offline, *SEARCH)
    assert (first.stdout, "Warning" in first.stderr) == (FOUND, False)
    unpacked = {re.search(r"cpython-(\d+)", p.name)[1] for p in box.cache.rglob("*.cpython-*.so")}
    assert unpacked == {version.replace(".", "")}
    assert "orders.go" in box(*offline, "grep", "x", "--regex=SELECT", "--color=always").stdout
    assert "accounts.py" in box(*offline, "audit", "--format=html").stdout
    assert "test_accounts.py" in box(*offline, "similar", "-l", "--", "app/accounts.py:4").stdout
    call = json.dumps(tool_call("semchan_search", query="thumbnail"))
    assert "snippet/app/images.py" in box(*offline, "mcp", input=call + "\n").stdout
    assert box(*offline, "doctor").returncode == 0
    assert box(*offline, "clean", "--all").returncode == 0
    assert os.listdir(box.home) == []


@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13", "3.14"])
def test_the_endpoint_client_works(box, endpoint, version):
    assert box(python(version), PYZ, *SEARCH, **endpoint.env).stdout == FOUND


@pytest.mark.parametrize("version", ["3.6", "3.7", "3.8", "3.9", "3.10"])
def test_an_old_python_gets_one_line(box, version):
    assert_refused(box(python(version), PYZ, *SEARCH), "3.11", f"this is Python {version}")


def test_another_architecture_or_an_old_processor_gets_one_line(box, tmp_path):
    assert_refused(box("setarch", "i686", sys.executable, PYZ), "i686", "--platform")
    (tmp_path / "cpuinfo").write_text("flags\t: sse2 avx\n")
    disguised = in_namespace(f"mount --bind {tmp_path}/cpuinfo /proc/cpuinfo")
    assert_refused(box(*disguised, sys.executable, PYZ), "AVX2")
    assert not box.cache.exists()


@pytest.mark.parametrize("option", ["ro", "noexec"])
def test_an_unusable_home_falls_back_or_names_the_variable(box, option):
    command = [
        *in_namespace(f"mount -t tmpfs -o {option},mode=700 none {box.home}"),
        sys.executable,
        PYZ,
    ]
    assert box(*command, *SEARCH).stdout == FOUND
    assert (box.home.parent / "semchan-0").stat().st_mode & 0o777 == 0o700
    assert_refused(box(*command, *SEARCH, SEMCHAN_HOME=f"{box.home}/x"), "SEMCHAN_HOME")
    box(*command, "clean", "--all")
    assert not (box.home.parent / "semchan-0").exists()


def test_a_read_only_repository_and_a_full_disk(box, repo):
    assert box(sys.executable, PYZ, "--version").returncode == 0
    indexes = box.cache / "indexes"
    indexes.mkdir()
    set_up = f"mount --bind -o ro {repo.root} {repo.root}; cd {repo.root}; "
    set_up += (
        f"mount -t tmpfs -o size=1m none {indexes}; head -c 1030000 /dev/zero > {indexes}/fill"
    )
    script = f'"$@" || rm {indexes}/fill; "$@"'
    result = box(*in_namespace(set_up), "sh", "-c", script, "sh", sys.executable, PYZ, *SEARCH)
    assert "No space left on device; free some space" in result.stderr
    assert result.stdout == FOUND


def test_a_home_that_another_user_can_write_is_not_used(box):
    box.cache.mkdir(parents=True)
    box.cache.chmod(0o777)
    assert box(sys.executable, PYZ, *SEARCH).stdout == FOUND
    assert os.listdir(box.cache) == []


def test_a_killed_first_run_then_eight_at_once_then_a_rename_then_damage(box, tmp_path):
    victim = box.start(sys.executable, PYZ, *SEARCH)
    while not list(box.cache.glob("runtimes/.unpacking/*/*/*")):
        time.sleep(0.01)
    victim.kill()
    victim.communicate()
    runs = [box.start(sys.executable, PYZ, *SEARCH) for _ in range(8)]
    assert [run.communicate()[0] for run in runs] == [FOUND] * 8
    [runtime] = box.cache.glob("runtimes/[!.]*")
    unpacked_at = (runtime / "manifest").stat().st_mtime_ns
    shutil.copy(PYZ, tmp_path / "renamed")
    assert box(sys.executable, tmp_path / "renamed", *SEARCH).stdout == FOUND
    assert (runtime / "manifest").stat().st_mtime_ns == unpacked_at
    (runtime / "site-packages/numpy/version.py").unlink()
    assert box(sys.executable, PYZ, *SEARCH).stdout == FOUND


def test_old_runtimes_go_but_for_the_last_and_one_that_a_server_uses(box, repo):
    with stdio_server(repo, env={"SEMCHAN_HOME": str(box.cache)}) as server:
        server.search("thumbnail")
        [current] = box.cache.glob("runtimes/[!.]*")
        in_use = current.rename(current.with_name("older-cp311"))
        (unused := current.with_name("oldest-cp311")).mkdir()
        (last := current.with_name("last-cp311")).mkdir()
        for seconds, runtime in enumerate((unused, in_use, last)):
            os.utime(runtime, (seconds, seconds))
        box(sys.executable, PYZ, "--version")
        assert (last.exists(), in_use.exists(), unused.exists()) == (True, True, False)
    box(sys.executable, PYZ, "--version")
    assert (last.exists(), in_use.exists()) == (True, False)


def test_the_hosts_packages_change_nothing(box, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "v"], check=True)
    [site] = tmp_path.glob("v/lib/*/site-packages")
    for name in ("numpy", "pyarrow", "lancedb", "semchan", "pandas", "argparse"):
        (site / f"{name}.py").write_text("raise SystemExit('the host module was loaded')")
    host = tmp_path / "v/bin/python"
    assert box(host, PYZ, *SEARCH, SHIV_ENTRY_POINT="os:abort").stdout == FOUND
    assert box(host, PYZ, *SEARCH, PYTHONPATH=str(site)).stdout == FOUND
    (site / "early.pth").write_text("import sys; sys.modules['numpy'] = sys\n")
    assert box(host, PYZ, *SEARCH).stdout == FOUND


def test_the_file_is_small_licensed_and_reproducible(tmp_path):
    assert PYZ.stat().st_size <= 265_000_000
    names = zipfile.ZipFile(PYZ).namelist()
    for package in ("lancedb", "numpy", "pyarrow"):
        assert any(re.search(rf"/{package}-.*/licenses/LICENSE", name) for name in names)
    assert sum("/_lancedb." in name for name in names) == 1
    assert not any("/tests/" in name or "flight.so" in name for name in names)
    command = [sys.executable, PROJECT / "build_zipapp.py", "-o", tmp_path / "again.pyz"]
    subprocess.run(command, check=True, umask=0o077, env=os.environ | {"TZ": "Asia/Tokyo"})
    digest = hashlib.sha256((tmp_path / "again.pyz").read_bytes()).hexdigest()
    assert Path(f"{PYZ}.sha256").read_text() == f"{digest}  semchan.pyz\n"


def test_pip_installs_from_a_wheel_and_from_git(box, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "v"], check=True)
    pip, url = [tmp_path / "v/bin/pip", "--quiet"], f"git+file://{PROJECT}"
    subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, url], check=True)
    for source in (*tmp_path.glob("semchan-*.whl"), url):
        subprocess.run([*pip, "install", "--no-compile", source], check=True)
        assert box(tmp_path / "v/bin/semchan", *SEARCH).stdout == FOUND
        assert "<style>:root" in box(tmp_path / "v/bin/semchan", "audit", "--format=html").stdout
        subprocess.run([*pip, "uninstall", "--yes", "semchan"], check=True)
    shutil.rmtree(tmp_path / "v")
