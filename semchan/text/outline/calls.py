"""Read the arguments of a JavaScript call, and find the functions among them."""

from typing import NamedTuple

from semchan.text.outline.brackets import Brackets
from semchan.text.regex_parts import NAME, PARENS, compiled, either, words

TYPE_ARGUMENTS = r"(?:<(?:[^()]{0,300}?)>)?"
FUNCTION = r"(?:async\b\s*+)?+" + either(
    r"function\b",
    rf"{NAME}\s*+=>",
    rf"(?:<[^()]{{0,200}}+)?+{PARENS}\s*+(?::[^=]{{0,300}}+)?+=>",
)
_CALL = rf"\s*+(?:(?:\??\.)?({NAME})\s*+(?:\.\s*+{NAME}\s*+){{0,8}})?{TYPE_ARGUMENTS}\("
# These use a function to work out a value, which is not a function itself.
_GIVES_A_VALUE = (
    r"(?<![\w$])"
    + words(
        "map flatMap filter reduce forEach find findIndex some every sort toSorted from replace"
        " replaceAll then catch finally mapValues sortBy groupBy refine superRefine transform"
        " setTimeout setInterval listen"
    )
    + r"\s*+[(<]"
)
_MAX_WRAPPERS = 4
_STEP_COST = 2


class CallSpan(NamedTuple):
    arguments: list[int]  # the offset at which each starts
    last: int  # the last character of the last argument
    after: int


def read_call(brackets: Brackets, parenthesis: int) -> CallSpan:
    text, search = brackets.text, compiled(r"[(){}\[\],;]").search
    separators, position, depth = [parenthesis], parenthesis + 1, 0
    end = len(text) - 1
    while brackets.budget > 0:
        sign = search(text, position)
        brackets.budget -= (sign.end() if sign else end) - position + _STEP_COST
        if not sign:
            break
        position, character = sign.end(), sign[0]
        if character == "{":
            position = max(position, brackets.closer(sign.start()) + 1)
        elif character in "([":
            depth += 1
        elif character == ",":
            if not depth:
                separators.append(sign.start())
        elif depth and character in ")]":
            depth -= 1
        else:
            end = sign.start()
            break
    starts = [skip_space(text, separator + 1) for separator in separators]
    if starts[-1] >= end:  # a trailing comma, or no arguments
        return CallSpan(starts[:-1], brackets.last_before(separators[-1]), end + 1)
    return CallSpan(starts, brackets.last_before(end), end + 1)


def skip_space(text: str, offset: int) -> int:
    space = compiled(r"\s*+").match(text, offset)
    return space.end() if space else offset


def function_at(brackets: Brackets, offset: int, wrappers: int = _MAX_WRAPPERS) -> int | None:
    """Where the function starts that is written here, bare or wrapped as in `a(b).c(() => 1)`."""
    text = brackets.text
    if compiled(FUNCTION).match(text, offset):
        return offset
    if not wrappers or not compiled(NAME).match(text, offset):
        return None
    found, position = None, offset
    while brackets.budget > 0 and (callee := compiled(_CALL).match(text, position)):
        # Without a dot or a bracket first, it is the next statement.
        if position > offset and callee[1] and "." not in text[position : callee.start(1)]:
            break
        call = read_call(brackets, callee.end() - 1)
        position = call.after
        if compiled(_GIVES_A_VALUE).search(text, *callee.span()):
            found = None
            continue
        for argument in call.arguments:
            found = function_at(brackets, argument, wrappers - 1) or found
    return found
