import json
import os
import re
import subprocess
import time

import pytest

from semchan.cli.console import describe_progress
from semchan.index.progress import Progress
from tests.support.repos import SAMPLE, assert_refused

KEY_LINE = "def thumbnail(image, width):"


def test_a_pipe_gets_greps_lines(shared_repo):
    result = shared_repo.run("grep", "-nHi", "thumbnail", "-k1")
    lines = enumerate(SAMPLE["app/images.py"].splitlines(), 1)
    assert result.stdout == "".join(f"app/images.py:{n}:{line}\n" for n, line in lines)
    assert result.returncode == 0


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--summary", f"app/images.py:1:{KEY_LINE}\n"),
        ("--vimgrep", f"app/images.py:1:5:{KEY_LINE}\n"),
        ("-l", "app/images.py\n"),
        ("-l -0", "app/images.py\0"),
        ("--summary -0", f"app/images.py\x001:{KEY_LINE}\n"),
        ("-q", ""),
    ],
)
def test_brief_shapes(shared_repo, flags, expected):
    assert shared_repo.run("grep", "thumbnail", "-k1", *flags.split()).stdout == expected


def test_context_and_separators(repo):
    repo.add({"n.py": "".join(f"{'needle_x' if n in (9, 30) else 'z'}\n" for n in range(1, 40))})
    flags = ["--chunk-lines=1", "--regex=needle", "-C2", "-B1"]
    assert repo.run("grep", "needle_x", *flags).stdout.split() == [
        *("n.py-8-z", "n.py:9:needle_x", "n.py-10-z", "n.py-11-z"),
        "--",
        *("n.py-29-z", "n.py:30:needle_x", "n.py-31-z", "n.py-32-z"),
    ]


def test_json_has_the_promised_fields(shared_repo):
    answer = shared_repo.answer("password", "-k1", cwd="app")
    [hit] = answer.pop("results")
    assert answer.pop("terms") == []
    assert answer == {"query": "password", "relaxed": False, "more": False, "notes": []}
    assert list(hit) == "path start_line end_line line score distance text symbol".split()
    assert (hit["path"], hit["symbol"]) == ("app/accounts.py", "check_password")
    assert hit["text"].split("\n") == SAMPLE["app/accounts.py"].splitlines()[3:]


def test_a_terminal_gets_a_heading_colour_and_five_lines(repo):
    repo.add({"app/accounts.py": SAMPLE["app/accounts.py"] + "    pass\n"})
    shown = repo.on_terminal("grep", "check password", "-k1")
    assert "\x1b[1;31mpassword\x1b[0m" in shown
    plain = repo.on_terminal("grep", "check password", "-k1", env={"NO_COLOR": "1"})
    assert re.search(r"app/accounts.py:4-9  check_password  score 0\.\d\d\n", plain)
    assert re.findall(r"^(\d):", plain, re.M) == list("45678")
    full = repo.on_terminal("grep", "check password", "-k1", "--full", "--color=never")
    assert re.findall(r"^(\d):", full, re.M) == list("456789")


def test_a_terminal_is_not_padded_with_weak_hits(shared_repo):
    shown = shared_repo.on_terminal("grep", "password", "--summary")
    assert "tests/test_accounts.py" not in shown and "weaker hits" in shown
    assert "tests/test_accounts.py" in shared_repo.on_terminal(
        "grep", "password", "--summary", "-k10"
    )
    assert "tests/test_accounts.py" in shared_repo.run("grep", "password", "--summary").stdout


def test_a_regex_match_is_what_is_highlighted(shared_repo):
    result = shared_repo.run("grep", "image", "--regex=r.SIZE", "-i", "--summary", "--color=always")
    assert "image.\x1b[1;31mresize\x1b[0m((" in result.stdout


def test_explain_shows_the_signals(shared_repo):
    assert re.search(r"# score .*meaning \+0", shared_repo.run("grep", "image", "--explain").stdout)
    [hit] = shared_repo.answer("password", "--explain", "-t", "test")["results"]
    assert hit["explain"]["test"] < 0


