"""Run git so that the repository cannot make it run anything else.

Only commands that read the index or objects belong here. `status`, `diff` and `ls-files -m`
compare work-tree content, and that runs the repository's filters.
"""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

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

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        with self.started(*arguments) as process:
            return self.finish(process, stdin)

    @contextmanager
    def started(self, *arguments: str) -> Iterator["subprocess.Popen[bytes]"]:
        try:
            process = self._start(arguments)
        except OSError as error:
            raise SourceError(f"cannot run git in {self.root}: {error.strerror}") from error
        with process:
            try:
                yield process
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
        work_tree = [] if is_bare(self.root) else [f"--work-tree={self.root}"]
        guards = ["--no-pager", *work_tree, "--no-replace-objects"]
        for setting in ("core.fsmonitor=", "core.hooksPath=/dev/null", "core.untrackedCache=false"):
            guards += ["-c", setting]
        return subprocess.Popen(
            [self.program, *guards, *arguments],
            cwd=self.root,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def finish(self, process: "subprocess.Popen[bytes]", stdin: bytes = b"") -> bytes:
        try:
            output, errors = process.communicate(stdin, timeout=TIMEOUT_SECONDS)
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
        if "promisor remote" in message or "lazy fetching" in message:
            raise SourceError(
                f"the partial clone in {self.root} lacks objects, and semchan never fetches; "
                "have git fetch them, as `git diff --stat REV` does"
            )
        # On an ownership refusal, git's own text holds the remedy.
        raise SourceError(f"git failed in {self.root}: {message or 'no reason given'}")


def has_dot_git(folder: str) -> bool:
    marker = os.path.join(folder, ".git")
    return os.path.isfile(marker) or os.path.exists(os.path.join(marker, "HEAD"))


def is_bare(folder: str) -> bool:
    parts = (os.path.join(folder, name) for name in ("HEAD", "objects", "refs"))
    return all(map(os.path.exists, parts)) and not has_dot_git(folder)


def repository_above(folder: str) -> str | None:
    # Not `git rev-parse`: the repository's own config can point that anywhere.
    while True:
        if has_dot_git(folder) and os.path.realpath(folder) == folder:
            return folder
        if folder == (folder := os.path.dirname(folder)):
            return None


def common_folder(checkout: str) -> str:
    """The folder of git's that all the worktrees of a repository share."""
    folder = os.path.join(checkout, ".git")
    with suppress(OSError, ValueError), open(folder, encoding="utf-8") as link:
        folder = os.path.join(checkout, link.readline().removeprefix("gitdir:").strip())
    is_linked = os.path.isfile(os.path.join(folder, "commondir"))
    return os.path.realpath(os.path.join(folder, "../.." * is_linked))


def git_for(root: str) -> Git:
    if repository_above(root) != root and not is_bare(root):
        if os.environ.get("GIT_DIR"):
            raise NotARepositoryError(
                f"{root} has no .git, and GIT_DIR is ignored "
                "(put `gitdir: PATH` in a file named .git)"
            )
        raise NotARepositoryError(f"{root} is not a git repository")
    if program := find_git(root):
        return Git(program, root)
    raise NotARepositoryError("git is not installed")
