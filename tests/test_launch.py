import os
import subprocess
import sys

import pytest

from semchan import launcher
from semchan.home import HomeError, choose_home
from tests.support.repos import PROJECT

TARGET = {"pythons": "3.11 3.12", "system": "linux", "machine": "x86_64"}
HOST = {"python": "3.12", "build": "cpython", "system": "linux", "machine": "x86_64"}
HOST |= {"libc": "glibc 2.28", "cpu": "flags : sse avx2 fma f16c"}


def test_a_fitting_host_passes():
    assert launcher.host_problem(HOST, TARGET) is None


@pytest.mark.parametrize(
    ("difference", "needed"),
    [
        ({"python": "3.6", "build": "cpythonm"}, "3.11, 3.12, but this is Python 3.6"),
        ({"build": "cpythont"}, "standard CPython"),
        ({"build": "pypy"}, "pypy"),
        ({"machine": "aarch64"}, "--platform"),
        ({"system": "darwin"}, "--platform"),
        ({"libc": ""}, "musl"),
        ({"libc": "glibc 2.17"}, "glibc 2.28"),
        ({"cpu": "flags : sse avx fma f16c"}, "AVX2"),
    ],
)
def test_an_unfit_host_is_told_what_is_needed(difference, needed):
    assert needed in launcher.host_problem(HOST | difference, TARGET)


def test_a_home_that_others_can_write_is_refused(tmp_path, monkeypatch):
    (tmp_path / "open").mkdir()
    (tmp_path / "open").chmod(0o777)
    for home in (tmp_path / "open", tmp_path / "open" / "inner"):
        monkeypatch.setenv("SEMCHAN_HOME", str(home))
        with pytest.raises(HomeError, match=r"another user.*SEMCHAN_HOME"):
            choose_home(runs_code=True)
    assert os.listdir(tmp_path / "open") == []


def test_an_unusable_cache_falls_back_to_a_private_folder(tmp_path, monkeypatch):
    (tmp_path / "cache").write_text("a file")
    monkeypatch.delenv("SEMCHAN_HOME")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    home = choose_home(runs_code=True)
    assert home == str(tmp_path / f"semchan-{os.geteuid()}")
    assert os.stat(home).st_mode & 0o777 == 0o700


def test_an_interrupt_that_a_library_turns_into_its_own_error_is_still_an_interrupt():
    program = """
import signal
from semchan.cli import main

def importing(*_):
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        pass
    raise ImportError

main._dispatch = importing
main.run()
"""
    run = subprocess.run([sys.executable, "-c", program], cwd=PROJECT, capture_output=True)
    assert (run.returncode, run.stderr) == (130, b"")
