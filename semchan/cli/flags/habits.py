"""What to type in place of the flags and commands that people know from other tools."""

_ONE_ENGINE = "patterns always have ripgrep's syntax"
_ADVICE = {
    "-m --max-count --limit": "-k N limits the hits",
    "-v --invert-match": "--without RE drops the hits whose definition matches",
    "-L --files-without-match": "--without RE drops the hits whose definition matches",
    "-P --perl-regexp --pcre2 -G --basic-regexp --extended-regexp": _ONE_ENGINE,
    "-x --line-regexp": "put the pattern between ^ and $",
    "-o --only-matching": "--vimgrep and --json give each match's column",
    "-U --multiline": "--regex matches across lines",
    "-u --unrestricted --untracked": "--also and --no-ignore widen a search",
    "-a --text": "-E latin1 reads any byte as a letter",
    "-I --binary-files": "binary files are always skipped",
    "-s --case-sensitive": "patterns heed case unless you add -i",
    "--files": "`semchan outline --json` and `semchan status --skipped` list the files",
    "--follow": "links are never followed",
}
FLAGS = {name: advice for names, advice in _ADVICE.items() for name in names.split()}
COMMANDS = dict.fromkeys(("search", "find", "query", "ask", "rg"), "grep") | {
    "references": "refs",
    "callers": "refs",
    "symbols": "outline",
    "serve": "mcp",
}
