"""Languages in which a function starts with its return type: C, C++, Java, C# and their kin."""

from semchan.text.outline.braced_parts import ANNOTATION, SIGNATURE, STATEMENT, handler, modifiers
from semchan.text.outline.syntax import Braced
from semchan.text.regex_parts import (
    ANGLES,
    GAP,
    NAME,
    PARENS,
    SPACE,
    SQUARES,
    capture,
    either,
    repeat,
    words,
)

_RESERVED = words("if else for foreach while do switch case catch try return throw new sizeof goto")
# These start a statement, but may also be a function's name.
_CONTROL = either(
    _RESERVED,
    words("await yield using assert when namespace not and or is"),
    r"(?:lock|fixed|synchronized) ?\(",
)
# One line feed is allowed, for a return type on a line of its own.
_SEPARATOR = r"[ \t*&?]*+(?:\[[ ,]*+\][ \t?]*+){0,3}(?:\n[ \t*&]*+)?+"
_TUPLE = rf"\([^(),]*+,[^()]*+\)[?\[\]]*+{GAP}(?=[\w.]++[<(])"
_OPERATOR = r"operator\b\s*+(?:\(\)|\"\" ?\w++|[^\s\w(]{1,3}|[\w:<> *&?\[\]]{1,80}+)"


def _function(name: str, after: str, *prefixes: str) -> str:
    """A pattern for a function's header: types and modifiers, a name, and parameters.

    One of `after` must follow the parameters.
    """
    word = rf"(?!operator\b)[\w:.]++(?<!:)(?:{SPACE}{ANGLES}(?:(?:::|\.)\w++)?+)?+"
    typed = rf"(?>{word}{_SEPARATOR})(?=[\w~@]|(?<= ){_TUPLE})"
    types = repeat(*prefixes, typed, most=14)
    return (
        rf"(?!{_CONTROL}){types}(?!{_RESERVED}){capture('method', name)}"
        rf"(?=(?:{ANGLES})?+\s*+{PARENS}\s*+(?:{after}))"
    )


_MACRO = r"[A-Z_][A-Z0-9_]++\b"
_SCOPES = repeat(rf"\w++(?:{ANGLES})?+::", most=6)
_C_NAME = rf"{_SCOPES}(?:{_OPERATOR}|~?{NAME})"
# A macro, or a word of the compiler's own such as __attribute__, __declspec or __packed.
_EXTENSION = rf"(?:__\w++|_Alignas\b|alignas\b|{_MACRO})"
_C_ATTRIBUTE = rf"(?:__attribute__|__declspec|alignas|decltype|{_MACRO}){SPACE}{PARENS}{GAP}(?=\w)"
_TYPE_ATTRIBUTES = repeat(
    rf"{_EXTENSION}(?:{SPACE}{PARENS}\s*+|\s++)(?!final\b)(?=[\w\[])", rf"{SQUARES}\s*+", most=6
)
_NO_PROTOTYPE = r"[^;{=]{0,1000}+(?:\{|=\s*+(?:0|default|delete)\s*+;|==)"
# Before ANSI C, the parameters' types were declared between the parenthesis and the body.
_OLD_PARAMETERS = r"(?>(?:\w[\w \t*,\[\]]{2,100}+;\s*+){1,20})(?=\{)"
_C_AFTER = either(
    _OLD_PARAMETERS,
    rf"[{{:]|(?:&|->|(?==)){_NO_PROTOTYPE}",
    # With a semicolon before any brace, it is a prototype.
    words("const noexcept override final volatile requires try throw") + _NO_PROTOTYPE,
    rf"{_MACRO}(?:{PARENS})?+\s*+(?:[{{:]|->{_NO_PROTOTYPE})",
)
_C_TYPE = (
    repeat(_C_ATTRIBUTE, most=3)
    + rf"(?:typedef{GAP})?(?:class|struct|union|enum(?: class| struct)?)\s++"
    + _TYPE_ATTRIBUTES
    + capture("type", _SCOPES + NAME)
    + rf"(?=(?:{ANGLES})?+\s*+(?:final\s*+)?(?:\{{|:(?!:)))"
)
C = Braced(
    header=r"(?:(?:public|protected|private): ++(?=\w))?+"
    + repeat(rf"template\s*+{ANGLES}\s*+", rf"(?=\[\[){SQUARES}\s*+", most=8)
    + either(
        _C_TYPE,
        rf"(?:(?:inline )?namespace\b[\w:() ]*+|extern \" *+\")"
        rf"{capture('namespace', '')}(?=\s*+\{{)",
        rf"typedef\b{capture('typedef', '')}",
        rf"using{GAP}{capture('type')}(?={SPACE}=)",
        r"(?:extern \" *+\"\s++)?+" + _function(_C_NAME, _C_AFTER, _C_ATTRIBUTE),
        rf"(?:(?<=\n)|(?=static const|constexpr ))(?:[\w:<>]++[ \t*&]++(?=\w)){{1,6}}"
        rf"{capture('variable')}(?=(?:{SQUARES}){{0,3}}{SPACE}=(?!=))",
    ),
    signature=either(rf"{PARENS}\s*+{_OLD_PARAMETERS}", SIGNATURE),
    expression=STATEMENT,
    preprocessor=True,
    nested=("struct ", "class "),
)

