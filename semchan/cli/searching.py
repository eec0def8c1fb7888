"""The commands grep and similar."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from semchan.cli import console
from semchan.cli.arguments import Invocation
from semchan.errors import UsageError
from semchan.search.request import Filters, Options, Query, checked_query
from semchan.settings import MAX_QUERIES
from semchan.source import languages
from semchan.source.prefetch import prefetch_survey
from semchan.source.tree import is_too_wide, is_within, locate
from semchan.source.user_files import read_user_file

if TYPE_CHECKING:
    from semchan.workspace import Results, Workspace


def grep(invocation: Invocation) -> bool:
    if invocation.flags.get("type_list"):
        return list_types()
    paths = invocation.operands
    if files := invocation.flags.get("file"):
        texts = [text for file in files for text in _lines_of(file)]
    elif paths:
        texts, paths = paths[:1], paths[1:]
    else:
        raise UsageError('no query given; try `semchan grep "input validation"`')
    if len(texts) > MAX_QUERIES:
        raise UsageError(f"there are over {MAX_QUERIES:,} queries; split the file")
    if not files and paths and not os.path.lexists(paths[0]):
        raise UsageError(f"{paths[0]}: no such file or directory; quote a query of several words")
    return _search_and_print(invocation, *locate(paths), list(map(checked_query, texts)))


def similar(invocation: Invocation) -> bool:
    from semchan.reading import query_like

    if invocation.flags.get("type_list"):
        return list_types()
    place, *paths = invocation.operands or [""]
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
    query = query_like(root, invocation.settings, path, int(match[2]), last)
    return _search_and_print(invocation, root, tuple(prefixes), [query])


def list_types() -> bool:
    for name, entries in sorted(languages.TYPES.items()):
        patterns = ("*" * entry.startswith(".") + entry for entry in entries.split())
        print(f"{name}: {', '.join(patterns)}")
    print("test: files in test folders, or named as tests, in any language")
    return True


def _lines_of(path: str) -> list[str]:
    if lines := list(filter(None, map(str.strip, read_user_file(path).split("\n")))):
        return lines
    raise UsageError(f"{path} holds no query; write one on each line")


def options_from(invocation: Invocation, root: str, prefixes: tuple[str, ...]) -> Options:
    flags = invocation.flags
    here = working_folder(root)
    filters = Filters(
        prefixes,
        tuple(flags.get("glob", ())),
        tuple(flags.get("iglob", ())),
        os.path.relpath(here, root) if here != root and is_within(here, root) else "",
        tuple(flags.get("type", ())),
        tuple(flags.get("type_not", ())),
        flags.get("changed"),
    )
    case = "(?i)" if flags.get("ignore_case") else ""
    return Options(
        filters,
        top=flags.get("top", Options().top),
        mode=flags.get("mode", "hybrid"),
        max_distance=flags.get("max_distance"),
        relax=not flags.get("no_relax"),
        regex=case + flags["regex"] if "regex" in flags else None,
        without=case + flags["without"] if "without" in flags else None,
        update=not flags.get("no_update"),
        before=flags.get("before_context", flags.get("context", 0)),
        after=flags.get("after_context", flags.get("context", 0)),
    )


def working_folder(root: str) -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return root


@contextmanager
def open_workspace(invocation: Invocation, root: str) -> Iterator["Workspace"]:
    """A workspace that shows its progress on stderr."""
    from semchan.index.index import Observer
    from semchan.workspace import Workspace

    with console.ProgressLine() as line:
        observer = (
            Observer() if invocation.flags.get("quiet") else Observer(console.note, line.update)
        )
        workspace = Workspace(root, invocation.settings, observer)
        workspace.preload()
        yield workspace


def _search_and_print(
    invocation: Invocation, root: str, prefixes: tuple[str, ...], queries: list[Query]
) -> bool:
    options = options_from(invocation, root, prefixes)
    survey = prefetch_survey(root, invocation.settings)
    with open_workspace(invocation, root) as workspace:
        results = workspace.search(queries, options, survey())
    if not invocation.flags.get("quiet"):
        from semchan.cli.printers import printer_for

        printer = printer_for(
            invocation.flags, root, working_folder(root), options.regex, len(queries)
        )
        for answer in results.answers:
            sys.stdout.writelines(printer.lines(answer))
        sys.stdout.flush()
        _print_notes(results, hint_at_more=invocation.flags.get("shape") != "json")
    return any(answer.hits for answer in results.answers)


def _print_notes(results: "Results", hint_at_more: bool) -> None:
    for shared in results.notes:
        console.note(shared)
    for answer in results.answers:
        for own in answer.notes[len(results.notes) :]:
            console.note(f'"{answer.query}": {own}' if len(results.answers) > 1 else own)
    if hint_at_more and any(answer.more for answer in results.answers):
        console.note("more hits pass than are shown; raise -k, or -k 0 for all")
