"""-e, --regex and --without: every matching line, as ripgrep finds it."""

import json
import random
import subprocess

import pytest

from semchan.matching.listing import list_matches
from semchan.matching.request import ContextLines, MatchRequest
from tests.support.indexes import ask, workspace_of
from tests.support.repos import Repo, assert_refused
from tests.support.servers import stdio_server

ROUTES = "".join(f'get("/r{n}")\n' for n in range(20))
HANDLERS = """def delete_user(user):
    check_permission(user)
    user.delete()

def delete_post(post):
    post.delete()

@check_permission
def delete_tag(tag):
    tag.delete()

def delete_late(item):
{}    check_permission(item)
""".format("    step()\n" * 70)


def lines_of(hits):
    return [(hit.path, match.line) for hit in hits for match in hit.matches]


def both_lists(repo, *patterns):
    """What -e and --regex -k 0 find, which must agree."""
    [listed] = list_matches(workspace_of(repo), MatchRequest(patterns)).answers
    ranked = ask(workspace_of(repo), "volcano", regex="|".join(patterns), top=0)
    assert sorted(lines_of(ranked.hits)) == lines_of(listed.hits)
    assert ranked.total == listed.total == len(lines_of(listed.hits))
    return lines_of(listed.hits)


def ripgrep(repo, *arguments):
    command = ["rg", "--no-config", "--sort=path", "-n", *arguments]
    return subprocess.run(
        command, cwd=repo.root, stdin=subprocess.DEVNULL, stdout=-1, text=True
    ).stdout


def random_pattern(rng, depth=2):
    atoms = r"a b eval é X \( \\ ' \. . \w \d [ab] [a-z--[aeiou]] [[a-c][x-z]] \x20 (?i:x)".split()
    if depth and rng.random() < 0.3:
        atoms = [f"({random_pattern(rng, depth - 1)}|{random_pattern(rng, depth - 1)})"]
    body = "".join(
        rng.choice(atoms) + rng.choice(["", "", "", "+", "?", "*", "{2}"])
        for _ in range(rng.randint(1, 3))
    )
    return rng.choice(["", "", "^", r"\b"]) + body + rng.choice(["", "", "$", r"\b"])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.programs
def test_random_patterns_find_ripgreps_lines(tmp_path, seed):
    rng = random.Random(seed)
    words = ["a", "b", "eval(", "é", "X", "xyz", "\\", "'", " ", " ", "7", ".", "bcd", "\t"]
    starts = ["", "", "    ", "def f(): ", "class C: ", "# ", "ab " * 1400]

    def line():
        return rng.choices(starts, [9] * 6 + [1])[0] + "".join(
            rng.choices(words, k=rng.randrange(6))
        )

    files = {f"m{n}.py": "\n".join(line() for _ in range(rng.randint(1, 150))) for n in range(5)}
    repo = Repo(tmp_path, files | {"blank.py": "\n" * 70 + " \n"})
    for _ in range(20):
        patterns = [random_pattern(rng) for _ in range(rng.randint(1, 2))]
        output = ripgrep(repo, *(f"--regexp={pattern}" for pattern in patterns))
        expected = [
            (path, int(n)) for path, n, _ in (row.split(":", 2) for row in output.splitlines())
        ]
        assert both_lists(repo, *patterns) == expected, patterns


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"[a-z--[aeiou]]{5}", [3]),
        (r"\b{start}eval\b{end}", [4]),
        (r"(?x) system \( # a comment", [5]),
        (r"\Aimport re", [2]),
        (r"nil\z", [6]),
        (r" +$", [7]),
        (r"^$", [8, *range(10, 90)]),
        (r"\s+$", [7]),
        (r"[^#]*eval\(", [4]),
    ],
)
def test_patterns_mean_what_they_do_in_ripgrep(tmp_path, pattern, expected):
    text = (
        "# evaluate\nimport re\nrhythm = 1\neval(x)\nsystem(y)\nreturn nil\n  \n\nnil.x\n"
        + "\n" * 80
    )
    assert both_lists(Repo(tmp_path, {"a.py": text}), pattern) == [("a.py", n) for n in expected]


