"""What tools and resources need from the repository. `service.Service` provides it."""

from typing import Protocol

from semchan.mcp.protocol import Call, Json
from semchan.search.request import Answer, Options, Query


class StillIndexingError(Exception):
    """The work outlasted the call, and goes on in the background. The text says how far it is."""


class Backend(Protocol):
    def search(self, query: Query, options: Options, call: Call) -> Answer: ...

    def query_like(self, path: str, first: int, last: int | None) -> Query: ...

    def refresh(self, rebuild: bool, call: Call) -> None: ...

    def lines(self, path: str) -> list[str]:
        """The one guard on reading: raises UsageError unless a search would cover the file."""

    def paths(self) -> list[str]:
        """Those that `lines` would accept."""

    def index_facts(self) -> Json: ...

    def repository_facts(self) -> Json: ...
