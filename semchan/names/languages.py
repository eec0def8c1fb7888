"""How each language declares and reaches names, as data. Languages that are not here go by name.

A form is a regular expression for masked text. Its groups say what it binds:

    name, names      one name, or several that take the parts of a value in turn
    keys             a list such as `a, b as c`, each taken from the value or module by its name
    parameters       stands before a parameter list, whose items have the form `parameter`
    type             the declared type; an empty group stands before it
    value, each      stand before the value, or before what is looped over
    entered          stands before a context manager
    module           what is imported; `member` and `default` take one thing from it, `all` each
    tree             an import path, such as `a::{b, c as d}`
    export           makes the binding one that only importers see
    again            marks an assignment to a variable that is declared elsewhere
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from semchan.text.outline.languages import family
from semchan.text.regex_parts import balanced, words

ANGLES = balanced("<", r"[^<>;(){}=&]++|&(?!&)|\([^()]*+\)", ">", 4)
_N = r"[^\W\d]\w*+"
_NAME, _JS_NAME = rf"(?P<name>{_N})", r"(?P<name>[\w$]++)"
_IS = r"=(?![=>~])"
_LINE = r"\n[ \t]*+"


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


@dataclass(frozen=True, eq=False)
class Forms:
    modules: Literal["python", "javascript", "go", "rust", "namespaces"]
    bindings: tuple[str, ...]
    imports: tuple[str, ...] = ()
    parameter: str = ""
    fields: tuple[str, ...] = ()
    """Forms for the fields that a type's methods declare. Its body's bindings are fields too."""
    separators: tuple[str, ...] = ("?.", ".")
    own: frozenset[str] = _set("this")
    parent: frozenset[str] = _set("super")
    bases: str = ""
    """The pattern for a base type's name in a type's header."""
    mixins: str = ""
    """The pattern for the names of mixins in a type's body."""
    returns: str = ""
    """The pattern for what stands between the parameters and the return type.

    If it is empty, the return type stands before the name.
    """
    namespace: str = ""
    declares: tuple[str, ...] = ()
    """Patterns, for raw text, of the names that a file may declare for other files.

    Each starts with a literal.
    """
    extension: str = ""
    """The pattern for the header of a function that can be called on another's type."""
    receiver_block: str = ""
    """The pattern for text that ends with the brace of a block where `this` is another object."""
    label: str = r"[(,]\s*+\w++:(?!:)"
    """The pattern for a keyword argument or a key, starting at the mark before it."""
    builtins: frozenset[str] = frozenset()
    is_static: bool = False
    """Whether a value has only the members that its declared type has."""
    has_block_scope: bool = True
    has_implicit_this: bool = False
    has_structural_types: bool = False
    has_fields_apart: bool = False
    """Whether methods are distinct from fields: only ever called, or named after `::`."""
    counts_arguments: bool = False
    has_closed_libraries: bool = False
    """Whether what a library returns is of the library's own types, unless it is generic."""


# A value of one of these is used as a value of its first type argument.
WRAPPERS = _set(
    """Optional Annotated Final ClassVar Mapped Awaitable Type type Promise Readonly Partial
    Required NonNullable Awaited Task ValueTask Nullable Option Result Box Rc Arc Weak Pin Cow Mutex
    RwLock RefCell"""
)
# These methods of a wrapper give what it wraps.
UNWRAPPING = _set(
    """unwrap unwrap_or unwrap_or_else unwrap_or_default expect ok ok_or ok_or_else map_err context
    with_context clone as_ref as_mut borrow borrow_mut lock await ConfigureAwait"""
)
# These methods of a collection give one of its elements.
TAKING = _set(
    """get getFirst getLast poll peek pop orElse orElseThrow first last First FirstOrDefault Last
    Single SingleOrDefault"""
)
# These types say nothing about a value.
VAGUE = _set(
    """any Any object Object unknown dynamic mixed var val auto interface callable Callable func
    Function typeof keyof ReturnType InstanceType Pick Omit Union _"""
)
# A class stands in for one of these only if its base is named so, as AbstractMap is for Map.
PLAIN = _set(
    """str string String int Integer long Long float double Double bool boolean Boolean number byte
    bytes char list dict set tuple array Array List Map Set HashMap HashSet ArrayList Dictionary Vec
    Date StringBuilder Builder Buffer Logger Timer Ticker Header Decoder Encoder Scanner"""
)
GO_INTERFACES = _set("Conn Context File FS Hash Interface Value")
# What a library hands out may be anybody's reader, writer or error.
GO_METHODS = _set("Close Error Read Write")
NULLS = _set("None null nil undefined void false")
KEYWORDS = _set(
    """and await case default else elif for if in is match not of or return switch throw typeof
    unless when while yield"""
)
CONSTRUCTORS = ("__init__", "__new__", "__construct", "constructor", "initialize")

