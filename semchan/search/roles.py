"""Guess what a file is for. An auditor wants the code that enforces a thing before the code that
displays, tests or illustrates it."""

import re
from functools import lru_cache

from semchan.source.kinds import is_test
from semchan.text.words import stem

_INTERFACE = re.compile(
    r"\.(?:[jt]sx|vue|svelte|html?|erb|haml|slim|twig|hbs|ejs|pug|blade\.php|cshtml|heex|s?css|less)$"
    r"|(?:^|/)(?:client|frontend|components|assets|static|resources|public|ui)/.*\.[jt]s$"
)
_TRANSLATION = re.compile(
    r"(?:^|/)(?:locales?|i18n|l10n|translations|langs?/[a-z]{2,3}(?:[-_]\w+)?)/"
    r"|(?:^|/)(?:langs?|languages|messages)/[a-z]{2}(?:[-_]\w+)?\.\w+$",
    re.IGNORECASE,
)
_SIDELINE = re.compile(
    r"(?:^|/)(?:examples?|samples?|demos?|benchmarks?|benches|docs?|migrations?|migrate|seeds?"
    r"|seeders|factories|mocks?|stories)/|\.(?:d\.ts|stories\.\w+)$",
    re.IGNORECASE,
)

# A query with one of these words is asking for such files.
ASKED_FOR_BY = {
    role: frozenset(map(stem, words.split()))
    for role, words in {
        "test": "test spec fixture mock",
        "generated": "protobuf codegen",
        "interface": "ui button component template widget css style frontend dialog",
        "sideline": "example sample demo benchmark migration seed translation documentation",
    }.items()
}


def is_translation(path: str) -> bool:
    return _TRANSLATION.search(path) is not None


@lru_cache(maxsize=8192)
def role_of(path: str) -> str | None:
    if is_test(path):
        return "test"
    if _SIDELINE.search(path) or is_translation(path):
        return "sideline"
    return "interface" if _INTERFACE.search(path) else None
