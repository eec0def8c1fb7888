"""The tool semchan_index_status."""

from semchan.mcp.tools.base import Context, Outcome, Tool, array, record
from semchan.text.display import visible


class IndexStatus(Tool):
    tool_name, title = "semchan_index_status", "Show the index's state"
    description = "Indexing progress, and how many files are searched or skipped, and why."
    outputs = record(
        dict.fromkeys(("state", "root", "model"), "string")
        | dict.fromkeys(("files", "chunks", "stale"), "integer")
        | {"skipped": "object", "notes": array("string")},
        progress=record({"done": "integer", "total": "integer"}),
        error="string",
    )

    def run(self, context: Context) -> Outcome:
        facts = context.backend.index_facts()
        lines = []
        for name, value in facts.items():
            if name == "repositories":
                value = [f"{each['root']} {each['state']}" for each in value]
            if isinstance(value, dict):
                value = ", ".join(f"{key} {count}" for key, count in value.items())
            lines.append(f"{name}: {'; '.join(value) if isinstance(value, list) else value}")
        return Outcome("\n".join(map(visible, lines)), facts)
