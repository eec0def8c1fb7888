"""Hits and answers, ranked or not. Paths are from the workspace's root."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from semchan.matching.passages import Passage, passage_lines
from semchan.notes import Note
from semchan.text.chunks import MAX_CHUNK_CHARS, PIECE_CHARS, PIECE_OVERLAP
from semchan.text.display import plural
from semchan.text.document import Document
from semchan.text.lines import Span
from semchan.text.words import stem, words
from semchan.workspace.documents import Coverage

# More terms would not fit on one line, and later hits are seldom read.
_TERMS_TAUGHT, _TEACHING_HITS = 8, 10


class Match(NamedTuple):
    """A line that a regular expression matches."""

    line: int
    text: str
    spans: Sequence[Span]
    offset: int = 0
    """Where `text` starts, if it is only a piece of the line."""

    def stripped(self) -> "Match":
        cut = len(self.text) - len(self.text.lstrip())
        spans = [(max(0, start - cut), max(0, end - cut)) for start, end in self.spans]
        return Match(self.line, self.text.strip(), spans, self.offset + cut)

    def pieces(self) -> list["Match"]:
        """Split an over-long line into the pieces that hold its matches. Others stay whole."""
        if len(self.text) <= MAX_CHUNK_CHARS:
            return [self]
        pieces, spans = [], list(reversed(self.spans))
        while spans:
            start = max(0, spans[-1][0] - PIECE_OVERLAP)
            inside = []
            while spans and spans[-1][0] < start + PIECE_CHARS - PIECE_OVERLAP:
                first, last = spans.pop()
                inside.append((first - start, min(last - start, PIECE_CHARS)))
            pieces.append(Match(self.line, self.text[start : start + PIECE_CHARS], inside, start))
        return pieces


class Hit(NamedTuple):
    path: str
    start_line: int
    lines: list[str]
    line: int
    """The key line: the one closest to the query."""
    symbol: str = ""
    """The definition around the key line, with its enclosing types."""
    score: float = 0.0
    distance: float = 0.0
    shares: Mapping[str, float] = {}
    """What each signal added to the score, or took from it."""
    matches: Sequence[Match] = ()
    offset: int | None = None
    """If the hit is a piece of one over-long line, where in that line it starts."""
    others: Mapping[int, str] = {}
    """The symbols of the other functions in a ranked hit, by their first line in it."""
    copies: Sequence[str] = ()
    """Other files with the same content, which get no hits of their own."""
    like: str = ""
    """Which of a fix's several functions the hit resembles."""
    stale: bool = False
    redacted: bool = False
    """Whether a secret in its lines is hidden."""
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()

    @property
    def end_line(self) -> int:
        return self.start_line + len(self.lines) - 1

    @property
    def key_text(self) -> str:
        return self.lines[self.line - self.start_line]

    def in_context(self) -> list[tuple[int, str]]:
        """The hit's lines with their numbers, including the context before and after."""
        lines = [*self.before, *self.lines, *self.after]
        return list(enumerate(lines, self.start_line - len(self.before)))

    def around_key_line(self, count: int) -> list[tuple[int, str]]:
        """Up to `count` numbered lines around the key line.

        More come after it than before, since that is where a definition's body is.
        """
        first = max(0, min(self.line - self.start_line - count // 3, len(self.lines) - count))
        return list(enumerate(self.lines[first : first + count], self.start_line + first))


class TermSource(NamedTuple):
    """Where the terms that were added to a question came from."""

    name: Literal["asker", "chat", "phrasebook"]
    strength: float = 0.0
    """How far they were trusted, from 0 to 1."""
    evidence: tuple[str, ...] = ()
    """The phrasebook's nearest rows, or the chat model's reply."""


class Answer(NamedTuple):
    query: str
    hits: list[Hit]
    relaxed: bool = False
    more: bool = False
    notes: Sequence[Note] = ()
    """The notes for this query alone."""
    total: int | None = None
    """With a regular expression, how many lines match, shown or not."""
    nearest: str | None = None
    """The file of the nearest chunk, whether or not that passed the cutoff."""
    added: tuple[str, ...] = ()
    """The terms that were added to the question, the most telling first."""
    source: TermSource | None = None

    @property
    def terms(self) -> tuple[str, ...]:
        """The added terms that the first hits contain. It is computed from the current `hits`."""
        if not self.source:
            return ()
        text = "\n".join(line for hit in self.hits[:_TEACHING_HITS] for line in hit.lines)
        folded, own = text.lower(), set(map(stem, words(text)))
        found = [t for t in self.added if t.lower() in folded and own >= set(map(stem, words(t)))]
        return tuple(_most_telling(found) if self.source.name == "phrasebook" else found)


def _most_telling(terms: Sequence[str]) -> list[str]:
    """The first few terms, without any that is part of another or a form of an earlier one."""
    parts = {word for term in terms if len(words(term)) > 1 for word in words(term)}
    distinct: dict[str, str] = {}
    for term in terms:
        if term not in parts:
            distinct.setdefault(stem("".join(words(term))), term)
    return list(distinct.values())[:_TERMS_TAUGHT]


class Results(NamedTuple):
    answers: list[Answer]
    coverage: Coverage


def results_of(answers: list[Answer], coverage: Coverage) -> Results:
    """The answers, with a note on each that is empty."""
    for position, answer in enumerate(answers):
        if coverage.searched and not answer.hits:
            nearest = f"the nearest is {answer.nearest}" if answer.nearest else ""
            nothing = Note("no-match", f"no match in {plural(coverage.searched, 'file')}", nearest)
            answers[position] = answer._replace(notes=[*answer.notes, nothing])
    return Results(answers, coverage)


def hit_of(
    path: str, document: Document, passage: Passage, line: int, matched: Sequence[int] = ()
) -> Hit:
    """A hit for a passage, with this key line. Its matches have no spans yet."""
    matches = [Match(number, document.lines[number - 1], ()) for number in matched]
    lines, symbol = passage_lines(document, passage), document.symbol_at(line)
    redacted = bool(document.original and passage_lines(document.original, passage) != lines)
    hit = Hit(path, passage.start_line, lines, line, symbol, redacted=redacted)
    return hit._replace(matches=matches, offset=passage.offset)


def with_context(hit: Hit, document: Document, first: int, last: int) -> Hit:
    """The hit, with the lines from `first` to `last` that are not its own."""
    sides = (
        document.lines[max(0, first - 1) : hit.start_line - 1],
        document.lines[hit.end_line : last],
    )
    before, after = (tuple(line[:MAX_CHUNK_CHARS] for line in side) for side in sides)
    return hit._replace(before=before, after=after)


def cut_to_a_piece(hit: Hit) -> Hit:
    """Cut a hit that is one over-long line down to the piece with its first match."""
    if hit.matches and len(hit.lines) == 1 and len(hit.lines[0]) > MAX_CHUNK_CHARS:
        piece = hit.matches[0].pieces()[0]
        return hit._replace(lines=[piece.text], offset=piece.offset)
    return hit