def test_blank_matches_between_definitions(tmp_path):
    repo = Repo(tmp_path, {"a.py": "def a(): pass\n\ndef b(): pass\n\ndef c(): pass\n"})
    assert both_lists(repo, "^$") == [("a.py", 2), ("a.py", 4)]


def test_a_ranked_regex_also_matches_across_lines_wherever_chunks_are_cut(tmp_path):
    repo = Repo(tmp_path, {"a.py": "x = fetch(\n    url,\n    verify=False)\n" * 70})
    answer = ask(workspace_of(repo), "tls", regex=r"fetch\([^)]*verify=False", top=0)
    assert sorted(lines_of(answer.hits)) == [("a.py", n) for n in range(1, 210, 3)]
    assert answer.hits[0].matches[0].spans[0][0] == 4


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    long = "x;" * 300 + "eval(a);" + "BEGIN" + "y;" * 3800 + "END;eval(b);" + "z;" * 300
    files = {"routes.rb": ROUTES, "a.py": "eval(x)\n", "b.py": "exec(y)\n", "views.py": HANDLERS}
    return Repo(tmp_path_factory.mktemp("app"), files | {"long.js": long})


@pytest.mark.parametrize("shape", ["--vimgrep", "--summary", "--no-heading", "--heading"])
@pytest.mark.parametrize("asking", [["route", "-k0", "--regex"], ["-e"]])
def test_every_shape_shows_every_matching_line_and_the_total(app, asking, shape):
    shown = app.on_terminal("grep", *asking, r"get\(", shape, "--color=never")
    assert [n for n in range(20) if f'get("/r{n}")' not in shown] == []
    assert "20 matching lines in 1 file" in shown


def test_a_cut_list_says_how_many_there_are(app):
    for asking in (["delete", "--regex"], ["-e"]):
        assert "1 of 4 matching lines shown" in app.run("grep", *asking, "def ", "-k1").stderr
        answer = app.answer(*asking, "def ", "-k1")
        assert (answer["total"], answer["more"]) == (4, True)


@pytest.mark.parametrize("flags", ["", "-C1", "-A3", "-B2", "--vimgrep", "-l", "-i", "-0"])
@pytest.mark.programs
def test_a_plain_list_prints_what_ripgrep_does(app, flags):
    arguments = [
        *flags.split(),
        "-e",
        "delete|R1",
        "-e",
        "e[vx]",
        "a.py",
        "b.py",
        "routes.rb",
        "views.py",
    ]
    assert app.run("grep", *arguments).stdout == ripgrep(app, *arguments)


def test_a_plain_list_needs_no_index_or_model(repo):
    result = repo.run("grep", "-e", "bcrypt", env={"SEMCHAN_EMBED_URL": "not a URL"})
    assert (result.returncode, result.stdout.count("\n")) == (0, 2)
    assert repo.status()["state"] == "missing"
    assert repo.run("grep", "-e", "xqzvbn").returncode == 1


@pytest.mark.parametrize("last", ["r19", "(?x) r19 # a comment", "(?i)R19"])
def test_many_patterns_find_what_each_does(app, last):
    request = MatchRequest((*(f'r{n}"' for n in range(9)), "EVAL", last))
    [listed] = list_matches(workspace_of(app), request).answers
    assert lines_of(listed.hits) == [("routes.rb", n) for n in (*range(1, 10), 20)]


def test_patterns_repeat(app):
    either = ["code", "--regex=eval", "--regex=exec", "-tpy"]
    assert sorted(app.paths(*either)) == ["a.py", "b.py"]
    assert app.paths(*either, "--without=x", "--without=nothing") == []


def test_both_matches_in_one_long_line(app):
    [hit] = app.answer("code", r"--regex=eval\(", "long.js")["results"]
    assert [match["column"] for match in hit["matches"]] == [601, 8218]
    assert len(hit["text"]) <= 4000
    piped = app.run("grep", "code", r"--regex=eval\(", "long.js").stdout
    assert "eval(a)" in piped and "eval(b)" in piped
    assert app.paths("code", "--regex=BEGIN.*END") == ["long.js"]


