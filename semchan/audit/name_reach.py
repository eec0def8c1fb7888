"""Answer `refs --reach`: the entry points that lead to a name."""

from typing import NamedTuple

from semchan.audit.checklist import BUILT_IN, read_checklist
from semchan.audit.inventory import entry_points
from semchan.audit.places import Chain
from semchan.audit.reach import NO_PROOF, Reach
from semchan.audit.routes.route import Route
from semchan.matching import regex
from semchan.matching.request import Without
from semchan.names.callers import Callers
from semchan.names.references import ReferenceRequest, References, find_references
from semchan.names.uses import open_names
from semchan.notes import Note
from semchan.text.display import plural
from semchan.text.document import FUNCTION_KINDS
from semchan.workspace.workspace import Workspace


class NameReach(NamedTuple):
    references: References
    chains: list[Chain]
    """The shortest chain from each entry point, shortest first."""


def find_reach(
    workspace: Workspace, request: ReferenceRequest, guards: tuple[str, ...]
) -> NameReach:
    regex.check(guards)
    found = find_references(workspace, request)
    # A function is reached where it is defined. Anything else is reached where it is used.
    ends = [
        (d.path, d.definition.line, True)
        for d in found.definitions
        if d.definition.kind in FUNCTION_KINDS
    ]
    used = (use for use in found.uses if use.role in ("call", "value") and not use.means)
    ends = ends or [
        (use.path, use.match.line, not found.definitions or use.certainty == "resolved")
        for use in used
    ]
    with open_names(workspace, request.within) as names:
        callers = Callers(names)
        entries = [p for topic in read_checklist(BUILT_IN) for p in entry_points(topic, callers)]
        reach = Reach(entries, callers, Without(guards, is_strict=True))
        results = [(*reach.chains(path, line), is_sure) for path, line, is_sure in ends]
    every = (
        c._replace(is_resolved=c.is_resolved and sure) for some, _, sure in results for c in some
    )
    shortest: dict[Route, Chain] = {}
    for chain in sorted(every, key=lambda each: (len(each.steps), not each.is_resolved)):
        shortest.setdefault(chain.route, chain)
    notes = [*found.notes, NO_PROOF]
    if guarded := len({route for _, routes, _ in results for route in routes} - shortest.keys()):
        notes.append(
            Note("guarded", f"{plural(guarded, 'entry point')} left out for having a guard")
        )
    return NameReach(found._replace(notes=notes), list(shortest.values()))
