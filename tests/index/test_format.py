"""What format 1 stores. If this fails, old indexes no longer match new queries: see the manual."""

import json
from pathlib import Path

from tests.support.indexes import contents, folder_of, workspace_of
from tests.support.repos import Repo

CODE = "class RateLimiter:\n    def validates(self):\n        return OAuth2.URLs\n"


def test_format_1(tmp_path):
    workspace = workspace_of(Repo(tmp_path, {"a/b/c/gate.py": CODE}))
    workspace.refresh()
    [(*row, vector)] = contents(workspace)
    assert row == [
        *(1, 3, -1, CODE.rstrip(), "RateLimiter validates"),
        "b c gat class rat limit ratelimit def valid self return oauth 2 oauth2 url "
        "=ratelimit =valid",
        "a/b/c/gate.py",
    ]
    meta = json.loads(Path(folder_of(workspace), "meta.json").read_text())
    assert list(meta) == "format_version root model chunking table files checksum".split()
    assert (meta["format_version"], meta["chunking"]) == (1, {"lines": 32, "overlap": 2})
    assert (meta["model"]["fingerprint"], len(vector)) == ("983e9379fd53b4a7", 256)
