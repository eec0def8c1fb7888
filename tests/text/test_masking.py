import re

import pytest

from semchan.source.languages import TYPES
from semchan.text.literals import syntax_of
from semchan.text.masking import Masker, mask
from semchan.text.outline import outline
from semchan.text.outline.languages import family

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


# Under each character: c for code, # for a comment, s for a string and m for markup.
KINDS = [
    ("py", 'f("a") # b', "cccsccc###"),
    ("py", 'f"{a}{{b}}"', "cccccsssssc"),
    ("py", '"{a}" + b', "csssccccc"),
    ("py", 'def f():\n "a"\n', "c" * 10 + "###c"),
    ("py", 'f(\n"a"\n)', "ccccsccc"),
    ("py", 'a = \\\n"b"', "cccccccsc"),
    ("js", "#a() {} /*b*/ c", "cccccccc#####cc"),
    ("js", "`a${b}`", "csccccc"),
    ("c", "#define A b", "c" * 11),
    ("csharp", '$"a{b}"', "ccscccc"),
    ("ruby", "\"#{a}\" '#{a}'", "ccccccccssssc"),
    ("php", "<?php /** @A(b)\n*/", "mmmmmc####ccccc###"),
    ("php", "{{-- a --}}<b>", "#" * 11 + "mmm"),
    ("template", "{# a #}b", "#######c"),
    ("template", "<!--{{a}}-->", "####ccccc###"),
    ("vue", "<!--{{a}}-->", "#" * 12),
    ("svelte", "{#if a}", "m" * 7),
    ("html", "<!--<script>a</script>-->", "#" * 25),
    ("ruby", "<% #a %><%= b %>", "mmc###mmmmmcccmm"),
    ("ruby", "/ a\n  / b\nc / d", "#########cccccc"),
    ("ruby", "a \\\n  / b", "c" * 9),
    ("java", "<%--<%=a%><%=b%>--%>c", "#" * 20 + "m"),
    ("asp", "<%--<%=a%>b--%>c", "#" * 15 + "c"),
    ("ruby", "<%-- a %><%= b %>", "#" * 9 + "mmmcccmm"),
    ("docker", "RUN rm /* -- a", "c" * 14),
    ("yaml", 'a: "b # c" # d', "c" * 11 + "###"),
    ("yaml", "a: b #c", "ccccc##"),
    ("yaml", "a: b #${{ c }}", "c" * 14),
    ("config", "a=b #c", "cccc##"),
    ("config", "a = #fff", "c" * 8),
    ("config", "//a/:_authToken=b", "c" * 17),
    ("elixir", '@doc "a"', "#" * 8),
    ("clojure", "(a) ;b", "cccc##"),
    ("vb", "a 'b", "cc##"),
    ("erlang", "a. %b", "ccc##"),
]


@pytest.mark.parametrize(("language", "text", "expected"), KINDS)
def test_each_position_is_code_a_comment_a_string_or_markup(language, text, expected):
    masker, letters = Masker(text, language), {"comment": "#", "code": "c"}
    kinds = map(masker.kind_at, range(len(text)))
    assert "".join(letters.get(kind, kind[0]) for kind in kinds) == expected


def test_every_language_with_an_outline_has_its_comments():
    assert [name for name in TYPES if family(name) and not syntax_of(name)] == []


# In each, `live` is code and `dead` is a comment.
EDGES = [
    ("js", "const A = () => <p>Takes image/* files</p>;\nlive(); /* dead */"),
    ("js", "<a onClick={f}>a // b {live}</a>"),
    ("js", r"if (ok) /^https?:\/\//.test(u) && live();"),
    ("js", "if (a) /'/.test(x); // dead"),
    ("js", "a + /\\/*/.source;\nlive();"),
    ("js", "`<ul>${xs.map(x => {\n// dead\nreturn live /* dead */; })}</ul>`"),
    ("php", "<?php `ls $dir/*.txt`; `curl http://h`; live();"),
    ("php", "<!-- dead @php live(); @endphp -->"),
    ("yaml", "# ${{ dead }}\nrun: |\n  echo Issue # ${{ live }}\n  ## ${{ live }}\n"),
    ("perl", "$x =~ s#a#b#; live(); # dead\nmy $x\n=live();"),
    ("ruby", 'x = y.gsub /#/, ""; live# dead\n#{dead}\nend\n'),
    ("ruby", "%p#main Issue #5 #{live}\n-# dead #{dead}"),
    ("groovy", "def r = ~/a\\/*/\nlive()"),
    ("elixir", '@doc """\ndead #{live}\n"""'),
    ("csharp", '$$"""\n{{live}}\n"""\n#if false\ndead();\n#else\nlive();\n#endif'),
    ("c", "// a \\\ndead();\n#if 0\ndead();\n#endif\nlive();"),
    ("rust", '#[doc = "dead"]\n/* a /* b /* c */ */ dead */ live()'),
    ("lua", "--[=[\ndead()\n]=] live()"),
    ("r", "live <- 1# dead"),
    ("py", 'def f(): """dead"""\n"a " "dead";\n("dead "\n"b")\nlive("a")\n'),
]


@pytest.mark.parametrize(("language", "text"), EDGES)
def test_no_live_code_is_taken_for_a_comment_nor_the_reverse(language, text):
    masker = Masker(text, language)
    for word in re.finditer("live|dead", text):
        assert masker.kind_at(word.start()) in (
            ("code", "markup") if word[0] == "live" else ("comment",)
        )
