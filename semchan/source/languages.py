"""File types by extension, by name and by interpreter. The type names serve `--type`."""

from collections import Counter
from collections.abc import Iterable

# An entry with a leading dot is an extension; any other is a whole file name. All lower case.
CODE = {
    "abap": ".abap",
    "ada": ".ada .adb .ads",
    "al": ".al",
    "apex": ".trigger .apex",
    "asm": ".asm .s .nasm .wat",
    "asp": ".asp .aspx .ascx .ashx .asmx .asax .cshtml .vbhtml .razor",
    "awk": ".awk",
    "bat": ".bat .cmd",
    "bazel": ".bzl .bazel .star build workspace tiltfile",
    "c": ".c .h",
    "clojure": ".clj .cljs .cljc",
    "cmake": ".cmake cmakelists.txt",
    "cobol": ".cob .cbl .cpy .cobol .pco",
    "coffeescript": ".coffee",
    "coldfusion": ".cfm .cfc",
    "cpp": ".cpp .cc .cxx .c++ .hpp .hh .hxx .h++ .ipp .inl .tpp .ino .cppm .ixx",
    "crystal": ".cr",
    "csharp": ".cs .csx",
    "cuda": ".cu .cuh",
    "d": ".d",
    "dart": ".dart",
    "docker": ".dockerfile dockerfile containerfile",
    "elixir": ".ex .exs .eex .heex .leex",
    "elm": ".elm",
    "erlang": ".erl .hrl .escript .xrl .yrl",
    "fortran": ".f .for .f77 .f90 .f95 .f03 .f08",
    "fsharp": ".fs .fsi .fsx",
    "gdscript": ".gd",
    "gleam": ".gleam",
    "go": ".go .templ",
    "grammar": ".y .yy .l .ll .g4 .peg .pegjs .rl",
    "graphql": ".graphql .gql .graphqls",
    "groovy": ".groovy .gradle .gsp jenkinsfile",
    "haskell": ".hs .lhs .hsc .purs",
    "haxe": ".hx",
    "html": ".html .htm .xhtml",
    "idl": ".proto .thrift .capnp .fbs .idl .aidl .avdl .prisma .smithy",
    "infra": ".bicep .cue .dhall .jsonnet .libsonnet .sls .vcl .pkl",
    "java": ".java .jsp .jspx .jspf .smali",
    "jcl": ".jcl .bms .proclib",
    "js": ".js .jsx .mjs .cjs .es6",
    "julia": ".jl",
    "jupyter": ".ipynb",
    "kotlin": ".kt .kts",
    "lisp": ".lisp .lsp .el .scm .ss .rkt .fnl",
    "lua": ".lua .luau",
    "make": ".mk .mak .am .ac .m4 makefile gnumakefile justfile meson.build",
    "nim": ".nim .nims",
    "nix": ".nix",
    "objc": ".m .mm",
    "ocaml": ".ml .mli .mll .mly .re .res",
    "pascal": ".pas .dpr",
    "perl": ".pl .pm .t .cgi .psgi .raku .xs",
    "php": ".php .phtml .php3 .php4 .php5 .php7 .php8 .phps .pht .inc .module .theme .install "
    ".engine .ctp .hack",
    "pli": ".pli .pl1",
    "policy": ".rego .cedar .polar .sentinel .yar .yara .ql .qll",
    "powershell": ".ps1 .psm1 .psd1",
    "puppet": ".pp",
    "py": ".py .pyi .pyw .pyx .pxd .pxi .wsgi .mojo sconstruct sconscript",
    "qml": ".qml",
    "r": ".r .rmd .qmd",
    "rexx": ".rexx .rex .clist",
    "rpg": ".rpg .rpgle .sqlrpgle .rpgleinc .clle .clp",
    "ruby": ".rb .rake .ru .gemspec .erb .jbuilder .builder .haml .slim .podspec "
    "gemfile rakefile vagrantfile capfile guardfile podfile fastfile",
    "rust": ".rs",
    "sas": ".sas",
    "scala": ".scala .sc .sbt",
    "sh": ".sh .bash .zsh .ksh .csh .fish .bats .nu pkgbuild",
    "shader": ".glsl .hlsl .wgsl .vert .frag .metal .cl",
    "solidity": ".sol .vy .move .cairo .yul .circom",
    "sql": ".sql .psql .pgsql .plsql .pls .pks .pkb .ddl .dml .cql .hql .prc .trg .fnc .tsql",
    "svelte": ".svelte .astro",
    "swift": ".swift",
    "tact": ".tact .fc .sw",
    "tcl": ".tcl",
    "template": ".j2 .jinja .jinja2 .twig .liquid .hbs .handlebars .mustache .ejs .njk .pug .jade "
    ".tmpl .tpl .gotmpl .gohtml .mako .ftl .vm .leaf .latte .xsl .xslt .tt",
    "tf": ".tf .hcl .nomad",
    "ts": ".ts .tsx .mts .cts",
    "vala": ".vala",
    "vb": ".vb .vbs .vba .bas .cls .frm",
    "verilog": ".v .sv .svh .vhd .vhdl",
    "vim": ".vim",
    "vue": ".vue",
    "zig": ".zig .odin",
}

