"""Failures, named by who must act. Each message gives the cause, then the remedy."""

from semchan.notes import Note


class SemchanError(Exception):
    """A failure that the front ends show as one line, without a traceback."""


class UsageError(SemchanError):
    """The caller asked for something that cannot be done as written."""


class UnlistedError(UsageError):
    """git lists no such file."""


class RefusedError(UsageError):
    """The file is listed, but these settings do not cover it."""

    def __init__(self, note: Note) -> None:
        super().__init__(str(note))
        self.note = note


class SourceError(SemchanError):
    """The searched tree, or git, is in the way."""


class EmbedError(SemchanError):
    """The embedding model, its endpoint or the chat model failed."""


class StorageError(SemchanError):
    """The cache cannot be used: no room, no permission, or an index from a later version."""


class TableError(StorageError):
    """LanceDB failed. Only the checksums can tell whether the table is at fault."""


class DamagedIndexError(StorageError):
    """The index cannot be read. The workspace answers this by rebuilding it."""


class ModelChangedError(DamagedIndexError):
    def __init__(self) -> None:
        super().__init__("another model now answers under this name")
