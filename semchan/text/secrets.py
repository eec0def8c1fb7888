"""Find the values of secrets in a file, so that a report can hide them and an audit list them.

In code, a value is one of the masker's strings, and the name before it says whether it is secret.
Hiding a harmless value costs little, so more is hidden than is listed.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from semchan.text.lines import Span
from semchan.text.literals import syntax_of
from semchan.text.masking import Masker, Region, outside
from semchan.text.regex_parts import compiled
from semchan.text.words import words

_CONFIGURATION = ("yaml", "ini", "json", "xml", "")
# In these, a value needs no quotes.
_SHELLS = ("sh", "docker", "bat", "hash")

_KINDS_OF_KEY = (
    "api|app|access|private|secret|security|signing|encryption|master|licen[sc]e|auth|jwt|client"
)
# A password, or the statement after a secret's name, is read for this many characters at most.
_MOST_CHARS = 400
_STRONG_WORDS = (
    rf"(?:{_KINDS_OF_KEY})[-_. ]?key|secret|passw(?:or)?d|passphrase|pwd|token|credential"
    r"|(?:(?<![a-z])|(?<=db)|(?-i:(?=P)))pass(?![a-z])|authorization|hmac"
)
_WEAK_WORDS = r"salt|(?<![a-z])(?:pw|dsn|auth)(?![a-z])|[-_.]key(?![a-z])|(?-i:(?<=[a-z])Key)"
# Each name, URL or token below has one of these. Finding them is many times quicker than a pattern.
# With each stands how many characters before it the match can start.
_NAME_HINTS = dict.fromkeys(b"secret pass pw token credential salt dsn auth hmac".split(), 0) | {
    b"key": len("encryption_")
}
_TOKEN_HINTS = dict.fromkeys(
    b"bearer basic :// akia glpat- xox eyj identified sshpass".split(), 0
) | {
    b"_live_": len("sk"),
    b"_pat_": len("github"),
    b"-u": 1,
    b"@tcp": _MOST_CHARS,
    b"@unix": _MOST_CHARS,
    **dict.fromkeys(b"ghp_ gho_ ghu_ ghs_ ghr_".split(), 0),
}
MAY_BE_LISTED = (
    rf"(?i)(?:{_KINDS_OF_KEY})[-_. ]?key|secret|pass(?:w|phrase|[^a-z]|$)|pwd|token|credential"
    r"|authorization|hmac|://\S*@|bearer |basic |@tcp|@unix|identified by|(?:^|\s)-u|akia"
    r"|gh[pousr]_|_pat_|glpat-|xox|k_live_|eyj"
)
"""For the engine in `matching`: a file without a match has no secret that an audit lists."""
# After these words a name is still that of the secret itself, unlike token_url or password_field.
_SUFFIX = r"base|value|string|bytes|hash|b64|hex|prod(?:uction)?|dev|test|staging|live|default|\d++"
_NAME = (
    rf"(?i)(?:(?P<strong>{_STRONG_WORDS})|{_WEAK_WORDS})(?:[-_]?(?:{_SUFFIX}))?"
    r"(?:(?![\w-])|(?=(?P<other>s?(?:[-_]|(?-i:[A-Z]))|s\b)))"
)
# What may stand between a name and its value: a type, an operator, and calls around the value.
_TYPE = (
    r"(?<![\"'`])(?:[?!]?:(?:[\w \t&'*<>.?|:]|\[[^\n]{0,50}\]){0,40}?"
    r"|[ \t]++(?:(?:As )?[\w\[\]*.]++|\{[\w; ]*+\})|\[[^\]\n]{0,30}+\])"
    r"[ \t]*+(?==)"
)
_OPERATOR = r"(?P<compares>[=!]==?+)|[:?+|]{0,2}=>?|\?[:?]|:|\|\||or\b|<-|(?P<comma>,)"
_CALL = r"(?:new\s++|&)?+(?P<callee>(?:\[\])?+[\w.:<>!$-]{0,80}+)(?P<bracket>[(\[{])\s*+"
_GAP = (
    rf"(?P<closers>\\?[\"'`]?[\])]{{0,3}}+)"
    rf"(?:(?:{_TYPE})?\s*+(?P<operator>{_OPERATOR})[\s\\]*+|(?<![\"'`])[ \t]*+)"
    rf"(?:&|{_CALL}){{0,3}}(?:u8|[a-zA-Z]{{1,2}}|<\w++>|String\.raw|default=)?[@$]?"
)
_QUOTED = _GAP + r"\\?(?P<quote>[\"'`])(?P<value>[^\n]{1,400}?)\\?(?P=quote)"
_UNQUOTED = (
    r"(?P<operator>=|:-|[ \t]*+[:?]?=[ \t]*+|:?[ \t]++)(?P<value>[^\s\"'`\\;&,<>()]{1,400}+)"
)
_BEFORE_A_BARE_VALUE = r"(?:(?<!\S)--[\w-]*|^[ \t]*(?:ENV|ARG)[ \t]+\w*)$"
_OPENS_A_NAME = r"(?P<call>\(\s*+)?[\"'`][\w.:-]*+\Z"
_JOINED = r"[\"'`]{1,3}\s*+[+.\\]?\s*+[a-zA-Z]{0,2}"
# These calls only change a value's type. Any other may look a value up by its name.
_CONVERSION = (
    r"(?i)(?:\[\]byte|\w*str(?:ing)?|some"
    r"|[\w.:]*(?:bytes|from|of|(?-i:new)|[de][en]code|fromhex))!?"
)
_TOKENS = (
    r"(?i:://[^\s/:@\"']{0,200}+:(?!\d++/)([^\s\"']{1,400})@|://([\w-]{16,}+)@)"
    r"|\b(?i:Bearer|Basic) (?=[\w.~+/-]*(?:\d|=(?![\w\"'\\])))([\w.~+/=-]{6,}+)"
    r"|:([^\s\"':@]{1,400}+)@(?:tcp|unix)\(|(?i:identified by) '([^'\n]++)"
    r"|(?:\s-u ?[\w.-]++:|sshpass -p ?)([^\s\"']++)"
    r"|\b(?:AKIA|gh[pousr]_|github_pat_|glpat-|xox[abpr]-|[sr]k_live_|eyJ)([\w.-]{16,}+)"
)
_STATEMENT = r"(?:[^\n]*[(\[{,=|?:][ \t]*+\n){0,3}[^\n]*+"
_WORD = r"[^\s\"'`\\;&,<>()=:{}\[\]]{6,}+"
_MIXED = r"[0-9][A-Za-z]{1,8}+[0-9]"
_PRIVATE_KEY = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]*+-----((?:[^-]++|-(?!-)){1,200}+)"
_PLACEHOLDER = (
    r"(?i)true|false|yes|no|on|off|none|null|nil|read|write|[01*|>]|\W*+|bearer ?|basic ?|token ?"
    r"|\$?\{\{[^{}]*\}\}|[$#%]?\{\w*\}|[$:@](?:[A-Z_\d]+|[a-zA-Z_]+)|%\(?\w+\)?[s%]?|<[^<>]*>"
    r"|required|optional|nullable|string|\w+:\".*"
)
_RULES = r"[a-z_]+(?::[^|]*)?(?:\|[a-z_]+(?::[^|]*)?)+"
_FORMAT = r"%[sv]|\{\w*\}"
_NOT_A_SECRET = r"(?:https?:|\.{0,2})/.*|[\^~]?\d+(?:\.\d+)+|[A-Z][a-z]+|[a-z]+(?:\.[a-zA-Z_-]+)+"
_ALGORITHM = r"(?i)(?:sha|base|utf|aes|md|[ehrp]s|oauth|argon|pbkdf|latin|v)-?\d[\w-]*"
_URL_PATH = r"/?(?:[a-z_-]{1,20}+\d{0,2}+/){2,}[a-z_-]*"

_NAME_IN_CONFIGURATION = rf"(?i){_STRONG_WORDS}|{_WEAK_WORDS}|pass(?![a-z])|webhook"
_RANDOM = r"(?<![\w+])(?=[\w+]*\d)(?=[\w+]*[A-Za-z])[A-Za-z0-9+]{20,}[\w+/-]*=*"
# A value follows a separator. Unless it is quoted, it runs to the end of the line or of the tag.
_VALUE = r"""[:=>]\s*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|([^\s<{\[>](?:\s*+(?!</)\S)*))"""
_VALUE_ATTRIBUTE = r"""\bvalue["']?\s*[:=]\s*["']([^"']*)"""
_AFTER_A_SPACE = r"\S*+\s++(\S(?:.*\S)?)"
_OPENS_A_BLOCK = r"[:=]\s*+(?:[|>][-+\d]*|\[|\"{3}|'{3})\s*$"


class SecretValue(NamedTuple):
    start: int
    end: int
    listed_at: int | None = None
    """Where the secret's name starts, if it is in live code and likely to be real; else None."""


