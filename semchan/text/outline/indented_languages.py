"""Languages whose blocks are read from indentation, with or without a closing `end`."""

from semchan.text.outline.syntax import Indented
from semchan.text.regex_parts import GAP, PARENS, SPACE, capture, either, repeat, words

_ASSIGNED = rf"(?={SPACE}(?::[^=\n]{{1,200}}+)?=(?![=~>]))"
_CONSTANT = r"[A-Z][A-Z0-9_]{0,200}+"
_DOTTED = r"[\w.:]{1,200}+(?<![.:])"

_DECORATOR = "@" + repeat(r"[^\n(]++", PARENS, most=20) + r"\s++"
PYTHON = Indented(
    header=repeat(_DECORATOR, most=30)
    + either(
        rf"(?:async{GAP})?def{GAP}{capture('function')}",
        rf"class{GAP}{capture('class')}",
        rf"type{GAP}{capture('type')}(?={SPACE}[=\[])",
        rf"(?<=\n)(?!(?:else|try|finally|except)\b){capture('variable')}{_ASSIGNED}",
        # A trailing comma marks a keyword argument.
        rf"{capture('variable', _CONSTANT)}{_ASSIGNED}(?![^\n]*+(?<=,))",
    ),
    continuation=r"""[)\]}]|\"\"\"|'''""",
)

_RUBY_METHOD = r"\w{1,200}+(?:[?!]|=(?=[( ]\w|\())?|\[\]=?|[-+*/%<>=!~^&|`]{1,3}@?"
_STRING = r"""["'] *+["']"""
_DO = r"(?=[^\n]{0,300}?(?:,\n[^\n]{0,300}?){0,3} do(?: \|[^|\n]*+\|)?[ \t]*+\n)"
_KEYWORDS = words("if unless elsif while until when case return for")
_BLOCK_CALL = (
    rf"(?!{_KEYWORDS})(?P<callee>[\w.:]{{1,60}}+)[ (]{capture('handler', _STRING)}"
    rf"(?![.\w])(?!\)\.)(?:{_DO}|(?=\) \{{))"
)
RUBY = Indented(
    header=either(
        rf"(?:\w++ )??def{GAP}(?:\w++\.)?+{capture('function', _RUBY_METHOD)}",
        rf"(?:class|module){GAP}(?:::)?{capture('type', _DOTTED)}",
        capture("variable", r"[A-Z]\w{0,200}+") + rf"(?={SPACE}=(?![=~>]))",
        _BLOCK_CALL,
    ),
    continuation=r"""["')\]]|<<|""" + words("rescue ensure else"),
    closer=r"end\b|\}",
)

_ELIXIR_NAME = r"(?!unquote\()\w{1,200}+[?!]?"
ELIXIR = Indented(
    header=repeat(r"@(?:impl|tag)\b[^\n]*+\s++", most=8)
    + either(
        rf"def(?:p|delegate|guardp?|np?)?[ (]{capture('function', _ELIXIR_NAME)}",
        rf"defmacrop?[ (]{capture('macro', _ELIXIR_NAME)}",
        rf"def(?:module|protocol|impl){GAP}{capture('type', _DOTTED)}",
        _BLOCK_CALL,
    ),
    continuation=r"""["')\]}]|""" + words("rescue catch after else do"),
    closer=r"end\b",
)

_MODIFIERS = repeat(
    words(
        "export default public private protected internal static final abstract async open override"
        " inline extern local global pub partial virtual pure elemental recursive"
    )
    + GAP,
    most=5,
)
_FUNCTION = "def[pn]? defun defmacro function func fun fn sub subroutine proc procedure method rpc"
_TYPE = "class module interface trait struct enum union record type object protocol contract"
_STATEMENT = words(
    "if else elif elsif unless for foreach while until switch when match catch return new throw"
    " raise await yield assert with using defer not and or case do try in echo end"
)
_LISP_NAME = r"[\w*+!?<>=/.:-]{1,200}+"
GENERIC = Indented(
    header=_MODIFIERS
    + either(
        rf"(?i:{words(_FUNCTION)}){GAP}" + capture("function", r"\w[\w.:-]{0,200}+(?<![.:])|\w++"),
        rf"\(def(?:un|n-?|macro|method|ine){GAP}\(?{capture('function', _LISP_NAME)}",
        rf"(?i:{words(_TYPE + ' message service data newtype')}){GAP}{capture('type')}",
        rf"const{GAP}{capture('type')}(?= = (?:extern |packed )?(?:struct|enum|union)\b)",
        rf"{capture('function', _DOTTED)}"
        rf"(?={SPACE}(?:=|<-|:){SPACE}(?:function\b|{PARENS} ?[-=]>))",
        rf"\#{SPACE}define{GAP}{capture('macro')}",
        rf"(?<=\n)(?:(?:export|pub|local|const|let|var|val|my|our) ){{0,2}}[$@%]?"
        rf"{capture('variable', _DOTTED)}{_ASSIGNED}",
        rf"(?<=\n)[-+]{SPACE}{PARENS}{SPACE}{capture('function')}",
        rf"(?!{_STATEMENT})(?:[\w:<>\[\],.?*&]++ ++){{1,6}}[*&]*+{capture('function')}"
        r"(?=\([^;\n]{0,200}+\n)",
        rf"(?!{_STATEMENT}){capture('function')}"
        rf"(?=\([^()\n]{{0,200}}+\)[^;(\n]{{0,80}}(?:\{{|->)\n)",
    ),
    continuation=r"[)\]{]|(?i:begin|is|as|var)\b",
    closer=r"\}|(?i:end)",
)

_SQL_NAME = r"""(?:[\["`]?\w++[\]"`]?\.){0,2}[\["`]?"""
SQL = Indented(
    header=r"(?i:create\s++(?:or\s++(?:replace|alter)\s++)?(?:definer\S*+\s++|materialized\s++)?)"
    + either(
        rf"(?i:function|procedure|proc|trigger)\s++{_SQL_NAME}{capture('function')}",
        rf"(?i:(?:table|view|type)\s++(?:if not exists\s++)?){_SQL_NAME}{capture('type')}",
    ),
    continuation=r"[()$]|(?i:as|is|begin|declare|returns?|language|exception|select|from|where)\b",
    closer=r"(?i:end)\b",
)
