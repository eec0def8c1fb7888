"""Match many patterns at once, each in the code of the files that it is meant for."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from semchan.audit.pattern_tables import Pattern
from semchan.matching import regex
from semchan.source.languages import CONFIG
from semchan.text.document import Document
from semchan.text.globs import Globs
from semchan.text.lines import Span
from semchan.text.secrets import MAY_BE_LISTED

# A line inside a long string is only text in these. Others keep their HTML and SQL in such strings.
_PLAIN_STRINGS = ("py", "go", "java", "kotlin", "csharp", "rust")


class PatternMatch(NamedTuple):
    topic: int
    line: int
    span: Span
    pattern: Pattern


def scan_patterns(
    batch: Mapping[str, Document], topics: Sequence[Sequence[Pattern]]
) -> dict[str, list[PatternMatch]]:
    """Find the topics' patterns in a batch: by file, at most one match for each topic and line."""
    found: dict[str, dict[tuple[int, int], PatternMatch]] = {}
    for path, match in (*_regex_matches(batch, topics), *_hard_coded(batch, topics)):
        known = found.setdefault(path, {}).get(key := (match.line, match.topic))
        if known is None or _precedence(match.pattern) > _precedence(known.pattern):
            found[path][key] = match
    return {path: [found[path][key] for key in sorted(found[path])] for path in sorted(found)}


def _hard_coded(
    batch: Mapping[str, Document], topics: Sequence[Sequence[Pattern]]
) -> Iterator[tuple[str, PatternMatch]]:
    wanted = [(topic, p) for topic, own in enumerate(topics) for p in own if p.hard_coded]
    if not wanted:
        return
    files = list(batch.items())
    [hinted] = regex.may_match([regex.Texts([d.text for _, d in files])], [MAY_BE_LISTED])
    for (topic, pattern), (path, document) in product(wanted, (files[n] for n in sorted(hinted))):
        if (
            pattern.suits(document.language)
            and document.language not in CONFIG
            and _globs(pattern.globs).keeps(path)
        ):
            for name in (each.listed_at for each in document.secrets if each.listed_at is not None):
                line, column = document.position_of(name)
                yield path, PatternMatch(topic, line, (column, column + 1), pattern)


def _regex_matches(
    batch: Mapping[str, Document], topics: Sequence[Sequence[Pattern]]
) -> Iterator[tuple[str, PatternMatch]]:
    proposed = [*_proposed(batch, topics, True), *_proposed(batch, topics, False)]
    pairs = [(_seen(batch[path], p.in_comments).line(line), p) for path, _, line, p in proposed]
    spans = regex.spans_of_pairs([(text, pattern.regex) for text, pattern in pairs])
    excepted = iter(regex.spans_of_pairs([(text, p.unless) for text, p in pairs if p.unless]))
    for (path, topic, line, pattern), own in zip(proposed, spans, strict=True):
        if pattern.unless and next(excepted):
            continue
        document = batch[path].unjoined
        live = (span for span in own if pattern.in_comments or _is_live(document, line, span))
        if (span := next(live, None)) is None:
            continue
        if document is not batch[path]:
            line, start = batch[path].position_of(document.offset_of(line, span[0]))
            span = start, start + span[1] - span[0]
        yield path, PatternMatch(topic, line, span, pattern)


def _seen(document: Document, with_comments: bool) -> Document:
    return document.unjoined if with_comments else document.unjoined.uncommented


def _is_live(document: Document, line: int, span: Span) -> bool:
    if document.language not in _PLAIN_STRINGS or document.code_lines[line - 1].strip():
        return True
    text = document.lines[line - 1]
    filled = (column for column in range(*span) if not text[column].isspace())
    return any(document.kind_at(line, column) != "string" for column in filled)


def _precedence(pattern: Pattern) -> tuple[bool, bool]:
    return pattern.risky, not pattern.is_sign


@cache
def _globs(globs: tuple[str, ...]) -> Globs:
    return Globs(globs, [], "")


def _proposed(
    batch: Mapping[str, Document], topics: Sequence[Sequence[Pattern]], in_comments: bool
) -> Iterator[tuple[str, int, int, Pattern]]:
    every = [
        (n, p)
        for n, own in enumerate(topics)
        for p in own
        if p.regex and p.in_comments == in_comments
    ]
    types = {document.language for document in batch.values()}
    suiting = {t: tuple(n for n, (_, p) in enumerate(every) if p.suits(t)) for t in types}
    for numbers in filter(None, dict.fromkeys(suiting.values())):
        paths = [path for path, document in batch.items() if suiting[document.language] == numbers]
        own = [every[number] for number in numbers]
        regexes = list({text for _, p in own for text in (p.regex, p.file_has) if text})
        texts = [_seen(batch[path], in_comments).text for path in paths]
        found = regex.matching_lines(texts, [(each,) for each in regexes])
        lines_by = dict(zip(regexes, found, strict=True))
        for topic, pattern in own:
            for position, lines in lines_by[pattern.regex].items():
                if (not pattern.file_has or position in lines_by[pattern.file_has]) and (
                    not pattern.globs or _globs(pattern.globs).keeps(paths[position])
                ):
                    yield from ((paths[position], topic, line, pattern) for line in lines)
