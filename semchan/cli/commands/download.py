"""The command download. It is the only one that contacts the model hub."""

from semchan.cli import console
from semchan.cli.flags.commands import Download
from semchan.cli.requests import settings_from
from semchan.embed.transformer.download import download
from semchan.embed.transformer.location import MODEL, download_folder, weights_path
from semchan.errors import UsageError
from semchan.text.display import visible


def run(arguments: Download, home: str) -> bool:
    if arguments.operands:
        raise UsageError("download takes no PATH; --model-dir names a folder")
    settings = settings_from(arguments, home)
    if not (path := weights_path(settings)):
        console.note(f"downloading {MODEL} (100 MB, Apache-2.0)")
        path = download(download_folder(settings))
    print(visible(f"the rescoring model is in {path}"))
    return True
