"""The command status."""

import json

from semchan.cli import console
from semchan.cli.flags import commands
from semchan.cli.opening import locate_whole, open_workspace
from semchan.cli.printers.style import json_paths
from semchan.source import coverage
from semchan.source.paths import is_under
from semchan.text.display import plural, visible
from semchan.workspace.status import IndexStatus


def run(arguments: commands.Status, home: str) -> bool:
    with open_workspace(arguments, home, locate_whole(arguments)) as (workspace, filters):
        now = workspace.status()
    scope = filters.prefixes if arguments.operands else ("",)
    listed = sorted(
        item for item in now.skipped.items() if any(is_under(item[0], each) for each in scope)
    )
    wants_list = arguments.skipped
    if arguments.shape == "json":
        fields = now.as_json()
        if wants_list:
            fields["skipped_files"] = [
                json_paths(workspace).fields(path)
                | {"reason": skip.reason, "remedy": coverage.remedy(skip)}
                for path, skip in listed
            ]
        print(json.dumps(fields))
        return True
    if wants_list:
        for path, skip in listed:
            print(
                visible(path).replace("\t", "\\x09"), skip.reason, coverage.remedy(skip), sep="\t"
            )
    else:
        print("\n\n".join(map(_described, now.repositories or [now])))
    for note in now.notes:
        console.note(note)
    return True


def _described(now: IndexStatus) -> str:
    reasons = coverage.count_reasons(now.skipped)
    rows = {
        "root": now.root,
        "index": f"{now.index_dir} ({now.state})",
        "model": now.model,
        "files": f"{now.files:,} in {plural(now.chunks, 'chunk')}",
        "stale": f"{now.stale:,}" + " (the next search will index them)" * bool(now.stale),
        "skipped": ", ".join(f"{count:,} {why}" for why, count in reasons.items()) or "0",
    }
    return "\n".join(f"{label:9}{visible(value)}" for label, value in rows.items())