_PY_TARGET = rf"{_NAME}[ \t]*+(?::(?P<type>)[^=\n]++)?"
PYTHON = Forms(
    "python",
    bindings=(
        r"def \w++(?:\[[^\n(]*\])?(?P<parameters>)\(",
        rf"{_LINE}(?!(?:else|try|finally|except)\b)(?=\w++ *[:=]){_PY_TARGET}"
        rf"(?:{_IS}(?P<value>)|(?=\n))",
        rf"{_LINE}\(?(?P<names>\w++(?:, *\*?\w++)++),?\)? *{_IS}",
        rf"{_LINE}(?:(?:if|elif|else|for|while|try|except|with)\b[^\n]*?:|[^\n;]*+;) "
        rf"{_NAME} {_IS}(?P<value>)",
        r"case [\[(](?P<names>[\w, *]++)[\])]",
        r"for (?P<names>[\w, ()]{1,200}?) in (?P<each>)",
        rf"with (?P<entered>)[^\n]{{1,300}}? as {_NAME}",
        rf" as {_NAME}(?=[:,)])",
        r"lambda (?P<names>[\w, *]{1,200}+)",
        rf"[( ]{_NAME} ?:=(?P<value>)",
    ),
    imports=(
        r"from[ \t]++(?P<module>[\w.]++)[ \t]++import\b[ \t]*+"
        r"(?:(?P<all>\*)|(?P<keys>\([^()]*+\)|(?:[\w, \t]|\\\n)++))",
        rf"(?:{_LINE}|[;:] *)import[ \t]++(?P<tree>[\w., \t]++)",
    ),
    parameter=rf"\**+{_NAME}\s*+(?::(?P<type>))?",
    fields=(rf"self\.{_PY_TARGET}{_IS}(?P<value>)",),
    separators=(".",),
    own=_set("self cls"),
    bases=r"[(,]\s*+([\w.]++)(?!\s*=)",
    returns=r"\s*+->",
    label=r"[(,]\s*+\w++\s*+=(?!=)",
    builtins=_set(
        """abs all any bool bytes callable compile dict dir enumerate eval exec filter float format
        frozenset getattr hash id input int isinstance iter len list map max min next object open
        print range repr reversed round set sorted str sum tuple type vars zip Exception"""
    ),
    has_block_scope=False,
)

