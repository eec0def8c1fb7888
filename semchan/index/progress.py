"""What an update reports, while it runs and when it ends."""

from collections.abc import Callable
from typing import NamedTuple


class Progress(NamedTuple):
    done: float
    total: int
    task: str = "indexing"
    unit: str = "files"
    """What is counted; empty for a step that has nothing to count."""
    chars_to_send: int = 0
    """An estimate of the characters that the whole update sends to an endpoint."""


class UpdateCounts(NamedTuple):
    indexed: int = 0
    removed: int = 0


class Observer(NamedTuple):
    """The callbacks by which a front end hears of slow work while it happens."""

    notify: Callable[[str], None] = lambda note: None
    progress: Callable[[Progress], None] = lambda progress: None


# Less than this costs too little to mention.
_NOTABLE_CHARS = 50_000


def amount(chars: int) -> str:
    return f"{chars / 1e6:.1f} MB" if chars >= 1_000_000 else f"{chars / 1e3:.0f} KB"


class Meter:
    """Turns the progress within each batch of files into that of the whole update."""

    def __init__(self, observer: Observer, files: int, size: int) -> None:
        self._observer = observer
        self._files, self._size = files, size
        self._files_done = self._size_done = self._chars_sent = self._chars_in_batch = 0
        self._has_announced = False

    def report(self, files: int, size: int, share: float, chars_to_send: int) -> None:
        self._chars_in_batch = max(self._chars_in_batch, chars_to_send)
        # The files that are not read yet are taken to send as much, for their size, as these.
        known = self._chars_sent + self._chars_in_batch
        estimate = known * max(1, self._size) // max(1, self._size_done + size)
        if estimate >= _NOTABLE_CHARS and not self._has_announced:
            self._has_announced = True
            self._observer.notify(f"sending about {amount(estimate)} of text to the endpoint")
        done = self._files_done + share * files
        self._observer.progress(Progress(done, self._files, chars_to_send=estimate))

    def advance(self, files: int, size: int) -> None:
        self._files_done += files
        self._size_done += size
        self._chars_sent, self._chars_in_batch = self._chars_sent + self._chars_in_batch, 0
