"""The resolved settings that a workspace runs with, and the limits that nobody can set."""

import os
from typing import Literal, NamedTuple, get_args

Mode = Literal["hybrid", "vector", "keyword"]
MODES: tuple[Mode, ...] = get_args(Mode)
DEFAULT_MODE: Mode = "hybrid"
Effort = Literal["fast", "normal", "deep"]
"""What the transformer rescores: nothing, a sentence's first hits, or more hits of any query."""

# Tracked code is always searched. Each of these widens that.
ALSO_KINDS = ("config", "docs", "styles", "vendored", "untracked", "other")
# With "untracked" and "config" together, a .env that git does not ignore would be searched.
UNTRACKED_CODE = "untracked-code"

# A pasted function or stack trace fits; an endpoint's model would cut anything longer.
MAX_QUERY_CHARS = 10_000
MAX_QUERIES = 10_000
# Far more than anyone reads, and few enough to rank in a few hundred megabytes.
MAX_RESULTS = 20_000
# A plain list is not ranked, so the same memory holds many more lines.
MAX_LISTED_LINES = 1_000_000
# SQLite's amalgamation, about the largest source file in common use, is 9 MB.
DEFAULT_MAX_FILESIZE = 16 * 1024 * 1024
# With this wait for a chat model, a search still ends within the 25 s of an MCP call.
CHAT_SECONDS, CHAT_RETRIES = 15.0, 2


class Secret(str):
    """A string that stays out of reprs, and so out of tracebacks and logs."""

    def __repr__(self) -> str:
        return "'***'"


class Endpoint(NamedTuple):
    url: str
    model: str = ""
    key: Secret = Secret()
    key_header: str = "Authorization"
    query_prefix: str | None = None
    """The text to put before a query. None picks the prefix that the model's family expects."""
    document_prefix: str | None = None
    dimensions: int | None = None
    batch: int = 32
    concurrency: int = 4
    timeout: float = 120.0
    retries: int = 5


class Settings(NamedTuple):
    home: str
    also: frozenset[str] = frozenset()
    max_filesize: int = DEFAULT_MAX_FILESIZE
    chunk_lines: int | None = None
    """The most lines in a chunk. None keeps what the index was built with."""
    chunk_overlap: int | None = None
    endpoint: Endpoint | None = None
    no_ignore: bool = False
    added_types: tuple[tuple[str, str], ...] = ()
    """Each type's name and glob."""
    encoding: str = ""
    """The files' encoding; empty for the byte order mark's, or else UTF-8."""
    model_dir: str = ""
    """Where the rescoring model is, if not in the build or the home."""
    chat: Endpoint | None = None
    """The chat model that guesses a question's terms."""


def config_path() -> str:
    # A relative value would resolve inside the searched tree; the XDG specification ignores it too.
    folder = os.environ.get("XDG_CONFIG_HOME", "")
    folder = folder if os.path.isabs(folder) else os.path.expanduser("~/.config")
    return os.path.join("/", folder, "semchan", "config.toml")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