_FROM = r"""\s*+from\s*+["'](?P<module>[^"'\n]*+)["']"""
_JS_TYPED = r"!?(?:\s*+:(?P<type>)(?:[^=;\n]|=>){1,300}+)?"
_JS_PARAMETERS = balanced(r"\(", r"[^()]++", r"\)", 3)
_JS_MODIFIERS = words("public private protected readonly static declare override")
JAVASCRIPT = Forms(
    "javascript",
    bindings=(
        rf"(?:const|let|var) {_JS_NAME}{_JS_TYPED}"
        r"(?:\s*+=(?P<value>)| of (?P<each>))?",
        rf"(?:const|let|var) \{{(?P<keys>[^;]{{0,2000}}?)\}}{_JS_TYPED}\s*+(?:=(?P<value>)|of\b)",
        r"(?:const|let|var) \[(?P<names>[^;=]{0,300}?)\]\s*+(?:[=:]|of\b)",
        r"(?<!if )(?<!if)(?<!for )(?<!for)(?<!while )(?<!while)(?<!switch )(?<!switch)"
        rf"(?P<parameters>)(?={_JS_PARAMETERS}\s*+(?::[^=;{{\n]{{1,200}}+)?(?:=>|\{{))\(",
        rf"[(,= ]{_JS_NAME} ?=>",
        rf"(?:[);{{]|else) {_JS_NAME}(?P<again>) {_IS}(?P<value>)",
        rf"{_LINE}(?:{_JS_MODIFIERS} )*+(?P<name>#?[\w$]++)(?P<again>)"
        rf"\??(?=!?:| = ){_JS_TYPED}(?: ?{_IS}(?P<value>))?",
    ),
    imports=(
        rf"import\s++(?:type\s++)?(?P<default>[\w$]++)(?:\s*+,[^;'\"]{{0,2000}}?)?{_FROM}",
        rf"import\s*+(?:[\w$]++\s*+,?\s*+)?\{{(?P<keys>[^{{}}]*+)\}}{_FROM}",
        rf"import\s*+(?:[\w$]++\s*+,?\s*+)?\*\s*+as {_JS_NAME}{_FROM}",
        rf"import {_JS_NAME} = (?P<value>)",
        rf"(?P<export>export)\s*+(?:type\s*+)?\{{(?P<keys>[^{{}}]*+)\}}(?:{_FROM})?",
        rf"(?P<export>export)\s*+(?:(?P<all>\*)|\*\s*+as {_JS_NAME}){_FROM}",
        r"(?P<export>export) (?P<name>default|=)\s++"
        r"(?:(?:async |abstract )?(?:function|class)\b[\s*]*+)?(?P<value>)",
        rf"module\.(?P<export>)(?P<name>exports)\s*+{_IS}(?:\s*+exports\s*+=)?\s*+"
        r"(?:(?:async )?(?:function|class)\b[\s*]*+)?(?P<value>)",
        rf"(?P<export>exports)\.{_JS_NAME}\s*+{_IS}(?P<value>)",
    ),
    parameter=rf"(?:@\w++\([^()]*+\)\s*+|{_JS_MODIFIERS} |\.\.\.)*+"
    rf"(?:{_JS_NAME}\??\s*+(?::(?P<type>))?|[{{\[](?P<names>[^;]*?)[}}\]]\s*+(?:[:=]|\Z))",
    fields=(
        rf"this\.(?P<name>#?[\w$]++) {_IS}(?P<value>)",
        rf"[(,]\s*+(?:@\w++\([^()]*+\)\s*+)*+(?:{_JS_MODIFIERS} )++{_JS_NAME}\??:(?P<type>)",
    ),
    bases=r"(?:extends|implements|,)\s++([\w$.]++)",
    returns=r"\s*+:",
    label=r"[{,;]\s*+[\w$]++\??:|\s[\w$]++=[\"'{]",
    builtins=_set(
        """Array Boolean Buffer Date Error FormData Headers JSON Map Math Number Object Promise
        Record RegExp Request Response Set String URL URLSearchParams console document localStorage
        navigator process sessionStorage boolean number string"""
    ),
    has_structural_types=True,
)

