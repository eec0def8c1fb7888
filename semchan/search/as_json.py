"""The JSON form of a hit, shared by searches and audit reports."""

import base64
import os
from typing import Any

from semchan.search.request import Hit
from semchan.text.display import valid_unicode


def path_as_json(path: str) -> dict[str, Any]:
    if (legible := valid_unicode(path)) == path:
        return {"path": path}
    return {"path": legible, "path_bytes": base64.b64encode(os.fsencode(path)).decode()}


def hit_as_json(hit: Hit, explain: bool = False) -> dict[str, Any]:
    fields = path_as_json(hit.path) | {
        "start_line": hit.start_line,
        "end_line": hit.end_line,
        "line": hit.line,
        "score": hit.score,
        "distance": hit.distance,
        "text": "\n".join(hit.lines),
    }
    optional = {
        "column": hit.column + 1,
        "stale": hit.stale,
        "before": hit.before,
        "after": hit.after,
        "explain": explain and {name: round(share, 4) for name, share in hit.shares.items()},
    }
    return fields | {name: value for name, value in optional.items() if value}
