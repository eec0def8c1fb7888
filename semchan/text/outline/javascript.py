"""JavaScript and TypeScript, which share one set of patterns."""

from semchan.text.outline.braced_parts import (
    ANNOTATION,
    CONSTANT,
    handler,
    line_expression,
    modifiers,
)
from semchan.text.outline.syntax import Braced
from semchan.text.regex_parts import (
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
_MAY_DEFINE = (
    r"""(?=[\w$@#*'"\[])"""
    r"""(?![\w$]++(?:\??: (?:['"\d]|[\w.\[\]]++[,;])|=["{]|\.[\w.]++\())"""
    r"(?!(?:import|await|throw|case) [\w{]|const [{\[])"
    r"(?!(?<=[ \t])(?:const|let|var) [\w$]++ = await )"
)
_UNNAMED = rf"(?=(?:async\b\s*+)?+(?:(?:function[\s*]*+)?[(<]|{NAME}\s*+(?:=>|[(.<])))"
_SOLE_EXPORT = either(
    rf"export{GAP}{capture('export', 'default')}\b\s*+{_UNNAMED}",
    capture("export", r"module\.exports") + rf"{SPACE}=\s*+{_UNNAMED}",
)
_WRAPPED = repeat(rf"{NAME}\.", most=4) + NAME
# A call with plain arguments holds no function, unless another call follows it.
_CALL = r"[\w$.]++(?:<|\s++\.|\((?![^()=]{0,200}+\)(?!\s*+[.(])))"

JAVASCRIPT = Braced(
    header=_MAY_DEFINE
    + rf"(?:(?=export d|module\.){_SOLE_EXPORT}|"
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
        rf"(?:(?:const|let|var){GAP}|{_EXPORTS}){capture('arrow', _TARGET)}"
        rf"(?={SPACE}{_ANNOTATED}=\s*+{_FUNCTION})",
        rf"(?:const|let|var){GAP}"
        + either(rf"{capture('class')}(?= = class\b)", capture("variable")),
        rf"{capture('property', _KEY)}(?={SPACE}:\s*+{_FUNCTION}(?!\s*+{_RETURN_TYPE}))",
        rf"(?:\*{SPACE})?(?!{_CONTROL}[ (]){capture('method', _KEY)}"
        rf"(?=\??{SPACE}{_PARAMETERS}(?:{SPACE}:|\s*+\{{))",
        rf"{capture('member', 'catch|with|return|constructor')}(?=[<(])",
        rf"(?:(?<=static )|(?<=readonly )){capture('variable', CONSTANT)}",
        rf"(?<=\n)(?:module\.)?exports\.{capture('variable')}(?={SPACE}=(?!=))",
        rf"{capture('wrapped', _WRAPPED)}(?=(?::[^=\n]{{1,200}}+=| ?[=:])\s*+{_CALL})",
    )
    + ")",
    signature=repeat(
        *_TYPE_PARTS, r"\s++(?=\{|extends\b|implements\b)", r",\s*+(?=[\w.]++\s*+[,{<])", most=400
    ),
    expression=line_expression(stop=","),
    handler=handler(rf"(?:async\b\s*+)?+(?:function\s*+{PARENS}{_TYPE}|{_ARROW})\s*+"),
    function_expression=r"function(?<![\w$.]function)(?<![=:] function)(?<![=:] async function)"
    rf"(?<![=:]function)()[\s*]++{capture('function')}(?={SPACE}[(<])",
    javascript=True,
    expression_body="=",
)
