"""Turn the command line, the environment and config.toml into one command's arguments."""

import argparse
import os
from collections.abc import Sequence
from typing import Any, NoReturn

from semchan.cli.flags import habits
from semchan.cli.flags.base import Flag
from semchan.cli.flags.commands import COMMANDS, Command
from semchan.cli.flags.values import PATTERN_MARK
from semchan.errors import UsageError
from semchan.settings import config_path
from semchan.source.user_files import parse_toml, read_user_file

_PATTERN_FLAGS = {"-e": "--regexp"} | {name: name for name in ("--regexp", "--regex", "--without")}
_ENVIRONMENT = {
    "SEMCHAN_EMBED_URL": "embed_url",
    "SEMCHAN_EMBED_MODEL": "embed_model",
    "SEMCHAN_CHAT_URL": "chat_url",
    "SEMCHAN_CHAT_MODEL": "chat_model",
    "SEMCHAN_MODEL_DIR": "model_dir",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")


class _Habit(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        [name] = self.option_strings
        raise UsageError(f"{parser.prog} has no {name}; {habits.FLAGS[name]}")


def overview() -> str:
    commands = "".join(f"  {name:13}{command.summary}\n" for name, command in COMMANDS.items())
    examples = "".join(f"  semchan {c.examples[0]}\n" for c in list(COMMANDS.values())[:5])
    return (
        "usage: semchan COMMAND [flags]\n\n"
        "Find code by what it does, without knowing its identifiers.\n\n"
        f"commands:\n{commands}\nexamples:\n{examples}\n"
        "`semchan COMMAND --help` lists a command's flags. `semchan --version` prints the\n"
        "version, and with --verbose the bundled packages.\n"
        "Exit status: 0 found, 1 nothing found, 2 error.\n"
    )


def every_flag() -> list[Flag[Any]]:
    return [flag for command in COMMANDS.values() for _, flag in command.declared()]


def parser_for(command: type[Command]) -> argparse.ArgumentParser:
    parser = _Parser(
        prog=f"semchan {command.name}",
        usage=f"semchan {command.name} [flags] {command.usage}",
        description=command.summary[0].upper() + command.summary[1:] + ".",
        epilog="examples:" + "".join(f"\n  semchan {example}" for example in command.examples),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,  # or a new flag could break a script that abbreviates an old one
    )
    parser.add_argument("operands", nargs="*", default=[], help=argparse.SUPPRESS)
    groups = {title: parser.add_argument_group(title) for title in dict(command.declared())}
    for title, flag in command.declared():
        groups[title].add_argument(*flag.names, help=flag.help, **flag.options)
    for name in habits.FLAGS:
        parser.add_argument(name, action=_Habit, nargs="?", help=argparse.SUPPRESS)
    return parser


def split_command(argv: Sequence[str]) -> tuple[type[Command] | None, list[str]]:
    """Split the arguments into the command, if any, and the rest. Flags may stand before it."""
    valued = {name for flag in every_flag() if flag.takes_value for name in flag.names}
    for position, word in enumerate(argv):
        if word in COMMANDS and (
            not position or (argv[0][:1] == "-" and argv[position - 1] not in valued)
        ):
            return COMMANDS[word], [*argv[:position], *argv[position + 1 :]]
    return None, list(argv)


def parse(command: type[Command], argv: list[str]) -> Command:
    parser = parser_for(command)
    argv = _with_patterns_attached(argv)
    # parse_intermixed_args mishandles "--" in some versions of Python.
    end = argv.index("--") if "--" in argv else len(argv)
    given = vars(parser.parse_intermixed_args(argv[:end]))
    operands = given.pop("operands") + argv[end + 1 :]
    environment = {
        key: os.environ[name] for name, key in _ENVIRONMENT.items() if name in os.environ
    }
    configured = _overruled(_configured(command, parser), given)
    return command(operands, given, configured | environment)


def _with_patterns_attached(argv: list[str]) -> list[str]:
    """Join each pattern flag and its value into one marked argument.

    argparse would take a pattern such as `->save` for a flag, and would drop `--`.
    """
    attached: list[str] = []
    words = iter(argv)
    for word in words:
        if word == "--":
            return [*attached, word, *words]
        name, equals, pattern = word.partition("=")
        if (
            name in _PATTERN_FLAGS
            and (value := pattern if equals else next(words, None)) is not None
        ):
            word = f"{_PATTERN_FLAGS[name]}={PATTERN_MARK}{value}"
        attached.append(word)
    return attached


def _overruled(configured: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Drop the settings that would undo a given flag, such as `before` with --context."""
    if "context" in given:
        configured = {
            key: value for key, value in configured.items() if key not in ("before", "after")
        }
    for key, opposite in (("types_not", "types"), ("types", "types_not")):
        if key in configured:
            configured[key] = [t for t in configured[key] if t not in given.get(opposite, ())]
    return configured


def _configured(command: type[Command], parser: argparse.ArgumentParser) -> dict[str, Any]:
    path = config_path()
    if not os.path.exists(path):
        return {}
    try:
        config = parse_toml(read_user_file(path))
        flags = vars(parser.parse_args(_as_argv(command, config)))
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    del flags["operands"]
    return flags


def _as_argv(command: type[Command], config: dict[str, Any]) -> list[str]:
    known = {flag.names[-1] for flag in every_flag()}
    own = {flag.names[-1]: flag for _, flag in command.declared()}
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
