"""Find the brackets, arguments and chains of calls in masked text. All positions are offsets."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from semchan.names.languages import ANGLES
from semchan.text.lines import Span
from semchan.text.regex_parts import SQUARES, balanced, compiled

WORD = r"[@#]?[\w$]++"
_OPENER_OF = {")": "(", "]": "[", "}": "{"}
# A closing bracket is looked for this far down, so that one stray bracket spoils little.
_STRAY_BRACKETS = 3
_LONGEST_WORD, _NEAR = 200, 1500
_NEAR_PAIR = balanced(r"\(", r"[^()]++", r"\)", 5)
_NEAR_PAIR_BACKWARDS = balanced(r"\)", r"[^()]++", r"\(", 5)
_QUOTED = r'"""[^"]*+"""|' r"'''[^']*+'''|" r'"[^"]*+"|' r"'[^'\n]*+'|`[^`]*+`"
_PREFIX = r"\s*+(?:(?:await|new|mut|try)\s++|[&*\\]|::)*+"
_ATOM = rf"[a-zA-Z$@]{{0,2}}(?:{_QUOTED})|{WORD}|(?=[(\[{{])"
_LINK = (
    rf"\s*+(?:[?&]?\.|\??->|::|\\)\s*+{WORD}|[!?]++(?![=:\w])(?! [\w(])"
    rf"|(?:::)?{ANGLES}(?=\s*+[({{]|::)|\.?(?=[(\[])"
)
# The commas in these do not separate arguments.
_IN_A_LIST = rf"[(\[{{,]|(?<=\w){ANGLES}|(?<=[(, ])\|[\w\s,&:()]*+\||\blambda\b[^:\n]*+:"


class Expressions:
    def __init__(self, masked: str) -> None:
        self.text = masked

    @cached_property
    def _brackets(self) -> tuple[list[int], list[int], dict[int, int]]:
        """Each bracket's offset, the bracket that is open after it, and each one's partner."""
        text, stack, open_after, partners = self.text, [-1], [-1], {}
        offsets = [each.start() for each in compiled(r"[()\[\]{}]").finditer(text)]
        for offset in offsets:
            if opener := _OPENER_OF.get(text[offset]):
                for depth in range(1, min(len(stack), _STRAY_BRACKETS + 1)):
                    if text[stack[-depth]] == opener:
                        partners[offset], partners[stack[-depth]] = stack[-depth], offset
                        del stack[-depth:]
                        break
            else:
                stack.append(offset)
            open_after.append(stack[-1])
        return offsets, open_after, partners

    def partner(self, bracket: int) -> int | None:
        # Most pairs are near each other, and finding them so spares reading the whole file.
        if "_brackets" not in self.__dict__:
            text, mark = self.text, self.text[bracket]
            if mark == "[" and (pair := compiled(SQUARES).match(text, bracket, bracket + _NEAR)):
                return pair.end() - 1
            if mark == "(" and (pair := compiled(_NEAR_PAIR).match(text, bracket, bracket + _NEAR)):
                return pair.end() - 1
            before = text[max(0, bracket - _NEAR) : bracket + 1][::-1] if mark == ")" else ""
            if pair := compiled(_NEAR_PAIR_BACKWARDS).match(before):
                return bracket + 1 - pair.end()
        return self._brackets[2].get(bracket)

    def after(self, opener: int) -> int:
        """The offset just past the bracket that closes this one.

        A bracket that never closes counts as empty.
        """
        return (self.partner(opener) or opener) + 1

    def enclosing(self, offset: int) -> int:
        """The offset of the innermost bracket that is open here, or -1."""
        offsets, open_after, _ = self._brackets
        return open_after[bisect_left(offsets, offset)]

    def next(self, offset: int) -> int:
        """The offset of the first character from here on that is not blank space."""
        space = compiled(r"\s*+").match(self.text, offset)
        return space.end() if space else offset

    def previous(self, offset: int) -> int:
        """The offset just past the last character before here that is not blank space."""
        while offset > 0 and self.text[offset - 1].isspace():
            start = max(0, offset - 80)
            offset = start + len(self.text[start:offset].rstrip())
        return offset

    def word_at(self, offset: int) -> str:
        word = compiled(WORD).match(self.text, offset)
        return word[0] if word else ""

    def word_before(self, end: int) -> str:
        start = end
        while start > max(0, end - _LONGEST_WORD) and (
            self.text[start - 1].isalnum() or self.text[start - 1] in "_$"
        ):
            start -= 1
        return self.text[start:end]

    def before_type_arguments(self, end: int) -> int:
        """The offset of the `<A, B>` that ends here, or `end` if there is none."""
        if self.text[end - 1 : end] == ">" and self.text[end - 2 : end - 1] not in "=- ":
            first = max(0, end - _LONGEST_WORD)
            for angle in compiled(r"(?<=[\w:])(?=<)").finditer(self.text, first, end):
                if compiled(ANGLES).fullmatch(self.text, angle.start(), end):
                    return angle.start() - 2 * self.text.endswith("::", 0, angle.start())
        return end

    def arguments(self, opener: int) -> list[Span]:
        """The items in the brackets that open here."""
        return list(self.items(opener + 1, self.after(opener) - 1))

    def items(self, start: int, end: int) -> Iterator[Span]:
        """The spans of the comma-separated items in this range, without blank space around them."""
        search, position = compiled(_IN_A_LIST).search, start
        while start < end:
            mark = search(self.text, position, end)
            if mark and mark[0] != ",":
                position = self.after(mark.start()) if mark[0] in "([{" else mark.end()
                continue
            stop = mark.start() if mark else end
            if (first := self.next(start)) < stop:
                yield first, self.previous(stop)
            start = position = stop + 1

    def chain_end(self, start: int, takes_braces: bool = False) -> int:
        """The end of an expression such as `await a.b(c)[0].d`, or `start` if there is none.

        If the language `takes_braces`, a type's name and braces make a value.
        """
        text, link = self.text, compiled(_LINK).match
        prefix = compiled(_PREFIX).match(text, start)
        atom = compiled(_ATOM).match(text, prefix.end()) if prefix else None
        if not (prefix and atom):
            return start
        end = atom.end() if atom[0] else self.after(atom.end())
        while True:
            if following := link(text, end):
                end = following.end()
                end = self.after(end) if following[0] in ("", ".") else end
            elif text.startswith("{", brace := self.next(end)) and (
                "new" in prefix[0]
                or (takes_braces and (brace == end or self._is_struct(end, brace)))
            ):
                end = self.after(brace)
            else:
                return end

    def _is_struct(self, end: int, brace: int) -> bool:
        has_fields = re.compile(r"\{\s*+(?:\w++(?::(?![:=])|,|\s*+\})|\}|\.\.)").match
        return self.word_before(end)[:1].isupper() and bool(has_fields(self.text, brace))

    def type_end(self, start: int) -> int:
        """The end of the type that is written from here on."""
        part = compiled(rf"(?:[^\n=,;:(){{}}<>\[\]`]|::|\n(?=\s*+\|))++|{ANGLES}|(?=[(\[])").match
        end = self.next(start)
        while found := part(self.text, end):
            end = found.end() if found[0] else self.after(end)
        return self.previous(end)
