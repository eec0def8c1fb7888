"""The command similar."""

import os
import re

from semchan.cli.flags.commands import Similar
from semchan.cli.printers.types import list_types
from semchan.cli.requests import settings_from, working_folder
from semchan.cli.searching import search_and_print
from semchan.errors import UsageError
from semchan.reading import query_like
from semchan.source.tree import is_too_wide, is_within, locate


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
    root, (path, *prefixes) = locate([match[1], *paths])
    last = int(match[3]) if match[3] else None
    query = query_like(root, settings_from(arguments, home), path, int(match[2]), last)
    return search_and_print(arguments, home, root, tuple(prefixes), [query])
