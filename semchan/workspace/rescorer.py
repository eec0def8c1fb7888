"""Have the transformer judge a query's first hits, if it is installed and would help."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from semchan.embed.transformer.location import (
    MODELS,
    SUGGESTED,
    WEIGHTS_NAME,
    cache_path,
    weights_path,
)
from semchan.errors import UsageError
from semchan.home import make_private
from semchan.search.request import Effort
from semchan.settings import Settings

if TYPE_CHECKING:
    from semchan.embed.transformer.encoder import Encoder

# A pasted advisory or stack trace says most in its first lines.
_QUERY_TOKENS = 128


class Rescorer:
    def __init__(self, settings: Settings, notify: Callable[[str], None]) -> None:
        self._settings = settings
        self._notify = notify
        self._has_warned = False

    def is_available(self, effort: Effort) -> bool:
        if self._settings.endpoint:
            if effort == "deep":
                self._warn("--deep changes nothing with an endpoint, whose model ranks alone")
            return False
        if weights_path(self._settings):
            return True
        if folder := self._settings.model_dir:
            raise UsageError(
                f"{folder} has no {WEIGHTS_NAME}; run `semchan download`, or use --fast"
            )
        if effort == "deep" or self._is_first_time():
            self._warn("questions rank better with the rescoring model; `semchan download` gets it")
        return False

    def similarities(self, query: str, digests: Sequence[str], tokens: int) -> list[float]:
        vectors = self._encoder.encode(
            [(query, _QUERY_TOKENS), *((each, tokens) for each in digests)]
        )
        return list((vectors[1:] @ vectors[0]).tolist())

    @cached_property
    def _encoder(self) -> "Encoder":
        from semchan.embed.transformer.encoder import Encoder  # most requests never need it

        return Encoder(weights_path(self._settings) or "", cache_path(self._settings.home))

    def _warn(self, message: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            self._notify(message)

    def _is_first_time(self) -> bool:
        folder = os.path.join(self._settings.home, MODELS)
        with suppress(OSError):
            make_private(folder)
            open(os.path.join(folder, SUGGESTED), "x").close()
            return True
        return False
