"""What the current format stores. If this fails, a new format and a migration are due."""

import json
from pathlib import Path

from tests.releases.record import INDEXED
from tests.support.indexes import contents, folder_of, workspace_of
from tests.support.repos import Repo

CODE = "class RateLimiter:\n    def validates(self):\n        return OAuth2.URLs\n"


def test_format_2(tmp_path):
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
    assert list(meta) == "format_version root model chunking table checksums files checksum".split()
    assert (meta["format_version"], meta["chunking"]) == (2, {"lines": 32, "overlap": 2})
    assert (meta["model"]["fingerprint"], len(vector)) == ("983e9379fd53b4a7", 256)


def test_where_chunks_are_cut_and_what_they_define(tmp_path):
    """An endpoint is paid by a chunk's text, so moving a cut costs its users money."""
    workspace = workspace_of(Repo(tmp_path, {"ledger.py": INDEXED["app/ledger.py"]}))
    workspace.refresh()
    rows = contents(workspace)
    assert [row[:2] for row in rows] == [(1, 32), (31, 60), (59, 88), (87, 116), (115, 124)]
    assert rows[0][4].startswith("post_entry_0 ")  # and not the "of" in its docstring