_FIELD = rf"[\w.]++(?:{ANGLES})?+[\[\]?]*+{GAP}{capture('variable')}(?={SPACE}[=;])"
_LAMBDA = rf"(?:async\s++)?(?:{NAME}|{PARENS})\s*+[-=]>\s*+"
JAVA = Braced(
    header=repeat(ANNOTATION, most=30)
    + modifiers("public protected private static final abstract sealed non-sealed strictfp")
    + either(
        rf"(?:class|@?interface|enum|record|trait|mixin){GAP}{capture('type')}",
        rf"(?:(?<=static final )|(?<=final static )){_FIELD}",
        rf"{capture('member', '[A-Z][a-z][A-Za-z0-9]{0,200}+')}(?= \{{)",  # a record's constructor
        _function(NAME, r"[{;\[]|=>|(?:throws|default|async)\b", ANNOTATION, rf"{ANGLES}\s*+"),
    ),
    signature=SIGNATURE,
    expression=STATEMENT,
    handler=handler(_LAMBDA),
    nested=("new ", "class ", "enum ", "interface ", "record "),
)

_PROPERTY = (
    rf"(?>(?:(?:[\w.]++(?:{ANGLES})?+|\([^()]*+\))[\[\],?*]*+{GAP}(?=[\w(])){{1,5}})"
    rf"(?:\w++(?:<[^<>]*+>)?+\.){{0,4}}{capture('computed')}(?=\s*+(?:[{{\[]|=>))"
)
CSHARP = Braced(
    header=repeat(rf"{SQUARES}\s*+", most=30)
    + modifiers(
        "public protected private internal static sealed abstract partial readonly unsafe ref file",
        "new(?= (?:public|static|virtual) )", "(?<=public )new",
    )
    + either(
        rf"(?:record{GAP})?(?:class|interface|enum|struct|record){GAP}{capture('type')}",
        rf"namespace\b{capture('namespace', '')}",
        rf"(?:const{GAP}|(?<=static readonly )){_FIELD}",
        _function(
            either(_OPERATOR, repeat(rf"\w++(?:{ANGLES})?+\.", most=4) + f"~?{NAME}"),
            r"[{;]|=>|where\b|:\s*+(?:base|this)\b", _TUPLE,
        ),
        _PROPERTY,
    ),
    signature=SIGNATURE,
    expression=STATEMENT,
    handler=handler(_LAMBDA),
    accessor=rf"\s*+(?:{SQUARES}\s*+)?+(?==>|\{{[^{{}}=]*+[{{=])",
    preprocessor=True,
)  # fmt: skip
