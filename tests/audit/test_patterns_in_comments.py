"""A comment around an example hides it from its pattern, and a comment beside it does not."""

import random
import re
from collections import defaultdict
from pathlib import PurePath
from textwrap import indent
from typing import NamedTuple

import pytest

from tests.audit.pattern_examples import FILES, entries_of, matching

SAMPLE = 20
# Open quotes and brackets, and words that an `unless` looks for.
NOTES = ["a note", "don't (yet", 'the 5" one', "def class fn import == nil"]


class Form(NamedTuple):
    opener: str
    closer: str = ""
    """Empty if it ends with its line."""
    shares_a_line: bool = True
    """Code may stand beside it."""
    fits_on_a_line: bool = True
    cannot_hold: str = "(?!)"
    """A regex for code that would end it, or still run inside it."""

    def around(self, text):
        """Each way to write it, and how many lines come before the text."""
        if self.fits_on_a_line:
            yield f"{self.opener}{text} {self.closer}".rstrip(), 0
        if self.closer:
            # Twice, in case the first is taken for the comment's end.
            yield f"{self.opener.rstrip()}\n{text}\n{text}\n{self.closer}", 2

    def holds(self, code):
        return not (self.closer and self.closer in code) and not re.search(self.cannot_hold, code)


# These are written from the languages' rules, and not taken from the masker that they test.
HASH = [Form("# "), Form("#")]
C = [Form("// "), Form("//"), Form("/// "), Form("/* ", "*/"), Form("/** ", "*/")]
NESTING = [*C, Form("/* /* inner */ ", "*/")]
XML = Form("<!-- ", "-->", cannot_hold="--")
# A server runs its own tags before a browser sees the comment around them.
SERVED = XML._replace(cannot_hold=r"--|\{\{|\{%|\{!!|<%|<\?")
SERVER_PAGE = Form("<%-- ", "--%>")
EMBEDDED = Form("<%# ", "%>")
INI = [Form(opener, shares_a_line=False) for opener in ("# ", "#", "; ", ";")]
TEMPLATES = [
    SERVED,
    Form("{# ", "#}"),
    Form("{% comment %}", "{% endcomment %}"),
    Form("{{!-- ", "--}}"),
    Form("{{! ", "}}"),
    Form("{{/* ", "*/}}"),
    Form("{{- /* ", "*/ -}}"),
    Form("<#-- ", "-->"),
]
FORMS = {
    ".c .cs .go .groovy .java .js .json .proto .ts .tsx": C,
    ".kt .rs .scala .swift": NESTING,
    ".php .tf": [*C, *HASH],
    ".py": [
        *HASH,
        Form('"""', '"""', shares_a_line=False),
        Form("'''", "'''", shares_a_line=False),
        Form('r"""', '"""', shares_a_line=False),
    ],
    ".rb": [*HASH, Form("=begin", "=end", shares_a_line=False, fits_on_a_line=False)],
    ".pl": [*HASH, Form("=pod", "=cut", shares_a_line=False, fits_on_a_line=False)],
    ".ex": [*HASH, Form('@doc """', '"""', shares_a_line=False, fits_on_a_line=False)],
    ".sql": [Form("-- "), Form("--"), Form("/* ", "*/")],
    ".yml .env": HASH,
    ".ini .npmrc": INI,
    ".xml .config": [XML],
    ".html": TEMPLATES,
    # Blade's files have the type of plain PHP, where a tag between these would run.
    ".blade.php": [SERVED, Form("{{-- ", "--}}", cannot_hold=r"<\?")],
    ".cshtml": [SERVED, Form("@* ", "*@")],
    ".aspx .jsp": [SERVED, SERVER_PAGE],
    ".html.erb .ejs": [SERVED, EMBEDDED],
    ".html.eex": [SERVED, EMBEDDED, Form("<%!-- ", "--%>")],
    ".haml": [Form("-# ", shares_a_line=False)],
    ".slim": [Form("/ ", shares_a_line=False)],
    ".pug": [Form("// ", shares_a_line=False), Form("//- ", shares_a_line=False)],
}
_FORMS_BY_ENDING = {ending: forms for key, forms in FORMS.items() for ending in key.split()}


def ending_of(case):
    return max(filter(PurePath(case.path).name.endswith, _FORMS_BY_ENDING), key=len)


def rewritten(case, text, lines_before=0):
    """With this text in place of the last line."""
    start = case.text.rfind("\n", 0, -1) + 1
    return case._replace(text=f"{case.text[:start]}{text}\n", line=case.line + lines_before)


def commented_out(case, form):
    code = case.text.splitlines()[-1]
    for comment, lines_before in form.around(code) if form.holds(code) else ():
        yield rewritten(case, comment, lines_before)


def commented_on(case, form, note):
    code = case.text.splitlines()[-1]
    margin = code.removesuffix(code.lstrip())
    for comment, _ in form.around(note):
        feeds = comment.count("\n")
        yield rewritten(case, f"{comment}\n{code}\n{comment}", feeds + 1)
        if form.shares_a_line:
            yield rewritten(case, f"{code} {comment}")
            if form.closer:
                yield rewritten(case, f"{indent(comment, margin)} {code.lstrip()}", feeds)


def sampled(name, generator):
    """Some examples for each kind of file, so that a rare kind is never left out."""
    by_ending = defaultdict(list)
    for entry in entries_of(name):
        for case in entry.cases("example"):
            if "/**" not in case.text:  # A PHP annotation is in a comment already, and live.
                by_ending[ending_of(case)].append(case)
    for cases in by_ending.values():
        yield from generator.sample(cases, min(SAMPLE, len(cases)))


@pytest.mark.parametrize("name", FILES)
def test_a_comment_hides_the_code_in_it_and_no_other(name):
    generator = random.Random(1)
    hidden, live = [], []
    for case in sampled(name, generator):
        for form in _FORMS_BY_ENDING[ending_of(case)]:
            hidden += commented_out(case, form)
            live += commented_on(case, form, generator.choice(NOTES))
    assert hidden and live
    found = matching(hidden + live)
    assert [(case.path, case.text) for case in hidden if case in found] == []
    assert [(case.path, case.text) for case in live if case not in found] == []
