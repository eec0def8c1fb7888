"""Read the lines of one file, if and only if a search with these settings would cover it."""

from semchan.errors import UsageError
from semchan.search.request import Place, Query
from semchan.settings import MAX_QUERY_CHARS, Settings
from semchan.source import coverage
from semchan.source.files import Files, FileSkipped
from semchan.source.survey import Skip, survey_tree
from semchan.text.chunks import Chunking, chunk_text
from semchan.text.decoding import decode
from semchan.text.lines import split_lines
from semchan.text.phrases import plural


class RefusedError(UsageError):
    """The path is not that of a searched file."""


def read_searched_file(root: str, settings: Settings, path: str) -> str:
    # The path must be one that the listing spells out, so no spelling of it can lead elsewhere.
    survey = survey_tree(root, settings, only=path)
    skip = survey.skipped.get(path)
    if path in survey.files:
        try:
            with Files(root, settings.max_filesize) as files:
                text = decode(files.read(path)[0])
            if text is not None:
                return text
            skip = Skip("binary")
        except FileSkipped as skipped:
            skip = Skip(skipped.reason)
    if skip is None:
        raise RefusedError(f"{path} is not a tracked file; give a path as search results do")
    remedy = f"semchan must be started with {coverage.remedy(skip)}" if skip.also else None
    raise RefusedError(f"{path} is not searched ({skip.reason}); {remedy or coverage.remedy(skip)}")


def query_like(root: str, settings: Settings, path: str, first: int, last: int | None) -> Query:
    """A query for code like these lines. One line stands for the chunk around it."""
    text = read_searched_file(root, settings, path)
    lines = split_lines(text)
    if not 1 <= first <= len(lines):
        raise UsageError(f"{path} has {plural(len(lines), 'line')}; pick one of them")
    if last is None:
        around = [
            c for c in chunk_text(text, Chunking(overlap=0)) if c.start_line <= first <= c.end_line
        ]
        first, last = around[0][:2] if around else (first, first)
    if last < first:
        raise UsageError(f"the range {first}-{last} ends before it starts; swap the numbers")
    code = "\n".join(lines[first - 1 : last])
    if not code.strip():
        raise UsageError(f"{path}:{first} is blank; pick a line of code")
    return Query(code[:MAX_QUERY_CHARS], Place(path, first, min(last, len(lines))))
