"""Semantic grep: find code by what it does, without knowing its identifiers."""

import os

__version__ = "0.2.0"

COMMIT_FILE = "commit.txt"
"""The file that holds the build's commit. build_zipapp.py puts it in the package."""
COMMIT_DIGITS = 12


def full_version() -> str:
    """The version, with the commit where that is known: 0.2.0+0123456789ab.dirty."""
    commit = _read(COMMIT_FILE) or _installed_commit()
    return f"{__version__}+{commit}" if commit else __version__


def _installed_commit() -> str:
    """The commit that pip records when it installs from a git URL."""
    import json

    try:
        origin = json.loads(_read(f"../semchan-{__version__}.dist-info/direct_url.json"))
        return str(origin["vcs_info"]["commit_id"])[:COMMIT_DIGITS]
    except (ValueError, KeyError):
        return ""


def _read(name: str) -> str:
    try:
        with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
            return file.read().strip()
    except OSError:
        return ""
