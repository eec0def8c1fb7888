"""The entry point. Errors become one line here, and the exit status is decided here."""

import gc
import io
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from semchan import full_version
from semchan.cli.console import note
from semchan.cli.flags import commands, habits, parsing
from semchan.errors import SemchanError, StorageError, UsageError
from semchan.home import HomeError, choose_home

FOUND, NOTHING_FOUND, TROUBLE, INTERRUPTED = 0, 1, 2, 130
_interrupts: list[int] = []


def run(home: str | None = None, archive: str | None = None) -> NoReturn:
    """Set up the process, run the command line, and exit.

    The launcher passes the home that it chose, and its own path.
    """
    # OpenBLAS's threads make small products many times slower on a busy machine.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Arrow's own allocator reserves a gigabyte of address space, which `ulimit -v` may refuse.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Imports and indexing make many objects and few cycles; the default spends a tenth on them.
    gc.set_threshold(1_000_000, 50, 50)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", write_through=False)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    status = main(sys.argv[1:], home, archive)
    # Everything is flushed. An orderly shutdown would only wait for LanceDB's threads.
    os._exit(status)


def _interrupt(number: int, _: object) -> NoReturn:
    _interrupts.append(number)
    raise KeyboardInterrupt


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
        if _interrupts:  # an extension that is being imported turns Ctrl-C into its own error
            return INTERRUPTED
        if os.environ.get("SEMCHAN_DEBUG"):
            raise
        note(f"internal error: {error!r}; SEMCHAN_DEBUG=1 shows the traceback for a report")
    return TROUBLE


def _dispatch(argv: Sequence[str], home: str | None, archive: str | None) -> bool:
    command, rest = parsing.split_command(argv)
    if command is None:
        return _without_command(rest)
    return _run_command(parsing.parse(command, rest), home or _home(), archive)


def _run_command(arguments: commands.Command, home: str, archive: str | None) -> bool:
    """Run a command. Its module is imported only now, since some are slow to load."""
    match arguments:
        case commands.Grep():
            from semchan.cli.commands import grep

            return grep.run(arguments, home)
        case commands.Similar():
            from semchan.cli.commands import similar

            return similar.run(arguments, home)
        case commands.Refs():
            from semchan.cli.commands import refs

            return refs.run(arguments, home)
        case commands.Outline():
            from semchan.cli.commands import outline

            return outline.run(arguments, home)
        case commands.Audit():
            from semchan.cli.commands import audit

            return audit.run(arguments, home)
        case commands.Index():
            from semchan.cli.commands import index

            return index.run(arguments, home)
        case commands.Status():
            from semchan.cli.commands import status

            return status.run(arguments, home)
        case commands.Clean():
            from semchan.cli.commands import clean

            return clean.run(arguments, home)
        case commands.Mcp():
            from semchan.cli.commands import mcp

            return mcp.run(arguments, home, archive)
        case commands.Download():
            from semchan.cli.commands import download

            return download.run(arguments, home)
        case commands.Doctor():
            from semchan.cli.commands import doctor

            return doctor.run(arguments, home)
        case commands.Completions():
            from semchan.cli.commands import completions

            return completions.run(arguments)
    raise NotImplementedError(arguments.name)


def _home() -> str:
    try:
        return choose_home(runs_code=False)
    except HomeError as error:
        raise StorageError(str(error)) from None


def _without_command(argv: list[str]) -> bool:
    if "--version" in argv or "-V" in argv:
        print(f"semchan {full_version()}")
        if "--verbose" in argv or "-v" in argv:
            from semchan.cli.commands.doctor import describe_packages

            print(*describe_packages(), sep="\n")
    elif not {"--help", "-h", "help"}.isdisjoint(argv):
        if argv[-1] in commands.COMMANDS:
            parsing.parser_for(commands.COMMANDS[argv[-1]]).print_help()
        else:
            print(parsing.overview(), end="")
    elif argv and argv[0] in habits.COMMANDS:
        meant = shlex.join([habits.COMMANDS[argv[0]], *argv[1:]])
        raise UsageError(f"{argv[0]} is no command; try `semchan {meant}`")
    elif argv and not argv[0].startswith("-"):
        raise UsageError(f'{argv[0]} is no command; try `semchan grep "{argv[0]}"`, or --help')
    else:
        raise UsageError('no command given; try `semchan grep "input validation"`, or --help')
    return True
