"""Every command and flag, defined once. The parser, config.toml and the manual derive from this."""

from typing import Any, NamedTuple

from semchan.cli import values
from semchan.settings import ALSO_KINDS, MAX_RESULTS

HOSTS = ("claude-code", "codex", "cursor", "vscode", "gemini")
REPORT_FORMATS = ("text", "json", "markdown", "sarif", "html")


class Flag(NamedTuple):
    names: list[str]
    help: str
    options: dict[str, Any]

    @property
    def takes_value(self) -> bool:
        return "type" in self.options or "choices" in self.options


def _switch(names: str, help: str, **options: Any) -> Flag:
    action = "store_const" if "const" in options else "store_true"
    return Flag(names.split(), help, {"action": action, **options})


def _value(spelling: str, help: str, convert: Any = str, **options: Any) -> Flag:
    *names, metavar = spelling.split()
    return Flag(names, help, {"metavar": metavar, "type": convert, **options})


def _choice(name: str, choices: tuple[str, ...], help: str) -> Flag:
    return Flag([name], help, {"choices": choices})


_count = values.whole_number
_context = _count(0, 100_000)

TOP = _value(
    "-k --top N", "how many hits to show (10); 0 for all that pass", _count(0, MAX_RESULTS)
)
MATCHING = [
    TOP,
    _value("--regex RE", "rank only chunks that match RE, with no cutoff", values.pattern),
    _value("--without RE", "drop chunks that match RE", values.pattern),
    _choice("--mode", ("hybrid", "vector", "keyword"), "by meaning and words (hybrid), or by one"),
    _value("--max-distance D", "the cutoff, 0 to 2 (fitted to the model)", values.number(0, 2)),
    _switch("--no-relax", "do not relax the cutoff when nothing passes"),
]
QUERY_FILE = _value(
    "-f --file FILE", "read queries from FILE, one a line; - for stdin", action="append"
)
WHERE = [
    _value("-g --glob GLOB", "only paths that match; !GLOB excludes", action="append"),
    _value("--iglob GLOB", "like --glob, ignoring case", action="append"),
    _value("-t --type TYPE", "only files of a language, or `test`", values.names, action="extend"),
    _value("-T --type-not TYPE", "leave out files of that type", values.names, action="extend"),
    _switch("--type-list", "list the types and exit"),
    _value("--changed REV", "only files that differ from the merge base with REV"),
    _switch("--no-update", "search the index as it is; hits in changed files are marked stale"),
]
FILES = [
    _value(
        "--also KINDS",
        f"besides tracked code: {','.join(ALSO_KINDS)}, or all",
        values.kinds,
        action="extend",
    ),
    _value("--max-filesize SIZE", "skip larger files (16M)", values.file_size),
]
CHUNKS = [
    _value(
        "--chunk-lines N", "the most lines in a chunk (32); stays with the index", _count(1, 1000)
    ),
    _value("--chunk-overlap N", "lines shared with the chunk before (2)", _count(0, 999)),
]
COLOR = _choice("--color", ("auto", "always", "never"), "when to use colour (auto)")
OUTPUT = [
    _value("-A --after-context N", "lines to show after each hit", _context),
    _value("-B --before-context N", "lines to show before each hit", _context),
    _value("-C --context N", "lines to show before and after", _context),
    _switch(
        "-l --files-with-matches", "print only the paths of the hits", dest="shape", const="files"
    ),
    _switch("--summary", "print only each hit's key line", dest="shape", const="summary"),
    _switch(
        "--vimgrep", "print path:line:column:text for each key line", dest="shape", const="vimgrep"
    ),
    _switch("--json", "print one JSON object for each query", dest="shape", const="json"),
    _switch("-0 --null", "end each path with NUL"),
    _switch("-q --quiet", "print nothing; the exit status tells"),
    COLOR,
    _switch("--heading", "put the path above each hit, as on a terminal", const=True),
    _switch("--no-heading", "put the path on each line, as in a pipe", dest="heading", const=False),
    _switch("--full", "on a terminal, show all of each hit's lines"),
    _switch("--explain", "show each signal's share of a hit's score"),
    _switch("-n --line-number", "accepted out of habit: lines are always numbered"),
    _switch("-H --with-filename", "accepted out of habit: paths are always shown"),
    _switch("-i --ignore-case", "make --regex and --without ignore case; queries always do"),
]
ENDPOINT = [
    _value("--embed-url URL", "an OpenAI-compatible endpoint, in place of the built-in model"),
    _value("--embed-model NAME", "the model to ask it for"),
    _value(
        "--embed-key-header NAME",
        "the header for SEMCHAN_API_KEY (Authorization)",
        values.header_name,
    ),
    _value("--embed-query-prefix TEXT", "put before queries (known models get their own)"),
    _value("--embed-document-prefix TEXT", "put before code (likewise)"),
    _value("--embed-dimensions N", "ask for shorter vectors", _count(1, 65_536)),
    _value("--embed-batch N", "texts in a request (32)", _count(1, 2048)),
    _value("--embed-concurrency N", "requests in flight (4)", _count(1, 64)),
    _value(
        "--embed-timeout SECONDS", "how long to wait for a reply (120)", values.number(0.01, 3600)
    ),
    _value("--embed-retries N", "further attempts after a passing failure (5)", _count(0, 100)),
]
REPORT = [
    _value("--checklist FILE", "your own topics: TOML, or one question a line"),
    _value("--topic ID", "only these topics", values.names, action="extend"),
    _switch("--list-topics", "list the topics and exit"),
    _value("-k --top N", "places for each topic (5)", _count(1, 100)),
    _choice("--format", REPORT_FORMATS, "the report's form (from --output's extension, or text)"),
    _value("--output FILE", "write the report there, not to stdout"),
    COLOR,
]
SERVER = [
    _switch("--http", "serve HTTP at /mcp, not stdio"),
    _value("--host HOST", "the address to bind (127.0.0.1)"),
    _value("--port PORT", "the port to bind (8765); 0 for any free one", _count(0, 65_535)),
    _value("--token-file FILE", "read the bearer token from FILE"),
    _value("--allow-origin ORIGIN", "also accept this Origin, and its Host", action="append"),
    _switch("--no-links", "leave out resource_link blocks, which some hosts fail on"),
    _value("--wait SECONDS", "how long a call waits for indexing (25)", values.number(0, 3600)),
    _choice("--print-config", HOSTS, "print the entry for an agent's configuration and exit"),
]


