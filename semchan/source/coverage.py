"""Put into words what a search left out, and how to bring it in."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from semchan.notes import Note, NoteKind
from semchan.source.survey import Skip, Survey
from semchan.text.display import plural, some_of

REMEDIES = {
    "too-large": "raise --max-filesize",
    "unreadable": "check its permissions",
    "submodule": "run `git submodule update --init`",
    "broken-submodule": "git refuses it; search in that folder to see why",
    "past-submodule": "search in that folder, with the --rev that `git ls-tree` shows for it",
    "lfs-pointer": "run `git lfs pull`",
    "not-fetched": "this clone lacks the file; fetch it, as `git show REV:PATH` does",
    "sparse": "run `git sparse-checkout disable`",
    "nested-repository": "name it as a PATH",
    "missing": "deleted from the work tree",
    "symlink": "links are never followed",
    "not-a-file": "not a regular file",
    "unsafe-path": "the path leads out of the tree or into .git",
    "binary": "if it is text, name its encoding with -E",
    "empty": "nothing to search",
}
# See `Note.setting`.
_SETTINGS = {
    "too-large": "a larger --max-filesize",
    "nested-repository": "that folder as a PATH",
    "binary": "--encoding, if it is text",
    "broken-submodule": "",
    "past-submodule": "",
}
# These can stand for a folder, whose content is then unknown.
WHOLE_TREES = ("submodule", "past-submodule", "broken-submodule", "nested-repository", "unreadable")
# Nobody expects these gaps, so every search that they touch mentions them.
_SURPRISES = (*WHOLE_TREES, "too-large", "lfs-pointer", "not-fetched", "sparse", "unsafe-path")


def remedy(skip: Skip) -> str:
    if skip.type == "binary":
        return "not text"
    return f"--also {','.join(sorted(skip.also))}" if skip.also else REMEDIES[skip.reason]


def skip_note(fact: str, skip: Skip) -> Note:
    setting = remedy(skip) if skip.also else _SETTINGS.get(skip.reason)
    return Note("gap", fact, remedy(skip), None if skip.type == "binary" else setting)


def count_reasons(skipped: Mapping[str, Skip]) -> dict[str, int]:
    return dict(sorted(Counter(skip.reason for skip in skipped.values()).items()))


def walk_notes(survey: Survey) -> list[Note]:
    because = survey.listing.walked_because
    return [Note("walked", f"{because}, so the folder was walked")] if because else []


def _is_gap(skip: Skip) -> bool:
    is_disguised = skip.reason == "binary" and skip.type not in ("binary", "")
    return skip.reason in _SURPRISES or skip.also == {"untracked"} or is_disguised


def gap_notes(skipped: Mapping[str, Skip]) -> list[Note]:
    """Notes on the code that the user would take for searched, but is not."""
    gaps: dict[Skip, list[str]] = {}
    for path, skip in skipped.items():
        if _is_gap(skip):
            gaps.setdefault(skip._replace(type=""), []).append(path)
    return [
        Note(
            "gap",
            f"{plural(len(paths), 'untracked code file')} not searched: {some_of(paths)}",
            "use --also untracked, or git add",
            "--also untracked, or run `git add`",
        )
        if skip.also
        else skip_note(f"not searched ({skip.reason}): {some_of(paths)}", skip)
        for skip, paths in sorted(gaps.items(), key=lambda gap: gap[0].reason)
    ]


def _skipped(skipped: Mapping[str, Skip], lead: str, kind: NoteKind) -> Note:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in count_reasons(skipped).items())
    kinds = sorted({kind for skip in skipped.values() for kind in skip.also})
    flag = f"--also {','.join(kinds)}" if kinds else ""
    widen = f"add {flag}" if flag else "`semchan status --skipped` lists them"
    return Note(kind, f"{lead}skipped {reasons}", widen, flag)


def skipped_notes(skipped: Mapping[str, Skip]) -> list[Note]:
    """One line for all that is left out as a matter of course, if any of it could be code."""
    usual = {path: skip for path, skip in skipped.items() if not _is_gap(skip)}
    has_text = any(skip.reason not in ("binary", "empty") for skip in usual.values())
    return [_skipped(usual, "", "skipped")] if has_text else []


def skipped_matches_note(matching: Mapping[str, Skip], by_name: bool, is_partial: bool) -> Note:
    counts = ", ".join(f"{count:,} {reason}" for reason, count in count_reasons(matching).items())
    fact = f"it also matches in {'at least ' if is_partial else ''}"
    fact += f"{plural(len(matching), 'skipped file')}: {some_of(matching) if by_name else counts}"
    flag = f"--also {','.join(sorted({kind for skip in matching.values() for kind in skip.also}))}"
    return Note("gap", fact, f"add {flag}", flag)


def bad_bytes_note(paths: Iterable[str], encoding: str) -> Note:
    fact = f"bytes that are not {encoding or 'UTF-8'} were replaced in {some_of(paths)}"
    return Note("encoding", fact, "name the encoding with -E", "--encoding")


def refused_notes(paths: Collection[str]) -> list[Note]:
    fact = f"the endpoint refused some text in {some_of(paths)}, so only its words find that text"
    return [Note("gap", fact, "`semchan index` tries again", "")] if paths else []


def nothing_to_search_note(what: str, skipped: Mapping[str, Skip], filtered: bool = False) -> Note:
    lead = f"no file was searched {what}: "
    if skipped:
        return _skipped(skipped, lead, "gap")
    if filtered:
        return Note("gap", lead + "none passes the filters")
    return Note("gap", lead + "git lists none", "--no-ignore searches what git ignores", "")
