"""The command index."""

import time

from semchan.cli import console
from semchan.cli.flags.commands import Index
from semchan.cli.opening import locate_whole, open_workspace
from semchan.source import coverage
from semchan.text.display import plural


def run(arguments: Index, home: str) -> bool:
    started = time.monotonic()
    with open_workspace(arguments, home, locate_whole(arguments)) as (workspace, _):
        changes = workspace.refresh(arguments.rebuild)
    now = workspace.status()
    print(
        f"{plural(now.files, 'file')} in {plural(now.chunks, 'chunk')}: "
        f"{changes.indexed:,} indexed, {changes.removed:,} removed, {len(now.skipped):,} skipped "
        f"({time.monotonic() - started:.1f} s)",
        flush=True,
    )
    for note in now.notes + coverage.gap_notes(now.skipped):
        console.note(note)
    return True
