"""The tool semchan_similar."""

from semchan.errors import UsageError
from semchan.mcp.tools.arguments import integer, text
from semchan.mcp.tools.base import Outcome, ToolCall
from semchan.mcp.tools.filters import SHARED
from semchan.mcp.tools.hits import FindsHits
from semchan.mcp.tools.locating import place_or_name


class SimilarTool(FindsHits):
    tool_name, title = "semchan_similar", "Find similar code"
    description = "Find code like that at a place, such as variants of a bug."
    one_of = ("path",)
    undescribed = (*SHARED, "without", "end_line")

    path = text("A file, or a place as semchan_read_file takes it.")
    line = integer("Alone, it stands for the code around it.", None)
    end_line = integer("The place's last line.", None)

    def run(self, context: ToolCall) -> Outcome:
        place, _ = place_or_name(context, self.path)[0]
        if place.revision:
            raise UsageError("the place must be in the files as they are now; leave out rev")
        first, last = (self.line, self.end_line) if self.line else (place.start, place.end)
        if first is None:
            raise UsageError("the argument line is required, unless path names lines")
        return self.ranked(context, [context.service.example(place.path, first, last)])
