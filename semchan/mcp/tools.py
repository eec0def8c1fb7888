"""The tools. Hosts show a model either the text or the structure, so each is complete."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from semchan.errors import SemchanError, UsageError
from semchan.mcp import protocol, schemas
from semchan.mcp.backend import Backend, StillIndexingError
from semchan.mcp.excerpts import DEFAULT_BYTES, MAX_BYTES, excerpt
from semchan.mcp.protocol import Call, Json, RpcError, member
from semchan.mcp.resources import snippet_uri
from semchan.notes import Note
from semchan.search.highlights import highlights
from semchan.search.request import (
    DEFAULT_TOP,
    Filters,
    Query,
    Question,
    SearchRequest,
    checked_text,
)
from semchan.search.results import Answer, Hit
from semchan.text.display import cropped, visible
from semchan.text.lines import Span
from semchan.text.phrases import plural, some_of

_PREVIEW_CHARS = 64


class _Outcome(NamedTuple):
    text: str
    structure: Json
    links: Sequence[Json] = ()


def _search(backend: Backend, arguments: Json, call: Call) -> _Outcome:
    return _find(backend, Question(checked_text(arguments["query"])), arguments, call)


def _similar(backend: Backend, arguments: Json, call: Call) -> _Outcome:
    query = backend.example(arguments["path"], arguments["line"], arguments.get("end_line"))
    return _find(backend, query, arguments, call)


def _patterns(pattern: str | None) -> tuple[str, ...]:
    return (pattern,) if pattern else ()


def _find(backend: Backend, query: Query, arguments: Json, call: Call) -> _Outcome:
    paths, globs, iglobs, types, types_not = (
        tuple(arguments.get(name, ()))
        for name in ("paths", "globs", "iglobs", "types", "exclude_types")
    )
    request = SearchRequest(
        (query._replace(patterns=_patterns(arguments.get("regex"))),),
        Filters(paths, globs, iglobs, types=types, types_not=types_not),
        top=arguments.get("top_k", DEFAULT_TOP),
        max_distance=arguments.get("max_distance"),
        without=_patterns(arguments.get("without")),
    )
    try:
        answer, state = backend.search(request, call), "ready"
    except StillIndexingError as how_far:
        note = Note(
            "server",
            f"NOT SEARCHED YET: {how_far}. It goes on in the background",
            "repeat this call.",
        )
        answer, state = Answer(query.label, [], notes=[note]), "indexing"
    results = [_result(hit, query.text) for hit in answer.hits]
    lines = [
        f"{visible(r['path'])}:{r['start_line']}-{r['end_line']} {r['score']:.2f} {r['uri']}"
        + f" {visible(r['symbol'])}".rstrip()
        + (f" (also in {visible(some_of(r['copies']))})" if "copies" in r else "")
        + "\n"
        + "\n".join(f" {each['line']}: {each['preview']}" for each in r.get("matches", [r]))
        for r in results
    ]
    lines += [f"{plural(answer.total, 'line')} match in all."] if answer.total else []
    lines += ["More hits pass; raise top_k or narrow the search."] * answer.more
    lines += [f"Note: {visible(str(note))}" for note in answer.notes]
    structure = {"query": answer.query, "state": state, "relaxed": answer.relaxed}
    structure |= {"more": answer.more, "notes": list(map(str, answer.notes)), "results": results}
    if answer.total is not None:
        structure["total"] = answer.total
    return _Outcome("\n".join(lines), structure, list(map(_link, results)))


def _preview(line: str, spans: Sequence[Span]) -> str:
    focus = len(" ".join(line[: spans[0][0]].split())) if spans else 0
    return visible(cropped(" ".join(line.split()), _PREVIEW_CHARS, focus))


def _result(hit: Hit, query: str) -> Json:
    previews = {match.line: _preview(match.text, match.spans) for match in hit.matches}
    matches = [{"line": line, "preview": preview} for line, preview in previews.items()]
    return {
        "path": hit.path,
        "start_line": hit.start_line,
        "end_line": hit.end_line,
        "line": hit.line,
        "symbol": hit.symbol,
        "score": round(hit.score, 2),
        "preview": previews.get(hit.line)
        or _preview(hit.key_text, highlights(hit.key_text, query)),
        "uri": snippet_uri(hit.path, hit.start_line, hit.end_line, (hit.offset or 0) + 1),
    } | {name: value for name, value in {"matches": matches, "copies": hit.copies}.items() if value}


def _link(result: Json) -> Json:
    name = f"{visible(result['path'])}:{result['start_line']}-{result['end_line']}"
    return {"type": "resource_link", "uri": result["uri"], "name": name, "mimeType": "text/plain"}


def _read_file(backend: Backend, arguments: Json, _: Call) -> _Outcome:
    path = arguments["path"]
    lines = backend.lines(path)
    part = excerpt(
        lines,
        arguments.get("start_line", 1),
        arguments.get("end_line"),
        arguments.get("start_column", 1),
        min(arguments.get("max_bytes", DEFAULT_BYTES), MAX_BYTES),
    )
    structure = {"path": path, "start_line": part.start_line, "end_line": part.end_line}
    structure |= {"total_lines": len(lines), "text": part.text, "truncated": bool(part.resume)}
    text = f"{visible(path)}: lines {part.start_line}-{part.end_line} of {len(lines)}\n{part.text}"
    if part.resume:
        line, column = part.resume
        structure |= {"next_line": line, "next_column": column}
        text += (
            f"\n[cut here; go on with start_line={line}{(column > 1) * f', start_column={column}'}]"
        )
    return _Outcome(text, structure)


def _index(backend: Backend, arguments: Json, call: Call) -> _Outcome:
    with suppress(StillIndexingError):
        backend.refresh(arguments.get("rebuild", False), call)
    return _index_status(backend, arguments, call)


def _index_status(backend: Backend, *_: object) -> _Outcome:
    facts = backend.index_facts()
    lines = []
    for name, value in facts.items():
        if name == "repositories":
            value = [f"{each['root']} {each['state']}" for each in value]
        if isinstance(value, dict):
            value = ", ".join(f"{key} {count}" for key, count in value.items())
        lines.append(f"{name}: {'; '.join(value) if isinstance(value, list) else value}")
    return _Outcome("\n".join(map(visible, lines)), facts)


class _Tool(NamedTuple):
    title: str
    description: str
    inputs: Json
    outputs: Json
    run: Callable[[Backend, Json, Call], _Outcome]
    read_only: bool = True


_TOOLS = {
    "semchan_search": _Tool(
        "Search code by meaning",
        "Find code by what it does, when you do not know its names: 'rate limiting', 'where are "
        "passwords checked'. An exact identifier finds its definition. Returns ranked places with "
        "a one-line preview, not contents: read them with semchan_read_file. It sees your latest "
        "edits and builds its own index. To list every use of something, set regex.",
        schemas.SEARCH_INPUT,
        schemas.HITS_OUTPUT,
        _search,
    ),
    "semchan_read_file": _Tool(
        "Read lines of a file",
        "Read a range of lines, usually a search hit's. Only files that the search covers can be "
        "read. A read that is cut says where to go on.",
        schemas.READ_INPUT,
        schemas.READ_OUTPUT,
        _read_file,
    ),
    "semchan_similar": _Tool(
        "Find similar code",
        "Find other code like the code at path and line. Use it after finding a bug, to hunt for "
        "its variants; set without to drop the places that have the guard.",
        schemas.SIMILAR_INPUT,
        schemas.HITS_OUTPUT,
        _similar,
    ),
    "semchan_index": _Tool(
        "Build or refresh the index",
        "Start indexing ahead of time in a very large repository. Searches do this themselves, so "
        "it is seldom needed. Long work goes on in the background: see semchan_index_status.",
        schemas.INDEX_INPUT,
        schemas.STATUS_OUTPUT,
        _index,
        read_only=False,
    ),
    "semchan_index_status": _Tool(
        "Show the index's state",
        "Report indexing progress and coverage: how many files are searched, and how many are "
        "skipped for each reason. Check it before concluding that some code does not exist.",
        schemas.NO_INPUT,
        schemas.STATUS_OUTPUT,
        _index_status,
    ),
}


def described(revision: str) -> list[Json]:
    listed = []
    for name, tool in _TOOLS.items():
        fields: Json = {"name": name, "description": tool.description, "inputSchema": tool.inputs}
        if revision >= protocol.SINCE_HINTS:
            fields["annotations"] = {
                "readOnlyHint": tool.read_only,
                "destructiveHint": False,
                "idempotentHint": True,
                "openWorldHint": False,
            }
        if revision >= protocol.SINCE_STRUCTURE:
            fields |= {"title": tool.title, "outputSchema": tool.outputs}
        listed.append(fields)
    return listed


def call(backend: Backend, params: Json, call: Call, links: bool) -> Json:
    name = member(params, "name", str)
    if name not in _TOOLS:
        raise RpcError(protocol.INVALID_PARAMS, f"unknown tool {name}")
    tool = _TOOLS[name]
    try:
        arguments = schemas.checked(member(params, "arguments", dict, {}), tool.inputs)
    except UsageError as error:
        if call.revision < protocol.SINCE_ARGUMENT_RESULTS:
            raise RpcError(protocol.INVALID_PARAMS, str(error)) from None
        return _failure(error)
    try:
        outcome = tool.run(backend, arguments, call)
    except (SemchanError, OSError) as error:
        return _failure(error)
    content: list[Json] = [{"type": "text", "text": outcome.text}]
    if call.revision < protocol.SINCE_STRUCTURE:
        return {"content": content}
    content += outcome.links if links else ()
    return {"content": content, "structuredContent": outcome.structure}


def _failure(error: Exception) -> Json:
    return {"content": [{"type": "text", "text": visible(str(error))}], "isError": True}
