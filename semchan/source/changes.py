"""Compare the work tree with a commit by hashing files here: `git diff` would run filters."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from semchan.errors import SemchanError, SourceError, UsageError
from semchan.source.content import LFS_POINTER
from semchan.source.files import FileSkipped, Reader, blob_id, is_safe_path
from semchan.source.git import SUBMODULE_MODE, Git, git_for
from semchan.source.listing import Listing
from semchan.source.ranges import parse_range
from semchan.text.decoding import decode
from semchan.text.display import visible

_CONVERSIONS = ("ident", "working-tree-encoding", "filter")
# A search of the commit messages, and the parent of what it finds.
_SEARCH = re.compile(r"(:/.+?)(\^\d+)?")


def commit_id(root: str, revision: str, flag: str) -> str:
    """The id of the commit that a revision names. Raises UsageError if there is none.

    `flag` is the option that named the revision, for the message.
    """
    if visible(revision) != revision:
        raise UsageError(f"{revision} is no commit; give a branch, tag or id")
    try:
        git = git_for(root)
    except SourceError as error:
        raise UsageError(f"{flag} needs git, but {error}") from error
    if commit := _resolved(git, revision):
        return commit
    if revision.startswith("^") or (revision.strip(".") and parse_range(revision).tip):
        remedy = "it is a range, so give one end of it"
    elif git.run("rev-parse", "--is-shallow-repository").startswith(b"true"):
        remedy = "the clone is shallow, so deepen it"
    elif revision.endswith("^1") and _resolved(git, revision.removesuffix("^1")):
        remedy = "the first commit has no parent, so search it with --rev"
    else:
        remedy = "give a branch, tag or id"
    raise UsageError(f"{revision} is no commit in {root}; {remedy}")


def _resolved(git: Git, revision: str) -> str | None:
    """The id of the one commit that the revision names."""
    try:
        if search := _SEARCH.fullmatch(revision):
            # git takes all that follows `:/` for the pattern, so a suffix needs a second step.
            asked = os.fsencode(search[1]) + b"\n"
            answer = git.run("cat-file", "--batch-check=%(objectname)", stdin=asked).split()
            if len(answer) > 1:
                return None
            revision = answer[0].decode() + (search[2] or "")
        found = git.run("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except SourceError as error:
        if "safe.directory" in str(error):
            raise
        return None
    return None if found.startswith(b"^") else found.decode().strip()


def head_commit(root: str) -> str | None:
    try:
        return commit_id(root, "HEAD", "")
    except SemchanError:
        return None


def merge_base(root: str, revision: str, tip: str, flag: str) -> str:
    commit = commit_id(root, revision, flag)
    try:
        return git_for(root).run("merge-base", commit, tip).decode().strip()
    except SourceError as error:
        raise UsageError(
            f"{revision} and {tip} share no history here; if the clone is shallow, deepen it"
        ) from error


def tree_entries(git: Git, commit: str) -> Iterator[tuple[str, str, str]]:
    """The path, mode and object id of each file, link and submodule."""
    for entry in os.fsdecode(git.run("ls-tree", "-rz", "--full-tree", commit)).split("\0")[:-1]:
        header, _, path = entry.partition("\t")
        mode, _, object_id = header.split()
        yield path, mode, object_id


def blobs_at(git: Git, commit: str, listing: Listing, prefix: str = "") -> dict[str, str]:
    """Every file's blob id. A submodule that lacks the recorded commit counts as all new."""
    blobs = {}
    for name, mode, object_id in tree_entries(git, commit):
        if mode != SUBMODULE_MODE:
            blobs[prefix + name] = object_id
        elif prefix + name in listing.submodules:
            inner = Git(git.program, os.path.join(git.root, name))
            try:
                blobs |= blobs_at(inner, object_id, listing, f"{prefix}{name}/")
            except SourceError:
                continue
    return blobs


def changed_among(
    git: Git, files: Reader, blobs: Mapping[str, str], paths: Iterable[str]
) -> set[str]:
    """The paths whose content, as git would store it, differs from their blob.

    Every path must be in `blobs`.
    """
    differing = [path for path in paths if _differs(files, path, blobs[path], {})]
    attributes: dict[str, dict[str, str]] = {path: {} for path in differing}
    names = b"".join(os.fsencode(path) + b"\0" for path in differing if is_safe_path(path))
    answer = git.run("check-attr", "--stdin", "-z", *_CONVERSIONS, stdin=names) if names else b""
    fields = os.fsdecode(answer).split("\0")
    for path, name, value in zip(fields[0::3], fields[1::3], fields[2::3], strict=False):
        if value not in ("unspecified", "unset"):
            attributes[path][name] = value
    return {
        p
        for p, set_here in attributes.items()
        if not set_here or _differs(files, p, blobs[p], set_here)
    }


def _differs(files: Reader, path: str, blob: str, attributes: Mapping[str, str]) -> bool:
    try:
        data = files.read(path)[0]
    except FileSkipped as skipped:
        # A link, or a file too large to read, cannot be compared. Searches report those anyway.
        return skipped.reason == "missing"
    data = _as_stored(data, attributes)
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    # git may have turned line feeds into CRLF on checkout.
    return all(blob_id(form, algorithm) != blob for form in (data, data.replace(b"\r\n", b"\n")))


def _as_stored(data: bytes, attributes: Mapping[str, str]) -> bytes:
    """Undo what git does on checkout. Of the filters, only Git LFS's effect is known."""
    if attributes.get("filter") == "lfs":
        digest = hashlib.sha256(data).hexdigest().encode()
        return LFS_POINTER + b"v1\noid sha256:%s\nsize %d\n" % (digest, len(data))
    if encoding := attributes.get("working-tree-encoding"):
        with suppress(LookupError, ValueError):
            data = decode(data, encoding.removesuffix("-BOM")).text.encode()
    return re.sub(rb"\$Id:[^$\n]*\$", b"$Id$", data) if "ident" in attributes else data
