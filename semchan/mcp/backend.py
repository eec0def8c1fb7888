"""What tools and resources need from the repository. `service.Service` provides it."""

from typing import Protocol

from semchan.mcp.protocol import Call, Json
from semchan.search.request import Example, SearchRequest
from semchan.search.results import Answer


class StillIndexingError(Exception):
    """The work outlasted the call, and goes on in the background. The text says how far it is."""


class Backend(Protocol):
    def search(self, request: SearchRequest, call: Call) -> Answer: ...

    def example(self, path: str, first: int, last: int | None) -> Example: ...

    def refresh(self, rebuild: bool, call: Call) -> None: ...

    def lines(self, path: str) -> list[str]:
        """The one guard on reading: raises UsageError unless a search would cover the file."""

    def paths(self) -> list[str]:
        """Those that `lines` would accept."""

    def index_facts(self) -> Json: ...

    def repository_facts(self) -> Json: ...