CONFIG = {
    "config": ".ini .cfg .conf .config .cnf .properties .env .tfvars .service .socket .htaccess "
    ".editorconfig .gitignore .gitattributes .gitmodules .dockerignore .npmrc .lock .mod .sum "
    ".pem .key .crt procfile caddyfile codeowners requirements.txt",
    "json": ".json .jsonc .json5 .webmanifest",
    "toml": ".toml pipfile",
    "xml": ".xml .xsd .wsdl .plist .csproj .props .targets .xaml",
    "yaml": ".yml .yaml",
}

DOCS = {
    "markdown": ".md .markdown .mdx",
    "txt": ".txt .rst .adoc .asciidoc .org .rdoc .pod .tex .textile .1 "
    "readme license licence copying notice changelog changes authors",
}

STYLES = {"css": ".css .scss .sass .less .styl .pcss"}

ARCHIVES = tuple(
    ".zip .gz .tgz .bz2 .xz .zst .7z .rar .tar .jar .war .ear .whl .apk .nupkg".split()
)

BINARY = frozenset(ARCHIVES).union(
    """.png .jpg .jpeg .gif .bmp .ico .icns .webp .avif .tif .tiff .psd .pdf .woff .woff2 .ttf .otf
    .eot .class .pyc .o .a .so .dll .dylib .exe .wasm .mp3 .mp4 .mov .avi .ogg .wav .webm .flac
    .sqlite .mo .docx .xlsx .pptx""".split()
)

INTERPRETERS = {
    "python": "py", "pypy": "py", "node": "js", "deno": "ts", "bun": "js", "ruby": "ruby",
    "perl": "perl", "php": "php", "lua": "lua", "awk": "awk", "pwsh": "powershell", "make": "make",
}  # fmt: skip

ALIASES = {
    "python": "py", "javascript": "js", "typescript": "ts", "rb": "ruby", "rs": "rust",
    "golang": "go", "cs": "csharp", "c++": "cpp", "kt": "kotlin", "shell": "sh", "bash": "sh",
    "terraform": "tf", "md": "markdown", "yml": "yaml", "protobuf": "idl", "ipynb": "jupyter",
    "notebook": "jupyter",
}  # fmt: skip

TYPES = CODE | CONFIG | DOCS | STYLES


def main_languages(types: Iterable[str], most: int) -> list[str]:
    """The commonest programming languages among these types, by their fullest names.

    A user's own types are left out, as they may be private.
    """
    counts = Counter(name for name in types if name in CODE)
    commonest = sorted(counts, key=lambda name: (-counts[name], name))[:most]
    return [
        max([name, *(alias for alias in ALIASES if ALIASES[alias] == name)], key=len)
        for name in commonest
    ]


def type_named(name: str) -> str:
    return ALIASES.get(name.lower(), name.lower())
