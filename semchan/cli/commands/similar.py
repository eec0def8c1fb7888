"""The command similar."""

import os
import re

from semchan.cli.flags.commands import Similar
from semchan.cli.opening import open_workspace
from semchan.cli.printers.results import print_results
from semchan.cli.printers.types import list_types
from semchan.cli.requests import search_request, working_folder
from semchan.errors import UsageError
from semchan.source.locate import is_too_wide, is_within, locate


def run(arguments: Similar, home: str) -> bool:
    if arguments.type_list:
        return list_types()
    place, *paths = arguments.operands or [""]
    match = re.fullmatch(r"(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?", place, re.DOTALL)
    if not match:
        raise UsageError("name the place as FILE:LINE or FILE:LINE-END")
    if not paths:
        # The current directory, unless the file's repository lies elsewhere or below it.
        top = locate([match[1]])[0]
        here = working_folder(top)
        is_plain = not os.path.lexists(os.path.join(top, ".git"))
        is_here = is_within(here, top) or (
            is_plain and is_within(top, here) and not is_too_wide(here)
        )
        paths = [here if is_here else top]
    with open_workspace(arguments, home, [match[1], *paths]) as (workspace, filters):
        path, *prefixes = filters.prefixes
        example = workspace.example(path, int(match[2]), int(match[3]) if match[3] else None)
        workspace.preload()
        request = search_request(arguments, [example], filters._replace(prefixes=tuple(prefixes)))
        results = workspace.search(request)
    return print_results(results, arguments, workspace.root)
