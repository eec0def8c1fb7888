"""The command similar."""

import re

from semchan.cli.flags.commands import Similar
from semchan.cli.opening import open_paths, open_workspace, preloaded_search
from semchan.cli.printers.results import print_results
from semchan.cli.printers.types import list_types
from semchan.cli.requests import revision_of, search_request, working_folder
from semchan.errors import UsageError
from semchan.search.examples import example_at, examples_from_fix, examples_in
from semchan.source.git import repository_above
from semchan.source.locate import is_too_wide, locate
from semchan.source.paths import is_under
from semchan.source.user_files import read_user_file


def run(arguments: Similar, home: str) -> bool:
    if arguments.type_list:
        return list_types(arguments)
    if arguments.fix is None and arguments.operands[:1] != ["-"]:
        return _like_a_place(arguments, home)
    if arguments.fix is None:
        examples, paths = examples_in(read_user_file("-"), "stdin"), arguments.operands[1:]
    else:
        examples, paths = [], arguments.operands
    with open_paths(arguments, home, paths) as (workspace, filters):
        examples = examples or examples_from_fix(workspace, arguments.fix or "")
        results = preloaded_search(
            workspace, search_request(arguments, examples, filters)._replace(fuse=True)
        )
    return print_results(results, arguments, workspace)


def _like_a_place(arguments: Similar, home: str) -> bool:
    place, *paths = arguments.operands or [""]
    match = re.fullmatch(r"(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?", place, re.DOTALL)
    if not match:
        raise UsageError("name the place as FILE:LINE or FILE:LINE-END, or give - or --fix COMMIT")
    at_revision = revision_of(arguments) is not None
    location = locate([match[1], *(paths or [_default_path(match[1], at_revision)])], at_revision)
    named = location.prefixes[1:] if paths else ()
    with open_workspace(arguments, home, location, named) as (workspace, filters):
        path, *prefixes = filters.prefixes
        example = example_at(workspace, path, int(match[2]), int(match[3]) if match[3] else None)
        request = search_request(arguments, [example], filters._replace(prefixes=tuple(prefixes)))
        results = preloaded_search(workspace, request)
    return print_results(results, arguments, workspace)


def _default_path(file: str, at_revision: bool) -> str:
    """The current directory, unless the file's repository lies elsewhere."""
    top = locate([file], at_revision).root
    here = working_folder(top)
    holds_it = is_under(top, here) and not is_too_wide(here) and repository_above(here) is None
    return here if is_under(here, top) or holds_it else top
