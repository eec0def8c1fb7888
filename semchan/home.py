"""The private folder that holds runtimes and indexes.

The launcher needs this before the package is unpacked, so the build puts a copy beside it.
For that reason it imports nothing from semchan, and keeps to Python 3.6 syntax.
"""

import os

RUNTIMES = "runtimes"
PIN = "pin"


class HomeError(Exception):
    pass


def candidate_homes() -> "list[str]":
    """The folders that could be the home, best first. One that the user names has no fallback."""
    named = os.environ.get("SEMCHAN_HOME")
    if named:
        return [os.path.realpath(os.path.expanduser(named))]
    cache = os.environ.get("XDG_CACHE_HOME", "")
    cache = cache if os.path.isabs(cache) else os.path.expanduser("~/.cache")
    homes = [os.path.realpath(os.path.join(cache, "semchan"))] if os.path.isabs(cache) else []
    for folder in (os.environ.get("TMPDIR", ""), "/var/tmp", "/tmp"):
        if os.path.isabs(folder) and os.path.isdir(folder):
            homes.append(os.path.join(os.path.realpath(folder), f"semchan-{os.geteuid()}"))
    return homes


def _is_private_group(group: int) -> bool:
    import grp
    import pwd

    try:
        entry = grp.getgrgid(group)
        return entry.gr_name == pwd.getpwuid(os.geteuid()).pw_name and not entry.gr_mem
    except KeyError:
        return False


def trust_problem(home: str) -> "str | None":
    """Why a home cannot be trusted, or None if it can.

    Code is run from the home, so no other user may be able to replace any part of its path.
    """
    folder = home
    while True:
        if os.path.lexists(folder):
            status = os.lstat(folder)
            mode = status.st_mode
            shared = mode & 0o002 or (mode & 0o020 and not _is_private_group(status.st_gid))
            sticky_parent = mode & 0o1000 and folder != home
            if status.st_uid not in (0, os.geteuid()) or (shared and not sticky_parent):
                return f"another user can write to {folder}"
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)


def make_private(folder: str) -> None:
    if not os.path.isdir(folder):
        make_private(os.path.dirname(folder))
        os.makedirs(folder, mode=0o700, exist_ok=True)


def _home_problem(home: str, runs_code: bool) -> "str | None":
    try:
        if not os.path.lexists(home) and not trust_problem(home):
            make_private(home)
        problem = trust_problem(home)
        if problem:
            return problem
        if not os.path.isdir(home) or not os.access(home, os.W_OK | os.X_OK):
            return f"cannot write to {home}"
        if runs_code and os.statvfs(home).f_flag & getattr(os, "ST_NOEXEC", 0):
            return f"{home} is mounted noexec"
    except OSError as error:
        return f"cannot create {home} ({error.strerror})"
    return None


def choose_home(runs_code: bool) -> str:
    problems = []
    for home in candidate_homes():
        existed = os.path.lexists(home)
        problem = _home_problem(home, runs_code)
        if problem is None:
            return home
        problems.append(problem)
        if not existed and os.path.isdir(home):
            os.rmdir(home)
    cause = problems[0] if problems else "there is no home directory"
    raise HomeError(cause + "; set SEMCHAN_HOME to a private folder where programs may run")


def remove_runtimes(folder: str, keep_prefixes: "tuple[str, ...]" = ()) -> "list[str]":
    """Remove the unpacked runtimes, except those whose names have one of `keep_prefixes`.

    Returns those that were spared because another process runs from them.
    """
    import fcntl

    spared = []
    for name in os.listdir(folder):
        if name.startswith((*keep_prefixes, ".")):
            continue
        import shutil

        runtime = os.path.join(folder, name)
        try:
            with open(os.path.join(runtime, PIN), "ab") as pin:
                fcntl.lockf(pin, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(runtime, ignore_errors=True)
        except (BlockingIOError, PermissionError):
            spared.append(runtime)
        except OSError:
            pass  # another process has just removed it
    return spared
