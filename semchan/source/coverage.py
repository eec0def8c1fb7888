"""Put into words what a search left out, and how to bring it in."""

from collections import Counter
from collections.abc import Mapping

from semchan.notes import Note
from semchan.source.kinds import kind_of
from semchan.source.languages import CODE
from semchan.source.survey import Skip, Survey
from semchan.text.phrases import plural, some_of

REMEDIES = {
    "too-large": "raise --max-filesize",
    "unreadable": "check its permissions",
    "submodule": "run `git submodule update --init`",
    "broken-submodule": "git refuses it; search in that folder to see why",
    "sparse": "run `git sparse-checkout disable`",
    "nested-repository": "search it on its own",
    "missing": "deleted from the work tree",
    "symlink": "links are never followed",
    "not-a-file": "not a regular file",
    "unsafe-path": "the path leads out of the tree or into .git",
    "binary": "not text",
    "empty": "nothing to search",
}
# These can stand for a folder, whose content is then unknown.
WHOLE_TREES = ("submodule", "broken-submodule", "nested-repository", "unreadable")
# Nobody expects these gaps, so every search that they touch mentions them.
_SURPRISES = (*WHOLE_TREES, "too-large", "sparse", "unsafe-path")


def remedy(skip: Skip) -> str:
    return f"--also {','.join(sorted(skip.also))}" if skip.also else REMEDIES[skip.reason]


def count_reasons(skipped: Mapping[str, Skip]) -> dict[str, int]:
    return dict(sorted(Counter(skip.reason for skip in skipped.values()).items()))


def walk_notes(survey: Survey) -> list[Note]:
    because = survey.listing.walked_because
    return [Note("walked", f"{because}, so the folder was walked")] if because else []


def gap_notes(skipped: Mapping[str, Skip]) -> list[Note]:
    """Code that the user would take for searched, but is not."""
    gaps: dict[Skip, list[str]] = {}
    for path, skip in skipped.items():
        is_disguised = skip.reason == "binary" and kind_of(path).type in CODE
        if skip.reason in _SURPRISES or skip.also == {"untracked"} or is_disguised:
            gaps.setdefault(skip, []).append(path)
    return [
        Note(
            "gap",
            f"{plural(len(paths), 'untracked code file')} not searched: {some_of(paths)}",
            "use --also untracked, or git add",
        )
        if skip.also
        else Note("gap", f"not searched ({skip.reason}): {some_of(paths)}", remedy(skip))
        for skip, paths in sorted(gaps.items(), key=lambda gap: gap[0].reason)
    ]


def skipped_note(skipped: Mapping[str, Skip], lead: str = "") -> Note:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in count_reasons(skipped).items())
    kinds = sorted({kind for skip in skipped.values() for kind in skip.also})
    widen = f"--also {','.join(kinds)} widens the search, and " if kinds else ""
    return Note(
        "skipped", f"{lead}skipped {reasons}", f"{widen}`semchan status --skipped` lists them"
    )


def nothing_found_note(searched: int, skipped: Mapping[str, Skip]) -> Note:
    fact = f"no match in {plural(searched, 'file')}"
    return skipped_note(skipped, f"{fact}; ") if skipped else Note("no-match", fact)


def nothing_to_search_note(what: str, skipped: Mapping[str, Skip], filtered: bool = False) -> Note:
    lead = f"no file was searched {what}: "
    if skipped:
        return skipped_note(skipped, lead)._replace(kind="gap")
    if filtered:
        return Note("gap", lead + "none passes the filters")
    return Note("gap", lead + "git lists none", "move an ignored folder out to search it")
