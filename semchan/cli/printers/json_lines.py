"""JSON Lines: one object for each query. docs/output.md specifies the fields."""

import json
from collections.abc import Iterator, Sequence

from semchan.matching.as_json import JsonPaths, hit_as_json
from semchan.matching.hits import Answer
from semchan.notes import Note
from semchan.text.display import valid_unicode


class JsonPrinter:
    names_copies = True

    def __init__(
        self, explain: bool, shared_notes: Sequence[Note], paths: JsonPaths, is_ranked: bool
    ) -> None:
        self._is_ranked = is_ranked
        self._paths = paths
        self._shared_notes = shared_notes
        self._explain = explain

    def lines(self, answer: Answer) -> Iterator[str]:
        fields = {
            "query": valid_unicode(answer.query),
            "relaxed": answer.relaxed,
            "more": answer.more,
            "notes": [valid_unicode(str(note)) for note in (*self._shared_notes, *answer.notes)],
            "results": [hit_as_json(hit, self._paths, self._explain) for hit in answer.hits],
        }
        if answer.total is not None:
            fields["total"] = answer.total
        if self._is_ranked:
            fields["terms"] = list(map(valid_unicode, answer.terms))
        if self._explain and (source := answer.source):
            evidence = list(map(valid_unicode, source.evidence))
            fields["expansion"] = {
                "source": source.name,
                "strength": round(source.strength, 2),
                "evidence": evidence,
            }
        yield json.dumps(fields) + "\n"
