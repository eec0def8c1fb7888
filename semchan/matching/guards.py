"""`--without`: the one rule for whether some lines have a guard."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from semchan.matching.passages import Passage, paragraphs
from semchan.matching.request import Without
from semchan.matching.scanning import batches, scan
from semchan.notes import Note
from semchan.text.display import plural
from semchan.text.document import Document
from semchan.text.lines import has_between

Evidence = Literal["code", "comment"]
"""Where a guard's pattern matches. A string counts as code, as in `middleware('auth')`."""
Dropped = Counter[Evidence]


class Guards:
    """Finds the lines that match `--without` in the files it reads, and judges hits by them."""

    def __init__(self, without: Without) -> None:
        self._without = without
        self._in_code: dict[str, list[int]] = {}
        self._anywhere: dict[str, list[int]] = {}

    def read(self, documents: Iterable[tuple[str, Document]]) -> None:
        if not self._without.patterns:
            return
        for batch in batches(documents):
            if not self._without.is_strict:
                self._anywhere |= (found := self._matching(batch))
                batch = {path: batch[path] for path in found}
            self._in_code |= self._matching({p: each.uncommented for p, each in batch.items()})

    def _matching(self, batch: dict[str, Document]) -> dict[str, list[int]]:
        patterns, is_strict = self._without
        [found] = scan(batch, [patterns], across_lines=not is_strict)
        return {path: matches.lines for path, matches in found.items()}

    def among(self, texts: Collection[str]) -> set[str]:
        """Those of these texts that have a guard."""
        return {
            text
            for batch in batches((t, Document(t, "")) for t in texts)
            for text in self._matching(batch)
        }

    def within(self, path: str, first: int, last: int) -> Evidence | None:
        if has_between(self._in_code.get(path, ()), first, last):
            return "code"
        return "comment" if has_between(self._anywhere.get(path, ()), first, last) else None

    def drops(self, path: str, passage: Passage, dropped: Dropped) -> bool:
        """Whether a passage has a guard, in which case it is also counted in `dropped`.

        It is judged by its definition or, outside one, by its own lines.
        """
        extent = passage.definition or passage
        if evidence := self.within(path, extent.start_line, extent.end_line):
            dropped[evidence] += 1
        return evidence is not None

    def unguarded(
        self, path: str, document: Document, lines: Sequence[int], reach: int, dropped: Dropped
    ) -> list[int]:
        """The matching lines that have no guard.

        Each is judged alone, so that a guarded neighbour cannot hide it.
        """
        if path not in self._anywhere and path not in self._in_code:
            return list(lines)
        judged = zip(lines, paragraphs(document, lines, reach), strict=True)
        return [line for line, passage in judged if not self.drops(path, passage, dropped)]

    def notes(self, dropped: Dropped, noun: str) -> list[Note]:
        if not dropped:
            return []
        shown = " or ".join(pattern.removeprefix("(?i)") for pattern in self._without.patterns)
        fact = f"{plural(dropped.total(), noun)} left out for having {shown} in the same definition"
        if dropped["comment"]:
            fact += f", {dropped['comment']:,} of them only in a comment"
        return [Note("guarded", fact)]
