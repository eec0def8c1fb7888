"""Runs first in semchan.pyz: checks the host, finds or unpacks the runtime, and starts semchan.

It stands alone and keeps to Python 3.6 syntax, so that an old Python gets a message rather than a
traceback. At the top it imports only what Python has already loaded, since PYTHONPATH could
supply anything else.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import zipfile
    from collections.abc import Iterator

OLDEST_GLIBC = (2, 28)
CPU_FEATURES = ("avx2", "fma", "f16c")
RUNTIMES = "runtimes"
_PIN = "pin"
_MANIFEST = "manifest"
_LOCK_SECONDS = 300
_BUNDLED = ("semchan", "lancedb", "pyarrow", "numpy")


class LaunchError(Exception):
    pass


def describe_host() -> "dict[str, str]":
    host = {
        "python": "{}.{}".format(*sys.version_info),
        "build": sys.implementation.name + getattr(sys, "abiflags", ""),
        "system": sys.platform,
        "machine": os.uname().machine if hasattr(os, "uname") else "",
        "libc": "",
        "cpu": "",
    }
    if sys.platform == "linux":
        if sys.maxsize < 2**32:
            host["machine"] += " (32-bit Python)"
        try:
            host["libc"] = os.confstr("CS_GNU_LIBC_VERSION") or ""
            with open("/proc/cpuinfo") as file:
                host["cpu"] = next((line for line in file if line.startswith("flags")), "")
        except (ValueError, OSError):
            pass
    return host


def host_problem(host: "dict[str, str]", target: "dict[str, str]") -> "str | None":
    pythons = target["pythons"].split()
    if host["python"] not in pythons or host["build"] not in ("cpython", "cpythond"):
        kind = "Python" if host["build"] in ("cpython", "cpythonm") else host["build"]
        return f"needs standard CPython {', '.join(pythons)}, but this is {kind} {host['python']}"
    if (host["system"], host["machine"]) != (target["system"], target["machine"]):
        return (
            f"this file is for {target['system']} {target['machine']}, not {host['system']} "
            f"{host['machine']}; build one with build_zipapp.py --platform"
        )
    if host["system"] == "linux":
        version = tuple(int(part) for part in host["libc"][6:].split(".")[:2] if part.isdigit())
        if version < OLDEST_GLIBC:
            found = host["libc"] or "another C library, such as musl"
            return "needs glibc {}.{} or later, but this system has {}".format(*OLDEST_GLIBC, found)
        lacking = [feature for feature in CPU_FEATURES if feature not in host["cpu"].split()]
        if host["machine"] == "x86_64" and host["cpu"] and lacking:
            return f"needs a processor with {', '.join(lacking).upper()}, which this one lacks"
    return None


def candidate_homes() -> "list[str]":
    """In order of preference. A home that the user names has no fallback."""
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
    """Code is run from the home, so no other user may be able to replace any part of its path."""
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
    raise LaunchError(cause + "; set SEMCHAN_HOME to a private folder where programs may run")


def _pin(runtime: str) -> bool:
    """Mark the runtime as in use for the life of this process. False if it is not whole."""
    import fcntl

    try:
        descriptor = os.open(os.path.join(runtime, _PIN), os.O_RDWR)
    except OSError:
        return False
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_SH)
        with open(os.path.join(runtime, _MANIFEST), encoding="utf-8") as manifest:
            entries = [line.split("\t") for line in manifest.read().splitlines()]
        if entries and all(os.stat(f"{runtime}/{n}").st_size == int(size) for n, size in entries):
            return True
    except (OSError, ValueError):
        pass
    os.close(descriptor)
    return False


def remove_runtimes(folder: str, keep_prefix: str = "/") -> "list[str]":
    """Returns those that were spared because another process runs from them."""
    import fcntl

    spared = []
    for name in os.listdir(folder):
        if name.startswith((keep_prefix, ".")):
            continue
        import shutil

        runtime = os.path.join(folder, name)
        try:
            with open(os.path.join(runtime, _PIN), "ab") as pin:
                fcntl.lockf(pin, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(runtime, ignore_errors=True)
        except (BlockingIOError, PermissionError):
            spared.append(runtime)
        except OSError:
            pass  # another process has just removed it
    return spared


def _wanted(archive: "zipfile.ZipFile", tag: str) -> "Iterator[tuple[zipfile.ZipInfo, str]]":
    """Entries are site-packages/LAYER/NAME, and a layer's name lists the Pythons that share it."""
    for entry in archive.infolist():
        parts = entry.filename.split("/", 2)
        if parts[0] == "site-packages" and tag in parts[1].split("-"):
            yield entry, "site-packages/" + parts[2]


