"""A name's definitions and uses. In text, callers are indented under the use that they reach."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from semchan.cli.printers.style import Style
from semchan.matching.as_json import JsonPaths, definition_as_json
from semchan.matching.hits import Match
from semchan.names.callers import UseLine
from semchan.names.references import References
from semchan.text.display import BOLD, FAINT, plural, valid_unicode, visible

if TYPE_CHECKING:
    from semchan.audit.places import Chain

# On a terminal, more would push the calls off the screen.
_MENTIONS_SHOWN = 5


def _use_as_json(use: UseLine, paths: JsonPaths) -> dict[str, Any]:
    optional = {
        "in_text": use.in_text,
        "means": use.means,
        "not_followed": use.is_unfollowed,
        "callers": [_use_as_json(caller, paths) for caller in use.callers],
        "omitted_callers": use.omitted_callers,
        "repeat": use.is_repeat,
    }
    fields = paths.fields(use.path) | {
        "line": use.match.line,
        "symbol": use.symbol,
        "text": use.match.text,
        "certainty": use.certainty,
        "kind": use.role,
    }
    return fields | {name: value for name, value in optional.items() if value}


def as_json(found: References, paths: JsonPaths, chains: "Sequence[Chain] | None") -> str:
    fields = {
        "name": valid_unicode(found.name),
        "definitions": [
            paths.fields(path) | definition_as_json(definition) | {"text": text}
            for path, definition, text in found.definitions
        ],
        "uses": [_use_as_json(use, paths) for use in found.uses],
        "total": found.total,
        "elsewhere": found.elsewhere,
        "notes": [valid_unicode(str(note)) for note in (*found.coverage.notes, *found.notes)],
    }
    if chains is not None:
        from semchan.audit.formats.json import chain_as_json

        fields["reached_from"] = [chain_as_json(chain, paths) for chain in chains]
    return json.dumps(fields) + "\n"


def as_text(found: References, style: Style, shows_all: bool) -> Iterator[str]:
    for path, definition, text in found.definitions:
        label = f"{definition.kind} {definition.symbol}"
        yield _line(path, Match(definition.line, text, ()), label, "", style)
    if found.definitions and found.uses:
        yield "\n" if style.is_terminal else "--\n"
    mentions = [use for use in found.uses if use.role == "mention"]
    hidden = mentions[_MENTIONS_SHOWN:] if style.is_terminal and not shows_all else []
    yield from _uses(found.uses[: len(found.uses) - len(hidden)], "", style)
    if hidden:
        more = f"and {plural(len(hidden), 'more mention')}; --all lists them"
        yield style.paint(more, FAINT) + "\n"


def chains_as_text(found: References, chains: "Sequence[Chain]", style: Style) -> Iterator[str]:
    yield from as_text(found._replace(uses=[]), style, True)
    for chain in chains:
        route = " ".join(filter(None, [chain.route.method, chain.route.path]))
        yield style.paint(visible(route), BOLD) + " (possible)" * (not chain.is_resolved) + "\n"
        for path, line, symbol in chain.steps:
            yield f"  {style.path(path, ':')}{style.number(line)}:{visible(symbol)}\n"
    if not chains:
        yield "No chain from an entry point was found.\n"


def _uses(uses: Sequence[UseLine], indent: str, style: Style) -> Iterator[str]:
    for use in uses:
        where = f"in {use.symbol}" if use.symbol else "top level"
        yield _line(use.path, use.match, ", ".join([where, *use.remarks]), indent, style)
        yield from _uses(use.callers, indent + "  ", style)
        if use.omitted_callers:
            yield style.paint(f"{indent}  and {visible(use.omissions)}", FAINT) + "\n"


def _line(path: str, match: Match, label: str, indent: str, style: Style) -> str:
    shown = match.stripped()
    text = style.text(shown.text, shown.spans, len(indent + path + label) + 10)
    place = f"{indent}{style.path(path, ':')}{style.number(match.line)}"
    return f"{place}:{style.paint(f'[{visible(label)}]', BOLD)} {text}\n"
