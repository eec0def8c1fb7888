"""Word remedies for an agent, which can call tools and talk to its user but cannot type a flag."""

from semchan.errors import EmbedError, RefusedError, StorageError
from semchan.notes import Note

_WITHOUT_INDEX = (
    "Tell the user. A search with only a regex, semchan_references, semchan_outline and "
    "semchan_read_file still work."
)


def for_agent(note: Note) -> Note:
    if note.setting is None:
        return note
    remedy = note.setting and f"ask the user to start this server with {note.setting}"
    return Note(note.kind, note.fact, remedy)


def explained(error: Exception) -> str:
    if isinstance(error, RefusedError):
        return str(for_agent(error.note))
    if isinstance(error, EmbedError | StorageError):
        return f"{error}. {_WITHOUT_INDEX}"
    return str(error)
