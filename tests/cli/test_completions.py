"""Each completion script, in its real shell."""

import shlex
import subprocess

import pytest

from tests.support.repos import assert_refused

BASH = """source "$1"; read -ra COMP_WORDS <<< "$2"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_semchan; echo "${COMPREPLY[@]}" """
# Completion needs zsh's line editor, and that needs a terminal.
ZSH = r"""zmodload zsh/zpty; zpty shell zsh -fi
zpty -w shell "autoload -U compinit; compinit -uD; source $1; semchan() { echo GOT \$@ END }"
zpty -w shell "$2"$'\t'
zpty -r shell line '*GOT [a-z]*END*'; echo ${${line##*GOT}%END*}"""


def completed(shell, script, line):
    command = {
        "bash": ["bash", "-c", BASH, "bash", script, line],
        "zsh": ["zsh", "-fc", ZSH, "zsh", script, line],
        "fish": ["fish", "-Nc", f"source {script}; complete -C {shlex.quote(line)} | cut -f1"],
    }[shell]
    return subprocess.check_output(command, text=True, timeout=30).split()[-1:]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
@pytest.mark.programs
def test_commands_flags_and_values_are_completed(shared_repo, tmp_path, shell):
    script = tmp_path / "script"
    script.write_text(shared_repo.run("completions", shell).stdout)
    for line, word in {
        "semchan outl": "outline",
        "semchan audit --basel": "--baseline",
        "semchan grep x --mode key": "keyword",
        "semchan refs x -t kot": "kotlin",
        "semchan completions fi": "fish",
    }.items():
        assert completed(shell, script, line) == [word]


def test_an_unknown_shell_is_refused(shared_repo):
    assert_refused(shared_repo.run("completions", "csh"), "bash, zsh, fish")
