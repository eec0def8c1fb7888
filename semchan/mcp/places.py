"""A place in a file: its URI, and the other ways in which agents write one."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from semchan.errors import UsageError

_URI = re.compile(r"semchan://(?:file/([^?#]+)|snippet/([^?#]+)(?:\?([^#]*))?)")
_NUMBER = "[1-9][0-9]{0,8}"
_PARAMETER = re.compile(rf"(start|end|column)=({_NUMBER})|(rev)=([0-9a-f]{{7,64}})")
# a.py:3-9, a.py#L3-L9, and a.py:3:14 with a column
_LINES = re.compile(rf"(.+?)(?::L?|#L)({_NUMBER})(?:-L?({_NUMBER})|:\d+)?:?", re.DOTALL)
_SYMBOL = re.compile(r"([^:#]+)(?:::?|#)(\D.*)", re.DOTALL)


class Address(NamedTuple):
    path: str
    start: int | None = None
    end: int | None = None
    column: int = 1
    revision: str = ""
    """The commit to read from; empty for the file as it is."""
    symbol: str = ""
    is_point: bool = False
    """Whether `start` stands for the code around that line."""

    @property
    def uri(self) -> str:
        given = {
            "start": self.start or 1,
            "end": self.end,
            "column": self.column > 1 and self.column,
            "rev": self.revision,
        }
        query = "&".join(f"{name}={value}" for name, value in given.items() if value)
        return f"semchan://snippet/{quote(self.path, errors='surrogateescape')}?{query}"

    def written(self, is_plain: bool) -> str:
        """The address as text: its URI or, if `is_plain`, a form such as `a.py:10-30`.

        The URI is used anyway where a read would take the short form for something else.
        """
        short = f"{self.path}:{self.start or 1}-{self.end}"
        is_safe = self.end and self.path.isprintable() and not re.search(r"[\s:#]", self.path)
        return (
            short if is_plain and is_safe and self.column == 1 and not self.revision else self.uri
        )


def from_uri(uri: str) -> Address:
    match = _URI.fullmatch(uri)
    if match is None:
        raise UsageError("unknown resource; resources/templates/list shows the forms")
    given = [_PARAMETER.fullmatch(part) for part in (match[3] or "").split("&") if part]
    if None in given:
        raise UsageError("a snippet takes start and end, both counted from 1")
    numbers = {each[1]: int(each[2]) for each in given if each and each[1]}
    return Address(
        unquote(match[1] or match[2], errors="surrogateescape"),
        numbers.get("start"),
        numbers.get("end"),
        numbers.get("column", 1),
        next((each[4] for each in given if each and each[3]), ""),
    )


def parse_place(text: str) -> Address:
    if text.startswith("semchan://"):
        # An agent may copy the name that follows a URI. A URI holds no space.
        return from_uri(text.split()[0].replace("&amp;", "&"))
    if text.startswith("file:///"):
        text = unquote(text.removeprefix("file://"), errors="surrogateescape")
    if match := _LINES.fullmatch(text):
        end = int(match[3]) if match[3] else None
        return Address(match[1], int(match[2]), end, is_point=end is None)
    if match := _SYMBOL.fullmatch(text):
        return Address(match[1], symbol=match[2])
    return Address(text)
