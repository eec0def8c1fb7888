"""Notes and progress on stderr, and whether to use colour."""

import os
import sys
import time
from contextlib import suppress

from semchan.index.progress import Progress, amount
from semchan.notes import Note
from semchan.text.display import visible

_CLEAR_LINE = "\r\x1b[K"
_REDRAW_SECONDS = 0.1
# In a log, a line now and then shows that a long build is alive.
_LOG_SECONDS = 15.0
# With an endpoint, the time left may decide whether to go on, so the first line comes sooner.
_FIRST_ESTIMATE_SECONDS = 3.0


def _write(text: str) -> None:
    with suppress(OSError):
        sys.stderr.write(text)
        sys.stderr.flush()


def _can_redraw() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def note(message: str | Note) -> None:
    _write(f"{_CLEAR_LINE * _can_redraw()}semchan: {visible(str(message))}\n")


def wants_colour(choice: str, is_terminal: bool) -> bool:
    is_welcome = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return choice == "always" or (choice == "auto" and is_terminal and is_welcome)


def describe_progress(progress: Progress, seconds: float) -> str:
    done, total, task, unit, chars_to_send = progress
    text = f"{task} {int(done):,}/{total:,} {unit}" if unit else task
    text += f", about {amount(chars_to_send)} to send in all" * bool(chars_to_send)
    if unit and done and seconds:
        rate = done / seconds
        minutes, left = divmod(round((total - done) / rate), 60)
        text += f", {rate:,.{int(rate < 10)}f} {unit}/s, {minutes}:{left:02} left"
    return text


class ProgressLine:
    def __init__(self) -> None:
        self._redraws = _can_redraw()
        self._started = self._shown = time.monotonic()
        self._is_drawn = False
        self._task = Progress(0, 0).task

    def __enter__(self) -> "ProgressLine":
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_drawn:
            _write(_CLEAR_LINE)

    def update(self, progress: Progress) -> None:
        now = time.monotonic()
        interval = _REDRAW_SECONDS if self._redraws else _LOG_SECONDS
        if progress.task != self._task:
            self._task, self._started = progress.task, now
            interval = 0 if self._is_drawn else interval  # its next report may be long in coming
        if progress.chars_to_send and progress.done and self._shown <= self._started:
            interval = min(interval, _FIRST_ESTIMATE_SECONDS)
        if now - self._shown >= interval:
            self._shown = now
            text = describe_progress(progress, now - self._started)
            self._is_drawn = self._redraws
            _write(_CLEAR_LINE + text if self._redraws else f"semchan: {text}\n")