class Command(NamedTuple):
    operands: str
    summary: str
    groups: dict[str, list[Flag]]
    examples: tuple[str, ...]


_INDEXING = {"which files": FILES, "chunks": CHUNKS, "endpoint": ENDPOINT}

COMMANDS = {
    "grep": Command(
        "QUERY [PATH...]",
        "search by meaning; builds or refreshes the index first",
        {"what": [QUERY_FILE, *MATCHING], "where": WHERE, "output": OUTPUT} | _INDEXING,
        (
            'grep "where are passwords checked"',
            'grep "rate limiting" -t py -T test src',
            """grep "fetch a URL" --regex 'requests\\.(get|post)' --without is_private -k 0""",
            "grep --json -f questions.txt",
        ),
    ),
    "similar": Command(
        "FILE:LINE[-END] [PATH...]",
        "find code like that place",
        {"what": MATCHING, "where": WHERE, "output": OUTPUT} | _INDEXING,
        ("similar app/views.py:120-135", "similar app/views.py:120 --without login_required"),
    ),
    "audit": Command(
        "[PATH...]",
        "run a checklist of questions, and map the places to read",
        {"report": REPORT, "where": WHERE} | _INDEXING,
        ("audit -T test", "audit --output audit.html", "audit --topic sql,crypto --changed v2.1"),
    ),
    "index": Command(
        "[PATH]",
        "build or refresh the index without searching",
        {"what": [_switch("--rebuild", "start from nothing, embedding every file again")]}
        | _INDEXING,
        ("index --also config,docs", "index --rebuild"),
    ),
    "status": Command(
        "[PATH]",
        "show what the index covers and what it leaves out",
        {
            "output": [
                _switch("--json", "print one JSON object", dest="shape", const="json"),
                _switch("--skipped", "list each file left out, with its reason and remedy"),
            ],
            "which files": FILES,
            "endpoint": ENDPOINT,
        },
        ("status", "status --skipped"),
    ),
    "clean": Command(
        "[PATH]",
        "remove this repository's indexes",
        {
            "what": [
                _switch("--all", "remove every index and the unpacked runtime"),
                _switch("--orphans", "remove the indexes of repositories that are gone"),
            ]
        },
        ("clean", "clean --all"),
    ),
    "mcp": Command(
        "[PATH]",
        "serve coding agents over the Model Context Protocol",
        {"server": SERVER} | _INDEXING,
        ("mcp --print-config claude-code", "mcp --http --token-file ~/.semchan-token"),
    ),
    "doctor": Command(
        "", "check Python, git, the cache and the endpoint", {"endpoint": ENDPOINT}, ("doctor",)
    ),
}


def flags_of(command: str) -> list[Flag]:
    return [flag for group in COMMANDS[command].groups.values() for flag in group]
