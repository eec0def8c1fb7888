"""The command status."""

import json

from semchan.cli import console
from semchan.cli.flags.commands import Status
from semchan.cli.opening import open_workspace
from semchan.search.as_json import path_as_json
from semchan.search.filters import is_under
from semchan.source import coverage
from semchan.text.display import visible
from semchan.text.phrases import plural


def run(arguments: Status, home: str) -> bool:
    with open_workspace(arguments, home, arguments.one_path()) as (workspace, filters):
        now = workspace.status()
    scope = filters.prefixes[0] if arguments.operands else ""
    listed = sorted(item for item in now.skipped.items() if is_under(item[0], scope))
    wants_list = arguments.skipped
    if arguments.shape == "json":
        fields = now.as_json()
        if wants_list:
            fields["skipped_files"] = [
                path_as_json(path) | {"reason": skip.reason, "remedy": coverage.remedy(skip)}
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
        reasons = coverage.count_reasons(now.skipped)
        rows = {
            "root": now.root,
            "index": f"{now.index_dir} ({now.state})",
            "model": now.model,
            "files": f"{now.files:,} in {plural(now.chunks, 'chunk')}",
            "stale": f"{now.stale:,}" + " (the next search will index them)" * bool(now.stale),
            "skipped": ", ".join(f"{count:,} {why}" for why, count in reasons.items()) or "0",
        }
        for label, value in rows.items():
            print(f"{label:9}{visible(value)}")
    for note in now.notes:
        console.note(note)
    return True
