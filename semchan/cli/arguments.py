"""Turn the command line, the environment and config.toml into one set of arguments."""

import argparse
import os
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from semchan.cli.flags import COMMANDS, flags_of
from semchan.errors import UsageError
from semchan.settings import DEFAULT_MAX_FILESIZE, Endpoint, Secret, Settings, config_path
from semchan.source.user_files import read_user_file

_ENVIRONMENT = {"SEMCHAN_EMBED_URL": "embed_url", "SEMCHAN_EMBED_MODEL": "embed_model"}


class Invocation(NamedTuple):
    command: str
    operands: list[str]
    flags: dict[str, Any]
    """Only those that were set."""
    settings: Settings
    archive: str | None
    """The path of semchan.pyz, when running from it."""

    def one_path(self) -> list[str]:
        if len(self.operands) > 1:
            raise UsageError(f"{self.command} takes one PATH; run it once for each")
        return self.operands


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")


def overview() -> str:
    commands = "".join(f"  {name:9}{command.summary}\n" for name, command in COMMANDS.items())
    examples = "".join(f"  semchan {c.examples[0]}\n" for c in list(COMMANDS.values())[:3])
    return (
        "usage: semchan COMMAND [flags]\n\n"
        "Find code by what it does, without knowing its identifiers.\n\n"
        f"commands:\n{commands}\nexamples:\n{examples}\n"
        "`semchan COMMAND --help` lists a command's flags. `semchan --version` prints the\n"
        "version, and with --verbose the bundled packages.\n"
        "Exit status: 0 found, 1 nothing found, 2 error.\n"
    )


def parser_for(name: str) -> argparse.ArgumentParser:
    command = COMMANDS[name]
    parser = _Parser(
        prog=f"semchan {name}",
        usage=f"semchan {name} [flags] {command.operands}",
        description=command.summary[0].upper() + command.summary[1:] + ".",
        epilog="examples:" + "".join(f"\n  semchan {example}" for example in command.examples),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,  # or a new flag could break a script that abbreviates an old one
    )
    parser.add_argument("operands", nargs="*", default=[], help=argparse.SUPPRESS)
    for title, flags in command.groups.items():
        group = parser.add_argument_group(title)
        for flag in flags:
            group.add_argument(*flag.names, help=flag.help, **flag.options)
    return parser


def split_command(argv: Sequence[str]) -> tuple[str | None, list[str]]:
    """Flags may stand before the command too."""
    every_flag = (flag for name in COMMANDS for flag in flags_of(name))
    valued = {name for flag in every_flag if flag.takes_value for name in flag.names}
    for place, word in enumerate(argv):
        if word in COMMANDS and (
            not place or (argv[0][:1] == "-" and argv[place - 1] not in valued)
        ):
            return word, [*argv[:place], *argv[place + 1 :]]
    return None, list(argv)


def parse(command: str, argv: list[str]) -> tuple[list[str], dict[str, Any]]:
    parser = parser_for(command)
    # parse_intermixed_args mishandles "--" in some versions of Python.
    end = argv.index("--") if "--" in argv else len(argv)
    given = vars(parser.parse_intermixed_args(argv[:end]))
    operands = given.pop("operands") + argv[end + 1 :]
    environment = {
        key: os.environ[name] for name, key in _ENVIRONMENT.items() if name in os.environ
    }
    return operands, _overruled(_configured(command, parser), given) | environment | given


def _overruled(configured: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A flag also beats the settings of other names that would undo it."""
    if "context" in given:
        configured = {key: value for key, value in configured.items() if "_context" not in key}
    for key, opposite in (("type_not", "type"), ("type", "type_not")):
        if key in configured:
            configured[key] = [t for t in configured[key] if t not in given.get(opposite, ())]
    return configured


def _configured(command: str, parser: argparse.ArgumentParser) -> dict[str, Any]:
    path = config_path()
    if not os.path.exists(path):
        return {}
    import tomllib

    try:
        config = tomllib.loads(read_user_file(path))
        flags = vars(parser.parse_args(_as_argv(command, config)))
    except (tomllib.TOMLDecodeError, UsageError) as error:
        raise UsageError(f"{path}: {error}") from None
    del flags["operands"]
    return flags


def _as_argv(command: str, config: dict[str, Any]) -> list[str]:
    known = {flag.names[-1] for name in COMMANDS for flag in flags_of(name)}
    own = {flag.names[-1]: flag for flag in flags_of(command)}
    argv = []
    for key, value in config.items():
        name = "--" + key.replace("_", "-")
        if name not in known or isinstance(value, dict):
            raise UsageError(f"{key} is no setting; keys are long flags, such as `top = 20`")
        if name not in own:
            continue
        if own[name].takes_value == isinstance(value, bool):
            expected = "a value" if isinstance(value, bool) else "true or false"
            raise UsageError(f"{key} takes {expected}")
        if isinstance(value, bool):
            argv += [name] * value
        else:
            argv += [f"{name}={item}" for item in (value if isinstance(value, list) else [value])]
    return argv


def settings_from(flags: dict[str, Any], home: str) -> Settings:
    endpoint = None
    if flags.get("embed_url", "").strip():
        given = {key[6:]: value for key, value in flags.items() if key.startswith("embed_")}
        endpoint = Endpoint(key=Secret(os.environ.get("SEMCHAN_API_KEY", "")), **given)
    return Settings(
        home,
        frozenset(flags.get("also", ())),
        flags.get("max_filesize", DEFAULT_MAX_FILESIZE),
        flags.get("chunk_lines"),
        flags.get("chunk_overlap"),
        endpoint,
    )
