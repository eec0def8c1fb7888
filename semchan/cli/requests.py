"""Turn a command's flags into the settings and requests that a workspace takes."""

import os

from semchan.cli.flags.base import Flags
from semchan.cli.flags.commands import Search
from semchan.cli.flags.groups import Embedding, Indexing, Where
from semchan.search.request import Filters, Options
from semchan.settings import Endpoint, Secret, Settings
from semchan.source.tree import is_within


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


def settings_from(command: Flags, home: str) -> Settings:
    """A command that lacks some of these flags gets their defaults."""
    flags = Indexing(command.given)
    return Settings(
        home,
        frozenset(flags.also),
        flags.max_filesize,
        flags.chunk_lines,
        flags.chunk_overlap,
        endpoint_from(flags),
    )


def filters_from(flags: Where, root: str, prefixes: tuple[str, ...]) -> Filters:
    here = working_folder(root)
    return Filters(
        prefixes,
        tuple(flags.globs),
        tuple(flags.iglobs),
        os.path.relpath(here, root) if here != root and is_within(here, root) else "",
        tuple(flags.types),
        tuple(flags.types_not),
        flags.changed,
    )


def options_from(flags: Search, filters: Filters) -> Options:
    case = "(?i)" if flags.ignore_case else ""
    return Options(
        filters,
        top=Options().top if flags.top is None else flags.top,
        mode=flags.mode,
        max_distance=flags.max_distance,
        relax=not flags.no_relax,
        regex=None if flags.regex is None else case + flags.regex,
        without=None if flags.without is None else case + flags.without,
        update=not flags.no_update,
        before=(flags.context or 0) if flags.before is None else flags.before,
        after=(flags.context or 0) if flags.after is None else flags.after,
    )
