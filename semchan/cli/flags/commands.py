"""Each command's arguments: its own flags, and the groups that it shares."""

from collections.abc import Mapping
from typing import Any, ClassVar

from semchan.cli.flags import values
from semchan.cli.flags.base import Flags, choice, comma_list, repeated, switch, value
from semchan.cli.flags.groups import (
    Chatting,
    Colour,
    Diffing,
    Embedding,
    Indexing,
    Json,
    Matching,
    ModelFolder,
    NoUpdate,
    Output,
    Where,
    WhichFiles,
)
from semchan.cli.flags.values import number, whole_number
from semchan.settings import MAX_RESULTS

HOSTS = ("claude-code", "codex", "cursor", "vscode", "gemini")
SHELLS = ("bash", "zsh", "fish")
REPORT_FORMATS = ("text", "json", "markdown", "sarif", "html")
# Hosts allow a call 60 seconds or more.
DEFAULT_WAIT_SECONDS = 25.0


class Command(Flags):
    name: ClassVar[str]
    usage: ClassVar[str]
    summary: ClassVar[str]
    examples: ClassVar[tuple[str, ...]]

    def __init__(
        self, operands: list[str], typed: Mapping[str, Any], standing: Mapping[str, Any]
    ) -> None:
        """`typed` are the flags of the command line; `standing`, those of the user's settings."""
        super().__init__({**standing, **typed})
        self.operands = operands
        self.typed = typed


class Search(Command, Matching, Where, Diffing, Output, NoUpdate, Indexing):
    """What grep and similar share."""


class Grep(Search, Chatting):
    name, usage = "grep", "QUERY [PATH...]"
    summary = "search by meaning; builds or refreshes the index first"
    examples = (
        'grep "where are passwords checked"',
        'grep "wait longer after each failure" --terms "backoff jitter retry_after"',
        'grep "rate limiting" -t py -T test src',
        """grep "fetch a URL" --regex 'requests\\.(get|post)' --without is_private -k 0""",
        "grep -e 'eval\\(' -e 'exec\\(' -W",
        "grep --json -f questions.txt",
    )

    title = "what"
    query_files = repeated("-f --file FILE", "read queries from FILE, one a line; - for stdin")
    terms = repeated("--terms WORDS", "your guess at the words that the code uses; about ten")
    no_expand = switch("--no-expand", "add no terms from the phrasebook or a chat model")
    patterns = repeated(
        "-e --regexp RE", "with no query: list every line that matches RE", values.pattern
    )


class Similar(Search):
    name, usage = "similar", "FILE:LINE[-END] | - [PATH...]"
    summary = "find code like that place, or like the code or patch on stdin"
    examples = (
        "similar app/views.py:120-135",
        "similar app/views.py:120 --without login_required",
        "similar - < fix.patch",
        "similar --fix 1a2b3c4 src",
    )

    title = "what"
    fix = value("--fix COMMIT", "in place of FILE:LINE: the code that COMMIT fixed", str, None)


class Refs(Command, Where, Json, Colour, WhichFiles):
    name, usage = "refs", "NAME [PATH...]"
    summary = "show where a name is defined, and every use of it"
    examples = (
        "refs check_password",
        "refs Api.erase --depth 3 -T test",
        "refs app/store.py:erase",
    )

    title = "what"
    depth = value("--depth N", "levels of callers to show (1)", whole_number(1, 20), 1)
    all = switch("--all", "also list the uses that mean something else of that name")
    reach = switch("--reach", "show the entry points that lead to it, each with its shortest chain")
    without = repeated(
        "--without RE", "with --reach: drop chains that have this guard", values.pattern
    )


class Outline(Command, Where, Json, Colour, WhichFiles):
    name, usage = "outline", "[PATH...]"
    summary = "list each file's definitions"
    examples = ("outline app/views.py", "outline --json -t go")


