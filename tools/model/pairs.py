"""Mine pairs of a description and the code that it describes, from source text alone."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from semchan.text.names import defined_names
from semchan.text.words import words

BODY_LINES = 28

_COMMENT = re.compile(r"\s*(?://[/!]?|/\*+|\*(?=\s|/|$)|#+(?=\s|$)|%+\s|--\s)(.*)")
_DOCSTRING = re.compile(r'\s*[ru]?"""')
_MARKUP = re.compile(r"</?\w+>|\{@\w+|https?://\S+|[`*{}\[\]]|:\w+:")
_BOILERPLATE = re.compile(
    r"copyright|licen[sc]e|\btodo\b|fixme|lint|noqa|deprecated|generated", re.I
)
_MESSAGE = re.compile(r"""["'`]([A-Za-z][a-z']*(?: [\w%{}$'.,:()-]+){3,30}[.!?]?)["'`]""")


class Pair(NamedTuple):
    source: str
    """What the description is: comment, name, message or gloss."""
    description: str
    code: str


def _split_comments(lines: list[str]) -> tuple[list[str | None], list[str]]:
    """For each line, its comment text if it is a comment, and its code if it is not."""
    comments: list[str | None] = []
    in_docstring = False
    for line in lines:
        if in_docstring or _DOCSTRING.match(line):
            comments.append(_DOCSTRING.sub("", line).replace('"""', "").strip())
            in_docstring ^= line.count('"""') % 2 == 1
        else:
            match = _COMMENT.match(line)
            comments.append(match[1].strip(" */") if match else None)
    return comments, [line if c is None else "" for line, c in zip(lines, comments, strict=True)]


def _sentences(comment_lines: list[str]) -> list[str]:
    prose = re.split(
        r"\n\s*(?:@\w|:param|:return|Args:|Parameters|>>>|```)", "\n" + "\n".join(comment_lines)
    )[0]
    if _BOILERPLATE.search(prose):
        return []
    found = []
    for sentence in re.split(r"(?<=[a-z)][.?])\s+|\n\n", _MARKUP.sub(" ", prose).strip()):
        parts = sentence.split()
        if 3 <= len(parts) <= 32 and sum(map(str.isalpha, parts)) >= 0.65 * len(parts):
            found.append(" ".join(parts))
    return found[:3]


def _body(code: list[str], start: int) -> str:
    """The block that starts here: up to a dedent, or a blank line back at the same depth."""
    taken: list[str] = []
    depth = -1
    after_blank = False
    for line in code[start : start + 3 * BODY_LINES]:
        if not line.strip():
            after_blank = True
            continue
        indent = len(line) - len(line.lstrip())
        depth = indent if depth < 0 else depth
        if indent < depth or (indent == depth and after_blank and len(taken) > 2):
            break
        taken.append(line.strip()[:200])
        after_blank = False
    return "\n".join(taken[:BODY_LINES])


def mine_source(path: str, text: str) -> Iterator[Pair]:
    lines = text.split("\n")
    comments, code = _split_comments(lines)
    place = "/".join(path.rpartition(".")[0].split("/")[-2:])
    definitions = {d.line - 1: d.name for d in defined_names(text) if code[d.line - 1]}
    start = latest_definition = 0
    for index, comment in enumerate(comments):
        if comment is not None:
            continue
        if start < index:
            is_docstring = _DOCSTRING.match(lines[start]) and start - latest_definition < 12
            body = _body(code, latest_definition if is_docstring else index)
            if len(body) > 60:
                for sentence in _sentences([c or "" for c in comments[start:index]]):
                    yield Pair("comment", sentence, f"{place}\n{body}")
        start = index + 1
        if name := definitions.get(index):
            latest_definition = index
            body = _body(code, index).replace(name, "")
            if len(words(name)) > 1 and len(body) > 150:
                yield Pair("name", " ".join(words(name)), f"{place}\n{body}")
        if message := _MESSAGE.search(code[index][:300]):
            around = "\n".join(filter(None, map(str.strip, code[max(0, index - 10) : index + 8])))
            yield Pair("message", message[1], f"{place}\n{around.replace(message[1], '')[:1500]}")


def mine_wordnet(text: str) -> Iterator[Pair]:
    """A definition, and the words that it defines."""
    for line in text.split("\n"):
        head, _, gloss = line.partition(" | ")
        if gloss and not line.startswith(" "):
            fields = head.split()
            lemmas = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
            if all(lemma.islower() for lemma in lemmas):
                yield Pair(
                    "gloss", gloss.split('; "')[0].strip(), " ".join(lemmas).replace("_", " ")
                )


def mine_weaknesses(text: str) -> Iterator[Pair]:
    """Each sentence that describes a CWE weakness, and that weakness's name."""
    for row in csv.DictReader(io.StringIO(text)):
        prose = f"{row.get('Description', '')} {row.get('Extended Description', '')}"
        for sentence in re.split(r"(?<=\.)\s+", prose.strip())[:6]:
            if 5 <= len(sentence.split()) <= 50 and not row["Name"].startswith("DEPRECATED"):
                yield Pair("weakness", sentence, row["Name"])
