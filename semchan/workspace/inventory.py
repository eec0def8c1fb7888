"""Take an inventory: scan for patterns, then follow the names of wrappers and handlers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from semchan.embed.builtin import builtin_embedder
from semchan.index import regex
from semchan.search.inventory import guards, removals
from semchan.search.inventory.entry_points import entry_site, handler_among, joined_entry
from semchan.search.inventory.model import (
    Change,
    Inventory,
    InventoryRequest,
    Location,
    Site,
    Subject,
)
from semchan.search.inventory.sites import argument_at, call_site
from semchan.search.inventory.wrappers import (
    TEMPLATE_TYPES,
    Call,
    Wrapper,
    calls_of,
    is_abstract,
    is_call_of,
    other_functions,
    wrapper_around,
)
from semchan.search.passages import between
from semchan.search.references import definitions_of
from semchan.source.kinds import is_test
from semchan.text.diffs import Edit
from semchan.text.document import Document
from semchan.text.lines import Span
from semchan.text.outline.languages import family
from semchan.text.patterns import ascii_only, escaped
from semchan.workspace.pattern_scan import PatternMatch, scan_patterns
from semchan.workspace.scanning import batches
from semchan.workspace.scope import Scope

_NAMES_IN_A_PATTERN = 500
# A client's `get` calls its `request`, which makes the call.
_WRAPPER_LEVELS = 3


class InventoryTaker:
    """For one use. `wide` also has the files that only supply wrappers and handlers."""

    def __init__(self, request: InventoryRequest, scope: Scope, wide: Scope) -> None:
        self._request = request
        self._subjects = request.subjects
        self._scope = scope
        self._wide = wide
        self._sites: list[list[Site]] = [[] for _ in self._subjects]
        self._wrappers: defaultdict[str, dict[tuple[int, Wrapper], None]] = defaultdict(dict)
        self._namesakes: defaultdict[str, list[Location]] = defaultdict(list)
        self._wrappers_seen: dict[str, int] = {}
        self._calls: list[tuple[str, str, Call]] = []

    def take(self) -> Inventory:
        self._scan()
        self._follow_names()
        found = [list(map(self._with_handler, sites)) for sites in self._sites]
        found = self._with_steps_from_entry(found)
        found = [list(filter(self._is_in_scope, sites)) for sites in found]
        kept = [self._unguarded(sites) for sites in found]
        guarded = [len(before) - len(after) for before, after in zip(found, kept, strict=True)]
        removed, runs, changes = self._removed()
        return Inventory(
            [
                _with_closeness(subject, now + then)
                for subject, now, then in zip(self._subjects, kept, removed, strict=True)
            ],
            guarded,
            [_with_closeness(subject, runs) for subject in self._subjects],
            changes,
            self._scope.types(),
            set(filter(self._wide.is_generated, {s.hit.path for sites in kept for s in sites})),
            self._scope.coverage(),
        )

    def _scan(self) -> None:
        patterns = [subject.patterns for subject in self._subjects]
        outside = [
            s.patterns * (s.follows_wrappers or s.lists_entry_points) for s in self._subjects
        ]
        others = self._wide.documents(skip=self._scope.types()) if any(outside) else ()
        for documents, wanted in ((self._scope.documents(), patterns), (others, outside)):
            for batch in batches(documents):
                for path, matches in scan_patterns(batch, wanted).items():
                    for match in matches:
                        self._add(path, batch[path], match)

    def _add(self, path: str, document: Document, match: PatternMatch) -> None:
        site = self._site(path, document, match)
        sites = self._sites[match.subject]
        if sites and (both := joined_entry(sites[-1], site)):
            sites[-1] = both
        else:
            sites.append(site)
        if not (site.in_comment or site.is_sign):
            self._note_wrapper(match.subject, site, document, match.span)

    def _note_wrapper(self, number: int, site: Site, document: Document, span: Span) -> None:
        subject = self._subjects[number]
        if subject.follows_wrappers:
            argument = argument_at(document, site.hit.line, span)
            if wrapper := wrapper_around(site, document, argument, subject.parameter_words):
                self._wrappers[wrapper.name][number, wrapper] = None

    def _site(self, path: str, document: Document, match: PatternMatch) -> Site:
        subject, line, span, pattern = match
        if self._subjects[subject].lists_entry_points:
            return entry_site(path, document, line, span, pattern)
        site = call_site(path, document, line, span, argument_at(document, line, span))
        return site._replace(risky=pattern.risky, is_sign=pattern.is_sign)

    def _follow_names(self) -> None:
        entries = (site.entry_point for sites in self._sites for site in sites)
        handlers = {n.rpartition(".")[2] for each in entries if each for n in each.candidates}
        followed: set[str] = set()
        for _ in range(_WRAPPER_LEVELS):
            fresh = self._wrappers.keys() - followed
            self._find_names(fresh, handlers)
            followed, handlers = followed | fresh, set()
            self._add_callers(followed)

    def _find_names(self, wrappers: set[str], handlers: set[str]) -> None:
        """The definitions of both kinds of name, and the calls of the wrappers."""
        for name in wrappers:
            self._namesakes.pop(name, None)
        patterns = (*_any_of(wrappers, r"\b"), *_any_of(handlers, r"(?:^|\s|exports\.)"))
        for batch in batches(self._wide.documents(matching=patterns)) if patterns else ():
            code = [
                (p, d)
                for p, d in batch.items()
                if family(d.language) or d.language in TEMPLATE_TYPES
            ]
            [found] = regex.matching_lines([each.text for _, each in code], [patterns])
            for position, lines in found.items():
                path, document = code[position]
                named = {
                    n
                    for line in lines
                    for n in re.findall(r"[\w$]+[?!]?", document.lines[line - 1])
                }
                named |= {name.rstrip("?!") for name in named}
                for name in sorted(named & (handlers | wrappers)):
                    self._note_name(path, document, name)

    def _note_name(self, path: str, document: Document, name: str) -> None:
        if not is_test(path):
            defined = (d for d in definitions_of(document, name) if not is_abstract(d, document))
            self._namesakes[name] += (Location(path, each) for each in defined)
        families = {wrapper.family for _, wrapper in self._wrappers.get(name, ())}
        if families and (
            family(document.language) in families or document.language in TEMPLATE_TYPES
        ):
            self._calls += ((name, path, call) for call in calls_of(document, name))

    def _add_callers(self, followed: set[str]) -> None:
        listed = [{(site.hit.path, site.hit.line) for site in sites} for sites in self._sites]
        # A name's calls were judged at an earlier level, unless it has gained a wrapper since.
        grown = (n for n in followed if len(self._wrappers[n]) > self._wrappers_seen.get(n, 0))
        wrappers = {name: list(self._wrappers[name]) for name in grown}
        self._wrappers_seen |= {name: len(own) for name, own in wrappers.items()}
        kin = {name: {wrapper.location for _, wrapper in own} for name, own in wrappers.items()}
        unrelated = {name: other_functions(self._namesakes[name], kin[name]) for name in wrappers}
        for name, path, call in (each for each in self._calls if each[0] in wrappers):
            document, wrapping, others = self._wide.document(path), kin[name], unrelated[name]
            for subject, wrapper in wrappers[name]:
                is_new = (path, call.line) not in listed[subject]
                if is_new and is_call_of(wrapper, call, path, document, others, len(wrapping)):
                    listed[subject].add((path, call.line))
                    argument = argument_at(document, call.line, call.span)
                    site = call_site(path, document, call.line, call.span, argument)._replace(
                        via=name
                    )
                    self._sites[subject].append(site)
                    self._note_wrapper(subject, site, document, call.span)

    def _with_handler(self, site: Site) -> Site:
        for name in site.entry_point.candidates if site.entry_point else ():
            namesakes = self._namesakes[name.rpartition(".")[2]]
            if site.entry_point and (found := handler_among(name, site.hit.path, namesakes)):
                entry = site.entry_point._replace(handler=found.definition.symbol, location=found)
                return site._replace(entry_point=entry)
        return site

    def _with_steps_from_entry(self, found: list[list[Site]]) -> list[list[Site]]:
        entries = (site.entry_point for sites in found for site in sites)
        handlers = sorted({each.location for each in entries if each and each.location})
        inside: defaultdict[str, set[int]] = defaultdict(set)
        named: set[str] = set()
        for path, definition in (each for each in handlers if not is_test(each.path)):
            first, last = definition.start_line, definition.end_line
            inside[path].update(range(first, last + 1))
            body = "\n".join(self._wide.document(path).lines[first - 1 : last])
            named.update(re.findall(r"\w+(?=\()", body))

        def steps(site: Site) -> int | None:
            if site.hit.line in inside.get(site.hit.path, ()):
                return 0
            return 1 if site.function and site.function.name in named else None

        return [[site._replace(steps_from_entry=steps(site)) for site in each] for each in found]

    def _is_in_scope(self, site: Site) -> bool:
        """Under a diff, a route also counts if its handler is touched."""
        hit, entry = site.hit, site.entry_point
        if not self._scope.has_diff:
            return self._scope.has(hit.path)
        extents = [(hit.path, *((hit.start_line, hit.end_line) if entry else (hit.line,) * 2))]
        if entry and entry.location:
            path, handler = entry.location
            extents.append((path, handler.start_line, handler.end_line))
        return any(
            self._scope.has(path) and between(self._scope.change(path).touched, first, last)
            for path, first, last in extents
        )

    def _unguarded(self, sites: list[Site]) -> list[Site]:
        if not self._request.without:
            return sites
        judged = [list(self._judged(site)) for site in sites]
        texts = list({t for own in judged for each in own for t in (each.shared, *each.methods)})
        [matching] = regex.matching_lines(texts, [self._request.without]) if texts else [{}]
        guarded = {texts[position] for position in matching}
        return [
            site
            for site, own in zip(sites, judged, strict=True)
            if not any(
                shared in guarded or (methods and guarded.issuperset(methods))
                for shared, methods in own
            )
        ]

    def _judged(self, site: Site) -> Iterator[guards.Judged]:
        yield guards.of_site(site, self._wide.document(site.hit.path))
        if site.entry_point and site.entry_point.location:
            path, handler = site.entry_point.location
            yield guards.of_handler(handler, self._wide.document(path))

    def _removed(self) -> tuple[list[list[Site]], list[Site], list[Change]]:
        """For each subject, the lost lines that match; every run of lost lines; and the changes."""
        sites: list[list[Site]] = [[] for _ in self._subjects]
        runs: list[Site] = []
        changes: list[Change] = []
        lost: dict[str, set[int]] = {}

        def old_documents() -> Iterator[tuple[str, Document]]:
            for path, new, old_path, old, edits in self._versions():
                changes.extend(removals.changes_in(path, new, old_path, old, edits))
                if lines := removals.lost_lines(old, new, edits):
                    lost[old_path] = set(lines)
                    runs.extend(
                        Site(h, removed=True)
                        for h in removals.lost_runs(old_path, old, new, edits, lines)
                    )
                    yield old_path, old

        for batch in batches(old_documents()):
            for path, matches in scan_patterns(batch, [s.patterns for s in self._subjects]).items():
                for match in (each for each in matches if each.line in lost[path]):
                    site = self._site(path, batch[path], match)
                    sites[match.subject].append(site._replace(removed=True))
        return sites, runs, changes

    def _versions(self) -> Iterator[tuple[str, Document, str, Document, list[Edit]]]:
        if self._scope.has_diff:
            for path, _ in self._scope.documents():
                old_path, old, edits, _ = self._scope.change(path)
                yield path, self._scope.document(path), old_path, old, edits
            for path, old in self._scope.deleted_files(self._request.also):
                everything = Edit(range(1, len(old.lines) + 1), range(1, 1))
                yield path, Document("", old.language), path, old, [everything]


def _any_of(names: Iterable[str], before: str) -> Iterator[str]:
    listed = sorted(escaped(name.rstrip("?!")) for name in names)
    for start in range(0, len(listed), _NAMES_IN_A_PATTERN):
        yield ascii_only(rf"{before}(?:{'|'.join(listed[start : start + _NAMES_IN_A_PATTERN])})\b")


def _with_closeness(subject: Subject, sites: Sequence[Site]) -> list[Site]:
    # Always the built-in model: configuration must not be sent to an endpoint.
    embedder = builtin_embedder()
    if not sites:
        return []
    vectors = embedder.embed_code(["\n".join(site.hit.lines) for site in sites])
    closeness = (vectors @ embedder.embed_queries(subject.phrasings).T).max(axis=1).tolist()
    return [site._replace(closeness=c) for site, c in zip(sites, closeness, strict=True)]
