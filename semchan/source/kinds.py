"""What a file's name and first lines say: its type, and the `--also` kinds that it needs."""

import re
from functools import lru_cache
from typing import NamedTuple

from semchan.source import languages

_VENDORED_ENDINGS = (
    ".min.js", ".min.mjs", ".min.css", ".bundle.js", ".js.map", ".css.map",
    ".lock", "-lock.json", "-lock.yaml", "go.sum",
)  # fmt: skip
_NAMES_WITH_ANY_SUFFIX = ("dockerfile", "containerfile", "makefile", "jenkinsfile")
_WRAPPER_EXTENSIONS = (".in", ".example", ".sample", ".dist", ".template")

# In the middle of a name, "test" counts only after one of these: send_test_email.py is no test.
_LEVEL = "(?:e2e|unit|integration|functional|acceptance|smoke|regression|system|api|ui|load|perf)"
_TEST_PATH = re.compile(
    rf"""(?x) (?:^|/)(?:
        (?i: specs? | __tests__ | __mocks__ | testing | e2e | cypress | fixtures
           | test(?:data|suites?|cases?|utils?|helpers?|fixtures) | tests?(?:[-_.][\w.-]+)?
           | [\w.-]+[-_.](?:tests?|e2e) | {_LEVEL}[-_]?tests?(?:[-_][\w-]+)? )/
      | [\w.-]*[a-z0-9]Tests?/
      | (?: (?:{_LEVEL}[-_]?)?tests?[-_][^/]* | conftest\.py | {_LEVEL}?tests?\.\w+ )$
    )
    | [._-](?:{_LEVEL}?tests?|spec)\.\w+$ | \.(?:cy|e2e)\.[jt]sx?$
    | [a-z0-9](?:Tests?|Spec)\.\w+$"""
)

# The patterns that few files need are left as text, for `re` to compile when they are first used.
_PIPELINE_PATH = r"""(?ix)(?:^|/)(?:
        \.(?:github|gitea|forgejo)/(?:workflows|actions)/ | \.gitlab/(?:ci|.*-ci)
      | \.(?:circleci|buildkite|woodpecker|semaphore|tekton|azure-pipelines|ebextensions)/
      | roles/[^/]+/(?:tasks|handlers)/
      | (?: action | [\w.-]*\.gitlab-ci | \.(?:travis|drone|cirrus|woodpecker) | \.?appveyor
          | azure-pipelines | bitbucket-pipelines | buildspec | appspec | cloudbuild | codemagic
          | serverless | taskfile )(?:[.-][\w.-]+)?\.ya?ml$
    )"""
# For the types that are usually configuration: what shows that a file holds commands or SQL.
CODE_CONTENT = {
    "yaml": r"""(?mx)
        ^(?: kind:\ *["']?(?!\w*Config)[A-Z]\w+                       # a Kubernetes object
              | (?:-|\ )\ hosts:.*\n(?=(?:.*\n){0,20}?\ +(?:tasks|roles):)  # an Ansible play
              | AWSTemplateFormatVersion: | Transform:\ *["']?AWS::Serverless | databaseChangeLog:
              | steps: | \ +(?:-\ +)?(?:runs-on|(?:before_)?script|steps): )""",
    "json": r'\A\s*\{\s*"(?:AWSTemplateFormatVersion"|\$schema": *"[^"]*deploymentTemplate)',
    "xml": r"<(?:mapper|sqlMap|hibernate-mapping|entity-mappings|databaseChangeLog)[\s>]",
}
# Such a manifest stays configuration, which an MCP client may not read by default.
_SECRET_MANIFEST = re.compile(r"^kind: *[\"']?Secret\b", re.MULTILINE)

