"""Bring the fields of an older meta.json to the current format, one version at a time.

A migration changes only what was read. The next update writes the result, so an old index can
be searched without writing to it.
"""

from collections.abc import Callable
from typing import Any

Fields = dict[str, Any]
OUTDATED = "older release"
"""Stands for the encoding of a file that an older release indexed.

Its rows can be searched, and the next update remakes them.
"""


def _from_format_1(fields: Fields) -> Fields:
    """Migrate from format 1, marking every file as outdated.

    The table is as good as before, but its terms and names came from simpler rules.
    """
    files = {path: [*record, OUTDATED, False, 0] for path, record in fields["files"].items()}
    return fields | {"files": files, "checksums": {}}


_FROM_VERSION: dict[int, Callable[[Fields], Fields]] = {1: _from_format_1}
FORMAT_VERSION = len(_FROM_VERSION) + 1


def migrate(fields: Fields) -> Fields:
    """Bring the fields to the current format. Raises KeyError for a version no release wrote."""
    while (version := fields["format_version"]) != FORMAT_VERSION:
        fields = _FROM_VERSION[version](fields) | {"format_version": version + 1}
    return fields
