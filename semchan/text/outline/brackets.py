"""Where the blocks and expressions of masked text end."""

from bisect import bisect_left
from itertools import accumulate

from semchan.text.regex_parts import PARENS, SQUARES, compiled

TOP_LEVEL = -1
_GROUP = f"{PARENS}|{SQUARES}"
# Hostile text could have every header read to the end of the file. Real code stays far below this.
READS_PER_CHARACTER = 12


class Brackets:
    def __init__(self, masked: str, expression: str) -> None:
        self.text = masked
        self.budget = READS_PER_CHARACTER * len(masked)
        self.last = len(masked.rstrip()) - 1
        self.types: dict[int, str] = {}  # the kind of type that a brace opens, as far as known
        self._skip = compiled(expression).match
        self._closers: dict[int, int] = {}
        lengths = [len(part) + 1 for part in masked.replace("}", "{").split("{")]
        self._offsets = list(accumulate(lengths, initial=-1))[1:-1]
        self._open_after = [TOP_LEVEL]
        outer = []
        current = TOP_LEVEL
        for offset in self._offsets:
            if masked[offset] == "{":
                outer.append(current)
                current = offset
            elif outer:
                self._closers[current] = offset
                current = outer.pop()
            self._open_after.append(current)

    def enclosing(self, offset: int) -> int:
        """The offset of the innermost open brace, or TOP_LEVEL."""
        return self._open_after[bisect_left(self._offsets, offset)]

    def closer(self, brace: int) -> int:
        return self._closers.get(brace, self.last)

    def last_before(self, offset: int) -> int:
        """The offset of the last visible character before `offset`."""
        while offset > 0:
            start = max(0, offset - 64)
            self.budget -= 8
            if visible := self.text[start:offset].rstrip():
                return start + len(visible) - 1
            offset = start
        return 0

    def expression_end(self, offset: int) -> int:
        """The last character of the expression that goes on from `offset`."""
        text, start = self.text, offset
        while True:
            if run := self._skip(text, offset):
                offset = run.end()
            stop = text[offset : offset + 1]
            if stop == "{":
                after = self.closer(offset) + 1
                start += after - offset - 1  # Jumping over a block costs nothing.
                offset = after
            elif stop in ("(", "["):
                short = compiled(_GROUP).match(text, offset)
                offset = short.end() if short else self._deep_group_end(offset)
            else:
                self.budget -= offset - start
                return offset if stop == ";" else self.last_before(offset)

    def _deep_group_end(self, offset: int) -> int:
        depth = 0
        for bracket in compiled(r"[(\[{]|([)\]}])").finditer(self.text, offset):
            depth += -1 if bracket.lastindex else 1
            if not depth:
                return bracket.end()
        return len(self.text)
