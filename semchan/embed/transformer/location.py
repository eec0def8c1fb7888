"""Which weights semchan uses, and where they are. Free of numpy, so that asking is quick."""

import os

from semchan.settings import Settings

MODEL = "ibm-granite/granite-embedding-small-english-r2"
REVISION = "2ab6fa8ea2d674564defd37171ae19079b864b33"
WEIGHTS_NAME = f"granite-small-{REVISION[:8]}.bin"
MODELS = "models"
"""The home's folder for downloaded weights, and for the vectors that they gave."""
SUGGESTED = "suggested"
"""A file in that folder, which exists once the user has been told of the download."""


def download_folder(settings: Settings) -> str:
    return settings.model_dir or os.path.join(settings.home, MODELS)


def weights_path(settings: Settings) -> str | None:
    """The path of the weights file; None if there is none.

    semchan.pyz has it beside this file. If the user names a folder, only that is searched.
    """
    bundled = [] if settings.model_dir else [os.path.dirname(__file__)]
    paths = (os.path.join(folder, WEIGHTS_NAME) for folder in (*bundled, download_folder(settings)))
    return next(filter(os.path.isfile, paths), None)


def cache_path(home: str) -> str:
    return os.path.join(home, MODELS, f"vectors-{REVISION[:8]}.bin")
