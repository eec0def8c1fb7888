"""The command outline."""

import sys

from semchan.cli import console
from semchan.cli.flags.commands import Outline
from semchan.cli.opening import open_paths
from semchan.cli.printers import outlines
from semchan.cli.printers.style import json_paths, style_for
from semchan.cli.printers.types import list_types
from semchan.text.display import plural


def run(arguments: Outline, home: str) -> bool:
    if arguments.type_list:
        return list_types(arguments)
    count = 0
    with open_paths(arguments, home, arguments.operands) as (workspace, filters):
        style, paths = style_for(arguments, workspace), json_paths(workspace)
        with workspace.open(filters) as documents:
            for path, document in documents.each():
                if arguments.shape == "json":
                    sys.stdout.write(outlines.as_json(path, document.definitions, paths))
                elif document.definitions:
                    if style.is_terminal and count:
                        sys.stdout.write("\n")
                    sys.stdout.writelines(outlines.as_text(path, document.definitions, style))
                count += len(document.definitions)
    coverage = documents.coverage
    sys.stdout.flush()
    for note in coverage.notes:
        console.note(note)
    if coverage.searched and not count:
        console.note(f"no definition in {plural(coverage.searched, 'file')}")
    return count > 0
