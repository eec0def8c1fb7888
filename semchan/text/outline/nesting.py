"""Turn the spans that a finder reports into nested definitions with symbols and line numbers."""

from itertools import accumulate, repeat
from typing import NamedTuple

MAX_SYMBOL = 300

# Start, offset of the name, offset of the last character, kind, and the name. The name may be
# qualified with dots, as in Server.handle.
Span = tuple[int, int, int, str, str]


class Definition(NamedTuple):
    name: str
    kind: str
    symbol: str
    line: int
    start_line: int
    end_line: int


def nest(spans: list[Span], source: str) -> list[Definition]:
    """Turn spans into nested definitions, with symbols and line numbers.

    `source` starts with an added line feed, so the feeds before an offset count its line.
    """
    spans.sort()
    offsets = sorted({offset for span in spans for offset in span[:3]})
    feeds = map(source.count, repeat("\n"), [0, *offsets], offsets)
    lines = dict(zip(offsets, accumulate(feeds), strict=True))
    definitions = []
    enclosing = [(len(source), "", "")]
    for start, at, end, kind, name in spans:
        while enclosing[-1][0] < start:
            enclosing.pop()
        limit, prefix, outer_kind = enclosing[-1]
        if at > limit or (kind == "variable" and outer_kind in ("function", "handler", "variable")):
            continue
        if end > limit:
            end = limit
        if kind == "handler":
            symbol = name
        else:
            symbol = (prefix + name)[-MAX_SYMBOL:]
            name = name.rpartition(".")[2] or name
            if kind != "variable":
                prefix = symbol + "."
        enclosing.append((end, prefix, kind))
        definitions.append(Definition(name, kind, symbol, lines[at], lines[start], lines[end]))
    return definitions
