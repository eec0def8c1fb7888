"""JSON Lines: one object for each query. docs/output.md specifies the fields."""

import json
from collections.abc import Iterator

from semchan.search.as_json import hit_as_json
from semchan.search.request import Answer
from semchan.text.display import valid_unicode


class JsonPrinter:
    def __init__(self, explain: bool) -> None:
        self._explain = explain

    def lines(self, answer: Answer) -> Iterator[str]:
        fields = {
            "query": valid_unicode(answer.query),
            "relaxed": answer.relaxed,
            "more": answer.more,
            "notes": list(map(valid_unicode, answer.notes)),
            "results": [hit_as_json(hit, self._explain) for hit in answer.hits],
        }
        yield json.dumps(fields) + "\n"
