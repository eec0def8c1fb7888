"""What an update reports, while it runs and when it ends."""

from collections.abc import Callable
from typing import NamedTuple


class Progress(NamedTuple):
    done: float
    total: int
    task: str = "indexing"
    unit: str = "files"


class Changes(NamedTuple):
    indexed: int = 0
    removed: int = 0


class Observer(NamedTuple):
    """How a front end hears of slow work while it happens."""

    notify: Callable[[str], None] = lambda note: None
    progress: Callable[[Progress], None] = lambda progress: None
