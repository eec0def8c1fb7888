"""The command similar."""

import re

from semchan.cli.flags.commands import Similar
from semchan.cli.opening import open_workspace
from semchan.cli.printers.results import print_results
from semchan.cli.printers.types import list_types
from semchan.cli.requests import search_request, working_folder
from semchan.errors import UsageError
from semchan.source.git import repository_above
from semchan.source.locate import is_too_wide, locate
from semchan.source.paths import is_under


def run(arguments: Similar, home: str) -> bool:
    if arguments.type_list:
        return list_types(arguments)
    place, *paths = arguments.operands or [""]
    match = re.fullmatch(r"(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?", place, re.DOTALL)
    if not match:
        raise UsageError("name the place as FILE:LINE or FILE:LINE-END")
    at_revision = arguments.rev is not None
    location = locate([match[1], *(paths or [_default_path(match[1], at_revision)])], at_revision)
    named = location.prefixes[1:] if paths else ()
    with open_workspace(arguments, home, location, named) as (workspace, filters):
        path, *prefixes = filters.prefixes
        example = workspace.example(path, int(match[2]), int(match[3]) if match[3] else None)
        workspace.preload()
        request = search_request(arguments, [example], filters._replace(prefixes=tuple(prefixes)))
        results = workspace.search(request)
    return print_results(results, arguments, workspace)


def _default_path(file: str, at_revision: bool) -> str:
    """The current directory, unless the file's repository lies elsewhere."""
    top = locate([file], at_revision).root
    here = working_folder(top)
    holds_it = is_under(top, here) and not is_too_wide(here) and repository_above(here) is None
    return here if is_under(here, top) or holds_it else top
