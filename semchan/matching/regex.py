"""The one engine for users' regular expressions: LanceDB's, which is also ripgrep's.

It runs in linear time. The texts go into a table in memory, so no index is needed.
"""

import asyncio
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, compress
from typing import Any, Self

import numpy as np
import pyarrow as pa

from semchan.errors import UsageError
from semchan.index import lance
from semchan.matching.request import Patterns
from semchan.text.display import valid_unicode
from semchan.text.lines import Span, split_lines

# Windows of twice this many lines overlap by half, so each run of this many lies whole in one.
NEIGHBOURING_LINES = 32
# It errs on the side of yes. \p{L}, \p{Lu} and the like are letters, digits or punctuation.
_MAY_MATCH_LINE_FEED = re.compile(
    r"\\[nsWDxuUPta]|\\p(?!\{[LMNPS][a-z]?\})|\[[\^:]|\(\?[a-zA-Z]*s|[\x00-\n]"
)
# These mean a line's ends when lines are matched one by one, but not in a whole text.
_SEES_THE_TEXTS_ENDS = re.compile(r"\\[Az]|\(\?[a-zA-Z]*(?:R|-[a-zA-Z]*m)")
# The engine compiles a pattern again for each batch of rows.
_BATCH_ROWS = 131_072
_MANY_PATTERNS, _MANY_TEXTS = 8, 100
# A comment would swallow the closing bracket, names could clash, and repeats add up in size.
_CANNOT_BE_JOINED = re.compile(r"\(\?[a-zA-Z]*x|\(\?P?<|(?<!\\)\{\d")
# Each compiles to some 50 KB, and the engine refuses a pattern of more than 10 MB.
_UNICODE_CLASS = re.compile(r"\\[wWpP]")
_MOST_UNICODE_CLASSES = 50
# A longer alternation outgrows the engine's cache of states, and runs twenty times slower.
_MOST_JOINED_CHARS = 2400
_UNCOMPRESSED = {"lance-encoding:compression": "none"}
_REASON = re.compile(r"^error: (.*)|(CompiledTooBig)", re.MULTILINE)


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class _Table:
    """Texts to match. Its rows are numbered from 0."""

    def __init__(self, column: pa.Array, patterns: Sequence[str] = ()) -> None:
        """Make a table of a column of texts. `patterns`, if given, has a pattern for each row."""
        schema = pa.schema([pa.field("text", column.type, metadata=_UNCOMPRESSED)])
        numbers = lance.arrow_array(np.arange(len(column)))
        rows = pa.Table.from_arrays([column], schema=schema).append_column("number", numbers)
        if patterns:
            rows = rows.append_column("pattern", pa.array(patterns, pa.string()))

        async def create() -> Any:
            connection = await lance.extension().connect("memory://")
            return await connection.create_table("texts", "create", rows.to_reader())

        self._table = lance.run(create)

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        return cls(pa.array(texts, pa.string()))

    def matching(self, patterns: Sequence[str]) -> list[list[int]]:
        """For each pattern, the rows that it matches."""
        return [numbers for numbers, _ in self._select(patterns, None)]

    def matching_most(self, patterns: Sequence[str]) -> list[list[int]]:
        """Like `matching`, but in one query: quicker for many valid patterns and few rows."""
        tests = [f"regexp_like(text, {_literal(pattern)}, 'm')" for pattern in patterns]
        numbers, *columns = self._columns(["number", *tests])
        rows = numbers.to_pylist()
        return [list(compress(rows, column.to_pylist())) for column in columns]

    def marked_by_own_pattern(self) -> list[list[str]]:
        """Each row, cut where a match starts or ends. No row may hold a line feed."""
        replaced = "regexp_replace(text, pattern, '\n${0}\n', 'gm')"
        numbers, texts = (column.to_pylist() for column in self._columns(["number", replaced]))
        return [text.split("\n") for _, text in sorted(zip(numbers, texts, strict=True))]

    def _columns(self, expressions: Sequence[str]) -> list[pa.ChunkedArray]:
        async def select() -> list[Any]:
            query = self._table.query()
            query.select([(f"c{number}", each) for number, each in enumerate(expressions)])
            return await lance.read_batches(query, _BATCH_ROWS)

        return list(pa.Table.from_batches(lance.run(select)).columns)

    def marked(self, patterns: Sequence[str], mark: str) -> Iterator[tuple[int, list[str]]]:
        """Each matching row, cut where a match starts or ends. No row may hold `mark`."""
        for numbers, texts in self._select(patterns, mark):
            yield from zip(numbers, (text.split(mark) for text in texts), strict=True)

    def _select(
        self, patterns: Sequence[str], mark: str | None
    ) -> list[tuple[list[int], list[str]]]:
        return lance.run(lambda: self.select(patterns, mark))

    async def select(
        self, patterns: Sequence[str], mark: str | None
    ) -> list[tuple[list[int], list[str]]]:
        async def select(pattern: str) -> tuple[list[int], list[str]]:
            query, columns = self._table.query(), [("number", "number")]
            # With two arguments, regexp_like takes some patterns with a backslash for plain text.
            query.where(f"regexp_like(text, {_literal(pattern)}, 'm')")
            if mark:
                arguments = f"{_literal(pattern)}, {_literal(mark + '${0}' + mark)}"
                columns.append(("marked", f"regexp_replace(text, {arguments}, 'gm')"))
            query.select(columns)
            try:
                batches = await lance.read_batches(query, _BATCH_ROWS)
            except RuntimeError as error:
                if reason := _REASON.search(str(error)):
                    raise _invalid(pattern, reason[1] or "it is too large") from None
                raise
            numbers = [number for batch in batches for number in batch["number"].to_pylist()]
            return numbers, [t for batch in batches if mark for t in batch["marked"].to_pylist()]

        return await asyncio.gather(*map(select, patterns))


