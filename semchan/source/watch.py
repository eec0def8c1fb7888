"""Tell that a survey of a work tree still holds, without asking git again.

Any edit, addition, removal or renaming changes the change time of a file or of its folder. Reading
those times costs a fifth of a survey.
"""

import os
import time
from contextlib import suppress
from operator import attrgetter

from semchan.errors import SourceError
from semchan.source.files import is_settled
from semchan.source.git import git_for
from semchan.source.survey import Survey

# git can be told to read ignore rules from anywhere, so a survey is not trusted for ever.
_TRUSTED_SECONDS = 300
_GIT_FILES = ("index", "config", "config.worktree", "info", "info/exclude")
_USER_FILES = ("~/.gitconfig", "~/.config/git/config", "~/.config/git/ignore")
_CHANGE_TIME = attrgetter("st_ctime_ns")


class Watch:
    def __init__(self, root: str, survey: Survey, started_ns: int) -> None:
        """Record the change times of all that the survey depends on.

        `started_ns` is when the survey began. A survey that a change overlaps never holds.
        """
        self.survey = survey
        self._expiry = time.monotonic() + _TRUSTED_SECONDS
        self._paths: list[bytes] = []
        self._times: list[int] = []
        self._absent: list[bytes] = []
        for path in map(os.fsencode, _inputs(root, survey)):
            try:
                self._times.append(os.lstat(path).st_ctime_ns)
                self._paths.append(path)
            except OSError:
                self._absent.append(path)
        self._is_sound = is_settled(max(self._times), started_ns) and not survey.listing.submodules

    def holds(self) -> bool:
        if self._is_sound and time.monotonic() < self._expiry:
            with suppress(OSError):
                times = list(map(_CHANGE_TIME, map(os.lstat, self._paths)))
                return times == self._times and not any(map(os.path.lexists, self._absent))
        return False


def _ignored_by_rule(root: str, folders: list[str]) -> list[str]:
    """Those of the folders that an ignore rule itself matches.

    git also calls a folder ignored if all that it has now is ignored, and that can change.
    """
    asked = b"".join(os.fsencode(f"./{folder}/\0") for folder in folders)
    try:
        answer = git_for(root).run("check-ignore", "--stdin", "-z", stdin=asked) if folders else b""
    except SourceError:  # it fails if none is
        return []
    return [path[2:-1] for path in os.fsdecode(answer).split("\0")[:-1]]


def _inputs(root: str, survey: Survey) -> list[str]:
    listing = survey.listing
    opaque = {*_ignored_by_rule(root, listing.ignored_folders), *listing.absent}
    # Skipped files count too: a shebang or a size can be the reason.
    paths = [f"{root}/{path}" for path in survey.paths()]
    for folder, inner, names in os.walk(root):
        paths += [folder, *(f"{folder}/{name}" for name in {".gitignore", ".git"} & {*names})]
        closed = {n for n in inner if n == ".git" or f"{folder}/{n}"[len(root) + 1 :] in opaque}
        paths += (f"{folder}/{name}" for name in closed - {".git"})
        paths += (f"{folder}/{name}/.gitignore" for name in closed - {".git"})
        inner[:] = [name for name in inner if name not in closed]
    if not listing.walked_because:
        asked = (word for name in _GIT_FILES for word in ("--git-path", name))
        own = os.fsdecode(git_for(root).run("rev-parse", *asked)).splitlines()
        paths += (os.path.join(root, path) for path in own)
        paths += (os.path.realpath(os.path.expanduser(path)) for path in _USER_FILES)
    return paths
