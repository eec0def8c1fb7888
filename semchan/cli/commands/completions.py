"""The command completions: a shell's script, made from the same declarations as --help."""

import shlex
from collections.abc import Iterator
from typing import Any

from semchan.cli.flags.base import Flag
from semchan.cli.flags.commands import COMMANDS, SHELLS, Command, Completions
from semchan.errors import UsageError
from semchan.settings import ALSO_KINDS
from semchan.source.languages import TYPES

_VALUES = {"TYPE": (*sorted(TYPES), "test", "generated"), "KINDS": (*ALSO_KINDS, "all")}
_NAMES_A_FILE = ("FILE", "DIR")


def run(arguments: Completions) -> bool:
    if len(arguments.operands) != 1 or arguments.operands[0] not in SHELLS:
        raise UsageError(f"name one shell: {', '.join(SHELLS)}")
    script = {"bash": _bash, "zsh": _zsh, "fish": _fish}[arguments.operands[0]]
    print(*script(), sep="\n")
    return True


def _flags(command: type[Command]) -> list[Flag[Any]]:
    return [flag for _, flag in command.declared()]


def _values(flag: Flag[Any]) -> str:
    return " ".join(flag.options.get("choices") or _VALUES.get(flag.options.get("metavar", ""), ()))


def _takes_a_file(flag: Flag[Any]) -> bool:
    return flag.options.get("metavar") in _NAMES_A_FILE


def _bash() -> Iterator[str]:
    yield "_semchan() {"
    yield "  local word=${COMP_WORDS[COMP_CWORD]} last=${COMP_WORDS[COMP_CWORD-1]} offered="
    # Bash cuts --mode=x into three words.
    yield "  [[ $last == = ]] && last=${COMP_WORDS[COMP_CWORD-2]}"
    yield "  [[ $word == = ]] && word="
    yield '  case "$COMP_CWORD ${COMP_WORDS[1]} $last $word" in'
    yield f"    1\\ *) offered='{' '.join(COMMANDS)} --help --version' ;;"
    yield f"    '2 {Completions.name} '*) offered='{' '.join(SHELLS)}' ;;"
    for name, command in COMMANDS.items():
        for flag in filter(_values, _flags(command)):
            cases = "|".join(f"*' {name} {each} '*" for each in flag.names)
            yield f"    {cases}) offered='{_values(flag)}' ;;"
        names = " ".join(each for flag in _flags(command) for each in flag.names)
        yield f"    *' {name} '*' -'*) offered='{names} --help' ;;"
    yield "  esac"
    yield '  COMPREPLY=($(compgen -W "$offered" -- "$word"))'
    yield "}"
    yield "complete -o default -F _semchan semchan semchan.pyz"


def _zsh_specs(flag: Flag[Any]) -> Iterator[str]:
    described = flag.help.replace("[", "\\[").replace("]", "\\]").replace(":", "\\:")
    action = f"({_values(flag)})" if _values(flag) else "_files" if _takes_a_file(flag) else " "
    for name in flag.names:
        if flag.takes_value:
            yield f"*{name}{'=' if name.startswith('--') else '+'}[{described}]:value:{action}"
        else:
            yield f"*{name}[{described}]"


def _zsh() -> Iterator[str]:
    summaries = shlex.join(f"{name}:{command.summary}" for name, command in COMMANDS.items())
    yield "#compdef semchan semchan.pyz"
    yield "_semchan() {"
    yield f"  local -a summaries=({summaries})"
    yield "  (( CURRENT == 2 )) && { _describe command summaries; return }"
    yield "  shift words; (( CURRENT-- ))"
    yield "  case $words[1] in"
    for name, command in COMMANDS.items():
        operand = f"1:shell:({' '.join(SHELLS)})" if command is Completions else "*:path:_files"
        specs = [spec for flag in _flags(command) for spec in _zsh_specs(flag)]
        yield f"    {name}) _arguments -s -S {shlex.join([*specs, '--help', operand])} ;;"
    yield "  esac"
    yield "}"
    # The file may be sourced, or be found on fpath.
    yield "if [[ $funcstack[1] == _semchan ]]; then _semchan"
    yield "else compdef _semchan semchan semchan.pyz; fi"


def _fish() -> Iterator[str]:
    for name, command in COMMANDS.items():
        yield shlex.join(
            [
                *"complete -c semchan -n __fish_use_subcommand -fa".split(),
                name,
                "-d",
                command.summary,
            ]
        )
        after = ["complete", "-c", "semchan", "-n", f"__fish_seen_subcommand_from {name}"]
        if command is Completions:
            yield shlex.join([*after, "-fa", " ".join(SHELLS)])
        for flag in _flags(command):
            words = [
                w
                for each in flag.names
                for w in ("-l" if each[1] == "-" else "-s", each.lstrip("-"))
            ]
            if flag.takes_value:
                words += ["-r"] if _takes_a_file(flag) else ["-xa", _values(flag)]
            yield shlex.join([*after, *words, "-d", flag.help])
    yield "complete -c semchan.pyz -w semchan"
