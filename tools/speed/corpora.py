"""The code that speed is measured on."""

import re
import zipfile
from pathlib import Path

from tools.checkouts import check_out, commit_all

LARAVEL_COMMIT = "0dcc8d2ba7f41bc8376a08e9ccd5d7b83e6a6d90"
JDK_SOURCE = Path("/usr/lib/jvm/openjdk-17/lib/src.zip")
_COMPOUND_END = re.compile(rb"(?<=[a-z])(?=[A-Z][a-z]+\()")


def laravel(clones: Path, checkouts: Path) -> Path:
    return check_out("laravel/framework", LARAVEL_COMMIT, ".", clones, checkouts / "laravel-whole")


def jdk(checkouts: Path, copies: int = 1) -> Path:
    """Each further copy has other identifiers, so that no file or chunk is there twice."""
    target = checkouts / f"jdk-times-{copies}"
    if not (target / ".git").exists():
        if not JDK_SOURCE.exists():
            raise SystemExit(f"{JDK_SOURCE} is missing; install Debian's openjdk-17-source")
        with zipfile.ZipFile(JDK_SOURCE) as archive:
            for name in (each for each in archive.namelist() if each.endswith(".java")):
                parts = _COMPOUND_END.split(archive.read(name))
                for copy in range(copies):
                    path = target / (f"copy{copy}" if copies > 1 else "") / name
                    path.parent.mkdir(parents=True, exist_ok=True)
                    mark = b"Copy%c" % (ord("A") + copy) if copy else b""
                    path.write_bytes(mark.join(parts) + (mark and b"// %s\n" % mark))
        commit_all(target)
    return target


def hostile_files() -> dict[str, tuple[str, list[str]]]:
    """Each one's content, and the command to try on it."""
    size, search = 16_000_000, ["grep", "--fast", "value"]
    functions = "".join(
        f"function f{n}(value) {{\n  return g{n}(value);\n}}\n" for n in range(10**6)
    )
    nested = "".join(f"function f{n}() {{\n" for n in range(100_000)) + "}\n" * 100_000
    return {
        "16 MB of functions": (functions[:size], search),
        "16 MB of short lines": ("value\n" * (size // 6), search),
        "16 MB in one line": (functions.replace("\n", " ")[:size], search),
        "outline, 100,000 deep": (nested, ["outline"]),
        "refs, 100,000 uses": (
            "function f() {}\n" + "f();\n" * 100_000,
            ["refs", "f", "--depth=3"],
        ),
    }
