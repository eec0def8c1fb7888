import random

import pytest

from semchan.text.masking import mask
from semchan.text.outline import outline
from semchan.text.outline.nesting import MAX_SYMBOL

from .samples import CASES, SAMPLES

PIECES = [
    *"{}()[]<>\"'`/\\@#,;:=\n",
    *["/*", '"""', "${", "#{", "<<A\n", "def f(", "class A {\n", "class A\n", "f() {\n", "a "],
    *["fn f\n", "fun f() =\n", "func f(\n", "function f(\n", "const a = (\n", "a = b +\n", "@a\n"],
    *['f("x", () => {', 'f("x", a => ', "typedef a\n", "#if A\n{\n#else\n", "int f()\n", "a<\n"],
    *["var (\n", "/[", "(/[", '\\"\n', " ", "\n ", "a.", "<script", "<%", "a: ", "; ", "a do "],
    *["a.get(b, ", ".route(a)", "const a = f(\n", "handler: f(", "val a get() =\n", "int a {\n"],
]


def check_invariants(text, language):
    masked = mask(text, language)
    assert [len(line) for line in masked.split("\n")] == [len(line) for line in text.split("\n")]
    last_line = text.count("\n") + 1
    ends = []
    previous = 0
    for found in outline(text, language):
        assert 1 <= found.start_line <= found.line <= found.end_line <= last_line
        assert found.start_line >= previous
        assert found.name and len(found.symbol) <= MAX_SYMBOL and "\n" not in found.symbol
        previous = found.start_line
        while ends and ends[-1] <= found.start_line:
            ends.pop()
        assert not ends or found.end_line <= ends[-1]
        ends.append(found.end_line)


@pytest.mark.parametrize("language", SAMPLES)
def test_sample(language):
    text, expected = SAMPLES[language]
    found = outline(text, language)
    assert [f"{d.kind} {d.symbol} {d.start_line} {d.line} {d.end_line}" for d in found] == expected


@pytest.mark.parametrize("title", CASES)
def test_case(title):
    language, text, expected = CASES[title]
    found = outline(text, language)
    assert [f"{d.kind} {d.symbol} {d.start_line} {d.line} {d.end_line}" for d in found] == expected


@pytest.mark.parametrize("title", CASES)
def test_damaged_cases_keep_the_invariants(title):
    language, text, _ = CASES[title]
    for at in range(len(text)):
        check_invariants(text[:at], language)
        check_invariants(text[:at] + text[at + 1 :], language)


def test_a_wrapped_function_has_a_plain_name():
    assert [found.name for found in outline("api.v1.show = wrap(req => {\n})", "js")] == ["show"]


def test_a_name_has_no_qualifier_but_a_handler_keeps_its_call():
    text = 'func (s *Server) handle() {\n\tmux.Get("/a.b", func() {})\n}'
    assert [found.name for found in outline(text, "go")] == ["handle", 'mux.Get("/a.b")']


@pytest.mark.parametrize("language", ["", "markdown", "txt", "yaml", "json", "css"])
def test_only_code_has_definitions(language):
    assert outline("class A {\n}\ndef f():\n  pass\n", language) == []


@pytest.mark.parametrize("language", SAMPLES)
def test_damaged_samples_keep_the_invariants(language):
    generator = random.Random(language)
    for _ in range(150):
        text = SAMPLES[language][0] * 2
        for _ in range(generator.randrange(1, 8)):
            at = generator.randrange(len(text))
            text = text[:at] + generator.choice(PIECES) + text[at + generator.randrange(9) :]
        check_invariants(text, language)


@pytest.mark.parametrize("language", SAMPLES)
def test_hostile_text_finishes(language):
    for piece in PIECES:
        check_invariants(piece * 300, language)
    check_invariants("f(" + "({[" * 34_000, language)
    check_invariants("class A {\n" * 3000, language)


def test_a_very_long_line_finishes():
    assert outline("def f(): '" + "x" * 16_000_000, "py")[0].end_line == 1
