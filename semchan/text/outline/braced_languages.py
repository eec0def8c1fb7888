"""Languages with braces that declare a function with a keyword."""

from semchan.text.outline.braced_parts import (
    ANNOTATION,
    CONSTANT,
    LINE_SIGNATURE,
    SIGNATURE,
    STATEMENT,
    handler,
    line_expression,
    modifiers,
)
from semchan.text.outline.syntax import Braced
from semchan.text.regex_parts import (
    ANGLES,
    BRACES,
    GAP,
    NAME,
    PARENS,
    SPACE,
    SQUARES,
    capture,
    either,
    repeat,
)

_GO_TYPE = rf"{capture('type')}(?=(?:{SQUARES})?[ \t=]++\S)"
GO = Braced(
    header=either(
        rf"func{SPACE}" + capture("function", rf"(?:\([^()]{{1,200}}\){SPACE})?(?!func\b){NAME}")
        + r"(?=[(\[])",
        rf"type{GAP}{_GO_TYPE}",
        rf"(?<=\n)(?:var|const){GAP}{capture('variable')}",
        rf"(?<=\n){capture('group', 'var|const|type')}{SPACE}\(",
        rf"{capture('member')}(?=\()(?<![\w$]func)",
    ),
    signature=repeat(
        rf"(?:interface|struct){SPACE}{BRACES}(?=[^\n{{]{{0,200}}+\{{)", r"\w++",
        r"[^\w(){}\[\];\n]++", PARENS, SQUARES, most=200,
    ),
    expression=line_expression(),
    handler=handler(rf"func{PARENS}[^{{}}\n]{{0,200}}+(?=\{{)"),
    nested=("\ttype ",),
)  # fmt: skip

_RUST_PATH = repeat(r"[&*(\[!]", r"'\w++ ", "mut ", "const ", "dyn ", r"\$?\w*+::", most=8)
RUST = Braced(
    header=repeat(rf"\#{SQUARES}\s*+", most=30)
    + modifiers(
        "pub async unsafe default", r"pub\([^()]*+\)", r'extern(?: " *+")?',
        "const(?= (?:fn|unsafe|async|extern) )",
    )
    + either(
        rf"fn{GAP}(?:r\#)?{capture('function')}",
        rf"(?:struct|enum|union|trait|type){GAP}(?:r\#)?{capture('type')}",
        rf"mod{GAP}{capture('type')}(?=\s*+\{{)",
        rf"impl\b(?:{ANGLES})?+\s*+(?:!?[\w:$]++(?:{ANGLES})?+\s++for\s++)?+"
        rf"{_RUST_PATH}{capture('type')}",
        rf"macro_rules!{SPACE}{capture('macro')}",
        rf"(?:const|static){GAP}(?:mut |ref )?{capture('variable')}(?={SPACE}:)",
    ),
    signature=SIGNATURE,
    expression=STATEMENT,
)  # fmt: skip

PHP = Braced(
    header=r"(?=[a-z\#]|(?<=\n)\$)"
    + repeat(rf"\#{SQUARES}\s*+", most=30)
    + modifiers("public protected private static final abstract readonly")
    + either(
        rf"function\s++&?{capture('function')}(?=\s*+\()",
        rf"(?:class|interface|trait|enum){GAP}(?!extends\b|implements\b){capture('type')}",
        rf"const{GAP}(?:[\w?|]++{GAP}(?=\w))?{capture('variable')}",
        rf"(?<=\n)\${capture('variable')}(?={SPACE}=(?!=))",
        rf"namespace\b{capture('namespace', '')}",
    ),
    signature=SIGNATURE,
    expression=STATEMENT,
    handler=handler(rf"(?:static )?(?:function|fn)\s*+{PARENS}{SIGNATURE}(?:=>\s*+)?"),
    nested=("function", "class "),
)

