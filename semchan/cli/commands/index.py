"""The command index."""

import time

from semchan.cli import console
from semchan.cli.flags.commands import Index
from semchan.cli.requests import settings_from
from semchan.cli.searching import open_workspace
from semchan.source import coverage
from semchan.source.tree import locate
from semchan.status import read_status
from semchan.text.phrases import plural


def run(arguments: Index, home: str) -> bool:
    root, _ = locate(arguments.one_path())
    started = time.monotonic()
    with open_workspace(root, settings_from(arguments, home)) as workspace:
        changes = workspace.refresh(arguments.rebuild)
    now = read_status(root, settings_from(arguments, home))
    print(
        f"{plural(now.files, 'file')} in {plural(now.chunks, 'chunk')}: "
        f"{changes.indexed:,} indexed, {changes.removed:,} removed, {len(now.skipped):,} skipped "
        f"({time.monotonic() - started:.1f} s)",
        flush=True,
    )
    for note in now.notes + coverage.gap_notes(now.skipped):
        console.note(note)
    return True
