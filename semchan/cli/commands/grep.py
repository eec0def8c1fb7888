"""The command grep."""

import os

from semchan.cli.flags.commands import Grep
from semchan.cli.opening import open_paths, preloaded_search
from semchan.cli.printers.results import print_results
from semchan.cli.printers.types import list_types
from semchan.cli.requests import match_request, revision_of, search_request
from semchan.errors import UsageError
from semchan.search.request import Question, checked_terms, checked_text
from semchan.settings import MAX_QUERIES
from semchan.source.user_files import read_user_file


def run(arguments: Grep, home: str) -> bool:
    if arguments.type_list:
        return list_types(arguments)
    return _list_matches(arguments, home) if arguments.patterns else _search(arguments, home)


def _search(arguments: Grep, home: str) -> bool:
    paths = arguments.operands
    if files := arguments.query_files:
        texts = [text for file in files for text in _lines_of(file)]
    elif paths:
        texts, paths = paths[:1], paths[1:]
    elif arguments.regexes:
        raise UsageError("no query given; --regex ranks by one, while -e lists matches without")
    else:
        raise UsageError('no query given; try `semchan grep "input validation"`')
    if len(texts) > MAX_QUERIES:
        raise UsageError(f"there are over {MAX_QUERIES:,} queries; split the file")
    if not files and paths and _is_missing(paths[0], arguments):
        several = "the terms, and a query" if arguments.terms else "a query"
        raise UsageError(f"{paths[0]}: no such file or directory; quote {several} of several words")
    terms = checked_terms(arguments.terms)
    queries = [Question(checked_text(text), terms=terms) for text in texts]
    with open_paths(arguments, home, paths) as (workspace, filters):
        results = preloaded_search(
            workspace,
            search_request(arguments, queries, filters)._replace(expand=not arguments.no_expand),
        )
    return print_results(results, arguments, workspace)


def _list_matches(arguments: Grep, home: str) -> bool:
    remedy = "to rank matches by a query, use --regex in place of -e"
    if not {"regexes", "query_files", "terms"}.isdisjoint(arguments.typed):
        raise UsageError(f"-e takes no query, and so no --regex, --terms or -f; {remedy}")
    if (paths := arguments.operands) and _is_missing(paths[0], arguments):
        raise UsageError(f"{paths[0]}: no such file or directory; {remedy}")
    from semchan.matching.listing import list_matches  # a search must fork before numpy loads

    with open_paths(arguments, home, paths) as (workspace, filters):
        results = list_matches(workspace, match_request(arguments, filters))
    return print_results(results, arguments, workspace, is_list=True)


def _is_missing(path: str, arguments: Grep) -> bool:
    return revision_of(arguments) is None and not os.path.lexists(path)


def _lines_of(path: str) -> list[str]:
    if lines := list(filter(None, map(str.strip, read_user_file(path).split("\n")))):
        return lines
    raise UsageError(f"{path} holds no query; write one on each line")
