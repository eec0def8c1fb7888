"""The comments and strings of each language.

A pattern's last group is the part to blank; without a group, all of the match is. Each starts with
a literal character, which lets the engine skip the text between. Closing delimiters are optional,
so that no long match fails and is tried again.
"""

from semchan.text.outline.patterns import repeat

ESCAPE = r"\\[\s\S]"


def until(closer: str) -> str:
    return rf"([\s\S]*?)(?:{closer}|\Z)"


def one_line(quote: str, guard: str = "") -> str:
    content = repeat(rf"[^{quote}\\\n]++", ESCAPE)
    return f"{quote}{guard}({content}){quote}?"


def multi_line(quote: str) -> str:
    content = repeat(rf"[^{quote}\\]++", ESCAPE)
    return rf"{quote}(?=[^{quote}]*+{quote})({content}){quote}?|{one_line(quote)}"


def triple(quote: str) -> str:
    content = repeat(rf"[^{quote}\\]++", ESCAPE, f"{quote}(?!{quote * 2})")
    return f"{quote * 3}({content})(?:{quote * 3})?"


def interpolated(quote: str, sign: str, stop: str = "") -> str:
    """The content of a string whose `${...}` may hold more strings. `stop` also ends it."""
    plain = rf"[^{quote}\\{sign}{stop}]++"
    content = repeat(plain, ESCAPE, f"[{sign}]")
    code = rf"[^{{}}{quote}]++"
    for _ in range(2):
        inner = quote + content + f"{quote}?"
        block = r"\{" + repeat(code, inner, r"\{[^{}\n]*+\}") + r"\}?"
        hole = rf"[{sign}]\{{" + repeat(code, inner, block) + r"\}?"
        content = repeat(plain, ESCAPE, hole, f"[{sign}]")
    return content


def heredoc(opener: str, tag: str, after: str = r"(?=\n)") -> str:
    start = rf"{opener}['\"]?(?P<tag>{tag})['\"]?(?P<rest>[^\n]{{0,300}}+)(?=\n)"
    return rf"{start}(?P<heredoc>[\s\S]*?(?:\n[ \t]*+(?P=tag){after}|\Z))"


def delimited(prefix: str) -> str:
    """Ruby's %w(...) and Elixir's ~r/.../, with any delimiter."""
    forms = []
    for left, right in ("()", "[]", "{}", "<>"):
        plain = rf"[^\{left}\{right}\\]++"
        inner = f"\\{left}{repeat(plain, ESCAPE)}\\{right}?"
        forms.append(f"\\{left}({repeat(plain, ESCAPE, inner)})\\{right}?")
    forms += [one_line(quote) for quote in ("/", r"\|", "!", '"', "'")]
    return f"{prefix}(?:{'|'.join(forms)})"


def regex_literal(before: str, keywords: str) -> str:
    """A slash starts a pattern only where no value precedes it."""
    places = [f"[{before}]/", f"[{before}] /", r"\s\s/", *(f"{k} /" for k in keywords.split())]
    guard = "|".join(f"(?<={place})" for place in places)
    members = r"\[" + repeat(r"[^\]\\\n]{1,20}+", r"\\.", most=30) + r"\]"
    content = repeat(r"[^/\\\[\n]{1,200}+", r"\\.", members, most=100)
    return rf"/(?:{guard})(?!(?<=\s\s/)[ >])({content})/"


SLASHES = r"//[^\n]*+"
HASH = r"\#[^\n]*+"
DASHES = r"--[^\n]*+"
BLOCK = r"/\*" + repeat(r"[^*]++", r"\*(?!/)") + r"(?:\*/)?"
_IN_COMMENT = (r"[^*/]++", r"\*(?!/)", r"/(?!\*)")
NESTED_BLOCK = r"/\*" + repeat(*_IN_COMMENT, BLOCK) + r"(?:\*/)?"
DOUBLE, SINGLE = one_line('"'), one_line("'")
# A quote that follows a letter is an apostrophe, as in JSX text.
NOT_APOSTROPHE = one_line("'", r"(?:(?<!\w')|(?<=return')|(?<=case')|(?<=from'))")
CHARACTER = r"'([^'\\\n]|\\.[^'\n]{0,9})'"
RAW_TRIPLE = '"""' + until('"{3,}')
_PHP_HTML = r"\?>[\s\S]*?(?:<\?(?:php|=|(?=\s))|\Z)"
_RUBY_STRING = interpolated('"', "#")
_LINE_WITH_HOLES = '"(' + interpolated('"', "$", r"\n") + ')"?'
_SWIFT_HOLE = r"\\\(" + repeat(r"[^()\n]++", r"\([^()\n]*+\)?") + r"\)?"
_SHELL_COMMAND = r"\$\(" + repeat(r"[^()\n]++", r"\([^()\n]*+\)?") + r"\)?"