class Texts(_Table):
    """Whole texts. Picking out those that match is many times quicker than matching their lines."""

    def __init__(self, texts: Sequence[str]) -> None:
        super().__init__(pa.array(texts, pa.string()))
        self.count = len(texts)


def may_match(tables: Sequence[Texts], patterns: Sequence[str]) -> list[Iterable[int]]:
    """In each table, the texts that can hold a matching line, or a match across lines."""
    if not tables or any(map(_SEES_THE_TEXTS_ENDS.search, patterns)):
        return [range(table.count) for table in tables]
    found = lance.run(lambda: asyncio.gather(*(each.select(patterns, None) for each in tables)))
    return [set().union(*(numbers for numbers, _ in own)) for own in found]


def _invalid(pattern: str, reason: str) -> UsageError:
    shown = pattern.removeprefix("(?i)")
    return UsageError(
        f"the regular expression {shown} is not valid: {reason}; write it as for ripgrep"
    )


def check(patterns: Sequence[str]) -> None:
    for pattern in patterns:
        if valid_unicode(pattern) != pattern:
            raise _invalid(pattern, "it is not UTF-8")
    if patterns:
        _Table.of([""]).matching(patterns)


def _line_column(texts: Sequence[str]) -> tuple[pa.Array, list[int]]:
    """A row for each line, made without a Python string for each; and each text's first row."""
    encoded = [text.encode() + b"\n" * (text[-1:] not in ("", "\n")) for text in texts]
    data = b"".join(encoded)
    feeds = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    offsets = np.concatenate([[0], feeds - np.arange(len(feeds))])
    buffers = pa.py_buffer(offsets), pa.py_buffer(data.replace(b"\n", b""))
    first_rows = np.searchsorted(feeds, [0, *accumulate(map(len, encoded))])
    return pa.LargeStringArray.from_buffers(len(feeds), *buffers), first_rows.tolist()


def _matching_rows(column: pa.Array, patterns: Sequence[str]) -> list[list[int]]:
    """For each pattern, the rows that it matches.

    Few lines match any of an audit's many patterns, so one pass picks those out first.
    """
    if len(patterns) < _MANY_PATTERNS:
        return _Table(column).matching(patterns)
    picked = sorted(set().union(*_Table(column).matching(_joined(patterns))))
    if not picked:
        return [[] for _ in patterns]
    matches = _Table.of([column[row].as_py() for row in picked]).matching_most(patterns)
    return [[picked[position] for position in each] for each in matches]


