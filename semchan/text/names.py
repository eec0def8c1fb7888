"""Find the names that a file defines, for the index, with one pattern for all languages.

Outlines are more exact, but take four times as long, and indexing reads every file.

Every repetition is possessive or bounded, so hostile text cannot make the pattern slow.
Repeated groups are atomic instead, since Python before 3.11.5 mishandles possessive ones.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_MODIFIER = (
    r"export|default|public|private|protected|internal|static|final|abstract|async|sealed|open"
    r"|override|partial|readonly|inline|suspend|unsafe|extern|data|local|declare|typedef|mutating"
    r"|case|pub(?:\(\w++\))?"
)
_KEYWORD = (
    r"def(?:p|n|un|module|macro)?|class|module|interface|trait|struct|enum(?:\ class)?|union"
    r"|record|function\*?|func|fun|fn|sub|proc|type(?:alias)?|object|protocol|contract"
    r"|macro_rules!|\#\ *+define"
)
_STATEMENT = (
    r"(?:if|else|elif|elsif|unless|for|foreach|while|until|switch|when|match|catch|return|new"
    r"|throw|raise|await|yield|assert|with|using|go|defer|not|and|or|case|do|try|in|echo)\b"
)
# Compiled when first used, since a search of an unchanged tree never needs it.
_DEFINITION = rf"""(?ax)
    \n(?P<indent>[ \t]*+)(?=[A-Za-z_\#])(?:
        (?:(?:{_MODIFIER})\ ){{0,5}}(?:{_KEYWORD})\ ++         # def name, func (r *T) Name
            (?:\([^()\n]{{0,80}}+\)\ |<[^>\n]{{0,80}}+>\ )?&?(?>(?:\w++[.:]++(?=\w)){{0,6}})(\w++)
      | (?<=\n)(?:export\ |pub\ )?(?:const\ |let\ |var\ |val\ )?  # NAME = ..., not indented
            (?>(?:\w++\.){{0,3}})(\w++)(?::[^=\n]{{0,80}}+)?\ *+=(?!=)
      | (?:const\ |let\ )?(\w++)\ ?[=:]\ (?:async\ )?          # name = (a) => ...
            (?:function\b|\([^()\n]{{0,120}}+\)\ =>)
      | (?!{_STATEMENT})(?>(?:[\w:<>\[\],.?*&]++\ ++){{1,6}})    # int name(...), no semicolon
            [*&]*+(?>(?:\w++::)*)(\w++)(?:<[\w,\ ]++>)?\((?=[^;\n]{{0,200}}+\n)
      | (?!{_STATEMENT})(\w++)\([^()\n]{{0,200}}+\)[^;(\n]{{0,80}}\{{(?=\n)  # name(...) {{
    )"""


class DefinedName(NamedTuple):
    line: int
    indent: int
    name: str


def defined_names(text: str) -> Iterator[DefinedName]:
    text = f"\n{text}\n"
    line = position = 0
    for match in re.finditer(_DEFINITION, text):
        start = match.start() + 1
        line += text.count("\n", position, start)
        position = start
        yield DefinedName(line, len(match["indent"]), match[match.lastindex or 0])
