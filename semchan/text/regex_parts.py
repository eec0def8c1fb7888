"""Parts from which the regular expressions are built.

Nothing here backtracks. Repeated groups are atomic, since Python before 3.11.5 mishandles
possessive ones, and bounded, since each repetition takes memory.
"""

import functools
import itertools
import re

NAME = r"(?!\d)[\w$]{1,200}+"
SPACE = r"[ \t]*+"
GAP = r"[ \t]++"


@functools.cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile at first use, and number the groups written `(?P<role#>`, so that roles can recur."""
    numbers = itertools.count(10)
    return re.compile(re.sub(r"(?<=\w)#>", lambda _: f"{next(numbers)}>", pattern))


def capture(role: str, pattern: str = NAME) -> str:
    return f"(?P<{role}#>{pattern})"


def role_of(match: re.Match[str]) -> str:
    """The role of the last `capture` that took part in the match."""
    return (match.lastgroup or "")[:-2]


def either(*choices: str) -> str:
    return f"(?:{'|'.join(choices)})"


def words(names: str) -> str:
    return either(*names.split()) + r"\b"


def repeat(*choices: str, most: int = 20_000) -> str:
    return f"(?>{either(*choices)}{{0,{most}}})"


def balanced(opener: str, plain: str, closer: str, depth: int) -> str:
    """A pattern for brackets nested up to `depth` deep.

    With the depth limited, a character is read by at most `depth` attempts.
    """
    pattern = opener + repeat(plain) + closer
    for _ in range(depth - 1):
        pattern = opener + repeat(plain, pattern) + closer
    return pattern


PARENS = balanced(r"\(", r"[^()]++", r"\)", 6)
SQUARES = balanced(r"\[", r"[^\[\]]++", r"\]", 4)
BRACES = balanced(r"\{", r"[^{}]++", r"\}", 5)
ANGLES = balanced("<", r"[^<>;(=-]++|[=-]>?|\([^()]*+\)|\(", ">", 5)
