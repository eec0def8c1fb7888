"""All that an audit learns from one file alone. It is found on every core, and kept for next time.

Patterns and guards are matched in a file as it is. Every place is made from its redacted form.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from semchan.audit.arguments import argument_at
from semchan.audit.baseline import with_aliases
from semchan.audit.caches import ScanCache
from semchan.audit.checklist import Topic
from semchan.audit.pattern_scan import PatternMatch, scan_patterns
from semchan.audit.places import Place, call_place
from semchan.audit.wrappers import Positions, wrapped_parameters
from semchan.forking import forked_map
from semchan.index.progress import Observer, Progress
from semchan.matching.scanning import BATCH_CHARS
from semchan.names.word_index import FileWords, words_of
from semchan.settings import core_count
from semchan.source.files import size_in
from semchan.text.document import Analysis, Document
from semchan.text.lines import Span
from semchan.text.outline import Definition
from semchan.text.statements import Code
from semchan.workspace.documents import Documents, FileReading

# Each worker holds a batch's documents, at some six bytes for each character.
_MOST_WORKERS = 8
# A batch has its patterns compiled anew, which a smaller one would not repay.
_FEWEST_BATCH_CHARS = 1_000_000


class TopicCall(NamedTuple):
    place: Place
    function: Definition | None
    """The function around it, under a name that is not redacted."""
    passed_on: Positions | None
    """If that function is a wrapper, the parameters that it passes on to the call."""


class FileScan(NamedTuple):
    """What one file has for the topics, which are given by their number."""

    calls: list[tuple[int, TopicCall]]
    entry_matches: list[PatternMatch]
    words: FileWords
    reading: FileReading
    analysis: Analysis


def scan_files(
    documents: Documents, skip: Collection[str], topics: Sequence[Topic | None], observer: Observer
) -> dict[str, FileScan]:
    """Scan each file of the scope for these topics. Only new and changed ones are read."""
    stamps = {path: documents.stamp(path) for path in documents.scope.types if path not in skip}
    if not stamps:
        return {}
    cache = ScanCache(documents.scope, topics)
    scans: dict[str, FileScan] = cache.find(stamps)
    workers = min(core_count(), _MOST_WORKERS)
    batches = list(_batches({p: s for p, s in stamps.items() if p not in scans}, workers))
    with forked_map(lambda batch: _scan(documents, batch, topics), batches, workers) as results:
        for _ in batches:
            observer.progress(Progress(len(scans), len(stamps), "auditing"))
            for path, scan in next(results).items():
                scans[path] = scan
                cache.add(path, scan.reading.stamp, scan)
    cache.save()
    for path, scan in scans.items():
        documents.learn(path, scan.reading, scan.analysis)
    return {path: scans[path] for path in sorted(scans)}


def _batches(stamps: Mapping[str, str], workers: int) -> Iterator[list[str]]:
    """Cut the files into runs of about equal size, equally many for each worker."""
    paths = sorted(stamps)
    ends = list(accumulate(size_in(stamps[path] or "0") for path in paths))
    total = ends[-1] if ends else 0
    rounds = 1 + total // (workers * BATCH_CHARS)
    size = max(_FEWEST_BATCH_CHARS, 1 + total // (workers * rounds))
    for _, run in groupby(zip(ends, paths, strict=True), lambda pair: pair[0] // size):
        yield [path for _, path in run]


def _scan(
    documents: Documents, paths: Sequence[str], topics: Sequence[Topic | None]
) -> dict[str, FileScan]:
    batch = {path: documents.get(path) for path in paths}
    matches = scan_patterns(batch, [topic.patterns if topic else () for topic in topics])
    scans = {}
    for path, document in batch.items():
        calls, entries = [], []
        for match in matches.get(path, ()):
            topic = topics[match.topic]
            assert topic
            if topic.lists_entry_points:
                entries.append(match)
            else:
                place, argument = place_of(path, document.redacted, match)
                calls.append((match.topic, as_call(topic, place, document, argument)))
        words, reading = words_of(document.text, document.language), documents.readings[path]
        scans[path] = FileScan(calls, entries, words, reading, document.analysis())
    return scans


def as_call(topic: Topic, place: Place, document: Document, argument: Code | None) -> TopicCall:
    is_followed = topic.follows_wrappers and (place.via or not (place.in_comment or place.is_sign))
    function = document.function_at(place.hit.line) if is_followed else None
    positions = function and wrapped_parameters(place, document, argument, topic.parameter_words)
    return TopicCall(place, function, positions)


def place_of(path: str, document: Document, match: PatternMatch) -> tuple[Place, Code | None]:
    """A match's place, and the main argument of its call."""
    place, argument = call_at(path, document, match.line, match.span)
    return place._replace(risky=match.pattern.risky, is_sign=match.pattern.is_sign), argument


def call_at(
    path: str, document: Document, line: int, span: Span, positions: Collection[int] = ()
) -> tuple[Place, Code | None]:
    argument = argument_at(document, line, span, positions)
    return with_aliases(call_place(path, document, line, span, argument), document), argument