# fmt: off
LITERALS = {
    "py": [HASH, triple('"'), triple("'"), DOUBLE, SINGLE],
    "js": [
        r"//(?<!http://)(?<!https://)[^\n]*+", BLOCK, DOUBLE, NOT_APOSTROPHE,
        "`(" + interpolated("`", "$") + ")`?", regex_literal(r"(,=:\[!&|?{;", "return =>"),
    ],
    "go": [SLASHES, BLOCK, DOUBLE, CHARACTER, "`([^`]*+)`?"],
    "java": [SLASHES, BLOCK, triple('"'), DOUBLE, CHARACTER],
    "kotlin": [SLASHES, NESTED_BLOCK, RAW_TRIPLE, _LINE_WITH_HOLES, CHARACTER, r"`[^`\n]*+()`"],
    "csharp": [
        SLASHES, BLOCK, r'@\$?"(' + repeat('[^"]++', '""') + ')"?',
        '"(?P<quotes>""++)' + until('"(?P=quotes)'),
        r'\$"(?!"")(' + repeat(r'[^"\\{\n]++', ESCAPE, r"\{\{", r"\{[^{}\n]*+\}?") + ')"?',
        DOUBLE, CHARACTER, r"\#(?:region|endregion|pragma|error|warning)\b[^\n]*+",
    ],
    "rust": [
        SLASHES, NESTED_BLOCK, r'\#(?<=r\#)(?P<hashes>\#{0,20})"' + until(r'"\#(?P=hashes)'),
        r'"(?:(?<=\Wr")|(?<=\Wbr"))([^"]*+)"?', multi_line('"'), CHARACTER,
    ],
    "ruby": [
        HASH, r"=(?<![^\n]=)begin\b[\s\S]*?(?:\n=end|\Z)", r"_(?<=\n_)_END__\n[\s\S]*+",
        heredoc(r"<<(?:[~-]|(?=['\"A-Z]))", r"[A-Za-z_]\w{0,80}+"),
        r"\$['\"`]()", r"\?(?<=[ (]\?)(['\"#`])", f'"(?=[^"]*+")({_RUBY_STRING})"?', DOUBLE,
        multi_line("'"), one_line("`", r"(?<!def `)(?<![:.]`)"),
        delimited(r"%(?<![\w)\]]%)(?<!def %)[qQwWiIrsx]?"),
        regex_literal(r"(,=~\[!&|{;", "when if unless and or match split scan"),
    ],
    "php": [
        r"//" + repeat(r"[^\n?]++", r"\?(?!>)"), r"\#(?!\[)" + repeat(r"[^\n?]++", r"\?(?!>)"),
        BLOCK, multi_line("'"), multi_line('"'), _PHP_HTML,
        heredoc(r"<<<[ \t]*+", r"\w{1,80}+", r"\b"),
    ],
    "c": [
        SLASHES, BLOCK, r'"(?<=R")(?P<tag>[^\s()"\\]{0,16})\(' + until(r'\)(?P=tag)"'), DOUBLE,
        r"'(?<![0-9a-fA-F]')(" + repeat(r"[^'\\\n]", r"\\.", most=10) + ")'",
    ],
    "swift": [
        SLASHES, NESTED_BLOCK, r'\#(?P<hashes>\#{0,20})"""' + until(r'"""\#(?P=hashes)'),
        r'\#"([^\n]*?)(?:"\#|(?=\n)|\Z)', triple('"'),
        '"(' + repeat(r'[^"\\\n]++', _SWIFT_HOLE, ESCAPE) + ')"?',
    ],
    "elixir": [
        HASH, r"\?(?<!\w\?)(\\?\S)", '~[A-Z]++"""' + until('"""'), triple('"'), triple("'"),
        delimited(r"~[a-zA-Z]{1,10}+(?!\"\"\"|''')"), f'"(?=[^"]*+")({_RUBY_STRING})"?', DOUBLE,
        SINGLE,
    ],
    "solidity": [SLASHES, BLOCK, DOUBLE, SINGLE],
    "dart": [SLASHES, NESTED_BLOCK, triple('"'), triple("'"), _LINE_WITH_HOLES, SINGLE],
    "sh": [
        r"\#(?<![^\s;]\#)[^\n]*+", r"\\.()", heredoc(r"<<(?<!<<<)-?[ \t]*+\\?", r"[A-Za-z_]\w*+"),
        r"\$" + SINGLE, "'([^']*+)'", SINGLE,
        '"(?=[^"]*+")(' + repeat(r'[^"\\$]++', ESCAPE, _SHELL_COMMAND, r"\$") + ')"?', DOUBLE,
    ],
    "lua": [
        r"--\[\[[\s\S]*?(?:\]\]|\Z)", DASHES, r"\[(?P<level>={0,9})\[" + until(r"\](?P=level)\]"),
        DOUBLE, SINGLE,
    ],
    "sql": [DASHES, BLOCK, SINGLE],
    "perl": [r"\#(?<!\$\#)[^\n]*+", r"=(?<![^\n]=)[a-z][\s\S]*?(?:\n=cut|\Z)", DOUBLE, SINGLE],
    "generic": [
        r"//(?<!\S//)[^\n]*+", r"/(?<!\S/)" + BLOCK[1:], r"\#(?<!\S\#)(?=[\s\#!])[^\n]*+",
        r"--(?<!\S--) [^\n]*+", triple('"'), DOUBLE, CHARACTER,
    ],
}
# fmt: on
