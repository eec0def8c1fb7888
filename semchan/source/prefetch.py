"""Survey trees in a second process, while the first is busy importing LanceDB and numpy."""

import os
import pickle
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from semchan.source.survey import SourceFile, Survey
from semchan.source.tree import Tree


def _packed(survey: Survey) -> tuple[Any, ...]:
    # Plain tuples pickle several times faster.
    return list(survey.files), list(map(tuple, survey.files.values())), *survey[1:]


def prefetch_surveys(trees: Sequence[Tree]) -> list[Callable[[], Survey | None]]:
    """Start the surveys, and return a function for each tree that waits for its own.

    This forks, so call it before any thread has started or LanceDB has loaded.
    """
    reader, writer = os.pipe()
    try:
        child = os.fork()
    except OSError:
        child = -1
    if child == 0:
        try:
            os.close(reader)
            with open(writer, "wb") as pipe:
                pipe.write(pickle.dumps([_packed(tree.survey()) for tree in trees]))
        finally:
            os._exit(0)
    os.close(writer)

    @cache
    def received() -> list[tuple[Any, ...]]:
        with open(reader, "rb") as pipe:
            data = pipe.read()
        try:
            return list(pickle.loads(data))
        except (EOFError, pickle.UnpicklingError):
            return []  # each tree then surveys itself, and reports whatever stopped the child

    def collect(number: int) -> Survey | None:
        if not received():
            return None
        paths, files, *rest = received()[number]
        return Survey(dict(zip(paths, map(SourceFile._make, files), strict=True)), *rest)

    return [partial(collect, number) for number in range(len(trees))]
