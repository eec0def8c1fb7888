"""Each case runs in a Python of its own, since this one may have threads."""

import subprocess
import sys
from pathlib import Path

from tests.support.repos import PROJECT

PRELUDE = """
import os, signal, threading, time
from semchan.forking import forked_map
own = os.getpid()
"""


def printed(script):
    command = [sys.executable, "-c", PRELUDE + script]
    return subprocess.check_output(command, cwd=PROJECT, text=True, timeout=60).strip()


def test_results_keep_their_order_and_items_are_dealt_out_in_turn():
    script = """
with forked_map(lambda n: (n, os.getpid(), bytes(200_000)), range(5), 2) as results:
    numbers, pids, _ = zip(*results)
print(numbers, [pids.index(pid) for pid in pids], own in pids)
"""
    assert printed(script) == "(0, 1, 2, 3, 4) [0, 1, 0, 1, 0] False"


def test_what_a_killed_worker_leaves_is_done_here():
    script = """
def work(n):
    if n == 1 and os.getpid() != own:
        os.kill(os.getpid(), signal.SIGKILL)
    return n, os.getpid() == own
with forked_map(work, range(4), 2) as results:
    print(list(results))
"""
    assert printed(script) == "[(0, False), (1, True), (2, False), (3, True)]"


def test_an_error_is_raised_in_the_caller():
    script = """
try:
    with forked_map(int, ["1", "x"], 2) as results:
        list(results)
except ValueError as error:
    print(error)
"""
    assert "invalid literal" in printed(script)


def test_a_process_with_threads_does_not_fork():
    script = """
threading.Thread(target=time.sleep, args=[60], daemon=True).start()
with forked_map(lambda _: os.getpid() == own, range(2), 2) as results:
    print(list(results))
"""
    assert printed(script) == "[True, True]"


def test_leaving_the_block_ends_the_workers():
    script = """
with forked_map(lambda n: time.sleep(600 * n) or os.getpid(), range(2), 1) as results:
    print(next(results))
"""
    assert not Path("/proc", printed(script)).exists()


def test_a_worker_stops_when_its_parent_is_killed(tmp_path):
    script = f"""
def work(n):
    open({str(tmp_path)!r} + f"/{{n}}", "w").close()
    time.sleep(0.05)
with forked_map(work, range(1000), 1) as results:
    next(results)
    os._exit(0)
"""
    printed(script)  # it returns once the worker has closed stdout too
    assert 0 < len(list(tmp_path.iterdir())) < 1000