_GENERATED_PATH = re.compile(
    r"\.pb(?:\.gw)?\.(?:go|cc|h|swift|dart)$|_pb2(?:_grpc)?\.pyi?$"
    r"|_(?:grpc_)?pb\.(?:js|ts|d\.ts|rb)$|[._](?:g|gen|generated|designer|freezed)\.\w+$"
    r"|(?:^|/)(?:zz_generated|(?:__)?generated(?:__)?/)",
    re.IGNORECASE,
)
_GENERATED_HEADER = (
    rb"(?im)^[ \t]*(?://|#|/?\*|--|<!--|;|\"\"\").{0,80}?"
    rb"(?:@generated|<auto-?generated|code generated\b"
    rb"|generated\b.{0,200}do not (?:edit|modify)|do not (?:edit|modify).{0,200}generated"
    rb"|(?:file|code|class) (?:is|was|has been) (?:auto-?|automatically |machine[- ])?generated"
    rb"|auto-?generated (?:file|code|by))"
)
HEADER_BYTES = 2000


class FileKind(NamedTuple):
    type: str
    """A key of `languages.TYPES`, or empty when the name does not tell."""
    needs: frozenset[str]
    """The `--also` kinds without which the file is left out. Empty for the project's own code."""


def _kinds(table: dict[str, str], *needs: str) -> dict[str, FileKind]:
    return {
        entry: FileKind(type_name, frozenset(needs))
        for type_name, entries in table.items()
        for entry in entries.split()
    }


_KNOWN = (
    _kinds(languages.CODE)
    | _kinds(languages.CONFIG, "config")
    | _kinds(languages.DOCS, "docs")
    | _kinds(languages.STYLES, "styles")
    | dict.fromkeys(languages.BINARY, FileKind("binary", frozenset()))
)
_UNKNOWN = FileKind("", frozenset({"other"}))


@lru_cache(maxsize=1 << 17)  # a server asks again before every search
def kind_of(path: str) -> FileKind:
    name = path.lower().rpartition("/")[2]
    kind = _kind_of_name(name)
    if kind.type == "yaml" and re.search(_PIPELINE_PATH, path):
        return FileKind(kind.type, frozenset())
    if name.endswith(_VENDORED_ENDINGS):
        return FileKind(kind.type, kind.needs | {"vendored"})
    return kind


def _kind_of_name(name: str) -> FileKind:
    if name.startswith(".env."):
        return _KNOWN[".env"]
    if name in _KNOWN:
        return _KNOWN[name]
    base, dot, extension = name.rpartition(".")
    # A dialect may follow the extension, as in full.sql.postgres.
    if ".sql." in name and (dot + extension not in _KNOWN or extension == "sqlite"):
        return _KNOWN[".sql"]
    if dot + extension in _KNOWN:
        return _KNOWN[dot + extension]
    if name.endswith(_WRAPPER_EXTENSIONS):
        # A filled-in copy of a template is code; a sample of anything else keeps its own kind.
        return _KNOWN.get("." + base.rpartition(".")[2], _UNKNOWN)
    if (first := name.partition(".")[0]) in _NAMES_WITH_ANY_SUFFIX:
        return _KNOWN[first]
    return _UNKNOWN


def script_type(head: bytes) -> str:
    """The type that a shebang line names, or empty if the file has none."""
    line = head.removeprefix(b"\xef\xbb\xbf").partition(b"\n")[0].decode("latin-1")
    if not re.match(r"#!\s*/", line):
        return ""
    named = (languages.INTERPRETERS.get(word) for word in re.findall("[a-z]+", line))
    return next(filter(None, named), "sh")


def is_test(path: str) -> bool:
    return _TEST_PATH.search(path) is not None


def holds_code(type_name: str, content: str) -> bool:
    """Whether a file of a type in CODE_CONTENT is a pipeline, a deployment or an SQL mapping."""
    return bool(re.search(CODE_CONTENT[type_name], content)) and not _SECRET_MANIFEST.search(
        content
    )


def is_generated(path: str, head: bytes) -> bool:
    """Whether a file's path or header marks it as generated. `head` is its first HEADER_BYTES."""
    has_header = b"generated" in head.lower() and re.search(_GENERATED_HEADER, head)
    return bool(has_header or _GENERATED_PATH.search(path))