_GO_NAMES = rf"(?P<names>{_N}(?:, ?{_N})*+)"
GO = Forms(
    "go",
    bindings=(
        r"func ?(?P<parameters>)\(",
        r"func (?:\([^()]*+\) )?\w++(?:\[[^\n(]*\])?(?P<parameters>)\(",
        r"\) (?P<parameters>)\((?=[^()\n]*+\) \{)",
        rf"[\s;{{]{_GO_NAMES} ?:= ?(?:range (?P<each>)|(?P<value>))",
        rf"(?:var|const) {_GO_NAMES} ++(?:= (?P<value>)|(?P<type>))",
        rf"{_LINE}(?!{words('return go defer var const type func case if for switch goto')})"
        rf"{_GO_NAMES}(?P<again>) ++(?:= (?P<value>)|(?P<type>)(?=[\w*\[]))",
    ),
    imports=(
        rf'(?:import|{_LINE})[ \t]*+(?:(?P<all>\.) |(?!import\b){_NAME} )?"(?P<module>[^"\n]*+)"'
        r"(?=[ \t\r]*+[\n;)])",
    ),
    parameter=rf"{_NAME}(?:\s++(?P<type>)|\s*+\Z)",
    separators=(".",),
    own=frozenset(),
    parent=frozenset(),
    mixins=r"[\n{;][ \t]*+\*?([\w.]++)(?:\[[^\n]*\])?[ \t]*+(?=[\r\n`}])",
    returns=r"[ \t]++(?=[\w*(\[])",
    label=r"[{,]\s*+\w++:(?!=)",
    builtins=_set(
        """bool byte error float32 float64 int int32 int64 rune string uint uint8 uint32 uint64 cap
        close copy delete len panic"""
    ),
    is_static=True,
    has_structural_types=True,
    counts_arguments=True,
    has_closed_libraries=True,
)

_STATEMENT = words(
    """return new throw else case package import using namespace class interface enum record struct
    extends implements instanceof throws assert await yield in is as out ref goto break continue
    and or not when default public private protected internal static final readonly const"""
)
# The first letter is matched before the tests of its place, so that the engine skips blank text.
_TYPE_FIRST = (
    rf"(?P<type>[A-Za-z_](?<![\w.].)(?<=(?!{_STATEMENT}).)[\w.]*+"
    rf"(?:{ANGLES})?+\??(?:\[,*\]|\.\.\.)*+\??)"
    rf"[ \t]++(?!{words('instanceof is as in and or when')}){_NAME}\s*+"
)
_LAMBDA = r"[(,= ](?:\((?P<names>[\w, ]{1,100}+)\)|" + _NAME + r")\s*+"
_TYPE_KEYWORDS = tuple(rf"{each} +(\w+)" for each in ("class", "interface", "enum"))
JAVA = Forms(
    "namespaces",
    bindings=(rf"{_TYPE_FIRST}(?:{_IS}(?P<value>)|:(?!:)(?P<each>)|(?=[;,)&]))", _LAMBDA + "->"),
    imports=(r"import\s++(?:static\s++)?(?P<tree>[\w.*]++)",),
    separators=("::", "."),
    bases=r"(?:extends|implements|,)\s++([\w.]++)",
    namespace=r"package\s++([\w.]++)",
    declares=(*_TYPE_KEYWORDS, r"record +(\w+)"),
    receiver_block=r"\bnew [\w.<>, ]++\([^;{}]*\)\s*+\{\Z",
    label=r"[(,]\s*+\w++\s*+=(?!=)",
    is_static=True,
    has_implicit_this=True,
    has_fields_apart=True,
    counts_arguments=True,
    has_closed_libraries=True,
)

KOTLIN = replace(
    JAVA,
    bindings=(
        rf"va[lr] {_NAME}(?:\s*+:(?P<type>)|\s*+=(?P<value>))?",
        rf"[(,]\s*+(?:@\w++(?:\([^()]*+\))?\s++|vararg )*+{_NAME}\s*+:(?!:)(?P<type>)",
        rf"for ?\({_NAME} in (?P<each>)",
        r"(?:va[lr] \(|for ?\(\(|\{\s*+\(?)(?P<names>[\w, ]{1,100}+)\)?\s*+(?:->|=(?!=)|in\b)"
        r"(?<=[)>n=])(?<![\w ] =)",
    ),
    imports=(r"import[ \t]++(?P<tree>[\w.*]++(?: as \w++)?)",),
    separators=("::", "?.", "."),
    bases=r"[:,]\s*+([\w.]++)",
    returns=r"\s*+:",
    declares=(*_TYPE_KEYWORDS, r"object +(\w+)", r"fun [^(\n]*?(\w+)\(", r"val +(\w+)"),
    extension=r"[^\n]*?\bfun\b[^(]*\.\w++\(",
    receiver_block=r"(?:\b(?:apply|run)|\bwith ?\(.*\)|\bobject ?:.*) ?\{\Z",
    has_fields_apart=False,
    counts_arguments=False,
    has_closed_libraries=False,
)

