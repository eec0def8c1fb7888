"""The command refs."""

import sys

from semchan.cli import console
from semchan.cli.flags.commands import Refs
from semchan.cli.opening import open_paths
from semchan.cli.printers import references
from semchan.cli.printers.style import json_paths, style_for
from semchan.cli.printers.types import list_types
from semchan.errors import UsageError
from semchan.names.references import ReferenceRequest, find_references


def run(arguments: Refs, home: str) -> bool:
    if arguments.type_list:
        return list_types(arguments)
    if not arguments.operands:
        raise UsageError("no name given; try `semchan refs check_password`")
    if arguments.without and not arguments.reach:
        raise UsageError("--without drops chains, so it needs --reach")
    name, *paths = arguments.operands
    with open_paths(arguments, home, paths) as (workspace, filters):
        request = ReferenceRequest(name, filters, arguments.depth, with_namesakes=arguments.all)
        if arguments.reach:
            from semchan.audit.name_reach import find_reach  # plain `refs` should not wait for it

            found, chains = find_reach(workspace, request, tuple(arguments.without))
        else:
            found, chains = find_references(workspace, request), None
    style = style_for(arguments, workspace)
    if arguments.shape == "json":
        sys.stdout.write(references.as_json(found, json_paths(workspace), chains))
    elif chains is None:
        sys.stdout.writelines(references.as_text(found, style, arguments.all))
    else:
        sys.stdout.writelines(references.chains_as_text(found, chains, style))
    sys.stdout.flush()
    for note in (*found.coverage.notes, *found.notes):
        console.note(note)
    return bool(found.definitions or found.uses if chains is None else chains)