def find_secrets(text: str, language: str, masker: Masker) -> list[SecretValue]:
    """Find the values of secrets in a text, in order. They may overlap."""
    found = [SecretValue(*key.span(1)) for key in compiled(_PRIVATE_KEY).finditer(text)]
    if syntax_of(language) in _CONFIGURATION:
        found += (SecretValue(*span) for span in _in_configuration(text))
    else:
        found += _CodeReader(text, syntax_of(language) in _SHELLS, masker).secrets()
    return sorted(found, key=lambda each: each[:2])


def hidden(text: str, secrets: list[SecretValue]) -> str:
    """The text with asterisks for these values. Lines and columns stay where they were."""
    parts: list[str] = []
    position = 0
    for start, end, _ in secrets:
        if (start := max(start, position)) < end:
            parts += text[position:start], re.sub("[^\n]", "*", text[start:end])
            position = end
    return "".join([*parts, text[position:]])


def _starts(text: str, hints: Mapping[bytes, int]) -> Iterator[int]:
    """The offsets at one of the hints or shortly before it, in order."""
    # A byte marks each one. In a file full of hints, a set would take sixty times the memory.
    folded, marks = text.encode("ascii", "replace").lower(), bytearray(len(text))
    for hint, before in hints.items():
        at = folded.find(hint)
        while at >= 0:
            first = max(0, at - before)
            marks[first : at + 1] = b"x" * (at + 1 - first)
            at = folded.find(hint, at + 1)
    return map(re.Match.start, re.finditer(b"x", marks))