CSHARP = replace(
    JAVA,
    bindings=(
        rf"{_TYPE_FIRST}(?:{_IS}(?P<value>)|in (?P<each>)|(?=[;,){{&]|=>))",
        r"var \((?P<names>[\w, ]{1,100}+)\)",
        _LAMBDA + "=>",
    ),
    imports=(
        r"using\s++(?:static\s++)?(?P<all>)(?P<module>[\w.]++)\s*+;",
        rf"using\s++{_NAME}\s*+=\s*+(?P<module>[\w.]++)\s*+;",
    ),
    separators=("?.", "."),
    parent=_set("base"),
    bases=r"[:,]\s*+([\w.]++)",
    namespace=r"namespace\s++([\w.]++)",
    declares=(*_TYPE_KEYWORDS, r"record +(?:class +|struct +)?(\w+)", r"struct +(\w+)"),
    extension=r"[^\n]*?\(\s*+this\b",
    receiver_block="",
    label=r"[(,]\s*+\w++:(?!:)",
    has_fields_apart=False,
    has_closed_libraries=False,
)

_PHP_NAME = r"(?P<name>\$\w++)"
_PHP_MODIFIERS = r"(?:(?:public|protected|private|readonly|static|var) )"
PHP = Forms(
    "namespaces",
    bindings=(
        r"(?:function\b ?&?\w*+|fn|catch) ?(?P<parameters>)\(",
        rf"{_PHP_NAME}\s*+{_IS}(?P<value>)",
        r" as (?P<names>[^)\n]{1,200}+)\)",
        rf"\[(?P<names>[$\w, ]{{1,200}}+)\] {_IS}(?<![\w\]]\[\] =)",
    ),
    imports=(r"\n *+use\s++(?:function\s++|const\s++)?(?P<tree>[\w\\{},\s]++);",),
    parameter=rf"(?:#\[[^\]]*+\]\s*+)?{_PHP_MODIFIERS}*+(?P<type>[?\w\\|]++)?\s*+&?{_PHP_NAME}",
    fields=(
        rf"{_PHP_MODIFIERS}++(?P<type>[?\w\\|]++) \${_NAME}",
        rf"\$this->{_NAME} {_IS}(?P<value>)",
    ),
    separators=("?->", "->", "::", "\\"),
    own=_set("$this self static"),
    parent=_set("parent"),
    bases=r"(?:extends|implements|,)\s++([\w\\]++)",
    mixins=r"[\n{][ \t]*+use\s++([\w\\,\s]++)[;{]",
    returns=r"\s*+:",
    namespace=r"namespace\s++([\w\\]++)\s*+[;{]",
    declares=(
        *_TYPE_KEYWORDS,
        r"trait +(\w+)",
        r"function(?<!\w function) (\w+)",
    ),
    has_block_scope=False,
    has_fields_apart=True,
)

