"""The official Python SDK against the built file: both eras, both transports."""

import asyncio
import json
import os
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ResourceTemplateReference

from tests.support.repos import SAMPLE
from tests.support.servers import TOKEN, http_server

CALLS = [
    ("semchan_search", {"regex": "raise ", "top_k": 1}, "AuthenticationError"),
    ("semchan_search", {"queries": ["shrink a picture", "resize"]}, "thumbnail"),
    ("semchan_read_file", {"places": ["thumbnail", "throttle", "nothing"]}, "TooManyRequests"),
    ("semchan_similar", {"path": "app/accounts.py:4"}, "test_check_password"),
    ("semchan_outline", {"path": "app/images.py"}, "thumbnail"),
    ("semchan_outline", {}, "store"),
    ("semchan_references", {"name": "check_password", "depth": 2}, "test_check_password"),
    ("semchan_audit", {"topics": ["sql"]}, "FindOrders"),
    ("semchan_index", {}, "ready"),
]


@asynccontextmanager
async def over_stdio(repo, mode, *flags):
    command, *arguments = repo.command("mcp", repo.root, *flags)
    parameters = StdioServerParameters(command=command, args=arguments, env=dict(os.environ))
    async with Client(parameters, mode=mode) as client:
        yield client


@asynccontextmanager
async def over_http(repo, mode, *flags):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with http_server(repo, *flags) as server:
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(server.url, http_client=http), mode=mode) as client,
        ):
            yield client


async def use_everything(client, repo):
    async def tool(name, /, **arguments):
        result = await client.call_tool(name, arguments)
        assert not result.is_error, result.content
        return result

    async def read(uri):
        return (await client.read_resource(str(uri))).contents[0].text

    names = [each.name.removeprefix("semchan_") for each in (await client.list_tools()).tools]
    assert names == [
        "search",
        "read_file",
        "similar",
        "index",
        "index_status",
        "outline",
        "references",
        "audit",
    ]
    assert (await tool("semchan_index_status")).structured_content["state"] == "missing"

    found = await tool("semchan_search", query="shrink a picture", types=["py"], top_k=1)
    text, link = found.content
    [hit] = found.structured_content["results"]
    assert hit["uri"] == str(link.uri) == "semchan://snippet/app/images.py?start=1&end=3"
    assert hit["uri"] in text.text and hit["preview"] in text.text
    assert await read(link.uri) + "\n" == SAMPLE["app/images.py"]

    part = await tool("semchan_read_file", path="app/accounts.py", start_line=4, end_line=4)
    assert part.structured_content["text"] == "def check_password(user, password):"
    alike = await tool("semchan_similar", path="app/accounts.py", line=4)
    assert alike.structured_content["results"][0]["path"] == "tests/test_accounts.py"
    matched = await tool("semchan_search", query="volcano", regex=r"db\.Query")
    assert [hit["line"] for hit in matched.structured_content["results"]] == [2]
    for name, arguments, expected in CALLS:  # the SDK checks each against its output schema
        assert expected in json.dumps((await tool(name, **arguments)).structured_content)
    assert (await tool("semchan_index", rebuild=True)).structured_content["files"] == 6
    assert (await client.call_tool("semchan_read_file", {"path": "config.yml"})).is_error

    facts = [json.loads(await read(each.uri)) for each in (await client.list_resources()).resources]
    assert (facts[0]["types"]["py"], facts[1]["state"]) == (4, "ready")
    template = (await client.list_resource_templates()).resource_templates[0].uri_template
    reference = ResourceTemplateReference(type="ref/resource", uri=template)
    completion = await client.complete(reference, {"name": "path", "value": "app/t"})
    assert completion.completion.values == ["app/throttle.py"]
    for number in range(2):  # a cached read would show the first version twice
        repo.write({"app/throttle.py": f"version = {number}"})
        assert await read("semchan://file/app/throttle.py") == f"version = {number}"

    prompts = (await client.list_prompts()).prompts
    assert [prompt.name for prompt in prompts] == ["semantic_grep", "trace_symbol"]
    for prompt in prompts:
        filled = await client.get_prompt(prompt.name, {prompt.arguments[0].name: "my {topic}"})
        assert "my {topic}" in filled.messages[0].content.text


@pytest.mark.parametrize("transport", [over_stdio, over_http])
@pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_every_tool_resource_and_prompt(repo, transport, mode, revision):
    async def session():
        async with transport(repo, mode) as client:
            assert client.protocol_version == revision
            await use_everything(client, repo)

    asyncio.run(session())


@pytest.mark.parametrize(("transport", "mode"), [(over_stdio, "auto"), (over_http, "legacy")])
def test_every_tool_in_compact_form(repo, transport, mode):
    async def session():
        async with transport(repo, mode, "--compact") as client:
            await client.list_tools()
            for name, arguments, expected in CALLS:
                result = await client.call_tool(name, arguments)
                [block] = result.content
                assert expected in block.text
                assert (result.is_error, result.structured_content) == (False, None)

    asyncio.run(session())
