"""JavaScript and TypeScript, which share one set of patterns."""

from semchan.text.outline.braced_parts import (
    ANNOTATION,
    CONSTANT,
    handler,
    line_expression,
    modifiers,
)
from semchan.text.outline.patterns import (
    BRACES,
    GAP,
    NAME,
    PARENS,
    SPACE,
    SQUARES,
    balanced,
    capture,
    either,
    repeat,
    words,
)
from semchan.text.outline.syntax import Braced

_GENERICS = balanced("<", r"[^<>=]++|=>?", ">", 6)
# An object type can only follow an operator. Any other brace opens the body.
_TYPE_PARTS = (
    rf"(?:[:|&?]|(?:extends|is|keyof)\b)\s*+(?:{BRACES})?+",
    r"[\w$.'\"` \t]",
    PARENS, SQUARES, _GENERICS, r"\s++(?=[|&?:])",
)  # fmt: skip
_TYPE = repeat(*_TYPE_PARTS, most=300)
_ANNOTATED = rf"(?:(?=:){repeat(*_TYPE_PARTS, '=>', most=300)})?+"
_PARAMETERS = rf"(?:{_GENERICS}\s*+)?+(?!\(\s*+['\"`]){PARENS}"
_ARROW = rf"(?:{NAME}|{_PARAMETERS}{SPACE}(?:(?=:){_TYPE})?+)\s*+=>"
_FUNCTION = rf"(?:async\b\s*+)?+(?:function\b|{_ARROW})"
_RETURN_TYPE = either(
    words("void any unknown never string number boolean") + r"\s*+[,;|)}\[\n]",
    r"void\s*+\n|[A-Z][\w.]*+(?:<|\[\]| \|[^|])",
)
_KEY = rf"(?:\#?{NAME}|\[[\w$.]{{1,100}}\]|['\"] {{1,100}}+['\"])"
_CONTROL = words("if for while switch catch with function return await typeof async super new")
_EXPORTS = r"(?:module\.(?=exports\.))?+(?:(?:exports|this|window|self)\.)?+"
_TARGET = repeat(rf"{NAME}\.", most=4) + _KEY
# Turning down JSX, data and calls of methods first saves time.
_MAY_DEFINE = r"""(?=[\w$@#*'"\[])(?![\w$]++(?:: ['"\d]|=["{]|\.[\w.]++\())"""

JAVASCRIPT = Braced(
    header=_MAY_DEFINE
    + repeat(ANNOTATION, most=30)
    + modifiers(
        "export default declare abstract public private protected static readonly override",
        r"(?:async|get|set)(?!\s++[(<=:])",
        "const(?= enum )",
    )
    + either(
        rf"function\b[\s*]*+{capture('function')}",
        rf"(?:class|interface|enum){GAP}(?!extends\b){capture('type')}(?=\s*+[\w<{{])",
        rf"type{GAP}{capture('type')}(?={SPACE}[<=])",
        rf"(?:namespace|module|global){GAP}{capture('namespace', '')}(?=[\w.'\" ]*+\{{)",
        rf"(?:const|let|var){GAP}"
        + either(
            rf"{capture('arrow')}(?={SPACE}{_ANNOTATED}=\s*+{_FUNCTION})",
            rf"{capture('class')}(?= = class\b)",
            capture("variable"),
        ),
        rf"{_EXPORTS}{capture('arrow', _TARGET)}(?={SPACE}{_ANNOTATED}=\s*+{_FUNCTION})",
        rf"{capture('property', _KEY)}(?={SPACE}:\s*+{_FUNCTION}(?!\s*+{_RETURN_TYPE}))",
        rf"(?:\*{SPACE})?(?!{_CONTROL}[ (]){capture('method', _KEY)}"
        rf"(?=\??{SPACE}{_PARAMETERS}(?:{SPACE}:|\s*+\{{))",
        rf"{capture('member', 'catch|with|return|constructor')}(?=[<(])",
        rf"(?:(?<=static )|(?<=readonly )){capture('variable', CONSTANT)}",
        rf"(?<=\n)(?:module\.)?exports\.{capture('variable')}(?={SPACE}=(?!=))",
    ),
    signature=repeat(
        *_TYPE_PARTS, r"\s++(?=\{|extends\b|implements\b)", r",\s*+(?=[\w.]++\s*+[,{<])", most=400
    ),
    expression=line_expression(stop=","),
    handler=handler(rf"(?:async\b\s*+)?+(?:function\s*+{PARENS}{_TYPE}|{_ARROW})\s*+"),
    function_expression=r"function(?<![\w$.]function)(?<![=:] function)(?<![=:] async function)"
    rf"(?<![=:]function)()[\s*]++{capture('function')}(?={SPACE}[(<])",
    expression_body="=",
)
