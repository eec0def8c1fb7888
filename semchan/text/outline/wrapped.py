"""JavaScript functions that are exported without a name, or named through a wrapping call."""

import re

from semchan.text.outline.brackets import Brackets
from semchan.text.outline.calls import FUNCTION, function_at, skip_space
from semchan.text.outline.nesting import Span
from semchan.text.regex_parts import NAME, compiled

_TO_CALL = rf"\s*+(?:(?::[^=\n]{{1,200}}+)?=|:)\s*+(?={NAME}\s*+[(.<])"
_REQUEST = r"\([\s{]{0,40}+_?(?:req|request|ctx)\b(?!\.)"
_TAKES_A_REQUEST = rf"(?:async\b\s*+)?(?:function\b[\w\s]*+)?(?:{_REQUEST}|(?:req|ctx)\b)"
_REACH = 300
# A store derives its state through these, inside the function that sets it up.
_DERIVES = (
    r"(?:\w++\.)?(?:\$?computed(?:Async|Eager)?|asyncComputed|\$?derived(?:\.by)?|createMemo)"
    r"\s*+[(<]"
)


def may_have_local_handlers(masked: str) -> bool:
    """Whether the text mentions a request or derived state."""
    derives = any(word in masked for word in ("omputed", "derived", "createMemo"))
    return derives or bool(compiled(_REQUEST).search(masked))


def wrapped(match: re.Match[str], role: str, is_top: bool, brackets: Brackets) -> Span | None:
    """The span of a function that is named through a wrapping call or an export, or None.

    `is_top` says that the name is declared at the top level or directly inside a type.
    """
    text = brackets.text
    at, after = match.span(match.lastindex or 0)
    call = compiled(_TO_CALL).match(text, after)
    if call and compiled(_DERIVES).match(text, call.end()):
        end = brackets.expression_end(call.end())
        return match.end(1), at, max(at, end), "handler", text[at:after].rpartition(".")[2]
    # Elsewhere most calls give ordinary results, so the function must look like a handler.
    is_sure = is_top or role == "export"
    is_local = role == "variable" and not is_sure
    if is_local and not compiled(_REQUEST).search(text, after, after + _REACH):
        return None
    name = text[at:after]
    if role == "export":
        value = skip_space(text, match.end())
    elif call:
        value, name = call.end(), name.rpartition(".")[2]
    else:
        return None
    end = brackets.expression_end(value)
    brackets.budget -= (end - value) // 32
    if text.find("=>", value, end) < 0 and text.find("function", value, end) < 0:
        return None
    if not name or not (function := function_at(brackets, value)):
        return None
    is_async_entry = not is_local and text.startswith("async", function)
    if not (is_sure or is_async_entry or compiled(_TAKES_A_REQUEST).match(text, function)):
        return None
    if text[end] not in "};" and compiled(FUNCTION).match(text, value):
        brace = skip_space(text, end + 1)  # It may be on a line of its own.
        end = brackets.closer(brace) if text.startswith("{", brace) else end
    return match.end(1), at, max(at, end), "handler", name
