"""The tools semchan_index_status and semchan_index."""

from contextlib import suppress

from semchan.mcp.service import UnfinishedError
from semchan.mcp.tools.arguments import switch
from semchan.mcp.tools.base import Outcome, Tool, ToolCall, array, record
from semchan.text.display import visible


class IndexStatusTool(Tool):
    tool_name, title = "semchan_index_status", "Show the index's state"
    description = "Indexing progress, and how many files are searched or skipped, and why."
    outputs = record(
        dict.fromkeys(("state", "root", "model"), "string")
        | dict.fromkeys(("files", "chunks", "stale"), "integer")
        | {"skipped": "object", "notes": array("string")},
        progress=record({"done": "integer", "total": "integer"}),
        error="string",
    )

    def run(self, context: ToolCall) -> Outcome:
        facts = context.service.index_facts()
        lines = []
        for name, value in facts.items():
            if name == "repositories":
                value = [f"{each['root']} {each['state']}" for each in value]
            if isinstance(value, dict):
                value = ", ".join(f"{key} {count}" for key, count in value.items())
            lines.append(f"{name}: {'; '.join(value) if isinstance(value, list) else value}")
        return Outcome("\n".join(map(visible, lines)), facts)


class IndexTool(IndexStatusTool):
    tool_name, title = "semchan_index", "Build or refresh the index"
    description = "Index ahead of time. Seldom needed: searches do it themselves."
    read_only = False

    rebuild = switch("Embed every file again.")

    def run(self, context: ToolCall) -> Outcome:
        with suppress(UnfinishedError):
            context.service.refresh(self.rebuild, context.call)
        return super().run(context)