_QUOTED_NAME = rf"(?:{NAME}|`[^`\n]{{1,200}}`)"
_RECEIVER = repeat(rf"(?:{NAME}(?:{ANGLES})?+|{PARENS})\??\.", most=6)
_PRIMARY_CONSTRUCTOR = (
    r"\s++"
    + repeat(ANNOTATION, most=3)
    + modifiers("private internal protected public actual")
    + r"constructor(?=\()"
)
_TRAILING_LAMBDA = r"(?P<trailing>)"
_KOTLIN_ACCESSOR = (
    r"\s++(?:(?:private|protected|internal) set\s++)?+"
    r"(?:@[\w.]++(?:\([^()]*+\))?+\s++|(?:private|protected|internal|inline) ){0,4}"
    r"(?:get ?\(\)|set ?\(\w[^()\n]{0,200}+\))(?::[^={\n]{1,200}+)?+\s*+(?=[={])"
)
KOTLIN = Braced(
    header=repeat(ANNOTATION, most=30)
    + modifiers(
        "public private protected internal override open abstract final suspend inline operator"
        " infix tailrec external actual expect data sealed inner annotation value const lateinit"
        " companion enum fun(?=.interface)", ANNOTATION.removesuffix(r"\s*+"),
    )
    + either(
        rf"fun\b\s*+(?:{ANGLES}\s*+)?{_RECEIVER}{capture('function', _QUOTED_NAME)}(?=\s*+[(<])",
        rf"{capture('function', 'constructor')}(?={SPACE}\()",
        rf"(?:class|interface|object|typealias){GAP}{capture('type', _QUOTED_NAME)}"
        rf"(?:{ANGLES})?+(?:{_PRIMARY_CONSTRUCTOR})?+",
        rf"(?<=companion )object{capture('namespace', '')}",
        rf"va[lr]{GAP}{capture('variable', CONSTANT)}(?![.<])",
        rf"va[lr]{GAP}{capture('global')}(?![.<])",
        rf"va[lr]{GAP}(?:{ANGLES}\s*+)?{_RECEIVER}{capture('computed')}",
    ),
    signature=LINE_SIGNATURE,
    expression=line_expression(),
    handler=handler(r"(?=\{)", _TRAILING_LAMBDA),
    accessor=rf"(?:[ \t]*+[^\s;{{}}]{{1,200}}+){{0,20}}?{_KOTLIN_ACCESSOR}",
    next_accessor=_KOTLIN_ACCESSOR,
    expression_body="=",
)  # fmt: skip

SCALA = KOTLIN._replace(
    header=repeat(ANNOTATION, most=30)
    + modifiers(
        "override final sealed abstract implicit lazy inline case",
        r"(?:private|protected)(?:\[\w++\])?",
    )
    + either(
        rf"def{GAP}{capture('function', _QUOTED_NAME)}",
        rf"(?:class|trait|object|enum|type){GAP}(?:r\#)?{capture('type')}",
        rf"va[lr]{GAP}{capture('global')}",
    ),
    accessor="",
)  # fmt: skip

_SWIFT_NAME = either(_QUOTED_NAME, r"(?:[-+*/%=!>&|^~?]|<(?!\w)){1,6}")
_DOTTED = r"[\w.]{1,200}+"
SWIFT = Braced(
    header=repeat(ANNOTATION, most=30)
    + modifiers(
        "static final override mutating nonmutating required convenience indirect dynamic optional"
        " nonisolated prefix postfix distributed consuming borrowing",
        r"(?:public|private|fileprivate|internal|open|package)(?:\(set\))?",
        "class(?= (?:func|var|let|override|final|public|open) )",
    )
    + either(
        rf"func{GAP}{capture('function', _SWIFT_NAME)}",
        rf"{capture('function', 'init|subscript')}(?=[?!]?{SPACE}[(<])",
        rf"{capture('function', 'deinit')}(?=\s*+\{{)",
        rf"(?:class|struct|enum|protocol|extension|actor|typealias){GAP}{capture('type', _DOTTED)}",
        rf"(?<=static )let{GAP}{capture('variable')}",
        rf"(?:let|var){GAP}{capture('global')}",
    ),
    signature=LINE_SIGNATURE,
    expression=line_expression(),
    handler=handler(r"(?:\w++: )?(?=\{)", _TRAILING_LAMBDA),
    accessor=either(
        # In a protocol the braces only say which accessors there are.
        r"[ \t]*+:[^\n={};]{1,300}+\s*+"
        r"(?=\{(?!(?:\s*+(?:get|set|async|throws|mutating|nonmutating)\b){0,6}\s*+\}))",
        r"[^\n{};]{1,300}+(?=\{\s*+(?:didSet|willSet)\b)",
    ),
    expression_body="=",
)

SOLIDITY = Braced(
    header=either(
        rf"(?:function|modifier){GAP}{capture('function')}",
        rf"{capture('function', 'constructor|fallback|receive')}(?={SPACE}{PARENS}\s*+[\w{{])",
        rf"(?:abstract )?(?:contract|interface|library|struct|enum|event|error|type){GAP}"
        + capture("type"),
        rf"(?:[\w\[\]]++{GAP}){{1,3}}(?:constant|immutable){GAP}"
        rf"{modifiers('public private internal override')}{capture('variable')}",
    ),
    signature=SIGNATURE,
    expression=STATEMENT,
)

_COMMAND = r"[\w:.-]{1,200}+"
SHELL = Braced(
    header=either(
        rf"function{GAP}{capture('function', _COMMAND)}",
        rf"{capture('function', _COMMAND)}(?={SPACE}\({SPACE}\))",
        rf"(?:(?:export|readonly|declare(?: -\w++)?){GAP})?{capture('global')}(?==)",
    ),
    signature=rf"(?:{SPACE}\({SPACE}\))?\s*+",
    expression=r"[^(){}\[\];\n]*+",
    expression_body="(",
)
