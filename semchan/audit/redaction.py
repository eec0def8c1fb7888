"""Hide the values of secrets in the lines that a report copies. Columns stay where they were."""

import re
from collections.abc import Iterator, Sequence

from semchan.matching.hits import Hit
from semchan.text.lines import Span
from semchan.text.words import words

_SECRET_WORDS = (
    r"secret|passw(?:or)?d|passphrase|pwd|token|credential|salt"
    r"|(?:api|app|access|private|secret|signing|encryption|master|license|auth)[-_. ]?key"
    r"|(?:pass|(?<![a-z])(?:pw|dsn))(?![a-z])|[-_.]key(?![a-z])"
)
# Each of those words has one of these, and so has a URL with a password.
_HINTS = ("secret", "pass", "pw", "token", "credential", "salt", "key", "dsn", "://")
_SECRET_NAME = re.compile(rf"(?i){_SECRET_WORDS}|authorization|webhook|(?<![a-z])auth(?![a-z])")
_URL_PASSWORD = re.compile(r"://[^\s/:@\"']*:([^\s\"']+)@|://([\w-]{16,})@")
_RANDOM = re.compile(r"(?<![\w+])(?=[\w+]*\d)(?=[\w+]*[A-Za-z])[A-Za-z0-9+]{20,}[\w+/-]*=*")
# A value follows a separator. Unless it is quoted, it runs to the end of the line or of the tag.
_VALUE = re.compile(r"""[:=>]\s*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|([^\s<{\[>].*?)(?=\s*(?:</|$)))""")
_VALUE_ATTRIBUTE = re.compile(r"""\bvalue["']?\s*[:=]\s*["']([^"']*)""")
_AFTER_A_SPACE = re.compile(r"\S*\s+(\S.*?)\s*$")
_HARMLESS = re.compile(
    r"(?i)true|false|yes|no|on|off|none|null|read|write|[01*|>]"
    r"|\$\{\{[^{}]*\}\}|\$\{\w+\}|\$\w+|\{\{[^{}]*\}\}"
)
# In code: a string that is given to a name such as SECRET_KEY, or is that name's default.
_LITERAL = re.compile(
    rf"""(?i)(?P<name>(?:{_SECRET_WORDS})(?:_?base)?)(?:["'\]]*\s*(?:=>|:?=|:)"""
    r"""|(?-i:(?<=[A-Z]))["']\s*,|["'\])]*\s+(?:or|\|\||\?\?))\s*[br]?"""
    r"""(?P<quote>["'])(?P<value>(?:(?!(?P=quote))[^\s|{]){4,})(?P=quote)"""
)
_SHELL_ASSIGNMENT = re.compile(rf"(?i)\w*(?:{_SECRET_WORDS})=([^\s\"'$`(][^\s;]*)")
_SHELL_TYPES = ("sh", "docker", "make", "bat")


def _in_configuration(line: str, is_secret: bool) -> Iterator[Span]:
    """Formats vary, so all values after the name of a secret are hidden."""
    yield from (each.span() for each in _RANDOM.finditer(line))
    name = _SECRET_NAME.search(line)
    if not (name or is_secret):
        return
    start = name.end() if name and not is_secret else 0
    yield from (each.span(1) for each in _VALUE_ATTRIBUTE.finditer(line, 0, start))
    values = [each.span(each.lastindex or 0) for each in _VALUE.finditer(line, start)]
    if not values and (spaced := _AFTER_A_SPACE.match(line, name.end() if name else 0)):
        values = [spaced.span(1)]
    yield from (span for span in values if not _HARMLESS.fullmatch(line[slice(*span)].rstrip(",")))


def _in_code(line: str, type_name: str) -> Iterator[Span]:
    for each in _LITERAL.finditer(line):
        value = each["value"]
        # As in `token = "access_token"`, or in `secret = "$NAME"`.
        is_a_name = not re.search(r"\d", value) and words(value)[-1:] == words(each["name"])[-1:]
        if not is_a_name and not _HARMLESS.fullmatch(value):
            yield each.span("value")
    if type_name in _SHELL_TYPES:
        yield from (each.span(1) for each in _SHELL_ASSIGNMENT.finditer(line))


def _may_hold_a_secret(code: str) -> bool:
    """Many times quicker than the patterns, and most code fails it."""
    return any(map(code.casefold().__contains__, _HINTS))


def redacted_line(line: str, type_name: str, is_configuration: bool, is_secret: bool) -> str:
    """`is_secret` says that the line is known to hold one, whatever its name."""
    if not (is_configuration or _may_hold_a_secret(line)):
        return line
    spans = [each.span(each.lastindex or 0) for each in _URL_PASSWORD.finditer(line)]
    spans = [span for span in spans if not set(line[slice(*span)]) & set("{$%") or is_configuration]
    spans += _in_configuration(line, is_secret) if is_configuration else _in_code(line, type_name)
    characters = list(line) if spans else []
    for start, end in spans:
        characters[start:end] = "*" * (end - start)
    return "".join(characters) or line


def redacted(hit: Hit, type_name: str, is_configuration: bool, is_secret: bool) -> Hit:
    def clean(lines: Sequence[str]) -> list[str]:
        if not (is_configuration or _may_hold_a_secret("\n".join(lines))):
            return list(lines)
        # In YAML and XML, a secret's value is often on the line after its name.
        named = [False, *(is_configuration and bool(_SECRET_NAME.search(each)) for each in lines)]
        return [
            redacted_line(
                line,
                type_name,
                is_configuration,
                is_secret or (follows and bool(re.match(r"\W*value\b", line))),
            )
            for line, follows in zip(lines, named, strict=False)
        ]

    matches = [match._replace(text=clean([match.text])[0]) for match in hit.matches]
    if matches and hit.offset is not None:  # the name may lie outside the piece that is shown
        piece = matches[0].text[hit.offset : hit.offset + len(hit.lines[0])]
        return hit._replace(lines=[piece], matches=matches)
    return hit._replace(lines=clean(hit.lines), matches=matches)