def _names_in(text: str) -> Iterator[re.Match[str]]:
    match, end = compiled(_NAME).match, 0
    for start in _starts(text, _NAME_HINTS):
        if start >= end and (name := match(text, start)):
            end = name.end()
            yield name


def _tokens_in(text: str) -> Iterator[re.Match[str]]:
    """Find the tokens, also inside each other: a stray quote can make a match run on."""
    match, ends = compiled(_TOKENS).match, dict[str, int]()
    for start in _starts(text, _TOKEN_HINTS):
        # A long word is not read again for each repeat of its own start.
        if start >= ends.get(kind := text[start : start + 3], 0) and (token := match(text, start)):
            ends[kind] = 0 if " " in token[token.lastindex or 0] else token.end()
            yield token


class _CodeReader:
    def __init__(self, text: str, has_bare_values: bool, masker: Masker) -> None:
        self._text = text
        self._has_bare_values = has_bare_values
        self._masker = masker
        self._strings = [each for each in masker.regions if each.kind == "string"]
        self._read_to = self._valued_to = 0
        """How far earlier names have been followed, so that a run of names costs no more."""
        self._starts = [each.start for each in self._strings]

    def secrets(self) -> Iterator[SecretValue]:
        for token in _tokens_in(self._text):
            start, end = token.span(token.lastindex or 0)
            if not compiled(_PLACEHOLDER).fullmatch(self._text, start, end):
                yield from self._fixed_parts(start, end, token.start())
        for name in _names_in(self._text):
            kind = self._masker.kind_at(name.start())
            if kind != "comment":
                yield from self._next_string(name)
            if kind != "code" or self._has_bare_values:
                yield from self._in_text(name, with_quotes=kind != "code")
            if kind != "comment":
                yield from self._random_nearby(name)
        yield from self._jumbled_text()

    def _random_nearby(self, name: re.Match[str]) -> Iterator[SecretValue]:
        """Whatever looks random in the strings of a name's statement, such as a default."""
        text = self._masker.uncommented
        first = max(name.start() - 40, text.rfind("\n", max(0, name.start() - 40), name.start()), 0)
        start = first if "==" in text[first : name.start()] else name.end()
        rest = compiled(_STATEMENT).match(text, name.end(), name.end() + _MOST_CHARS)
        for word in compiled(_WORD).finditer(
            text, max(start, self._read_to), rest.end() if rest else 0
        ):
            value, self._read_to = word[0], word.start()
            is_jumbled = _is_random(value) and _is_jumbled(value)
            if (
                (is_jumbled or (_is_random(value) and not set(value) & set("/.%$")))
                and _may_be_secret(value, "", is_direct=False)
                and self._masker.kind_at(word.start()) in ("string", "markup")
            ):
                is_listed = is_jumbled and name["strong"] and not name["other"] and len(value) > 7
                yield from self._fixed_parts(*word.span(), name.start() if is_listed else None)

    def _jumbled_text(self) -> Iterator[SecretValue]:
        """Words outside code that only a generator would write, whatever their name."""
        end = 0
        for mixed in compiled(_MIXED).finditer(self._text):
            if mixed.start() >= end:
                before = self._text[max(end, mixed.start() - 100) : mixed.start()]
                start = mixed.start() - len(re.split("[^A-Za-z0-9]", before)[-1])
                word = compiled("[A-Za-z0-9]++").match(self._text, start)
                value, end = (word[0], word.end()) if word else ("", end)
                is_mixed = value not in (value.lower(), value.upper())
                if (
                    len(value) >= 10
                    and is_mixed
                    and _is_jumbled(value)
                    and self._masker.kind_at(start) != "code"
                ):
                    yield SecretValue(start, end)

    def _next_string(self, name: re.Match[str]) -> Iterator[SecretValue]:
        """The string that is given to a name, with those that are joined to it."""
        position = bisect_right(self._starts, name.end())
        if (
            position == len(self._strings)
            or (string := self._strings[position]).opener > name.end() + 200
        ):
            return
        gap = compiled(_GAP).fullmatch(
            self._masker.uncommented, name.end(), max(name.end(), string.opener)
        )
        if not gap or self._masker.kind_at(string.opener) == "comment":
            return
        # A name in quotes is all of its string, as a key is; a route's path only ends in one.
        before = self._text[max(0, name.start() - 80) : name.start()]
        quoted = compiled(_OPENS_A_NAME).search(before)
        if gap["closers"].startswith(tuple("\"'`")) and not quoted:
            return
        parts = self._content(string)
        value = "".join(self._text[start:end] for start, end in parts).strip()
        is_direct = _is_direct(self._whole(name), name, gap)
        if self._masker.interpolations(string) or compiled(_FORMAT).search(value):
            is_direct = False
        if gap["comma"] and not (quoted and (quoted["call"] or "--" in quoted[0])):
            is_direct = False
        if not _may_be_secret(value, self._whole(name), is_direct):
            return
        is_listed = name["strong"] and _is_likely_real(value, self._whole(name), is_direct)
        for start, end in parts:
            yield SecretValue(start, end, name.start() if is_listed else None)
        for following in range(position + 1, len(self._strings)):
            end, string = string.end, self._strings[following]
            if not compiled(_JOINED).fullmatch(self._masker.uncommented, end, string.opener):
                break
            yield from (SecretValue(*span) for span in self._content(string))

    def _content(self, string: Region) -> list[Span]:
        """The spans of a string's own text, without interpolations or a heredoc's closing line."""
        end = string.end
        if self._text.startswith("<<", string.opener):
            end = self._text.rfind("\n", string.start, end)
        return outside(self._masker.interpolations(string), string.start, end)

    def _in_text(self, name: re.Match[str], with_quotes: bool) -> Iterator[SecretValue]:
        """A value beside its name within a string, a comment, markup or a shell's line."""
        text, whole = self._text, self._whole(name)
        position = bisect_right(self._starts, name.start()) - 1
        is_in_string = position >= 0 and name.start() < self._strings[position].end
        end = self._strings[position].end if is_in_string else len(text)
        if found := compiled(_QUOTED).match(text, name.end(), end) if with_quotes else None:
            is_direct = _is_direct(whole, name, found)
        elif found := compiled(_UNQUOTED).match(text, name.end(), end):
            before = text[max(0, name.start() - 80) : name.start()].rpartition("\n")[2]
            is_direct = found["operator"] in ("=", ":-", ":=") or bool(
                compiled(_BEFORE_A_BARE_VALUE).search(before)
                or (self._has_bare_values and "=" in found["operator"])
            )
            if found["value"][0] in "$%{#?:@-*" or not (is_direct or found["operator"].strip()):
                return
        if (
            found
            and found.end() > self._valued_to
            and _may_be_secret(found["value"], whole, is_direct)
        ):
            self._valued_to = found.end()
            is_listed = name["strong"] and is_direct and _is_random(found["value"])
            yield from self._fixed_parts(*found.span("value"), name.start() if is_listed else None)

    def _fixed_parts(self, start: int, end: int, listed_at: int | None) -> Iterator[SecretValue]:
        """The parts of a secret's value that are fixed text, and not interpolated code."""
        position = bisect_right(self._starts, start) - 1
        holes = self._masker.interpolations(self._strings[position]) if position >= 0 else []
        near = holes[max(0, bisect_left(holes, (start,)) - 1) : bisect_left(holes, (end,))]
        inside = [(max(first, start), min(last, end)) for first, last in near if last > start]
        is_live = not inside and self._masker.kind_at(start) != "comment"
        if inside and self._text[start - 2 : start] in (
            ":-",
            ":=",
        ):  # a shell's default, in its ${...}
            inside, end = [], end - self._text.endswith("}", start, end)
        for span in outside(inside, start, end):
            yield SecretValue(*span, listed_at if is_live else None)

    def _whole(self, name: re.Match[str]) -> str:
        """The identifier or flag that ends in this secret word."""
        before = self._text[max(0, name.start() - 60) : name.start()]
        return re.split(r"[^\w-]", before)[-1] + name[0]


