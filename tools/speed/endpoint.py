"""Compare indexing through an endpoint with that server's own limit.

The limit is the time that it takes to answer the very same requests, sent with no pause at all.
Set SEMCHAN_EMBED_URL, then: python -m tools.speed.endpoint REPOSITORY
"""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from semchan.embed.client import Client
from semchan.settings import Endpoint, Secret, Settings
from semchan.source.tree import WorkTree
from semchan.workspace.workspace import Workspace


def main(root: str) -> None:
    model, key = (os.environ.get(name, "") for name in ("SEMCHAN_EMBED_MODEL", "SEMCHAN_API_KEY"))
    endpoint = Endpoint(os.environ["SEMCHAN_EMBED_URL"], model, Secret(key))
    bodies, post = [], Client._post

    def recording_post(client: Client, data: bytes) -> tuple:
        bodies.append(data)
        return post(client, data)

    Client._post = recording_post
    with tempfile.TemporaryDirectory() as home:
        started = time.perf_counter()
        Workspace(root, [WorkTree(root, Settings(home, endpoint=endpoint))]).refresh()
        indexing = time.perf_counter() - started

    client, started = Client(endpoint), time.perf_counter()
    with ThreadPoolExecutor(2 * endpoint.concurrency) as pool:
        list(pool.map(lambda body: post(client, body), bodies))
    limit = time.perf_counter() - started
    print(f"{len(bodies)} requests: indexing {indexing:.1f} s, the server alone {limit:.1f} s")
    print(f"throughput is {limit / indexing:.0%} of the server's limit")


if __name__ == "__main__":
    main(os.path.realpath(sys.argv[1]))
