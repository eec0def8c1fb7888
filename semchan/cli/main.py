"""The entry point. Errors become one line here, and the exit status is decided here."""

import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from semchan import __version__
from semchan.cli import arguments
from semchan.cli.console import note
from semchan.cli.flags import COMMANDS
from semchan.errors import SemchanError, StorageError, UsageError
from semchan.home import HomeError, choose_home

FOUND, NOTHING_FOUND, TROUBLE, INTERRUPTED = 0, 1, 2, 130

_HANDLERS = {
    "grep": "searching:grep",
    "similar": "searching:similar",
    "audit": "auditing:audit",
    "index": "upkeep:index",
    "status": "upkeep:status",
    "clean": "cleaning:clean",
    "mcp": "serving:serve",
    "doctor": "doctor:doctor",
}


def run(home: str | None = None, archive: str | None = None) -> NoReturn:
    """The launcher passes the home that it chose, and its own path."""
    # OpenBLAS's threads make small products many times slower on a busy machine.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Arrow's own allocator reserves a gigabyte of address space, which `ulimit -v` may refuse.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Imports and indexing make many objects and few cycles; the default spends a tenth on them.
    gc.set_threshold(200_000, 50, 50)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    status = main(sys.argv[1:], home, archive)
    # Everything is flushed. An orderly shutdown would only wait for LanceDB's threads.
    os._exit(status)


def main(argv: Sequence[str], home: str | None = None, archive: str | None = None) -> int:
    try:
        try:
            return FOUND if _dispatch(argv, home, archive) else NOTHING_FOUND
        finally:
            sys.stdout.flush()
    except SystemExit:  # argparse has printed the help
        return FOUND
    except BrokenPipeError:
        return FOUND
    except KeyboardInterrupt:
        return INTERRUPTED
    except SemchanError as error:
        note(str(error))
    except MemoryError:
        note("out of memory; lower --max-filesize or --top")
    except OSError as error:
        note(f"{error.filename or 'cannot go on'}: {error.strerror or error}")
    except Exception as error:
        if os.environ.get("SEMCHAN_DEBUG"):
            raise
        note(f"internal error: {error!r}; SEMCHAN_DEBUG=1 shows the traceback for a report")
    return TROUBLE


def _dispatch(argv: Sequence[str], home: str | None, archive: str | None) -> bool:
    command, rest = arguments.split_command(argv)
    if command is None:
        return _without_command(rest)
    operands, flags = arguments.parse(command, rest)
    settings = arguments.settings_from(flags, home or _home())
    module, function = _HANDLERS[command].split(":")
    handler = getattr(importlib.import_module(f"semchan.cli.{module}"), function)
    return bool(handler(arguments.Invocation(command, operands, flags, settings, archive)))


def _home() -> str:
    try:
        return choose_home(runs_code=False)
    except HomeError as error:
        raise StorageError(str(error)) from None


def _without_command(argv: list[str]) -> bool:
    if "--version" in argv or "-V" in argv:
        print(f"semchan {__version__}")
        if "--verbose" in argv or "-v" in argv:
            from semchan.cli.doctor import describe_packages

            print(*describe_packages(), sep="\n")
    elif not {"--help", "-h", "help"}.isdisjoint(argv):
        if argv[-1] in COMMANDS:
            arguments.parser_for(argv[-1]).print_help()
        else:
            print(arguments.overview(), end="")
    elif argv and not argv[0].startswith("-"):
        raise UsageError(f'{argv[0]} is no command; try `semchan grep "{argv[0]}"`, or --help')
    else:
        raise UsageError('no command given; try `semchan grep "input validation"`, or --help')
    return True
