"""Print a search's results in the shape that the flags ask for, and its notes on stderr."""

import sys
from collections.abc import Iterator
from typing import Protocol

from semchan.cli import console
from semchan.cli.flags.commands import Search
from semchan.cli.printers.brief import CountPrinter, FilesPrinter, KeyLinePrinter
from semchan.cli.printers.json_lines import JsonPrinter
from semchan.cli.printers.matches import MatchPrinter
from semchan.cli.printers.snippets import SnippetPrinter
from semchan.cli.printers.style import Style, json_paths, style_for
from semchan.matching.hits import Answer, Results
from semchan.notes import Note
from semchan.search.answers import strong_hits
from semchan.search.request import DEFAULT_TOP
from semchan.text.display import plural
from semchan.workspace.workspace import Workspace


class Printer(Protocol):
    names_copies: bool
    """Whether it has room for the files that are identical to a hit's."""

    def lines(self, answer: Answer) -> Iterator[str]: ...


def print_results(
    results: Results, flags: Search, workspace: Workspace, is_list: bool = False
) -> bool:
    """Print results and their notes, and return whether anything was found.

    `is_list` marks a plain list of matches.
    """
    if sys.stdout.isatty() and flags.top is None and flags.shape in (None, "summary"):
        results = results._replace(answers=list(map(_without_weak_hits, results.answers)))
    if not flags.quiet:
        printer = _printer(results, flags, workspace, is_list)
        for answer in results.answers:
            sys.stdout.writelines(printer.lines(answer))
        sys.stdout.flush()
        for note in _notes(results, has_counts=flags.shape != "json"):
            console.note(note)
        if not printer.names_copies:
            _note_copies(results, style_for(flags, workspace))
    return any(answer.hits for answer in results.answers)


def _without_weak_hits(answer: Answer) -> Answer:
    """Drop the hits that score far behind the first ones. Pattern matches are never dropped.

    A screen filled with weak hits makes the good ones harder to trust.
    """
    count = strong_hits([hit.score for hit in answer.hits])
    if answer.total is not None or count == len(answer.hits):
        return answer
    note = Note("limit", "weaker hits are not shown", f"-k {DEFAULT_TOP} shows them")
    return answer._replace(hits=answer.hits[:count], more=False, notes=[*answer.notes, note])


def _printer(results: Results, flags: Search, workspace: Workspace, is_list: bool) -> Printer:
    if flags.shape == "json":
        return JsonPrinter(
            flags.explain, results.coverage.notes, json_paths(workspace), not is_list
        )
    style = style_for(flags, workspace)._replace(
        null=flags.null,
        explain=flags.explain and not is_list,
        names_queries=len(results.answers) > 1,
    )
    if flags.shape == "files":
        return FilesPrinter(style)
    if flags.shape == "count":
        return CountPrinter(style)
    if flags.shape:
        return KeyLinePrinter(style, with_column=flags.shape == "vimgrep")
    heading = style.is_terminal if flags.heading is None else flags.heading
    has_context = flags.whole_definition or {flags.before, flags.after, flags.context} != {None}
    if is_list:
        return MatchPrinter(style, heading, has_context)
    return SnippetPrinter(
        style, heading, folds=style.is_terminal and not flags.full and not has_context
    )


def _notes(results: Results, has_counts: bool) -> Iterator[str]:
    yield from map(str, results.coverage.notes)
    for answer in results.answers:
        own = list(map(str, answer.notes))
        if has_counts and (terms := answer.terms):
            own.append(f"added terms in these hits: {', '.join(terms)}")
        if has_counts and answer.total:
            own.append(_count_of_matches(answer, answer.total))
        lead = f'"{answer.query}": ' if len(results.answers) > 1 else ""
        yield from (lead + note for note in own)
    if has_counts and any(answer.more and answer.total is None for answer in results.answers):
        yield "more hits pass than are shown; raise -k, or -k 0 for all"


def _note_copies(results: Results, style: Style) -> None:
    hits = {hit.path: hit for answer in results.answers for hit in answer.hits if hit.copies}
    if hit := next(iter(hits.values()), None):
        fact = f"{style.some_paths([hit.path])} is the same as {style.some_paths(hit.copies)}"
        if len(hits) > 1:
            fact += f", and there are copies of {plural(len(hits) - 1, 'other file')}"
        console.note(f"{fact}; -l lists them")


def _count_of_matches(answer: Answer, total: int) -> str:
    shown = len({(hit.path, match.line) for hit in answer.hits for match in hit.matches})
    if shown == total:
        files = {hit.path for hit in answer.hits}
        return f"{plural(total, 'matching line')} in {plural(len(files), 'file')}"
    return (
        f"{shown:,} of {total:,} matching lines shown" + "; raise -k, or -k 0 for all" * answer.more
    )