def _unpack(archive_path: str, tag: str, scratch: str) -> None:
    import shutil
    import zipfile
    from concurrent.futures import ThreadPoolExecutor

    with zipfile.ZipFile(archive_path) as archive:
        wanted = sorted(_wanted(archive, tag), key=lambda pair: -pair[0].file_size)

        def extract(pair: "tuple[zipfile.ZipInfo, str]") -> None:
            path = os.path.join(scratch, pair[1])
            make_private(os.path.dirname(path))
            with archive.open(pair[0]) as source, open(path, "wb") as target:
                shutil.copyfileobj(source, target, 1 << 20)

        with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
            list(pool.map(extract, wanted))
    with open(os.path.join(scratch, _MANIFEST), "w", encoding="utf-8") as manifest:
        manifest.writelines(f"{name}\t{entry.file_size}\n" for entry, name in wanted)
    open(os.path.join(scratch, _PIN), "w").close()


def _install(archive_path: str, tag: str, runtime: str) -> None:
    import fcntl
    import shutil
    import time
    import zipfile
    import zlib

    folder = os.path.dirname(runtime)
    scratch = os.path.join(folder, ".unpacking")
    make_private(folder)
    with open(os.path.join(folder, ".lock"), "ab") as lock:
        deadline = time.monotonic() + _LOCK_SECONDS
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise LaunchError(
                        f"another semchan is stuck unpacking in {folder}; end it"
                    ) from None
                time.sleep(0.05)
        if _pin(runtime):
            return
        if sys.stderr.isatty():
            sys.stderr.write(f"semchan: unpacking into {folder}, once\n")
        try:
            for leftover in (scratch, runtime):
                shutil.rmtree(leftover, ignore_errors=True)
            _unpack(archive_path, tag, scratch)
            if not _pin(scratch):
                raise LaunchError(
                    f"cannot lock files in {folder}; set SEMCHAN_HOME to a local disk"
                )
            os.rename(scratch, runtime)
        except (zipfile.BadZipFile, zlib.error, EOFError):
            raise LaunchError(f"{archive_path} is damaged; copy it again") from None
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _isolate(archive_path: str) -> None:
    """Leave only the standard library importable, restarting Python if it is too late for that."""
    is_tainted = os.environ.get("PYTHONPATH") or any(name in sys.modules for name in _BUNDLED)
    if is_tainted and not (sys.flags.isolated and sys.flags.no_site):
        os.execv(sys.executable, [sys.executable, "-I", "-S", archive_path, *sys.argv[1:]])
    library = os.path.dirname(os.__file__)
    sys.path[:] = [
        entry for entry in sys.path if entry == library or os.path.basename(entry) == "lib-dynload"
    ]
    sys.meta_path[:] = [
        finder for finder in sys.meta_path if finder.__module__.startswith("_frozen_importlib")
    ]
    sys.dont_write_bytecode = False
    sys.pycache_prefix = None


def _prepare() -> "tuple[str, str]":
    archive_path = os.path.abspath(os.path.dirname(__file__))
    lines = globals()["__loader__"].get_data("target.txt").decode().splitlines()
    target = dict(line.split("=", 1) for line in lines)
    problem = host_problem(describe_host(), target)
    if problem:
        raise LaunchError(problem)
    _isolate(archive_path)
    home = choose_home(runs_code=True)
    folder = os.path.join(home, RUNTIMES)
    tag = "cp{}{}".format(*sys.version_info)
    runtime = os.path.join(folder, f"{target['build']}-{tag}")
    problem = trust_problem(runtime)
    if problem:
        raise LaunchError(problem + "; remove it, or set SEMCHAN_HOME to a private folder")
    umask = os.umask(0o077)
    try:
        if not _pin(runtime):
            _install(archive_path, tag, runtime)
        remove_runtimes(folder, keep_prefix=target["build"])
    except OSError as error:
        raise LaunchError(
            f"cannot unpack into {folder} ({error.strerror}); free 500 MB, or set SEMCHAN_HOME"
        ) from None
    finally:
        os.umask(umask)
    sys.path.append(os.path.join(runtime, "site-packages"))
    return home, archive_path


def main() -> None:
    try:
        home, archive_path = _prepare()
    except LaunchError as error:
        sys.stderr.write(f"semchan: {error}\n")
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    __import__("semchan.cli.main", fromlist=["run"]).run(home, archive_path)
