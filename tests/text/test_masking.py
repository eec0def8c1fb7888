import pytest

from semchan.text.outline import mask, outline

# Each § stands for a character that must be blanked.
CASES = [
    ("py", "a = 'x\\'' # y", "a = '§§§' §§§"),
    ("py", 'a = """x\n"y" """ + b', 'a = """§\n§§§§""" + b'),
    ("js", "a / b / c; d = /[/']/", "a / b / c; d = /§§§§/"),
    ("js", "`a${`}`}` + b", "`§§§§§§§` + b"),
    ("js", "<p>Don't {a}</p>", "<p>Don't {a}</p>"),
    ("go", "`\\` + '\"'", "`§` + '§'"),
    ("rust", "f::<'a>('{', r#\"\"\"#)", "f::<'a>('§', r#\"§\"#)"),
    ("rust", "/* /* */ */ a", "§§§§§§§§§§§ a"),
    ("csharp", '@"\\""" + a', '@"§§§" + a'),
    ("cpp", 'R"x()")x" + 1\'000\'000', "R\"x(§§)x\" + 1'000'000"),
    ("ruby", "f(<<~A, 'x')\n  y\n  A\nb", "f(<<~A, '§')\n§§§\n§§§\nb"),
    ("ruby", "%w[a ' b] + c % d", "%w[§§§§§] + c % d"),
    ("ruby", "<p>'<%= a %>", "§§§§§§§ a §§"),
    ("php", "'<?php a ?>'", "§§§§§§ a §§§"),
    ("php", "@if (a)\n<p>", "§§§§§§§\n§§§"),
    ("sh", "echo $# \\' # a", "echo $# \\' §§§"),
    ("markdown", "# a 'b'", "# a 'b'"),
]


@pytest.mark.parametrize(("language", "text", "expected"), CASES)
def test_mask(language, text, expected):
    assert mask(text, language) == expected.replace("§", " ")


@pytest.mark.parametrize(
    ("language", "definition"),
    [
        ("py", "def f(): pass"),
        ("js", "function f() {}"),
        ("java", "void f() {}"),
        ("kotlin", "fun f() {}"),
        ("ruby", "def f; end"),
        ("php", "function f() {}"),
        ("rust", "fn f() {}"),
        ("sh", "f() { :; }"),
    ],
)
def test_an_unclosed_string_ends_with_its_line(language, definition):
    assert [found.name for found in outline(f'a "b\n{definition}\n', language)] == ["f"]
