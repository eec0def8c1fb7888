"""The only way into the searched tree's files. It follows no symlink, at any level."""

import errno
import hashlib
import os
import stat
import time
from typing import Protocol, Self

_FOLDER_FLAGS = os.O_RDONLY | os.O_DIRECTORY | os.O_CLOEXEC
# O_NONBLOCK, or opening a named pipe would hang.
_FILE_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_CLOEXEC
_FORBIDDEN_PARTS = frozenset({"", ".", "..", ".git"})


class FileSkipped(Exception):
    """This file cannot be read. The reason is a key of `coverage.REMEDIES`."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def _skipped(error: OSError) -> FileSkipped:
    reasons = {errno.ENOENT: "missing", errno.ENOTDIR: "missing", errno.ELOOP: "symlink"}
    return FileSkipped(reasons.get(error.errno or 0, "unreadable"))


def stamp_of(status: os.stat_result) -> str:
    """A file's stamp: its size, times and inode.

    It changes whenever the content does, as the change time cannot be set back.
    """
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def size_in(stamp: str) -> int:
    return int(stamp.partition(":")[0])


def is_settled(changed_ns: int, now_ns: int) -> bool:
    """Whether the file system's clock has ticked since the change, so a further one would show."""
    coarse_clock = changed_ns % 10_000_000 == 0
    return now_ns - changed_ns > (2_100_000_000 if coarse_clock else 50_000_000)


def blob_id(data: bytes, algorithm: str = "sha1") -> str:
    digest = hashlib.new(algorithm, b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


class Reader(Protocol):
    """Reads the files of a tree. Both methods raise FileSkipped for a file that cannot be read."""

    def stamp(self, path: str) -> str:
        """A string that starts with the file's size, and changes whenever the content does."""

    def read(self, path: str, head: int | None = None) -> tuple[bytes, str]:
        """The content, or its first bytes, and a stamp that is empty if it cannot be trusted."""


def is_safe_path(path: str) -> bool:
    return _FORBIDDEN_PARTS.isdisjoint(path.lower().split("/"))


class Files:
    """Opens paths one folder at a time, and keeps those folders open: ask in sorted order."""

    def __init__(self, root: str, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._descriptors = [os.open(root, _FOLDER_FLAGS)]
        self._open_parts: list[str] = []
        self._open_folder: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for descriptor in self._descriptors:
            os.close(descriptor)

    def stamp(self, path: str) -> str:
        try:
            name = self._enter_folder_of(path)
            status = os.lstat(name, dir_fd=self._descriptors[-1])
        except OSError as error:
            raise _skipped(error) from error
        self._check(status, status.st_size)
        return stamp_of(status)

    def read(self, path: str, head: int | None = None) -> tuple[bytes, str]:
        try:
            name = self._enter_folder_of(path)
            descriptor = os.open(name, _FILE_FLAGS, dir_fd=self._descriptors[-1])
            try:
                status = os.fstat(descriptor)
                wanted = head or status.st_size
                self._check(status, 0 if head else wanted)
                stamp = stamp_of(status) if is_settled(status.st_ctime_ns, time.time_ns()) else ""
                data = os.read(descriptor, wanted)
                while len(data) < wanted and (more := os.read(descriptor, wanted - len(data))):
                    data += more
                return data, stamp
            finally:
                os.close(descriptor)
        except OSError as error:
            raise _skipped(error) from error

    def _check(self, status: os.stat_result, size: int) -> None:
        if not stat.S_ISREG(status.st_mode):
            raise FileSkipped("symlink" if stat.S_ISLNK(status.st_mode) else "not-a-file")
        if size > self._max_bytes:
            raise FileSkipped("too-large")

    def _enter_folder_of(self, path: str) -> str:
        # git's index can be forged, so even a listed path may try to climb out.
        name = path[path.rfind("/") + 1 :]
        folder = path[: len(path) - len(name)]
        if name in _FORBIDDEN_PARTS:
            raise FileSkipped("unsafe-path")
        if folder != self._open_folder:
            self._open_folder = None
            self._descend(folder.split("/")[:-1])
            self._open_folder = folder
        return name

    def _descend(self, parts: list[str]) -> None:
        while self._open_parts != parts[: len(self._open_parts)]:
            self._open_parts.pop()
            os.close(self._descriptors.pop())
        for part in parts[len(self._open_parts) :]:
            if part.lower() in _FORBIDDEN_PARTS:
                raise FileSkipped("unsafe-path")
            parent = self._descriptors[-1]
            try:
                descriptor = os.open(part, _FOLDER_FLAGS | os.O_NOFOLLOW, dir_fd=parent)
            except NotADirectoryError:
                if stat.S_ISLNK(os.lstat(part, dir_fd=parent).st_mode):
                    raise FileSkipped("symlink") from None
                raise
            self._descriptors.append(descriptor)
            self._open_parts.append(part)
