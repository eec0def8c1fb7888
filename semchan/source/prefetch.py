"""Survey the tree in a second process, while the first is busy importing LanceDB and numpy."""

import os
import pickle
from collections.abc import Callable

from semchan.settings import Settings
from semchan.source.survey import SourceFile, Survey, survey_tree


def prefetch_survey(root: str, settings: Settings) -> Callable[[], Survey]:
    """This forks, so call it before any thread has started or LanceDB has loaded."""
    reader, writer = os.pipe()
    try:
        child = os.fork()
    except OSError:
        child = -1
    if child == 0:
        try:
            os.close(reader)
            survey = survey_tree(root, settings)
            # Plain tuples pickle several times faster.
            files = list(survey.files), list(map(tuple, survey.files.values()))
            with open(writer, "wb") as pipe:
                pipe.write(pickle.dumps((*files, *survey[1:])))
        finally:
            os._exit(0)
    os.close(writer)

    def collect() -> Survey:
        with open(reader, "rb") as pipe:
            data = pipe.read()
        try:
            paths, files, *rest = pickle.loads(data)
        except (EOFError, pickle.UnpicklingError):
            return survey_tree(root, settings)  # whatever stopped the child is now reported
        return Survey(dict(zip(paths, map(SourceFile._make, files), strict=True)), *rest)

    return collect
