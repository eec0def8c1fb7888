"""A server that is used for long holds no more than it did at the start."""

import os
import random

import pytest

from tests.support.servers import request, stdio_server, tool_call

CALLS = [
    ("search", {"query": "resize an image"}),
    ("search", {"query": "x", "regex": "foo("}),
    ("search", {"regex": "foo("}),
    ("search", {"regex": "def "}),
    ("search", {"query": "x", "paths": ["nowhere"]}),
    ("search", {"query": "password", "diff": "HEAD"}),
    ("read_file", {"places": ["thumbnail", "config.yml"]}),
    ("references", {"name": "check_password"}),
    ("outline", {"path": "app"}),
    ("index_status", {}),
]


def held(server):
    """Descriptors, threads and megabytes."""
    folder = f"/proc/{server.process.pid}"
    with open(f"{folder}/statm") as statm:
        megabytes = int(statm.read().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20
    return len(os.listdir(f"{folder}/fd")), len(os.listdir(f"{folder}/task")), megabytes


def use(server, rng, count):
    for number in range(count):
        tool, arguments = rng.choice(CALLS)
        server.send(tool_call(f"semchan_{tool}", id=number, **arguments))
        if rng.random() < 0.2:
            cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled"}
            server.send(cancel | {"params": {"requestId": number}})
            continue
        while (reply := server.receive())["id"] != number:
            pass
        assert "result" in reply
    server.send(request("ping", id="last"))
    while server.receive()["id"] != "last":
        pass


@pytest.mark.parametrize("count", [150, pytest.param(3000, marks=pytest.mark.soak)])
def test_descriptors_threads_and_memory_stay_level(shared_repo, count):
    rng = random.Random(0)
    with stdio_server(shared_repo) as server:
        use(server, rng, count // 2)
        before = held(server)
        use(server, rng, count)
        after = held(server)
    print(before, after)
    assert all(b - a <= room for a, b, room in zip(before, after, (15, 10, 40), strict=True))