def _joined(patterns: Sequence[str]) -> list[str]:
    """Fewer patterns that match the same lines."""
    alone = list(filter(_CANNOT_BE_JOINED.search, patterns))
    groups: list[list[str]] = []
    classes, chars = _MOST_UNICODE_CLASSES + 1, 0
    for pattern in (each for each in patterns if each not in alone):
        own = len(_UNICODE_CLASS.findall(pattern))
        if classes + own > _MOST_UNICODE_CLASSES or chars + len(pattern) > _MOST_JOINED_CHARS:
            groups.append([])
            classes = chars = 0
        groups[-1].append(f"(?:{pattern})")
        classes, chars = classes + own, chars + len(pattern)
    return [*alone, *map("|".join, groups)]


def matching_lines(
    texts: Sequence[str], searches: Sequence[Patterns]
) -> list[dict[int, list[int]]]:
    """For each search: by a text's position, the numbers of its lines that match."""
    patterns = sorted({pattern for search in searches for pattern in search})
    if len(patterns) < _MANY_PATTERNS and len(texts) >= _MANY_TEXTS:
        picked = set(may_match([Texts(texts)], patterns)[0])
        texts = [text if position in picked else "" for position, text in enumerate(texts)]
    column, first_rows = _line_column(texts)
    rows = dict(zip(patterns, _matching_rows(column, patterns), strict=True))
    results = []
    for search in searches:
        lines: dict[int, list[int]] = {}
        for row in sorted({row for pattern in search for row in rows[pattern]}):
            position = bisect_right(first_rows, row) - 1
            lines.setdefault(position, []).append(row - first_rows[position] + 1)
        results.append(lines)
    return results


def _spans(pieces: list[str]) -> Iterator[Span]:
    ends = list(accumulate(map(len, pieces)))
    return zip(ends[0::2], ends[1::2], strict=False)


def spans_in(lines: Sequence[str], patterns: Patterns) -> list[list[Span]]:
    """Where each line matches. Of matches that overlap, the leftmost counts."""
    found: list[list[Span]] = [[] for _ in lines]
    if not lines:
        return found
    for number, pieces in _Table.of(lines).marked(patterns, "\n"):
        found[number] += _spans(pieces)
    return list(map(_apart, found)) if len(patterns) > 1 else found


def spans_of_pairs(pairs: Sequence[tuple[str, str]]) -> list[list[Span]]:
    """Where each line matches the valid pattern that it is paired with."""
    if not pairs:
        return []
    lines, patterns = zip(*pairs, strict=True)
    marked = _Table(pa.array(lines, pa.string()), patterns).marked_by_own_pattern()
    return [list(_spans(pieces)) for pieces in marked]


def _apart(spans: list[Span]) -> list[Span]:
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: span[0]):
        if not kept or (span[0] >= kept[-1][1] and span[0] > kept[-1][0]):
            kept.append(span)
    return kept


def matches_across_lines(
    texts: Sequence[str], patterns: Patterns
) -> Iterator[tuple[int, range, int]]:
    """Each match that takes in several lines: its text's position, those lines, its column."""
    # Blank space around a match does not count, or `\s+$` would match at every empty line.
    if not texts:
        return
    for pattern in filter(_MAY_MATCH_LINE_FEED.search, patterns):
        windows, origins = _windows(texts)
        for number, pieces in _Table.of(windows).marked([pattern], "\0"):
            if "\n" not in "".join(pieces[1::2]):
                continue
            position, line = origins[number]
            counted = 0
            for start, end in _spans(pieces):
                match = windows[number][start:end]
                core = match if "\\n" in pattern and "[^" not in pattern else match.strip()
                if "\n" in core:
                    start += match.index(core)
                    line += windows[number].count("\n", counted, start)
                    counted = start
                    column = start - windows[number].rfind("\n", 0, start) - 1
                    yield position, range(line, line + core.count("\n") + 1), column


def _windows(texts: Sequence[str]) -> tuple[list[str], list[tuple[int, int]]]:
    windows, origins = [], []
    for position, text in enumerate(texts):
        lines = split_lines(text.replace("\0", "\1"))
        for start in range(0, max(1, len(lines) - NEIGHBOURING_LINES), NEIGHBOURING_LINES):
            windows.append("\n".join(lines[start : start + 2 * NEIGHBOURING_LINES]))
            origins.append((position, start + 1))
    return windows, origins
