"""Match many patterns at once, each in the files that it is meant for."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from semchan.index import regex
from semchan.search.inventory.model import Pattern
from semchan.search.inventory.sites import is_comment
from semchan.text.document import Document
from semchan.text.globs import Globs
from semchan.text.lines import Span


class PatternMatch(NamedTuple):
    subject: int
    line: int
    span: Span
    pattern: Pattern


@cache
def _globs(globs: tuple[str, ...]) -> Globs:
    return Globs(globs, [], "")


def _precedence(pattern: Pattern) -> tuple[bool, bool]:
    return pattern.risky, not pattern.is_sign


def scan_patterns(
    batch: Mapping[str, Document], subjects: Sequence[Sequence[Pattern]]
) -> dict[str, list[PatternMatch]]:
    """By file, one match for each subject and line."""
    proposed = list(_proposed(batch, subjects))
    texts = [batch[path].lines[line - 1] for path, _, line, _ in proposed]
    pairs = [(text, each[3]) for text, each in zip(texts, proposed, strict=True)]
    spans = regex.spans_of_pairs([(text, pattern.regex) for text, pattern in pairs])
    excepted = iter(regex.spans_of_pairs([(text, p.unless) for text, p in pairs if p.unless]))
    found: dict[str, dict[tuple[int, int], PatternMatch]] = {}
    for (path, subject, line, pattern), (span, *_) in zip(proposed, spans, strict=True):
        if pattern.unless and next(excepted):
            continue
        if pattern.in_comments or not is_comment(batch[path], line):
            known = found.setdefault(path, {}).get((line, subject))
            if known is None or _precedence(pattern) > _precedence(known.pattern):
                found[path][line, subject] = PatternMatch(subject, line, span, pattern)
    return {path: [found[path][key] for key in sorted(found[path])] for path in sorted(found)}


def _proposed(
    batch: Mapping[str, Document], subjects: Sequence[Sequence[Pattern]]
) -> Iterator[tuple[str, int, int, Pattern]]:
    every = [(subject, pattern) for subject, own in enumerate(subjects) for pattern in own]
    types = {document.language for document in batch.values()}
    suiting = {t: tuple(n for n, (_, p) in enumerate(every) if p.suits(t)) for t in types}
    for numbers in filter(None, dict.fromkeys(suiting.values())):
        paths = [path for path, document in batch.items() if suiting[document.language] == numbers]
        own = [every[number] for number in numbers]
        regexes = list({text for _, p in own for text in (p.regex, p.file_has) if text})
        found = regex.matching_lines([batch[path].text for path in paths], [(r,) for r in regexes])
        lines_by = dict(zip(regexes, found, strict=True))
        for subject, pattern in own:
            for position, lines in lines_by[pattern.regex].items():
                if (not pattern.file_has or position in lines_by[pattern.file_has]) and (
                    not pattern.globs or _globs(pattern.globs).keeps(paths[position])
                ):
                    yield from ((paths[position], subject, line, pattern) for line in lines)
