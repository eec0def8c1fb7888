"""The groups of flags that several commands share."""

from semchan.cli.flags import values
from semchan.cli.flags.base import Flags, choice, comma_list, constant, repeated, switch, value
from semchan.cli.flags.values import number, whole_number
from semchan.settings import (
    ALSO_KINDS,
    DEFAULT_MAX_FILESIZE,
    DEFAULT_MODE,
    MAX_RESULTS,
    MODES,
    Effort,
    Endpoint,
)
from semchan.source.ranges import parse_range

_ENDPOINT = Endpoint("")
_FAST: Effort = "fast"
_DEEP: Effort = "deep"
_context = whole_number(0, 100_000)


class Matching(Flags):
    title = "what"
    top = value(
        "-k --top N",
        "how many hits to show (10); 0 for all that pass",
        whole_number(0, MAX_RESULTS),
        None,
    )
    regexes = repeated(
        "--regex RE", "rank only the code that matches RE, with no cutoff", values.pattern
    )
    without = repeated("--without RE", "drop hits whose definition matches RE", values.pattern)
    ignore_case = switch("-i --ignore-case", "make patterns ignore case; queries always do")
    smart_case = switch("-S --smart-case", "likewise, for a pattern with no capital letter")
    fixed_strings = switch("-F --fixed-strings", "take patterns as plain text")
    word_regexp = switch("-w --word-regexp", "match patterns only as whole words")
    mode = choice("--mode", "by meaning and words (hybrid), or by one", MODES, DEFAULT_MODE)
    max_distance = value(
        "--max-distance D", "the cutoff, 0 to 2 (fitted to the model)", number(0, 2), None
    )
    effort = constant(
        "--fast", "use no transformer, for the phrasebook or for rescoring", "effort", _FAST
    )
    _deep = constant(
        "--deep", "rescore any query, on more hits and more of their text", "effort", _DEEP
    )
    no_relax = switch("--no-relax", "do not relax the cutoff when nothing passes")


class Where(Flags):
    title = "where"
    globs = repeated("-g --glob GLOB", "only paths that match; !GLOB excludes")
    _include = repeated("--include GLOB", "as in grep: --glob GLOB", dest="globs")
    _exclude = repeated("--exclude GLOB", "as in grep: --glob !GLOB", "!{}".format, dest="globs")
    _exclude_dir = repeated(
        "--exclude-dir GLOB", "as in grep: --glob !GLOB/", values.excluded_folder, dest="globs"
    )
    _hidden = switch("--hidden", "accepted out of habit: tracked files are searched, hidden or not")
    _recursive = switch("-r -R --recursive", "accepted out of habit: folders are always entered")
    iglobs = repeated("--iglob GLOB", "like --glob, ignoring case")
    types = comma_list(
        "-t --type TYPE", "only files of a language, or `test` or `generated`", values.names
    )
    types_not = comma_list("-T --type-not TYPE", "leave out files of that type", values.names)
    type_list = switch("--type-list", "list the types and exit")
    changed = value(
        "--changed REV", "only files that differ from the merge base with REV", str, None
    )


class Diffing(Flags):
    title = "where"
    diff = value(
        "--diff REV", "only definitions changed since REV, or within A..B", parse_range, None
    )


class Colour(Flags):
    title = "output"
    color = choice("--color", "when to use colour (auto)", ("auto", "always", "never"), "auto")


class Json(Flags):
    title = "output"
    shape = constant("--json", "print JSON Lines", "shape", "json")


