"""Failures, named by who must act. Each message gives the cause, then the remedy."""


class SemchanError(Exception):
    """A failure that the front ends show as one line, without a traceback."""


class UsageError(SemchanError):
    """The caller asked for something that cannot be done as written."""


class SourceError(SemchanError):
    """The searched tree, or git, is in the way."""


class EmbedError(SemchanError):
    """The embedding model or endpoint failed."""


class StorageError(SemchanError):
    """The cache cannot be used: no room, no permission, or an index from a later version."""


class DamagedIndexError(StorageError):
    """The index cannot be read. The workspace answers this by rebuilding it."""


class ModelChangedError(DamagedIndexError):
    def __init__(self) -> None:
        super().__init__("another model now answers under this name")
