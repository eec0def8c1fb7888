"""The tool semchan_outline."""

from collections import Counter

from semchan.errors import RefusedError, UsageError
from semchan.matching.as_json import definition_as_json
from semchan.mcp.places import Address
from semchan.mcp.tools.arguments import text
from semchan.mcp.tools.base import PAGED, Outcome, Tool, ToolCall, array, paged, record
from semchan.mcp.tools.filters import Paged
from semchan.mcp.tools.listing import fitting
from semchan.mcp.tools.locating import Located, opened
from semchan.text.display import plural, visible

_PAGE = 300
DEFINITION = dict.fromkeys(("name", "symbol", "kind"), "string") | dict.fromkeys(
    ("line", "start_line", "end_line"), "integer"
)


class OutlineTool(Paged, Tool):
    tool_name, title = "semchan_outline", "Outline a file or folder"
    description = "List a file's definitions with their lines, or a folder's entries."
    outputs = record(
        {"path": "string", **PAGED, "total": "integer"},
        definitions=array(record(DEFINITION)),
        entries=array(record({"path": "string", "kind": "string"}, files="integer")),
        next_offset="integer",
    )
    undescribed = ("offset",)

    path = text("Default: the root.")

    def run(self, context: ToolCall) -> Outcome:
        try:
            return self._of_file(opened(context, self.path), context.is_plain)
        except RefusedError:
            raise
        except UsageError:
            return self._of_folder(context)

    def _of_file(self, found: Located, is_plain: bool) -> Outcome:
        (path, *_), definitions = found.place, found.document.definitions
        shown = definitions[self.offset : self.offset + _PAGE]
        lines = [
            f"{each.start_line}-{each.end_line} {f'{each.kind} ' * (each.kind != 'function')}"
            + visible(each.symbol)
            for each in shown
        ]
        del shown[fitting(lines) :], lines[len(shown) :]
        more = self.offset + len(shown) < len(definitions)
        notes = [] if definitions else ["no definition was found; read the file instead"]
        ending, fields = paged(self.offset, len(shown), more, notes)
        whole = Address(path, 1, len(found.document.lines), revision=found.place.revision)
        fields |= {"total": len(definitions), "definitions": list(map(definition_as_json, shown))}
        return Outcome(
            "\n".join([whole.written(is_plain), *lines, *ending]), {"path": path, **fields}
        )

    def _of_folder(self, context: ToolCall) -> Outcome:
        folder, files, notes = context.service.folder(self.path)
        prefix = folder and f"{folder}/"
        counts = Counter("".join(path.removeprefix(prefix).partition("/")[:2]) for path in files)
        names = sorted(counts, key=lambda name: (not name.endswith("/"), name))
        names = names[self.offset : self.offset + _PAGE]
        lines = [visible(name) + f" ({counts[name]:,})" * name.endswith("/") for name in names]
        entries = [
            {"path": prefix + name[:-1], "kind": "folder", "files": counts[name]}
            if name.endswith("/")
            else {"path": prefix + name, "kind": "file"}
            for name in names
        ]
        more = self.offset + len(names) < len(counts)
        ending, fields = paged(
            self.offset, len(names), more, context.worded(notes, is_in_doubt=True)
        )
        heading = f"{visible(prefix) or './'} has {plural(len(files), 'searched file')}:"
        fields |= {"path": folder or ".", "total": len(counts), "entries": entries}
        return Outcome("\n".join([heading, *lines, *ending]), fields)
