import os
import shutil
import signal
from pathlib import Path

import pytest

from tests.support.fake_endpoint import FakeEndpoint
from tests.support.repos import PYZ, SAMPLE, Repo


@pytest.fixture(scope="session", autouse=True)
def surroundings(tmp_path_factory):
    """One home for the whole run, so the runtime is unpacked once; indexes differ by root."""
    assert PYZ.exists(), f"{PYZ} is not built; run the tests with make"
    # A shell's background job ignores Ctrl-C, and the programs under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    base = tmp_path_factory.mktemp("surroundings")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("SEMCHAN_", "GIT_", "NO_COLOR", "PYTHONPATH")):
                patch.delenv(name)
        patch.setenv("SEMCHAN_HOME", str(base / "home"))
        patch.setenv("XDG_CONFIG_HOME", str(base / "config"))
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@example.org")
        yield
    shutil.rmtree(base)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo", SAMPLE)


@pytest.fixture(scope="module")
def shared_repo(tmp_path_factory):
    """For tests that change nothing."""
    return Repo(tmp_path_factory.mktemp("shared") / "repo", SAMPLE)


@pytest.fixture
def own_home(tmp_path):
    yield tmp_path / "home"
    shutil.rmtree(tmp_path / "home", ignore_errors=True)  # a runtime is some 400 MB


@pytest.fixture
def endpoint():
    # Paid vectors are shared within a home, and each test counts its own requests.
    for paid in Path(os.environ["SEMCHAN_HOME"]).glob("indexes/*/*/paid-*"):
        paid.unlink()
    with FakeEndpoint() as server:
        yield server
        server.shutdown()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Only `make test-dist` may skip, for a Python or a privilege that the machine lacks."""
    report = yield
    if report.skipped and not item.get_closest_marker("dist"):
        report.outcome = "failed"
    return report
