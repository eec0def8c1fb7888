"""The comments and strings of each language, and the code that those can hold.

A pattern with a group is a string, and its last group is the content. One without is a comment.
Each starts with a literal character, which lets the engine skip the text between. Closing
delimiters are mostly optional, so that no long match fails and is tried again.
"""

from semchan.text.regex_parts import BRACES, PARENS, repeat

ESCAPE = r"\\[\s\S]"


def until(closer: str) -> str:
    return rf"([\s\S]*?)(?:{closer}|\Z)"


def closed(opener: str, closer: str) -> str:
    """A pattern for a comment that must be closed, because its opener also occurs in plain text."""
    return opener + repeat(rf"(?!{opener}|{closer})[\s\S]") + closer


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
    """A pattern for the content of a string whose `${...}` may hold more strings.

    `stop` also ends it.
    """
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
    """A pattern for literals such as Ruby's %w(...) and Elixir's ~r/.../, with any delimiter."""
    forms = []
    for left, right in ("()", "[]", "{}", "<>"):
        plain = rf"[^\{left}\{right}\\]++"
        inner = f"\\{left}{repeat(plain, ESCAPE)}\\{right}?"
        forms.append(f"\\{left}({repeat(plain, ESCAPE, inner)})\\{right}?")
    forms += [one_line(quote) for quote in ("/", r"\|", "!", '"', "'")]
    return f"{prefix}(?:{'|'.join(forms)})"


def regex_literal(before: str, keywords: str) -> str:
    """A pattern for a /regex/ literal. A slash starts one only where no value precedes it."""
    places = [f"[{before}]/", f"[{before}] /", r"\s\s/", *(f"{k} /" for k in keywords.split())]
    guard = "|".join(f"(?<={place})" for place in places)
    members = r"\[" + repeat(r"[^\]\\\n]{1,20}+", r"\\.", most=30) + r"\]"
    content = repeat(r"[^/\\\[\n]{1,200}+", r"\\.", members, most=100)
    return rf"/(?:{guard})(?!(?<=[\s)]\s/)[ >=])({content})/"


SLASHES = r"//[^\n]*+"
HASH = r"\#[^\n]*+"
DASHES = r"--[^\n]*+"
BLOCK = r"/\*" + repeat(r"[^*]++", r"\*(?!/)") + r"(?:\*/)?"
_IN_COMMENT = (r"[^*/]++", r"\*(?!/)", r"/(?!\*)")
_TWO_DEEP = r"/\*" + repeat(*_IN_COMMENT, BLOCK) + r"(?:\*/)?"
NESTED_BLOCK = r"/\*" + repeat(*_IN_COMMENT, _TWO_DEEP) + r"(?:\*/)?"
# For languages whose text, patterns or commands may have image/* or \/* outside any string.
WARY_BLOCK = r"/\*(?:(?<![\w\\/\[\"']/\*)|(?=[^\n]{0,200}?\*/))" + BLOCK[3:]
DOUBLE, SINGLE = one_line('"'), one_line("'")
# A quote that follows a letter is an apostrophe, as in JSX text.
NOT_APOSTROPHE = one_line("'", r"(?:(?<!\w')|(?<=return')|(?<=case')|(?<=from'))")
CHARACTER = r"'([^'\\\n]|\\.[^'\n]{0,9})'"
RAW_TRIPLE = '"""' + until('"{3,}')
PHP_OPENER = r"<\?(?:php|=|(?=\s))"
_PHP_HTML = rf"\?>[\s\S]*?(?:{PHP_OPENER}|\Z)(?P<markup>)"
_RUBY_STRING = interpolated('"', "#")
_LINE_WITH_HOLES = '"(' + interpolated('"', "$", r"\n") + ')"?'
_SWIFT_HOLE = r"\\\(" + repeat(r"[^()\n]++", r"\([^()\n]*+\)?") + r"\)?"
_SHELL_COMMAND = r"\$\(" + repeat(r"[^()\n]++", r"\([^()\n]*+\)?") + r"\)?"
_SPACED_HASH = r"\#(?<!\S\#)[^\n]*+"
_SPACED_SLASHES = r"//(?<!\S//)[^\n]*+"
_SPACED_BLOCK = closed(r"/(?<!\S/)\*", r"\*/")
_STARRED = closed(r"\(\*(?!\))", r"\*\)")
HTML_COMMENT = closed("<!--", "-->")
# That of JSP, ASP.NET and EEx, which may hold whole tags.
SERVER_COMMENT = closed("<%!?--", "--%>")
# A script's line may have "issue #${{ id }}", and a value may be #fff.
_HASH_AFTER_A_VALUE = r"\#(?<=\s\#)(?: [^\n]*+|(?<![=:] \#)[^\n$\#]*+(?![^\n]))"
# These match a string and blank none of it, so that a # in it starts no comment.
_QUOTED = [r'"[^"\n]*+"()', r"'(?<!\w')[^'\n]*+'()"]


