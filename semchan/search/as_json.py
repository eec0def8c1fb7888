"""The JSON forms of hits and definitions, shared by the commands and audit reports."""

import base64
import os
from typing import Any

from semchan.search.results import Hit
from semchan.text.display import valid_unicode
from semchan.text.outline import Definition


def path_as_json(path: str) -> dict[str, Any]:
    if (legible := valid_unicode(path)) == path:
        return {"path": path}
    return {"path": legible, "path_bytes": base64.b64encode(os.fsencode(path)).decode()}


def definition_as_json(definition: Definition) -> dict[str, Any]:
    names = ("name", "symbol", "kind", "line", "start_line", "end_line")
    return {name: getattr(definition, name) for name in names}


def hit_as_json(hit: Hit, explain: bool = False) -> dict[str, Any]:
    fields = path_as_json(hit.path)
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
        "column": hit.offset is not None and hit.offset + 1,
        "stale": hit.stale,
        "before": hit.before,
        "after": hit.after,
        "explain": explain and {name: round(share, 4) for name, share in hit.shares.items()},
    }
    return fields | {name: value for name, value in optional.items() if value}