RUBY = Forms(
    "namespaces",
    bindings=(
        r"def [\w.]++[?!=]?(?P<parameters>)\(",
        rf"(?:{_LINE}|[(;{{] ?|(?:if|unless|then|else) ){_NAME} *+(?:\|\|)?{_IS}(?P<value>)",
        rf"{_LINE}(?P<names>\w++(?:, *\*?\w++)++) *{_IS}",
        r"(?:do|\{) ?\|(?P<names>[\w, *&()]{1,200}+)\|",
        rf"rescue\b[^\n]{{0,200}}=> {_NAME}",
        r"alias(?:_method)?[ (]:?(?P<name>\w++[?!]?),? :?(?P<value>)",
    ),
    parameter=rf"[*&]*+{_NAME}",
    fields=(rf"(?P<name>@\w++) *+(?:\|\|)?{_IS}(?P<value>)",),
    separators=("::", "&.", "."),
    own=_set("self"),
    parent=frozenset(),
    bases=r"\A\s*+<\s*+([\w:]++)",
    mixins=rf"{_LINE}(?:include|extend|prepend)[ (]([\w:, ]++)",
    returns="(?!)",
    declares=(
        r"class +(?:\w*::)*(\w+)",
        r"module +(?:\w*::)*(\w+)",
        r"def(?<![^\n]def) +(\w+[?!]?)",
    ),
    receiver_block=r"\b(?:instance|class)_(?:eval|exec)(?:\(.*\))? ?\{\Z",
    builtins=_set("ARGV ENV"),
    label=r"[\s\S]\s*+\w++[?!]?:(?!:)",
    has_block_scope=False,
    has_implicit_this=True,
)

RUST = Forms(
    "rust",
    bindings=(
        rf"fn \w++(?:{ANGLES})?(?P<parameters>)\(",
        rf"(?:let|const|static) (?:mut )?{_NAME}\s*+(?::(?!:)(?P<type>)|=(?P<value>)|;)",
        rf"let (?:Some|Ok)\((?:mut |ref )?{_NAME}\) =(?P<value>)",
        r"let (?!Some\(\w++\)|Ok\(\w++\))[\w:]*+ ?[({\[](?P<names>[^=;]{1,300}+)=",
        r"for (?P<names>[\w, ()&]{1,100}?) in (?P<each>)",
        r"[(, ]\|(?P<names>[^|\n;]{1,200}+)\|",
        r"[\w] ?[({](?P<names>[\w, .()]{1,200})[)}] (?:=>|if )",
        rf"[\n{{,][ \t]*+(?:pub(?:\(\w++\))? )?{_NAME}(?P<again>):(?!:)(?P<type>)",
    ),
    imports=(r"(?<!\w)use\s++(?P<tree>[\w:{},*\s]++);",),
    parameter=rf"(?:mut )?{_NAME}\s*+:(?!:)(?P<type>)|(?P<names>\w*+\([^:]*+):",
    separators=("::", "."),
    own=_set("self Self"),
    parent=frozenset(),
    bases=r"(?:\A:|\+)\s*+([\w:]++)",
    returns=r"\s*+->",
    declares=(r"impl\b[^{;\n]*?(\w+)(?:<[^{;\n]*>)?\s*(?:\{|where\b|\n)",),
    label=r"[{,]\s*+\w++:(?!:)",
    builtins=_set("Box Default Err HashMap None Ok Option Result Some String Vec bool drop str"),
    is_static=True,
    has_fields_apart=True,
    counts_arguments=True,
)

_FORMS = {
    "py": PYTHON, "js": JAVASCRIPT, "go": GO, "java": JAVA, "kotlin": KOTLIN, "csharp": CSHARP,
    "php": PHP, "ruby": RUBY, "rust": RUST,
}  # fmt: skip
# These are outlined as another language is, but import differently.
_BY_NAME = ("bazel", "crystal", "dart", "qml", "vala")
_CALLS_INTO = {"kotlin": "java", "scala": "java", "groovy": "java", "objc": "c", "swift": "c"}


@cache
def forms_of(language: str) -> Forms | None:
    return None if language in _BY_NAME else _FORMS.get(family(language))


@cache
def platform_of(language: str) -> str:
    """A name that is the same for all languages whose code can call each other's."""
    is_own = language in _BY_NAME or family(language) in ("", "generic")
    return _CALLS_INTO.get(language) or (language if is_own else family(language))
