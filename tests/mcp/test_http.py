import json
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from semchan.mcp import http
from semchan.mcp.access import Access
from semchan.mcp.dispatch import Dispatcher
from semchan.mcp.tools import Form
from tests.support.servers import MODERN_META, TOKEN, Http, http_server, request, tool_call

READ = tool_call("semchan_read_file", path="app/images.py")


@pytest.fixture(scope="module")
def server(shared_repo):
    with http_server(shared_repo, "--allow-origin", "https://ide.example") as server:
        yield server


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({}, 200),
        ({"Origin": "https://ide.example", "Host": "ide.example"}, 200),
        ({"Origin": "http://localhost:3000"}, 200),
        ({"Authorization": None}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": f"Basic {TOKEN}"}, 401),
        ({"Authorization": None, "path": f"/mcp?token={TOKEN}"}, 401),
        ({"Origin": "https://evil.example"}, 403),
        ({"Origin": "http://localhost.evil.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "evil.example"}, 403),
        ({"Authorization": None, "path": "/.well-known/oauth-authorization-server"}, 404),
        ({"method": "GET"}, 405),
        ({"method": "DELETE"}, 405),
        ({"Content_Length": "-1"}, 411),
        ({"Content_Length": "99999999"}, 413),
        ({"MCP_Protocol_Version": "1999-01-01"}, 400),
    ],
)
def test_only_a_proper_request_gets_content(server, options, status):
    response = server.send(READ, **options)
    assert response.status == status
    assert (b"thumbnail" in response.body) == (status == 200)
    assert (response.getheader("WWW-Authenticate") == "Bearer") == (status == 401)


def test_modern_headers_must_agree_with_the_body(server):
    message = request("tools/call", READ["params"] | {"_meta": MODERN_META})
    headers = {"MCP_Protocol_Version": "2026-07-28", "Mcp_Method": "tools/call"}
    assert (
        server.send(message, Mcp_Name="=?base64?c2VtY2hhbl9yZWFkX2ZpbGU=?=", **headers).status
        == 200
    )
    for name in (None, "semchan_search"):
        response = server.send(message, Mcp_Name=name, **headers)
        assert (response.status, json.loads(response.body)["error"]["code"]) == (400, -32020)


def test_bodies_that_get_no_result(server):
    assert server.send({"jsonrpc": "2.0", "method": "notifications/initialized"}).status == 202
    assert server.send(b"[" * 500_000).status == 400
    assert server.send(b" " * 2_000_000).status == 413


def test_progress_is_streamed(repo, endpoint):
    endpoint.fault = lambda inputs: threading.Event().wait(0.5 * ("sendMail" in inputs[0])) or None
    call = request("tools/call", {"name": "semchan_index", "_meta": {"progressToken": "t"}})
    with http_server(repo, "--embed-batch=1", env=endpoint.env) as server:
        body = server.send(call, Accept="application/json, text/event-stream").body
    *updates, last = map(json.loads, re.findall(rb"^data: (.*)", body, re.M))
    assert {update["method"] for update in updates} == {"notifications/progress"}
    assert last["result"]["structuredContent"]["state"] == "ready"


def test_the_token_is_generated_or_read_from_a_file(shared_repo, tmp_path):
    with http_server(shared_repo, env={"SEMCHAN_MCP_TOKEN": ""}) as server:
        [token] = re.findall(r"bearer token: (\S{40,})", server.log)
        assert server.send(READ, Authorization=f"Bearer {token}").status == 200
        assert server.send(READ, Authorization="Bearer ").status == 401
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbffrom-file\r\n")
    with http_server(shared_repo, "--token-file", tmp_path / "token") as server:
        assert server.send(READ, Authorization="Bearer from-file").status == 200
        assert "from-file" not in server.log
        assert "warning" not in server.log


def test_binding_beyond_loopback_warns(shared_repo):
    with http_server(shared_repo, "--host=0.0.0.0") as server:
        assert "warning: bound beyond loopback" in server.log
        assert server.send(READ, Host="evil.example").status == 403


def test_idle_clients_are_limited_in_number_and_time(monkeypatch):
    monkeypatch.setattr(http, "MAX_CONNECTIONS", 2)
    monkeypatch.setattr(http, "REQUEST_SECONDS", 1.5)
    server = http.Server("127.0.0.1", 0, Dispatcher(None, Form()), Access(TOKEN, "127.0.0.1", []))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    with ExitStack() as stack:
        stack.callback(server.server_close)
        stack.callback(server.shutdown)
        first, second, third = (
            stack.enter_context(socket.create_connection(server.server_address, 30))
            for _ in range(3)
        )
        assert third.recv(99).startswith(b"HTTP/1.1 503")
        first.sendall(b"POST /mcp HTTP/1.1\r\nX-Slow: ")
        assert first.recv(99) == second.recv(99) == b""
        assert Http(server.server_address[1], "").send(request("ping")).status == 200


def test_eight_clients_see_their_own_edits(repo):
    repo.add({f"c{number}.py": "x = 0\n" for number in range(8)})

    def client(number):
        for turn in range(8):
            line = f"client{number}_turn{turn} = 1"
            repo.write({f"c{number}.py": line + "\n"})
            answer = server.tool("semchan_search", query=line[:-4], top_k=20)["structuredContent"]
            assert [h["preview"] for h in answer["results"] if h["path"] == f"c{number}.py"] == [
                line
            ]

    with http_server(repo, "--wait=120") as server, ThreadPoolExecutor(8) as pool:
        list(pool.map(client, range(8)))


def test_an_unknown_version_in_the_header_gets_the_list(server):
    response = server.send(request("tools/list"), MCP_Protocol_Version="2031-01-01")
    error = json.loads(response.body)["error"]
    assert (response.status, error["code"]) == (400, -32022)
    assert "2025-11-25" in error["data"]["supported"]
