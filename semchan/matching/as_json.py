"""The JSON forms of hits and definitions, shared by the commands and audit reports."""

import base64
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from semchan.matching.hits import Hit
from semchan.text.display import valid_unicode
from semchan.text.outline import Definition


class JsonPaths(NamedTuple):
    """Splits a workspace's path into its repository, and the path from that one's root."""

    repositories: Mapping[str, str] = {}
    """The name to show for each repository, by folder. Empty if the workspace has only one."""

    def fields(self, path: str) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        if self.repositories:
            folder = max(filter(path.startswith, self.repositories), key=len)
            fields["repository"], path = (
                valid_unicode(self.repositories[folder]),
                path[len(folder) :],
            )
        fields["path"] = valid_unicode(path)
        if fields["path"] != path:
            fields["path_bytes"] = base64.b64encode(os.fsencode(path)).decode()
        return fields

    def joined(self, path: str) -> str:
        """The repository and the path in one string."""
        fields = self.fields(path)
        return os.path.normpath(f"{fields.get('repository', '.')}/{fields['path']}")


def definition_as_json(definition: Definition) -> dict[str, Any]:
    names = ("name", "symbol", "kind", "line", "start_line", "end_line")
    return {name: getattr(definition, name) for name in names}


def hit_as_json(hit: Hit, paths: JsonPaths, explain: bool = False) -> dict[str, Any]:
    fields = paths.fields(hit.path)
    fields |= {"start_line": hit.start_line, "end_line": hit.end_line, "line": hit.line}
    if hit.shares:  # a plain list of matches is not ranked
        fields |= {"score": hit.score, "distance": hit.distance}
    fields |= {"text": "\n".join(hit.lines), "symbol": hit.symbol}
    optional = {
        "matches": [
            {"line": piece.line, "column": piece.offset + piece.spans[0][0] + 1, "text": piece.text}
            for match in hit.matches
            for piece in match.pieces()
        ],
        "others": [{"symbol": symbol, "line": line} for line, symbol in hit.others.items()],
        "column": hit.offset is not None and hit.offset + 1,
        "like": hit.like,
        "copies": list(map(paths.joined, hit.copies)),
        "stale": hit.stale,
        "before": hit.before,
        "after": hit.after,
        "explain": explain and {name: round(share, 4) for name, share in hit.shares.items()},
    }
    return fields | {name: value for name, value in optional.items() if value}
