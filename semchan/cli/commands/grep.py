"""The command grep."""

import os

from semchan.cli.flags.commands import Grep
from semchan.cli.printers.types import list_types
from semchan.cli.searching import search_and_print
from semchan.errors import UsageError
from semchan.search.request import checked_query
from semchan.settings import MAX_QUERIES
from semchan.source.tree import locate
from semchan.source.user_files import read_user_file


def run(arguments: Grep, home: str) -> bool:
    if arguments.type_list:
        return list_types()
    paths = arguments.operands
    if files := arguments.query_files:
        texts = [text for file in files for text in _lines_of(file)]
    elif paths:
        texts, paths = paths[:1], paths[1:]
    else:
        raise UsageError('no query given; try `semchan grep "input validation"`')
    if len(texts) > MAX_QUERIES:
        raise UsageError(f"there are over {MAX_QUERIES:,} queries; split the file")
    if not files and paths and not os.path.lexists(paths[0]):
        raise UsageError(f"{paths[0]}: no such file or directory; quote a query of several words")
    return search_and_print(arguments, home, *locate(paths), list(map(checked_query, texts)))


def _lines_of(path: str) -> list[str]:
    if lines := list(filter(None, map(str.strip, read_user_file(path).split("\n")))):
        return lines
    raise UsageError(f"{path} holds no query; write one on each line")