class Output(Json, Colour):
    title = "output"
    after = value("-A --after-context N", "lines to show after each hit", _context, None)
    before = value("-B --before-context N", "lines to show before each hit", _context, None)
    context = value("-C --context N", "lines to show before and after", _context, None)
    whole_definition = switch("-W --function-context", "show each hit's whole definition")
    _files = constant(
        "-l --files-with-matches", "print only the paths of the hits", "shape", "files"
    )
    _count = constant(
        "-c --count",
        "print each path with its number of matching lines, or of hits",
        "shape",
        "count",
    )
    _summary = constant(
        "--summary", "print only each hit's key line, or its matches", "shape", "summary"
    )
    _vimgrep = constant(
        "--vimgrep", "print path:line:column:text for each key line or match", "shape", "vimgrep"
    )
    null = switch("-0 --null", "end each path with NUL")
    quiet = switch("-q --quiet", "print nothing; the exit status tells")
    heading = constant(
        "--heading", "put the path above each hit, as on a terminal", "heading", True
    )
    _no_heading = constant(
        "--no-heading", "put the path on each line, as in a pipe", "heading", False
    )
    full = switch("--full", "on a terminal, show all of each hit's lines")
    explain = switch(
        "--explain", "show where added terms came from, and each signal's share of a score"
    )
    _line_number = switch("-n --line-number", "accepted out of habit: lines are always numbered")
    _with_filename = switch("-H --with-filename", "accepted out of habit: paths are always shown")


class WhichFiles(Flags):
    title = "which files"
    also = comma_list(
        "--also KINDS",
        f"besides tracked code: {', '.join(ALSO_KINDS)}, untracked-code, or all",
        values.kinds,
    )
    no_ignore = switch("--no-ignore", "also files that git does not track, ignored or not")
    added_types = repeated(
        "--type-add NAME:GLOB",
        "take files that match GLOB for code of the type NAME",
        values.type_definition,
    )
    encoding = value(
        "-E --encoding NAME",
        "read files in this encoding (a byte order mark's, or UTF-8)",
        values.encoding,
        "",
    )
    rev = value("--rev REV", "search that commit, from git's objects", str, None)
    max_filesize = value(
        "--max-filesize SIZE", "skip larger files (16M)", values.file_size, DEFAULT_MAX_FILESIZE
    )


class NoUpdate(Flags):
    title = "index"
    no_update = switch(
        "--no-update", "search the index as it is; hits in changed files are marked stale"
    )


class Chunks(Flags):
    title = "index"
    chunk_lines = value(
        "--chunk-lines N",
        "the most lines in a chunk (32); stays with the index",
        whole_number(1, 1000),
        None,
    )
    chunk_overlap = value(
        "--chunk-overlap N", "lines shared with the chunk before (2)", whole_number(0, 999), None
    )


class Embedding(Flags):
    title = "endpoint"
    embed_url = value(
        "--embed-url URL", "an OpenAI-compatible endpoint, in place of the built-in model", str, ""
    )
    embed_model = value("--embed-model NAME", "the model to ask it for", str, "")
    embed_key_header = value(
        "--embed-key-header NAME",
        "the header for SEMCHAN_API_KEY (Authorization)",
        values.header_name,
        _ENDPOINT.key_header,
    )
    embed_query_prefix = value(
        "--embed-query-prefix TEXT", "put before queries (known models get their own)", str, None
    )
    embed_document_prefix = value(
        "--embed-document-prefix TEXT", "put before code (likewise)", str, None
    )
    embed_dimensions = value(
        "--embed-dimensions N", "ask for shorter vectors", whole_number(1, 65_536), None
    )
    embed_batch = value(
        "--embed-batch N", "texts in a request (32)", whole_number(1, 2048), _ENDPOINT.batch
    )
    embed_concurrency = value(
        "--embed-concurrency N",
        "requests in flight (4)",
        whole_number(1, 64),
        _ENDPOINT.concurrency,
    )
    embed_timeout = value(
        "--embed-timeout SECONDS",
        "how long to wait for a reply (120)",
        number(0.01, 3600),
        _ENDPOINT.timeout,
    )
    embed_retries = value(
        "--embed-retries N",
        "further attempts after a temporary failure (5)",
        whole_number(0, 100),
        _ENDPOINT.retries,
    )


class Chatting(Flags):
    title = "chat model"
    chat_url = value(
        "--chat-url URL", "an OpenAI-compatible server that guesses a question's terms", str, ""
    )
    chat_model = value("--chat-model NAME", "the model to ask it for", str, "")


class ModelFolder(Flags):
    title = "rescoring"
    model_dir = value(
        "--model-dir DIR", "the folder of the rescoring model, for a pip install", values.folder, ""
    )


class Indexing(WhichFiles, Chunks, Embedding, ModelFolder):
    """All that makes up a workspace's settings, but for the chat model."""
