"""The official conformance suite, and the TypeScript SDK."""

import json
import os
import socket
import socketserver
import subprocess
import threading
from contextlib import suppress

import pytest

from tests.support.repos import PROJECT, SAMPLE
from tests.support.servers import TOKEN, http_server

pytestmark = pytest.mark.conformance
NODE = PROJECT / "build/node"
BOTH = "tools-list resources-list prompts-list dns-rebinding-protection "
SCENARIOS = {
    "2025-11-25": BOTH + "server-initialize ping",
    "2026-07-28": BOTH + "caching http-header-validation sep-2164-resource-not-found "
    "server-sse-multiple-streams server-stateless",
}
# These call tools that only the suite's own example server has.
NEED_FIXTURES = (
    "server-rejects-undeclared-capability missing-capability-http-400 "
    "http-server-no-independent-requests-on-stream server-no-log-without-loglevel"
)
CLIENT = """
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, token, command, ...args] = JSON.parse(process.env.SERVERS);
const requestInit = { headers: { Authorization: `Bearer ${token}` } };
for (const transport of [
  new StdioClientTransport({ command, args, env: process.env }),
  new StreamableHTTPClientTransport(new URL(url), { requestInit }),
]) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  await client.listTools();  // from here on, results are checked against their schemas
  const query = "thumbnail";
  const found = await client.callTool({ name: "semchan_search", arguments: { query } });
  const [uri] = found.content[0].text.match(/semchan:\\S+/);
  const read = await client.callTool({ name: "semchan_read_file", arguments: { path: uri } });
  for (const name of ["semchan_outline", "semchan_audit"]) await client.callTool({ name });
  await client.callTool({ name: "semchan_references", arguments: { name: "check_password" } });
  const { contents } = await client.readResource({ uri });
  console.log(JSON.stringify([read.content[0].text, contents[0].text]));
  await client.close();
}
"""


def node(*arguments, **env):
    path = f"{NODE}/node_modules/.bin:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path} | env
    run = subprocess.run(arguments, cwd=NODE, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


@pytest.fixture(scope="module", params=[[], ["--compact"]], ids=["full", "compact"])
def flags(request):
    return request.param


@pytest.fixture(scope="module")
def server(shared_repo, flags):
    with http_server(shared_repo, *flags) as server:
        yield server


@pytest.fixture(scope="module")
def proxy_url(server):
    """The suite cannot send a token, so this adds one and passes every other byte through."""

    class AddToken(socketserver.StreamRequestHandler):
        def handle(self):
            head = self.rfile.readline()
            head += f"Authorization: Bearer {TOKEN}\r\nConnection: close\r\n".encode()
            length = 0
            while (line := self.rfile.readline()).strip():
                head += line * (not line.lower().startswith(b"connection:"))
                if line.lower().startswith(b"content-length:"):
                    length = int(line.partition(b":")[2])
            with (
                socket.create_connection(("127.0.0.1", server.port)) as upstream,
                suppress(OSError),
            ):
                upstream.sendall(head + b"\r\n" + self.rfile.read(length))
                status, _, rest = upstream.makefile("rb").read().partition(b"\r\n")
                self.wfile.write(status + b"\r\nConnection: close\r\n" + rest)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), AddToken) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_address[1]}/mcp"
        proxy.shutdown()


@pytest.mark.parametrize(
    ("revision", "scenario"), [(r, s) for r, names in SCENARIOS.items() for s in names.split()]
)
def test_scenario(proxy_url, tmp_path, revision, scenario):
    flags = ["--url", proxy_url, "--spec-version", revision, "--scenario", scenario]
    if scenario == "server-stateless":
        checks = [f"server-stateless:sep-2575-{name}" for name in NEED_FIXTURES.split()]
        (tmp_path / "baseline.yml").write_text(json.dumps({"server": checks}))
        flags += ["--expected-failures", tmp_path / "baseline.yml"]
    assert "SUCCESS" in node("conformance", "server", *flags)


def test_the_typescript_sdk_searches_and_reads(shared_repo, server, flags):
    servers = json.dumps([server.url, TOKEN, *shared_repo.command("mcp", shared_repo.root, *flags)])
    output = node("node", "--input-type=module", "-e", CLIENT, SERVERS=servers)
    text = SAMPLE["app/images.py"].rstrip()
    reads = [
        (text.splitlines()[-1] in read, resource)
        for read, resource in map(json.loads, output.splitlines())
    ]
    assert reads == [(True, text)] * 2
