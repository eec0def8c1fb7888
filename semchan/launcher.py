"""Runs first in semchan.pyz: checks the host, finds or unpacks the runtime, and starts semchan.

Nothing imports it. It keeps to Python 3.6 syntax, so that an old Python gets a message rather than
a traceback. At the top it imports only what Python has already loaded and what is in the archive,
since PYTHONPATH could supply anything else.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import zipfile
    from collections.abc import Iterator
if TYPE_CHECKING or __package__:
    from semchan import home as homes
else:
    import _home as homes  # the build's copy, in the archive

OLDEST_GLIBC = (2, 28)
CPU_FEATURES = ("avx2", "fma", "f16c")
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


def _pin(runtime: str) -> bool:
    """Mark the runtime as in use for the life of this process. False if it is not whole."""
    import fcntl

    try:
        descriptor = os.open(os.path.join(runtime, homes.PIN), os.O_RDWR)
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


def _wanted(archive: "zipfile.ZipFile", tag: str) -> "Iterator[tuple[zipfile.ZipInfo, str]]":
    """The archive's entries for this Python, each with the path to unpack it to.

    Entries are site-packages/LAYER/NAME, and a layer's name lists the Pythons that share it.
    """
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
            homes.make_private(os.path.dirname(path))
            with archive.open(pair[0]) as source, open(path, "wb") as target:
                shutil.copyfileobj(source, target)

        with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
            list(pool.map(extract, wanted))
    with open(os.path.join(scratch, _MANIFEST), "w", encoding="utf-8") as manifest:
        manifest.writelines(f"{name}\t{entry.file_size}\n" for entry, name in wanted)
    open(os.path.join(scratch, homes.PIN), "w").close()


def _install(archive_path: str, tag: str, runtime: str) -> None:
    import fcntl
    import shutil
    import time
    import zipfile
    import zlib

    folder = os.path.dirname(runtime)
    scratch = os.path.join(folder, ".unpacking")
    homes.make_private(folder)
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


def _last_two_builds(folder: str, build: str) -> "tuple[str, ...]":
    """The name prefixes of the runtimes to keep: this build's, and the last other one started.

    A runtime's name is BUILD-PYTHON.
    """
    started = []
    for name in os.listdir(folder):
        if not name.startswith((build, ".")):
            try:
                started.append((os.stat(os.path.join(folder, name)).st_mtime, name))
            except FileNotFoundError:
                continue  # another process has just removed it
    return (build, max(started)[1].rpartition("-")[0] + "-") if started else (build,)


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
    home = homes.choose_home(runs_code=True)
    folder = os.path.join(home, homes.RUNTIMES)
    tag = "cp{}{}".format(*sys.version_info)
    runtime = os.path.join(folder, f"{target['build']}-{tag}")
    problem = homes.trust_problem(runtime)
    if problem:
        raise LaunchError(problem + "; remove it, or set SEMCHAN_HOME to a private folder")
    umask = os.umask(0o077)
    try:
        if not _pin(runtime):
            _install(archive_path, tag, runtime)
        os.utime(runtime)
        homes.remove_runtimes(folder, _last_two_builds(folder, target["build"]))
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
    except (LaunchError, homes.HomeError) as error:
        sys.stderr.write(f"semchan: {error}\n")
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    __import__("semchan.cli.main", fromlist=["run"]).run(home, archive_path)
