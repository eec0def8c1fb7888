"""The tool semchan_index."""

from contextlib import suppress

from semchan.mcp.backend import UnfinishedError
from semchan.mcp.tools.arguments import switch
from semchan.mcp.tools.base import Context, Outcome
from semchan.mcp.tools.index_status import IndexStatus


class Index(IndexStatus):
    tool_name, title = "semchan_index", "Build or refresh the index"
    description = "Index ahead of time. Seldom needed: searches do it themselves."
    read_only = False

    rebuild = switch("Embed every file again.")

    def run(self, context: Context) -> Outcome:
        with suppress(UnfinishedError):
            context.backend.refresh(self.rebuild, context.call)
        return super().run(context)