def _is_direct(whole: str, name: re.Match[str], gap: re.Match[str]) -> bool:
    """Whether the string after this gap is the name's own value, whatever it looks like."""
    if name["other"] or gap["compares"] or gap["bracket"] in ("[", "{"):
        return False
    if gap["comma"]:  # as in getenv("SECRET", "default"), or ["--password", "value"]
        is_setting = whole.isupper() or whole.startswith("--")
        return is_setting and gap["closers"] in ("'", '"') and not gap["bracket"]
    if gap["bracket"] and not gap["operator"] and not gap["callee"]:  # the name is the callee
        return words(whole)[0] in ("set", "with", "password", "client", "hmac")
    return not gap["callee"] or bool(compiled(_CONVERSION).fullmatch(gap["callee"]))


def _may_be_secret(value: str, name: str, is_direct: bool) -> bool:
    if len(value) < 4 or any(
        compiled(each).fullmatch(value) for each in (_PLACEHOLDER, _RULES, _ALGORITHM, _URL_PATH)
    ):
        return False
    if _is_random(value):
        return is_direct or _is_jumbled(value) or not compiled(_NAME).search(value)
    own, its = words(value), words(name)
    # As in `token = "access_token"`. A password that is "password" is real, though.
    is_a_name = set(own) <= set(its) or (
        own[-1:] == its[-1:] and compiled(r"\w+(?:\.[\w.-]+)?").fullmatch(value)
    )
    is_a_name = is_a_name and value not in ("password", "secret")
    is_a_message = value[0].isupper() and " " in value and (value[-1] in ".?!:" or its[-1] in own)
    return is_direct and not (is_a_name or is_a_message)


