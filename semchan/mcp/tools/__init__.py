"""The tools, a module each: how they are listed, and how a call's outcome is sent."""

from collections.abc import Sequence
from typing import NamedTuple

from semchan.errors import SemchanError, UsageError
from semchan.mcp import protocol
from semchan.mcp.advice import explained
from semchan.mcp.protocol import Call, Json, RpcError, member
from semchan.mcp.service import Service
from semchan.mcp.tools.audit import AuditTool
from semchan.mcp.tools.base import Tool, ToolCall
from semchan.mcp.tools.index import IndexStatusTool, IndexTool
from semchan.mcp.tools.outline import OutlineTool
from semchan.mcp.tools.read_file import ReadFileTool
from semchan.mcp.tools.references import ReferencesTool
from semchan.mcp.tools.search import SearchTool
from semchan.mcp.tools.similar import SimilarTool
from semchan.text.display import visible

_TOOLS: dict[str, type[Tool]] = {
    tool.tool_name: tool
    for tool in (
        SearchTool,
        ReadFileTool,
        SimilarTool,
        IndexTool,
        IndexStatusTool,
        OutlineTool,
        ReferencesTool,
        AuditTool,
    )
}


class Form(NamedTuple):
    """The form in which results are sent.

    Hosts show a model either the text or the structure, so each is complete.
    """

    compact: bool = False
    """Whether a result is one short text block, with no structure."""
    links: bool = True
    is_plain: bool = False
    """Whether places are written as `a.py:10-30`, and not as URIs."""


def described(revision: str, form: Form) -> list[Json]:
    listed = []
    for name, tool in _TOOLS.items():
        inputs = tool.schema(form.compact)
        fields: Json = {"name": name, "description": tool.description, "inputSchema": inputs}
        if revision >= protocol.SINCE_HINTS:
            fields["annotations"] = {"readOnlyHint": tool.read_only, "openWorldHint": False}
            if not (form.compact and tool.read_only):  # for which these two mean nothing
                fields["annotations"] |= {"destructiveHint": False, "idempotentHint": True}
        if revision >= protocol.SINCE_STRUCTURE and not form.compact:
            fields |= {"title": tool.title, "outputSchema": tool.outputs}
        listed.append(fields)
    return listed


def call(service: Service, params: Json, call: Call, form: Form) -> Json:
    name = member(params, "name", str)
    if name not in _TOOLS:
        raise RpcError(protocol.INVALID_PARAMS, f"unknown tool {name}; known: {', '.join(_TOOLS)}")
    try:
        tool = _TOOLS[name](member(params, "arguments", dict, {}))
    except UsageError as error:
        if call.revision < protocol.SINCE_ARGUMENT_RESULTS:
            raise RpcError(protocol.INVALID_PARAMS, str(error)) from None
        return _failure(error)
    try:
        outcome = tool.run(ToolCall(service, call, form.compact, form.is_plain))
    except (SemchanError, OSError) as error:
        return _failure(error, service.first_notes())
    notes, structure = service.first_notes(), outcome.structure
    if notes and "notes" in tool.outputs["properties"]:
        structure = structure | {"notes": [*notes, *structure.get("notes", ())]}
    text = "\n".join([outcome.text, *(f"Note: {visible(each)}" for each in notes)])
    content: list[Json] = [{"type": "text", "text": text}]
    if form.compact or call.revision < protocol.SINCE_STRUCTURE:
        return {"content": content}
    content += outcome.links if form.links else ()
    return {"content": content, "structuredContent": structure}


def _failure(error: Exception, notes: Sequence[str] = ()) -> Json:
    text = "\nNote: ".join(map(visible, [explained(error), *notes]))
    return {"content": [{"type": "text", "text": text}], "isError": True}