class Audit(Command, Where, Diffing, Colour, NoUpdate, Indexing):
    name, usage = "audit", "[PATH...]"
    summary = "list entry points, dangerous calls and other places to read, by topic"
    examples = (
        "audit -T test",
        "audit --output audit.html",
        "audit --topic entry-points --without login_required -k 0",
        "audit --topic commands --reach --without login_required",
        "audit --diff v2.1..v2.2",
    )

    title = "report"
    checklist = value(
        "--checklist FILE", "your own topics: TOML, or one question a line", str, None
    )
    topics = comma_list("--topic ID", "only these topics", values.names)
    list_topics = switch("--list-topics", "list the topics and exit")
    without = repeated(
        "--without RE",
        "drop places whose definition, or a route's guard, matches RE",
        values.pattern,
    )
    reach = switch("--reach", "show the entry points that lead to each place")
    baseline = value("--baseline FILE", "only places that this JSON report lacks", str, None)
    top = value(
        "-k --top N",
        "places to show for each topic (5); 0 for all",
        whole_number(0, MAX_RESULTS),
        5,
    )
    format = choice(
        "--format", "the report's form (from --output's extension, or text)", REPORT_FORMATS, None
    )
    output = value("--output FILE", "write the report there, not to stdout", str, "-")


class Index(Command, Indexing):
    name, usage = "index", "[PATH...]"
    summary = "build or refresh the index without searching"
    examples = ("index --also config,docs", "index --rebuild")

    title = "index"
    rebuild = switch("--rebuild", "embed every file again; the old index stays until that is done")


class Status(Command, Json, WhichFiles, Embedding):
    name, usage = "status", "[PATH...]"
    summary = "show what the index covers and what it leaves out"
    examples = ("status", "status --skipped")

    title = "output"
    skipped = switch("--skipped", "list each file left out, with its reason and remedy")


class Clean(Command):
    name, usage = "clean", "[PATH...]"
    summary = "remove this repository's indexes"
    examples = ("clean", "clean --all")

    title = "what"
    all = switch("--all", "remove every index, the unpacked runtime and a downloaded model")
    orphans = switch("--orphans", "remove the indexes of repositories that are gone")
    unused = switch(
        "--unused", "only remove an endpoint's vectors for text that is not indexed now"
    )


class Mcp(Command, Indexing, Chatting):
    name, usage = "mcp", "[PATH...]"
    summary = "serve coding agents over the Model Context Protocol"
    examples = ("mcp --print-config claude-code", "mcp --http --token-file ~/.semchan-token")

    title = "server"
    http = switch("--http", "serve HTTP at /mcp, not stdio")
    host = value("--host HOST", "the address to bind (127.0.0.1)", str, "127.0.0.1")
    port = value(
        "--port PORT", "the port to bind (8765); 0 for any free one", whole_number(0, 65_535), 8765
    )
    token_file = value("--token-file FILE", "read the bearer token from FILE", str, None)
    origins = repeated("--allow-origin ORIGIN", "also accept this Origin, and its Host")
    compact = switch("--compact", "answer with one short text block, and no structure")
    plain = switch("--plain", "as --compact, with places written as a.py:10-30 and not as URIs")
    any_worktree = switch(
        "--any-worktree", "if started in another worktree of PATH, serve that one"
    )
    no_links = switch("--no-links", "leave out resource_link blocks, which some hosts fail on")
    wait = value(
        "--wait SECONDS",
        "how long a call waits for indexing or a search (25)",
        number(0, 3600),
        DEFAULT_WAIT_SECONDS,
    )
    print_config = choice(
        "--print-config", "print the entry for an agent's configuration and exit", HOSTS, None
    )


class Download(Command, ModelFolder):
    name, usage = "download", ""
    summary = "get the rescoring model, which a pip install lacks"
    examples = ("download", "download --model-dir /srv/models")


class Doctor(Command, WhichFiles, Embedding, ModelFolder, Chatting):
    name, usage = "doctor", "[PATH...]"
    summary = "check Python, git, the cache and the endpoints; or verify an index"
    examples = ("doctor", "doctor --verify")

    title = "index"
    verify = switch("--verify", "also compare the index with its files; a PATH implies this")


class Completions(Command):
    name, usage = "completions", "|".join(SHELLS)
    summary = "print a shell's completion script"
    examples = ("completions bash",)


COMMANDS: dict[str, type[Command]] = {
    command.name: command
    for command in (
        Grep,
        Similar,
        Refs,
        Outline,
        Audit,
        Index,
        Status,
        Clean,
        Mcp,
        Download,
        Doctor,
        Completions,
    )
}
