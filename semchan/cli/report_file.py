"""Write a report to the file that --output names."""

import os
import shutil
import tempfile

from semchan.errors import UsageError


def check_writable(output: str) -> None:
    """Raise UsageError unless the report can be written there.

    It is called before the search, so that a slip does not cost a long run.
    """
    folder = os.path.dirname(output) or "."
    needed = [output] if _is_device(output) else [folder, *filter(os.path.exists, [output])]
    if not output or os.path.isdir(output) or not all(os.access(p, os.W_OK) for p in needed):
        raise UsageError(f"cannot write {output}; name a file in a folder that you may write to")
    # The repository could hold a link named audit.html that points at any file of the user's.
    if os.path.islink(output) and not _is_device(output):
        raise UsageError(f"{output} is a symbolic link; name another file")


def _is_device(output: str) -> bool:
    is_special = os.path.exists(output) and not (os.path.isfile(output) or os.path.islink(output))
    return is_special or os.path.abspath(output).startswith(("/dev/std", "/dev/fd/"))


def replace_file(output: str, content: str) -> None:
    """Write a file whole or not at all, so that a full disk does not cost the last report."""
    if _is_device(output):
        _write(output, content)
        return
    with tempfile.TemporaryDirectory(
        prefix=".semchan-", dir=os.path.dirname(output) or "."
    ) as folder:
        _write(scratch := os.path.join(folder, "report"), content)
        if os.path.exists(output):
            shutil.copymode(output, scratch)
        os.replace(scratch, output)


def _write(path: str, content: str) -> None:
    with open(path, "w", encoding="utf-8", errors="replace") as file:
        file.write(content)