def test_paths_are_relative_to_the_current_directory(shared_repo):
    assert shared_repo.run("grep", "-lk1", "password", cwd="tests").stdout == "test_accounts.py\n"
    assert (
        shared_repo.run("grep", "-lk1", "thumbnail", "..", cwd="web").stdout == "../app/images.py\n"
    )
    assert (
        shared_repo.run("grep", "-lk1", "thumbnail", "repo", cwd="..").stdout
        == "repo/app/images.py\n"
    )


def test_flags_may_stand_anywhere(shared_repo):
    result = shared_repo.run(*"-l -g ** -g index grep password -t py app -k 1 -- tests".split())
    assert result.stdout == "app/accounts.py\n"
    assert "more hits pass" in result.stderr


def test_nothing_found_is_status_1(shared_repo):
    result = shared_repo.run("grep", "xqzvbn")
    assert (result.returncode, result.stdout) == (1, "")
    assert "no match in 6 files" in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_queries(shared_repo, tmp_path, encoding):
    (tmp_path / "q").write_bytes("xqzvbn\r\n\r\n thumbnail \r\n".encode(encoding))
    result = shared_repo.run("grep", "--json", "-f", tmp_path / "q", "app")
    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(a["query"], bool(a["results"])) for a in answers] == [
        ("xqzvbn", False),
        ("thumbnail", True),
    ]
    assert result.returncode == 0


def test_queries_from_stdin_are_named(shared_repo):
    result = shared_repo.run("grep", "-f-", "--summary", "-k1", input="thumbnail\nxqzvbn\n")
    assert result.stdout == f"# thumbnail\napp/images.py:1:{KEY_LINE}\n# xqzvbn\n"


def test_a_closed_pipe_is_quiet(shared_repo):
    reader, writer = os.pipe()
    os.close(reader)
    command = shared_repo.command("grep", "password")
    result = subprocess.run(command, cwd=shared_repo.root, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "no command"),
        (["password"], "semchan grep"),
        (["grep"], "no query"),
        (["grep", " "], "empty"),
        (["grep", "x" * 10_001], "10,000"),
        (["grep", "rate", "limiting"], "quote"),
        (["grep", "x", "--top=-1"], "whole number"),
        (["grep", "x", "-k", "999999"], "20000"),
        (["grep", "x", "--max-distance", "nan"], "from 0 to 2"),
        (["grep", "x", "-t", "klingon"], "--type-list"),
        (["grep", "x", "-g", "[a"], "glob"),
        (["grep", "x", "--also", "music"], "docs"),
        (["grep", "x", "--chunk-lines=4", "--chunk-overlap=4"], "less than"),
        (["grep", "x", "--changed", "nowhere"], "no commit"),
        (["grep", "x", "--changed=--output=x"], "no commit"),
        (["grep", "x", "--frobnicate"], "--help"),
        (["grep", "-f", "absent.txt"], "cannot read"),
        (["grep", "-f", "/dev/zero"], "over 8 MB"),
        (["index", "app", "web"], "one PATH"),
        (["similar", "app/images.py"], "FILE:LINE"),
        (["similar", "app/images.py:99"], "3 lines"),
        (["similar", "README.md:1"], "--also docs"),
    ],
)
def test_errors_are_one_line(shared_repo, arguments, said):
    assert_refused(shared_repo.run(*arguments), said)


def test_help_version_and_types(shared_repo):
    assert re.fullmatch(r"semchan \d+\.\d+\.\d+(\+\S+)?\n", shared_repo.run("--version").stdout)
    assert "lancedb 0.42.1" in shared_repo.run("--version", "--verbose").stdout
    assert "examples:" in shared_repo.run("--help").stdout
    assert "examples:" in shared_repo.run("grep", "--help").stdout
    assert "py: *.py" in shared_repo.run("grep", "--type-list").stdout


def test_progress_gives_a_rate_and_the_time_left(repo, endpoint):
    assert (
        describe_progress(Progress(200, 2000), 10)
        == "indexing 200/2,000 files, 20 files/s, 1:30 left"
    )
    endpoint.fault = lambda inputs: time.sleep(0.15)  # a quick run draws no progress
    shown = repo.on_terminal("index", env=endpoint.env)
    assert " left" in shown and "indexing the words\r" in shown
