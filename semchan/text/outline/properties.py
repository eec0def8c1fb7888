"""Properties whose accessors hold code, in C#, Kotlin and Swift."""

from semchan.text.outline.brackets import Brackets
from semchan.text.outline.syntax import Braced
from semchan.text.regex_parts import compiled


def property_end(after_name: int, brackets: Brackets, syntax: Braced) -> int | None:
    """The last character of the last accessor, or None if the property only stores a value."""
    text, end = brackets.text, None
    accessor = compiled(syntax.accessor).match(text, after_name)
    while accessor and brackets.budget > 0:
        body = accessor.end()
        end = brackets.closer(body) if text.startswith("{", body) else brackets.expression_end(body)
        if not syntax.next_accessor or end < body:
            break
        accessor = compiled(syntax.next_accessor).match(text, end + 1)
    return end
