"""A commit's files, read from git's objects. Nothing is checked out, so no filter or hook runs."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache, cached_property
from typing import IO, NamedTuple, cast

from semchan.errors import SourceError, UsageError
from semchan.settings import Settings
from semchan.source import changes
from semchan.source.files import FileSkipped, Reader, is_safe_path
from semchan.source.git import SUBMODULE_MODE, Git, git_for
from semchan.source.listing import Listing
from semchan.source.paths import is_under
from semchan.source.survey import Named, Survey
from semchan.source.tree import Tree

_SYMLINK_MODE = "120000"


class _Entry(NamedTuple):
    mode: str
    blob: str
    size: int | None
    """The blob's size in bytes; None if this clone lacks the blob."""


class _Blobs:
    def __init__(
        self, entries: Mapping[str, _Entry], git: Git, stack: ExitStack, max_bytes: int
    ) -> None:
        self._entries = entries
        # A forked process starts a git of its own, or the replies would get mixed up.
        self._git_of = cache(lambda _: stack.enter_context(git.started("cat-file", "--batch")))
        self._max_bytes = max_bytes

    def stamp(self, path: str) -> str:
        if path not in self._entries:
            raise FileSkipped("missing")
        mode, blob, size = self._entries[path]
        if not is_safe_path(path):
            raise FileSkipped("unsafe-path")
        if mode == _SYMLINK_MODE:
            raise FileSkipped("symlink")
        if size is None or size > self._max_bytes:
            raise FileSkipped("not-fetched" if size is None else "too-large")
        return f"{size}:{blob}"

    def read(self, path: str, head: int | None = None) -> tuple[bytes, str]:
        stamp, (_, blob, size) = self.stamp(path), self._entries[path]
        git = self._git_of(os.getpid())
        requests, replies = cast(IO[bytes], git.stdin), cast(IO[bytes], git.stdout)
        requests.write(f"{blob}\n".encode())
        requests.flush()
        if replies.readline().split()[1:] != [b"blob", str(size).encode()]:
            raise SourceError(f"git cannot read {path} from its objects; try `git fsck`")
        return replies.read(cast(int, size) + 1)[:-1][:head], stamp


class RevisionTree(Tree):
    def __init__(
        self, root: str, settings: Settings, revision: str, named: Named | None = None
    ) -> None:
        super().__init__(root, settings, named)
        self.revision = self._commit = changes.commit_id(root, revision, "--rev")
        self._git = git_for(root)

    def check_named_paths(self, revision: str) -> None:
        for path in sorted(self.named.paths):
            if not any(is_under(listed, path) for listed in self._entries):
                raise UsageError(f"{path}: no such file or directory in {revision}")

    @cached_property
    def _entries(self) -> dict[str, _Entry]:
        listed = list(changes.tree_entries(self._git, self._commit))
        # Asking for the size of a blob that a partial clone lacks would end the command.
        objects = self._git.run(
            "rev-list",
            "--objects",
            "--no-object-names",
            "--missing=allow-any",
            f"{self._commit}^{{tree}}",
        )
        answer = self._git.run(
            "cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=objects
        )
        sizes = {
            blob: int(size)
            for blob, size in map(str.split, answer.decode().splitlines())
            if size.isdigit()
        }
        return {path: _Entry(mode, blob, sizes.get(blob)) for path, mode, blob in listed}

    def has(self, path: str) -> bool:
        return path in self._entries

    @contextmanager
    def open(self) -> Iterator[Reader]:
        with ExitStack() as stack:
            yield _Blobs(self._entries, self._git, stack, self.settings.max_filesize)

    def _listing(self) -> AbstractContextManager[Listing]:
        absent = {
            p: "past-submodule"
            for p, entry in self._entries.items()
            if entry.mode == SUBMODULE_MODE
        }
        return nullcontext(
            Listing([p for p in self._entries if p not in absent], [], absent, {}, [], [])
        )

    def changed_paths(self, commit: str, survey: Survey, known: Mapping[str, str]) -> set[str]:
        then = {(path, blob) for path, _, blob in changes.tree_entries(self._git, commit)}
        return {path for path, _ in then ^ {(path, e.blob) for path, e in self._entries.items()}}
