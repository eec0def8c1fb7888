"""Compare the work tree with a commit by hashing files here: `git diff` would run filters."""

import os
from collections.abc import Mapping

from semchan.errors import SourceError, UsageError
from semchan.source.files import Files, FileSkipped, blob_id
from semchan.source.git import Git, git_for
from semchan.source.listing import Listing


def head_commit(root: str) -> str | None:
    try:
        return _commit_id(git_for(root), "HEAD")
    except SourceError:
        return None


def _commit_id(git: Git, revision: str) -> str:
    arguments = ("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    return git.run(*arguments).decode().strip()


def merge_base(root: str, revision: str) -> str:
    try:
        git = git_for(root)
    except SourceError as error:
        raise UsageError(f"--changed needs git, but {error}") from error
    try:
        commit = _commit_id(git, revision)
    except SourceError as error:
        raise UsageError(f"{revision} is no commit here; give a branch, tag or id") from error
    try:
        return git.run("merge-base", commit, "HEAD").decode().strip()
    except SourceError as error:
        raise UsageError(
            f"{revision} and HEAD share no history here; if the clone is shallow, deepen it"
        ) from error


def blobs_at(git: Git, commit: str, listing: Listing, prefix: str = "") -> dict[str, str]:
    """Every file's blob id. A submodule that lacks the recorded commit counts as all new."""
    blobs = {}
    for entry in os.fsdecode(git.run("ls-tree", "-rz", "--full-tree", commit)).split("\0")[:-1]:
        header, _, name = entry.partition("\t")
        _, kind, object_id = header.split()
        if kind == "blob":
            blobs[prefix + name] = object_id
        elif kind == "commit" and prefix + name in listing.submodules:
            inner = Git(git.program, os.path.join(git.root, name))
            try:
                blobs |= blobs_at(inner, object_id, listing, f"{prefix}{name}/")
            except SourceError:
                continue
    return blobs


def differs(files: Files, path: str, blob: str | None, known_sha1s: Mapping[str, str]) -> bool:
    """`known_sha1s` spares reading the files that the index has just hashed."""
    if blob is None:
        return True
    if known_sha1s.get(path) == blob:
        return False
    try:
        data = files.read(path)[0]
    except FileSkipped as skipped:
        # A link, or a file too large to read, cannot be compared. Searches report those anyway.
        return skipped.reason == "missing"
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    # git may have turned line feeds into CRLF on checkout.
    return all(blob_id(form, algorithm) != blob for form in (data, data.replace(b"\r\n", b"\n")))
