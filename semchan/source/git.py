"""Run git so that the repository cannot make it run anything else.

Only commands that read the index or objects belong here. `status`, `diff` and `ls-files -m`
compare work-tree content, and that runs the repository's filters.
"""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from semchan.errors import SourceError

# A named pipe in place of a config or ignore file would block git for ever.
TIMEOUT_SECONDS = 60
SUBMODULE_MODE = "160000"
_USER_CONFIG_VARIABLES = ("GIT_CONFIG_", "GIT_TEST_ASSUME_DIFFERENT_OWNER")


class NotARepositoryError(SourceError):
    pass


def find_git(tree: str) -> str | None:
    """The first git on PATH that the searched tree cannot have put there."""
    is_system_root = tree in ("/", os.path.realpath(os.path.expanduser("~")))
    for folder in os.get_exec_path():
        program = os.path.join(folder, "git")
        if os.path.isabs(program) and os.path.isfile(program) and os.access(program, os.X_OK):
            places = (os.path.realpath(program), os.path.realpath(folder) + "/")
            if is_system_root or not any(place.startswith(tree + "/") for place in places):
                return program
    return None


class Git:
    def __init__(self, program: str, root: str) -> None:
        self.program = program
        self.root = root

    def run(self, *arguments: str) -> bytes:
        with self.running(*arguments) as output:
            return output()

    @contextmanager
    def running(self, *arguments: str) -> Iterator[Callable[[], bytes]]:
        """Start a command, and give the means to wait for its output."""
        try:
            process = self._start(arguments)
        except OSError as error:
            raise SourceError(f"cannot run git in {self.root}: {error.strerror}") from error
        with process:
            try:
                yield lambda: self._finish(process)
            finally:
                process.kill()

    def _start(self, arguments: tuple[str, ...]) -> "subprocess.Popen[bytes]":
        environment = {
            name: value
            for name, value in os.environ.items()
            if name.startswith(_USER_CONFIG_VARIABLES) or not name.startswith(("GIT_", "SEMCHAN_"))
        } | {
            "GIT_CEILING_DIRECTORIES": os.path.dirname(self.root),
            "GIT_OPTIONAL_LOCKS": "0",
            # A partial clone fetches what it lacks, through programs that its config names.
            "GIT_NO_LAZY_FETCH": "1",
            "GIT_ALLOW_PROTOCOL": "",
            "LC_ALL": "C",
        }
        # --work-tree overrules core.worktree, which could point at any folder on the machine.
        guards = ["--no-pager", f"--work-tree={self.root}", "--no-replace-objects"]
        for setting in ("core.fsmonitor=", "core.hooksPath=/dev/null", "core.untrackedCache=false"):
            guards += ["-c", setting]
        return subprocess.Popen(
            [self.program, *guards, *arguments],
            cwd=self.root,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def _finish(self, process: "subprocess.Popen[bytes]") -> bytes:
        try:
            output, errors = process.communicate(timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise SourceError(
                f"git did not answer within {TIMEOUT_SECONDS} s in {self.root}; "
                "try `git ls-files --others` there"
            ) from None
        if process.returncode == 0:
            return output
        message = " ".join(os.fsdecode(errors).replace("fatal: ", "").split())[:1000]
        if message.startswith(("not a git repository", "invalid gitfile")):
            raise NotARepositoryError(f"git does not accept the .git in {self.root}")
        # On an ownership refusal, git's own text holds the remedy.
        raise SourceError(f"git failed in {self.root}: {message or 'no reason given'}")


def repository_above(folder: str) -> str | None:
    # Not `git rev-parse`: the repository's own config can point that anywhere.
    while True:
        marker = os.path.join(folder, ".git")
        is_marked = os.path.isfile(marker) or os.path.exists(os.path.join(marker, "HEAD"))
        if is_marked and os.path.realpath(folder) == folder:
            return folder
        if folder == (folder := os.path.dirname(folder)):
            return None


def git_for(root: str) -> Git:
    if repository_above(root) != root:
        raise NotARepositoryError(f"{root} is not a git repository")
    if program := find_git(root):
        return Git(program, root)
    raise NotARepositoryError("git is not installed")