@pytest.mark.parametrize("asking", [["remove", "--regex=def delete"], ["-edef delete"], ["delete"]])
def test_without_judges_the_whole_definition_and_nothing_else(app, asking):
    answer = app.answer(*asking, "--without=check_permission", "views.py")
    assert [hit["symbol"] for hit in answer["results"]] == ["delete_post"]
    assert "left out for having check_permission" in answer["notes"][-1]


def test_outside_a_definition_a_guarded_neighbour_hides_nothing(tmp_path):
    repo = Repo(tmp_path, {"r.php": "get('/a')\n  ->auth();\nget('/b');\nget('/c')->auth();\n"})
    assert lines_of(ask(workspace_of(repo), "route", regex="get", without="auth").hits) == [
        ("r.php", 3)
    ]


def test_the_whole_definition_is_shown_once(app):
    request = MatchRequest((r"step\(",), context=ContextLines(whole_definition=True))
    [listed] = list_matches(workspace_of(app), request).answers[0].hits
    assert (listed.start_line, listed.end_line, len(listed.matches)) == (12, 83, 70)
    for asking in (["step"], ["step", "--regex=step"]):
        hits = json.loads(app.run("grep", *asking, "-W", "--json", "views.py").stdout)["results"]
        late = [(h["start_line"], h["end_line"]) for h in hits if h["symbol"] == "delete_late"]
        assert late == [(12, 83)]


@pytest.mark.parametrize("flag", ["-e", "--regex", "--without"])
@pytest.mark.parametrize(
    ("pattern", "reason"),
    [("foo(", "unclosed group"), ("os error 28)", "unopened group"), ("(?=a)", "look-around")],
)
def test_a_bad_pattern_gets_the_engines_reason_even_with_no_file(app, flag, pattern, reason):
    query = [] if flag == "-e" else ["x"]
    assert_refused(app.run("grep", *query, flag, pattern, "-tgo"), pattern, reason)


def test_a_stale_match_is_the_indexs_and_is_marked(repo):
    repo.run("index")
    repo.write({"app/images.py": "gone = 1\n"})
    [hit] = repo.answer("image", "--regex=resize", "--no-update")["results"]
    assert (hit["stale"], hit["symbol"], hit["matches"][0]["line"]) == (True, "thumbnail", 3)


def test_a_pattern_may_start_with_a_dash(tmp_path):
    repo = Repo(tmp_path, {"a.php": "$a->save();\n\n$b->save(--$n);\n"})
    for asking in (["-e"], ["store", "--regex"]):
        assert repo.answer(*asking, "->save", "--without", "--")["total"] == 1


def test_a_line_feed_in_a_plain_list_is_refused(app):
    assert_refused(app.run("grep", "-e", r"a\nb"), "--regex")
    assert app.run("grep", "-e", r"eval[^\n]|\\n").returncode == 0


SKIPPED = {
    "a.py": "needle = 1\n",
    "schema.custom": "needle\n",
    "a.yml": "needle: 1\npassword: hunter2\n",
    "b.yml": "other: 1\n",
}


@pytest.mark.parametrize("flags", [["-e", "needle"], ["a needle", "--regex", "needle"]])
def test_a_note_names_the_skipped_files_that_match(tmp_path, flags):
    repo = Repo(tmp_path, SKIPPED)
    note = "it also matches in 2 skipped files: a.yml, schema.custom; add --also config,other"
    assert note in repo.answer(*flags)["notes"]
    assert "also matches" not in repo.run("grep", *flags, "-g", "*.py").stderr


def test_an_agent_gets_only_counts_of_them_and_cannot_probe_for_a_secret(tmp_path):
    repo = Repo(tmp_path, SKIPPED)
    repo.write({".env": "needle=1\n"})
    with stdio_server(repo) as server:
        text = server.text("search", regex="needle")
        assert "it also matches in 2 skipped files: 1 config, 1 other" in text
        assert "a.yml" not in text
        assert "also matches" not in server.text("search", regex="password: h")
