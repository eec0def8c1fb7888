"""Turn a command's flags into the settings and requests that a workspace takes."""

import os
from collections.abc import Sequence

from semchan.cli.flags.base import Flags
from semchan.cli.flags.commands import Grep, Search
from semchan.cli.flags.groups import Chatting, Diffing, Embedding, Indexing, Where, WhichFiles
from semchan.errors import UsageError
from semchan.matching.patterns import as_regex
from semchan.matching.request import ContextLines, MatchRequest, Without
from semchan.search.request import DEFAULT_TOP, Query, SearchRequest
from semchan.settings import CHAT_RETRIES, CHAT_SECONDS, Endpoint, Secret, Settings
from semchan.source.languages import type_named
from semchan.source.paths import is_under
from semchan.workspace.filters import Filters


def working_folder(root: str) -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return root


def endpoint_from(flags: Embedding) -> Endpoint | None:
    if not flags.embed_url.strip():
        return None
    return Endpoint(
        flags.embed_url,
        flags.embed_model,
        Secret(os.environ.get("SEMCHAN_API_KEY", "")),
        flags.embed_key_header,
        flags.embed_query_prefix,
        flags.embed_document_prefix,
        flags.embed_dimensions,
        flags.embed_batch,
        flags.embed_concurrency,
        flags.embed_timeout,
        flags.embed_retries,
    )


def chat_from(flags: Chatting) -> Endpoint | None:
    if not flags.chat_url.strip():
        return None
    key = Secret(os.environ.get("SEMCHAN_CHAT_KEY", ""))
    return Endpoint(
        flags.chat_url, flags.chat_model, key, timeout=CHAT_SECONDS, retries=CHAT_RETRIES
    )


def settings_from(command: Flags, home: str) -> Settings:
    """Make settings from a command's flags. One that lacks some of them gets their defaults."""
    flags = Indexing(command.given)
    return Settings(
        home,
        frozenset(flags.also),
        flags.max_filesize,
        flags.chunk_lines,
        flags.chunk_overlap,
        endpoint_from(flags),
        flags.no_ignore,
        tuple(
            (type_named(name), glob)
            for name, glob in (each.split(":", 1) for each in flags.added_types)
        ),
        flags.encoding,
        flags.model_dir,
        chat_from(Chatting(command.given)),
    )


def revision_of(command: Flags) -> str | None:
    """The commit to search, if not the files on disk."""
    revision, diff = WhichFiles(command.given).rev, Diffing(command.given).diff
    if diff and diff.tip and revision:
        raise UsageError(f"--diff {diff} searches {diff.tip} already; drop --rev")
    return diff.tip if diff and diff.tip else revision


def filters_from(command: Flags, root: str, prefixes: tuple[str, ...]) -> Filters:
    flags, diff, here = Where(command.given), Diffing(command.given).diff, working_folder(root)
    if diff and flags.changed is not None:
        raise UsageError("--diff narrows what --changed selects; give one of them")
    return Filters(
        prefixes,
        tuple(flags.globs),
        tuple(flags.iglobs),
        os.path.relpath(here, root) if here != root and is_under(here, root) else "",
        tuple(flags.types),
        tuple(flags.types_not),
        flags.changed,
        diff,
    )


def patterns_from(flags: Search, patterns: Sequence[str]) -> tuple[str, ...]:
    options = flags.fixed_strings, flags.word_regexp, flags.ignore_case, flags.smart_case
    return tuple(as_regex(pattern, *options) for pattern in patterns)


def context_from(flags: Search) -> ContextLines:
    around = flags.context or 0
    before, after = (around if side is None else side for side in (flags.before, flags.after))
    return ContextLines(before, after, flags.whole_definition)


def search_request(flags: Search, queries: Sequence[Query], filters: Filters) -> SearchRequest:
    patterns = patterns_from(flags, flags.regexes)
    if not (patterns or flags.without) and not {"fixed_strings", "word_regexp"}.isdisjoint(
        flags.typed
    ):
        raise UsageError("-F and -w apply to patterns, and a query is none; put -e before it")
    return SearchRequest(
        tuple(query._replace(patterns=patterns) for query in queries),
        filters,
        DEFAULT_TOP if flags.top is None else flags.top,
        flags.mode,
        flags.max_distance,
        relax=not flags.no_relax,
        without=Without(patterns_from(flags, flags.without)),
        update=not flags.no_update,
        context=context_from(flags),
        effort=flags.effort or "normal",
    )


def match_request(flags: Grep, filters: Filters) -> MatchRequest:
    # A `top` in config.toml is meant for ranked hits, and must not cut a full list.
    top = flags.top if "top" in flags.typed else 0
    patterns, without = (patterns_from(flags, each) for each in (flags.patterns, flags.without))
    return MatchRequest(patterns, filters, top or 0, Without(without), context_from(flags))
