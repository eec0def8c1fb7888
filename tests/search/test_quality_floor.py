"""A small guard against a broken ranker or model. `make bench-quality` measures the real thing.

The questions avoid the names of the functions that answer them. They are model-labelled.
"""

import os
from pathlib import Path
from statistics import mean

from tests.support.indexes import ask, workspace_of
from tests.support.repos import MODEL_DIR, Repo

LIBRARY = (
    "json/decoder.py netrc.py secrets.py shlex.py tempfile.py textwrap.py hmac.py queue.py".split()
)
QUESTIONS = {
    "make a string safe to pass to a shell": "quote",
    "remove the common leading whitespace from every line": "dedent",
    "create a private scratch folder with a unique name": "mkdtemp",
    "a random token that can go in a web address": "token_urlsafe",
    "look up the login and password for a host": "authenticators",
    "wait until all queued work has been processed": "join",
    "turn escape sequences in a JSON string into characters": "py_scanstring",
    "cut a long text and add an ellipsis": "shorten",
    "refuse a credentials file that other users can read": "_parse _security_check",
    "switch from memory to a real file when it grows too big": "_check rollover",
}


def reciprocal_rank(hits, names):
    holding = (
        any(f"def {name}(" in line for line in hit.lines for name in names.split())
        or hit.symbol.rpartition(".")[2] in names.split()
        for hit in hits
    )
    return next((1 / rank for rank, holds in enumerate(holding, 1) if holds), 0)


def test_questions_about_the_standard_library(tmp_path):
    library = Path(os.__file__).parent
    repo = Repo(tmp_path, {name: (library / name).read_bytes() for name in LIBRARY})
    workspace = workspace_of(repo, model_dir=str(MODEL_DIR))
    fast, normal = (
        mean(
            reciprocal_rank(ask(workspace, text, effort=effort).hits, names)
            for text, names in QUESTIONS.items()
        )
        for effort in ("fast", "normal")
    )
    assert fast > 0.75
    assert normal > 0.8
