"""Recognise a place in a later report, wherever its lines have moved."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from semchan.audit.places import Place
from semchan.errors import UsageError
from semchan.matching.passages import Passage, passage_lines
from semchan.source.user_files import parse_json, read_user_file
from semchan.text.display import valid_unicode
from semchan.text.document import Document

_MOST_BYTES = 1 << 30


class Known(NamedTuple):
    """What an earlier report has for one topic."""

    fingerprints: Counter[str]
    lines: frozenset[tuple[str, str]]
    """Each path and line that it shows, for places that the fingerprints cannot tell."""
    is_complete: bool
    """Whether the report accounts for all its places.

    Reports of the first release have no fingerprints, and only a sample of the matches.
    """


def _squeezed(line: str) -> str:
    return "".join(line.split())


def _digest(length: int, *parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:length]


def fingerprint(place: Place) -> str:
    """A place's identity across reports: a hash of its code, then one of its path.

    The two are apart so that a place can be followed to another file. It comes from the redacted
    text, so that it cannot confirm a guess.
    """
    hit = place.hit
    key, *following = hit.lines[hit.line - hit.start_line :]
    code = key + "".join(following[:1] if key.rstrip().endswith("(") else [])
    # The key line of a place that was found by meaning can change with the code around it.
    code = code if place.is_match or place.removed or not hit.symbol else ""
    return f"{_digest(16, hit.symbol, _squeezed(code), '-' * place.removed)}-{_digest(8, hit.path)}"


def with_aliases(place: Place, document: Document) -> Place:
    """Add as aliases the fingerprints that a place would have with its secrets not hidden."""
    hit, original = place.hit, document.original
    if original is None or not (hit.redacted or "*" in hit.symbol):
        return place
    named = hit._replace(symbol=original.symbol_at(hit.line))
    passage = Passage(hit.start_line, hit.end_line, None, hit.offset)
    in_clear = named._replace(lines=passage_lines(original, passage))
    return place._replace(
        aliases=tuple(fingerprint(place._replace(hit=h)) for h in (named, in_clear))
    )


def read_baseline(path: str) -> dict[str, Known]:
    """Read an earlier JSON report into what it has for each topic, by the topic's id."""
    text, known = read_user_file(path, _MOST_BYTES), {}
    try:
        for topic in parse_json(text)["topics"]:
            results = topic["results"]
            shown = [each["fingerprint"] for each in results if "fingerprint" in each]
            lines = frozenset(
                (
                    f"{each.get('repository', '.')}/{each['path']}".removeprefix("./"),
                    _squeezed(line),
                )
                for each in results
                for line in each["text"].split("\n")
            )
            fingerprints = Counter(map(str, [*shown, *topic.get("omitted", [])]))
            known[topic["id"]] = Known(fingerprints, lines, "total" in topic)
    except UsageError as error:
        raise UsageError(f"{path} is not an audit report in JSON: {error}") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise UsageError(
            f"{path} is not an audit report in JSON; `semchan audit --output FILE.json` makes one"
        ) from None
    return known


def split_by_baseline(places: Sequence[Place], known: Known) -> tuple[list[Place], list[Place]]:
    """Split places into the new ones and those that the baseline has.

    Of equal lines, only as many are known as there were.
    """
    left, fresh = known.fingerprints.copy(), []
    lines: set[tuple[str, int]] = set()
    for number in sorted(range(len(places)), key=lambda n: places[n].hit.line):
        place = places[number]
        if known_as := next(filter(left.get, (place.fingerprint, *place.aliases)), None):
            left[known_as] -= 1
            lines.add((place.hit.path, place.hit.line))
        # One line can declare several routes, and an earlier release had one place for them all.
        elif not (place.entry_point and (place.hit.path, place.hit.line) in lines):
            fresh.append(number)
    elsewhere = Counter(each.partition("-")[0] for each in left.elements())
    new = set()
    for number in fresh:
        place = places[number]
        code = place.fingerprint.partition("-")[0]
        was_shown = (valid_unicode(place.hit.path), _squeezed(place.hit.key_text)) in known.lines
        if elsewhere[code]:
            elsewhere[code] -= 1
        elif not was_shown or (place.is_match and known.is_complete):
            new.add(number)
    return (
        [place for number, place in enumerate(places) if number in new],
        [place for number, place in enumerate(places) if number not in new],
    )