def whole_line(opener: str) -> str:
    return rf"(?<![^\n])[ \t]*+(?:{opener})[^\n]*+"


# fmt: off
LITERALS = {
    "py": [HASH, triple('"'), triple("'"), DOUBLE, SINGLE],
    "js": [
        r"//(?<!http://)(?<!https://)(?<!\\//)[^\n]*+", WARY_BLOCK, DOUBLE, NOT_APOSTROPHE,
        r">(?<![ =-]>)[^<>{}\n;()\"'`/]{0,200}+//[^<>{}\n]*+(?=[^\n]{0,300}</)()",  # JSX text
        "`(" + interpolated("`", "$") + ")`?", regex_literal(r"(,=:\[!&|?{;+", r"return => \)"),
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
        HASH,
        r"=(?<![^\n]=)begin\b[\s\S]*?(?:\n=end|\Z)", r"_(?<=\n_)_END__\n[\s\S]*+",
        heredoc(r"<<(?:[~-]|(?=['\"A-Z]))", r"[A-Za-z_]\w{0,80}+"),
        r"\$['\"`]()", r"\?(?<=[ (]\?)(['\"#`])", f'"(?=[^"]*+")({_RUBY_STRING})"?', DOUBLE,
        multi_line("'"), one_line("`", r"(?<!def `)(?<![:.]`)"),
        delimited(r"%(?<![\w)\]]%)(?<!def %)[qQwWiIrsx]?"),
        regex_literal(r"(,=~\[!&|{;", "when if unless and or match split scan sub"),
    ],
    "php": [
        r"//" + repeat(r"[^\n?]++", r"\?(?!>)"), r"\#(?!\[)" + repeat(r"[^\n?]++", r"\?(?!>)"),
        WARY_BLOCK, multi_line("'"), multi_line('"'), one_line("`"), _PHP_HTML,
        heredoc(r"<<<[ \t]*+", r"\w{1,80}+", r"\b"),
    ],
    "c": [
        "//" + repeat(r"[^\n\\]++", r"\\\n?"), WARY_BLOCK,
        r'"(?<=R")(?P<tag>[^\s()"\\]{0,16})\(' + until(r'\)(?P=tag)"'), DOUBLE,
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
    "dart": [r"\\.()", SLASHES, NESTED_BLOCK, triple('"'), triple("'"), _LINE_WITH_HOLES,
             SINGLE],
    "sh": [
        r"\#(?<![^\s;]\#)[^\n]*+", r"\\.()", heredoc(r"<<(?<!<<<)-?[ \t]*+\\?", r"[A-Za-z_]\w*+"),
        r"\$" + SINGLE, "'([^']*+)'", SINGLE,
        '"(?=[^"]*+")(' + repeat(r'[^"\\$]++', ESCAPE, _SHELL_COMMAND, r"\$") + ')"?', DOUBLE,
    ],
    "lua": [
        *(rf"--\[{'=' * n}\[[\s\S]*?(?:\]{'=' * n}\]|\Z)" for n in range(4)), DASHES,
        r"\[(?P<level>={0,9})\[" + until(r"\](?P=level)\]"),
        DOUBLE, SINGLE,
    ],
    "sql": [DASHES, BLOCK, SINGLE],
    "perl": [
        r"\#(?<![^\s;{}]\#)[^\n]*+", DOUBLE, r"'(?<![/\\]')" + SINGLE[1:],
        r"=(?<![^\n]=)(?:pod|head\d|over|item|begin|for|encoding)\b[\s\S]*?(?:\n=cut|\Z)",
    ],
    "generic": [
        r"//(?<!\S//)[^\n]*+", r"/(?<!\S/)" + BLOCK[1:], r"\#(?<!\S\#)(?=[\s\#!])[^\n]*+",
        r"--(?<!\S--) [^\n]*+", triple('"'), DOUBLE, CHARACTER,
    ],
    "hash": [r"\#(?<![$\\{/^]\#)[^\n]*+", triple('"'), DOUBLE],
    "docker": [whole_line(r"\#"), *_QUOTED],
    "powershell": [closed(r"<\#", r"\#>"), _SPACED_HASH, DOUBLE, SINGLE],
    "hcl": [_SPACED_HASH, _SPACED_SLASHES, _SPACED_BLOCK, triple('"'), _LINE_WITH_HOLES],
    "slashes": [SLASHES, BLOCK, DOUBLE, CHARACTER],
    "haskell": [r"--(?![>|*])[^\n]*+", closed(r"\{-", r"-\}"), triple('"'), DOUBLE, CHARACTER],
    "ocaml": [_STARRED, _SPACED_SLASHES, triple('"'), DOUBLE, CHARACTER],
    "pascal": [_STARRED, SLASHES, "'([^'\\n]*+)'?"],
    "lisp": [r"\\.()", r";[^\n]*+", multi_line('"')],
    "erlang": [r"\$.()", r"%[^\n]*+", DOUBLE],
    "vb": [r"'[^\n]*+", whole_line(r"(?i:rem)\b"), '"([^"\\n]*+)"?'],
    "bat": [whole_line(r"@?(?i:rem)\b|::"), '"([^"\\n]*+)"?'],
    "markup": [
        HTML_COMMENT, closed(r"\{\#", r"\#\}"), closed(r"\{\{!?--", r"--\}\}"),
        closed(r"\{\{!", r"\}\}"), closed(r"\{\{(?:- )?/\*", r"\*/(?: -)?\}\}"),
        closed(r"\{%-? ?comment\b", r"\bendcomment ?-?%\}"), SERVER_COMMENT,
        closed(r"<%(?:\#|!?--)", "%>"), closed(r"<\#--", "-->"), closed(r"@\*", r"\*@"),
        closed(r"/(?<!\S/)\* ", r"\*/"), r"//(?<=[;{}] //)[^\n]*+", whole_line("//"),
    ],
    "yaml": [whole_line(r"\#"), _HASH_AFTER_A_VALUE, *_QUOTED],
    "ini": [whole_line(r"[\#;]"), _HASH_AFTER_A_VALUE, HTML_COMMENT, *_QUOTED],
    "json": [SLASHES, BLOCK, '"' + repeat(r'[^"\\\n]++', ESCAPE) + '"?()'],
    "xml": [HTML_COMMENT],
}
# In Haml and Slim, div#main is a tag, #{name} is code, and a slash starts a comment.
LITERALS["haml"] = [
    r"\#(?<!\w\#)(?!\{)[^\n]*+",
    r"/(?<![^\n]/) [^\n]*+", r"\n(?<!\\\n)[ \t]++/ [^\n]*+", *LITERALS["ruby"][1:],
]

_TYPES_OF_SYNTAX = {
    "py": "bazel jupyter", "js": "ts vue svelte html qml", "c": "cpp cuda objc", "csharp": "vala",
    "ruby": "crystal", "kotlin": "scala", "dart": "groovy apex",
    "hash": "awk cmake coffeescript gdscript graphql julia make nim r tcl",
    "hcl": "tf infra nix policy puppet", "slashes": "al d gleam haxe idl shader tact zig",
    "haskell": "ada elm", "ocaml": "fsharp", "lisp": "clojure", "yaml": "toml", "ini": "config",
    "markup": "asp coldfusion template",
    "generic": "abap asm cobol fortran grammar rpg sas verilog vim",
}
_SYNTAX_OF_TYPE = {
    name: syntax for syntax, names in _TYPES_OF_SYNTAX.items() for name in names.split()
} | {syntax: syntax for syntax in LITERALS}

_IN_BRACES = rf"(?:{BRACES}|\{{[^{{}}]*+\Z)"
_AFTER_A_DOLLAR = rf"\\.|(\$(?:{_IN_BRACES}|[A-Za-z_]\w*+))"
AFTER_A_HASH = rf"\\.|(\#{_IN_BRACES})"
_IN_A_SHELL = rf"{_AFTER_A_DOLLAR}|(\${PARENS}|`[^`]*+`)"
# For each syntax: how a string starts if it runs code, and a pattern whose group is that code.
INTERPOLATIONS = {
    "py": (r"(?i)(?<=[ft])|(?<=[ft]r)", rf"\{{\{{|({_IN_BRACES})"),
    "csharp": (r"@?\$|(?<=\$)", f"({_IN_BRACES})"),
    "js": ("`", rf"\\.|(\${_IN_BRACES})"),
    "kotlin": ('"', _AFTER_A_DOLLAR),
    "dart": ("(?<!r)", _AFTER_A_DOLLAR),
    "perl": ('"', _AFTER_A_DOLLAR),
    "php": (r"[\"`]|<<<\s*+(?!')", rf"{_AFTER_A_DOLLAR}|((?=\{{\$){_IN_BRACES})"),
    **dict.fromkeys(("ruby", "haml"), (r"[\"`/]|%[^qwis]|<<[~-]?+[^']", AFTER_A_HASH)),
    "elixir": (r'"|~[a-z]', AFTER_A_HASH),
    "swift": ("", rf"(\\{PARENS})|\\."),
    "sh": (r'"|<<-?\s*+\w', _IN_A_SHELL),
    **dict.fromkeys(("hash", "hcl", "powershell", "generic"), ('"', _IN_A_SHELL)),
}
# fmt: on

_TAGS = (r"\$?\{\{ \}\}", r"\{% %\}", r"\{!! !!\}", "<% %>", "@php @endphp")
# A server or a pipeline fills these in before anything sees the comment around them.
TEMPLATE_CODE = "|".join(f"({closed(*tags.split())})" for tags in _TAGS)
# PHP frameworks read routes and guards from these, in a /** comment.
ANNOTATION = r"(?:\n[ \t]*+\*|/\*\*)[ \t]++(@[A-Z][\w\\]*+\([^\n]*+)"
_MASKED_STRING = r"(?P<quote>\"\"\"|'{3}|\"|')\s*+(?P=quote)"
_TEXT = rf"(?:[rRuUbB]{{0,2}}{_MASKED_STRING}\s*?){{1,50}}"
_DISABLED = r"\n[ \t]*+\#[ \t]*+if[ \t]++(?:0|false)[ \t]*+(?=\n)(" + repeat(
    r"\n(?![ \t]*+\#[ \t]*+(?:if|el|endif))[^\n]*+"
)
# What only documents, or is never compiled. Each is matched in masked text, and is its first group.
INERT = {
    "py": rf"(?:\n(?<!\\\n)|\):)(?=[ \t]*+((?:\(\s*+)?{_TEXT}\)?)[ \t;]*+\n)",
    "elixir": rf"\n(?=[ \t]*+(@\w*doc[ (]++(?:~[sS])?{_MASKED_STRING}))",
    "rust": rf"(\#!?\[doc *+= *+{_MASKED_STRING}\])",
    "c": _DISABLED + ")",
    "csharp": _DISABLED + ")",
}


def syntax_of(language: str) -> str:
    """The key of LITERALS for a file type, or "" if it has neither comments nor strings."""
    return _SYNTAX_OF_TYPE.get(language, "")
