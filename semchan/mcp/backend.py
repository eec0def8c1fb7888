"""What tools and resources need from the repository. `service.Service` provides it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from semchan.matching.hits import Answer
from semchan.matching.request import MatchRequest
from semchan.mcp.protocol import Call, Json
from semchan.names.references import ReferenceRequest, References
from semchan.names.uses import Defined
from semchan.notes import Note
from semchan.search.request import Example, SearchRequest
from semchan.text.document import Document
from semchan.workspace.filters import Filters

if TYPE_CHECKING:
    from semchan.audit.report import Report


class UnfinishedError(Exception):
    """The work outlasted the call, and goes on in the background. The text says how far it is."""


class Page(NamedTuple):
    offset: int
    size: int


class Folder(NamedTuple):
    path: str
    """Empty for the root."""
    files: list[str]
    """All that may be read in and below it."""
    notes: list[Note]


class Revisions(NamedTuple):
    """By a path, the commit that its lines are from; empty for the files as they are."""

    searched: Callable[[str], str] = lambda _: ""
    removed: Callable[[str], str] = lambda _: ""


class Backend(Protocol):
    """Paths are from the root. An answer's notes include those on its coverage."""

    added_types: Sequence[tuple[str, str]]

    def search(self, request: SearchRequest, page: Page, call: Call) -> Answer: ...

    def matches(self, request: MatchRequest, call: Call) -> Answer: ...

    def references(self, request: ReferenceRequest, call: Call) -> References: ...

    def definitions(self, name: str, call: Call) -> list[Defined]: ...

    def audit(
        self, topics: tuple[str, ...], filters: Filters, without: tuple[str, ...], call: Call
    ) -> "Report": ...

    def revisions(self, filters: Filters) -> Revisions: ...

    def example(self, path: str, first: int, last: int | None) -> Example: ...

    def refresh(self, rebuild: bool, call: Call) -> None: ...

    def relative(self, path: str) -> str: ...

    def covers(self, path: str) -> bool: ...

    def document(self, path: str, revision: str = "") -> Document:
        """The one guard on reading: raises UsageError unless a search would cover the file."""

    def paths(self) -> list[str]:
        """Those that `document` would accept."""

    def folder(self, path: str) -> Folder: ...

    def index_facts(self) -> Json: ...

    def repository_facts(self) -> Json: ...
