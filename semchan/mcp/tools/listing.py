"""Lines of code as short text: a preview of each, under one URI for those that lie together."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple

from semchan.mcp.excerpts import MAX_BYTES
from semchan.mcp.places import Address
from semchan.text.display import cropped, visible
from semchan.text.lines import Span

PREVIEW_CHARS = 120
# Reading one URI should cost no more than reading a long function does.
_MOST_LINES = 200


class ListedLine(NamedTuple):
    path: str
    line: int
    symbol: str
    text: str
    revision: str = ""

    @property
    def place(self) -> Address:
        return Address(self.path, self.line, self.line, revision=self.revision)


def preview(line: str, spans: Sequence[Span] = (), width: int = PREVIEW_CHARS) -> str:
    focus = len(" ".join(line[: spans[0][0]].split())) if spans else 0
    return visible(cropped(" ".join(line.split()), width, focus))


def listed(rows: Iterable[ListedLine], is_plain: bool) -> Iterator[str]:
    """Format rows as lines of text, grouped under their file's name or URI.

    Files stay in the order in which they first come. A symbol is named where it changes.
    """
    by_file: dict[tuple[str, str], list[ListedLine]] = {}
    for row in rows:
        by_file.setdefault((row.path, row.revision), []).append(row)
    for own in by_file.values():
        own.sort(key=lambda row: row.line)
        while own:
            # Each row has its line, so in plain form the file's name is enough.
            is_named = is_plain and "://" not in own[0].place.written(is_plain)
            limit = own[-1].line + 1 if is_named else own[0].line + _MOST_LINES
            near = [row for row in own if row.line < limit]
            del own[: len(near)]
            yield near[0].path if is_named else near[0].place._replace(end=near[-1].line).uri
            symbol = ""
            for row in near:
                label = f" {visible(row.symbol) or '(top level)'}" * (row.symbol != symbol)
                symbol = row.symbol
                yield f"{row.line}{label}: {row.text}"


def fitting(texts: Iterable[str]) -> int:
    """How many of these one answer has room for; at least one."""
    sizes = accumulate(len(text.encode(errors="replace")) + 1 for text in texts)
    return max(1, sum(1 for _ in takewhile(MAX_BYTES.__ge__, sizes)))
