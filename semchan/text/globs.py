"""Globs by ripgrep's rules."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from semchan.errors import UsageError

# ** is special only as a whole part of the path, which may also start or end an alternative.
_TOKEN = re.compile(
    r"(?P<folders>(?<![^/{,])\*\*/)|(?P<anything>(?<![^/{,])\*\*(?![^,}]))"
    r"|\*+|\\.|\[[!^]?+.[^\]]*\]|.",
    re.DOTALL,
)


class _Rule(NamedTuple):
    pattern: re.Pattern[str]
    excludes: bool
    folders_only: bool


def _translate(glob: str) -> Iterator[str]:
    depth = 0
    for match in _TOKEN.finditer(glob):
        token = match[0]
        if match["folders"]:
            yield "(?:.*/)?"
        elif match["anything"]:
            yield ".*"
        elif token[0] == "*":
            yield "[^/]*"
        elif token == "?":
            yield "[^/]"
        elif token == "[":
            raise re.error("unclosed [")
        elif token[0] == "[":
            negated = token[1] in "!^"
            members = re.sub(r"[\\\[\]^&~|]", r"\\\g<0>", token[1 + negated : -1])
            yield f"[{'^/' if negated else ''}{members}]"
        elif token == "{" or (token in ",}" and depth):
            depth += {"{": 1, ",": 0, "}": -1}[token]
            yield {"{": "(?:", ",": "|", "}": ")"}[token]
        else:
            yield re.escape(token[-1])
    if depth:
        raise re.error("unclosed {")


def _rule(glob: str, flags: re.RegexFlag) -> _Rule:
    body = glob.removeprefix("!").removesuffix("/")
    start = "" if "/" in body else "(?:.*/)?"
    try:
        pattern = start + "".join(_translate(body.removeprefix("./").removeprefix("/")))
        return _Rule(re.compile(pattern, flags | re.DOTALL), glob[:1] == "!", glob[-1:] == "/")
    except (re.error, RecursionError) as error:
        raise UsageError(f"the glob {glob} is not valid ({error}); correct it") from None


class Globs:
    """Matches paths against globs. The last glob that matches decides.

    Excluding a folder excludes all that is in it. Globs see each path as it is spelled from the
    folder `base`.
    """

    def __init__(self, globs: Sequence[str], iglobs: Sequence[str], base: str) -> None:
        rules = [_rule(glob, re.NOFLAG) for glob in globs if glob]
        rules += [_rule(glob, re.IGNORECASE) for glob in iglobs if glob]
        self._rules = rules[::-1]
        self._base = base
        self._keeps_unmatched = all(rule.excludes for rule in rules)
        self._open_folders = {"": True}

    def keeps(self, path: str) -> bool:
        if self._base:
            path = posixpath.relpath(f"/{path}", f"/{self._base}")
        if not self._is_open(path.rpartition("/")[0]):
            return False
        for rule in self._rules:
            if not rule.folders_only and rule.pattern.fullmatch(path):
                return not rule.excludes
        return self._keeps_unmatched

    def _is_open(self, folder: str) -> bool:
        unknown = []
        while folder not in self._open_folders:
            unknown.append(folder)
            folder = folder.rpartition("/")[0]
        is_open = self._open_folders[folder]
        for inner in reversed(unknown):
            verdicts = (not rule.excludes for rule in self._rules if rule.pattern.fullmatch(inner))
            is_open = self._open_folders[inner] = is_open and (
                inner.endswith("..") or next(verdicts, True)
            )
        return is_open