def _is_random(value: str) -> bool:
    """Whether it mixes letters and digits in one word, as a name or a sentence seldom does."""
    return len(value) > 5 and bool(compiled(r"(?=.*[A-Za-z])(?=.*\d)\S+").fullmatch(value))


def _is_jumbled(value: str) -> bool:
    """Whether its words, split at capitals and digits, are too short to be words."""
    return len(words(value[:100])) * 3 > len(value[:100])


def _is_likely_real(value: str, name: str, is_direct: bool) -> bool:
    """Whether a value that may be secret is no address, version, label or sentence."""
    if len(value) < 6 or not value.isascii() or compiled(_NOT_A_SECRET).fullmatch(value):
        return False
    if not is_direct:
        return _is_random(value) and len(value) >= 16
    if " " not in value or value.startswith(("Bearer ", "Basic ", "Token ")):
        return True
    last = words(name)[-1]
    return (
        last in ("password", "passphrase", "secret")
        and last not in value
        and not value[0].isupper()
    )


def _in_configuration(text: str) -> Iterator[Span]:
    """The spans of possible secrets in a configuration file.

    Formats vary, so all values after the name of a secret count, and all random text.
    """
    yield from (each.span() for each in compiled(_RANDOM).finditer(text))
    yield from (each.span(each.lastindex or 0) for each in compiled(_TOKENS).finditer(text))
    offset, follows_a_name, block_indent = 0, False, None
    for line in text.split("\n"):
        indent = len(line) - len(line.lstrip())
        name = compiled(_NAME_IN_CONFIGURATION).search(line)
        spans: list[Span] = []
        if block_indent is not None and (indent > block_indent or not line.strip()):
            spans = [(indent, len(line))]
        else:
            block_indent = indent if name and compiled(_OPENS_A_BLOCK).search(line) else None
            # In YAML and XML, a secret's value is often on the line after its name.
            if follows_a_name and compiled(r"\W*value\b").match(line):
                spans = _values(line, 0)
            elif name:
                spans = _values(line, name.end())
        yield from ((offset + start, offset + end) for start, end in spans)
        offset, follows_a_name = offset + len(line) + 1, bool(name)


def _values(line: str, start: int) -> list[Span]:
    values = [each.span(each.lastindex or 0) for each in compiled(_VALUE).finditer(line, start)]
    if not values and (spaced := compiled(_AFTER_A_SPACE).match(line, start)):
        values = [spaced.span(1)]
    values += (each.span(1) for each in compiled(_VALUE_ATTRIBUTE).finditer(line, 0, start))
    return [
        span
        for span in values
        if not compiled(_PLACEHOLDER).fullmatch(line[slice(*span)].rstrip(","))
    ]
