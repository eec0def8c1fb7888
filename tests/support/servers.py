"""The built file's MCP server, spoken to without an SDK."""

import http.client
import json
import os
import re
import subprocess
from contextlib import closing, contextmanager

TOKEN = "test-token"
MODERN_META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def request(method, params=None, id=1):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params or {}}


def tool_call(name, /, id=1, **arguments):
    return request("tools/call", {"name": name, "arguments": arguments}, id)


class Stdio:
    def __init__(self, process):
        self.process = process

    def send(self, message):
        data = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.process.stdin.write(data + b"\n")
        self.process.stdin.flush()

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, message):
        self.send(message)
        return self.receive()

    def tool(self, name, /, **arguments):
        return self.ask(tool_call(name, **arguments))["result"]

    def text(self, name, /, **arguments):
        """Of a call that succeeds."""
        result = self.tool(f"semchan_{name}", **arguments)
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    def fields(self, name, /, **arguments):
        result = self.tool(f"semchan_{name}", **arguments)
        assert not result.get("isError"), result
        return result["structuredContent"]

    def error(self, name, /, **arguments):
        result = self.tool(f"semchan_{name}", **arguments)
        assert result.get("isError"), result
        return result["content"][0]["text"]

    def search(self, query, **arguments):
        return self.tool("semchan_search", query=query, **arguments)["structuredContent"]


@contextmanager
def stdio_server(repo, *flags, env=None):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = repo.command("mcp", *flags)
    with subprocess.Popen(command, cwd=repo.root, env=os.environ | (env or {}), **pipes) as process:
        try:
            yield Stdio(process)
        finally:
            process.kill()


class Http:
    def __init__(self, port, log):
        self.port, self.log = port, log
        self.url = f"http://127.0.0.1:{port}/mcp"

    def send(self, message, method="POST", path="/mcp", **headers):
        """Returns the response, with its content as `body`. A header set to None is left out."""
        usual = {"Authorization": f"Bearer {TOKEN}", "MCP-Protocol-Version": "2025-11-25"}
        given = usual | {name.replace("_", "-"): value for name, value in headers.items()}
        body = message if isinstance(message, bytes) else json.dumps(message).encode()
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(
                method, path, body, {k: v for k, v in given.items() if v is not None}
            )
            response = connection.getresponse()
            response.body = response.read()
        return response

    def tool(self, name, /, **arguments):
        return json.loads(self.send(tool_call(name, **arguments)).body)["result"]


@contextmanager
def http_server(repo, *flags, env=None):
    environment = os.environ | {"SEMCHAN_MCP_TOKEN": TOKEN} | (env or {})
    command = repo.command("mcp", "--http", "--port", 0, *flags)
    with subprocess.Popen(
        command, cwd=repo.root, env=environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            log = ""
            while not (match := re.search(r"listening on .*:(\d+)/mcp", log)):
                log += (line := process.stderr.readline())
                assert line, log
            yield Http(int(match[1]), log)
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()
