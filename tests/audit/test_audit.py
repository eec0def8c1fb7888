import json
import os
import re
import resource
from html.parser import HTMLParser

import jsonschema
import pytest

from semchan.audit.checklist import BUILT_IN, read_checklist
from semchan.cli.flags.commands import REPORT_FORMATS
from semchan.errors import UsageError
from tests.support.audits import report
from tests.support.repos import PROJECT, SAMPLE, Repo, assert_refused

HOSTILE_NAME = "<img src=x>`[a](b)\x1b[2J\n#.py"
HOSTILE_CODE = SAMPLE["app/accounts.py"] + "    ```\n    </pre><script>password()</script>\u202e\n"


def places(document):
    return {t["id"]: [hit["path"] for hit in t["results"]] for t in document["topics"]}


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    return Repo(tmp_path_factory.mktemp("hostile"), {HOSTILE_NAME: HOSTILE_CODE})


def test_the_built_in_checklist_maps_what_is_there_and_pads_nothing(shared_repo):
    found = places(report(shared_repo))
    assert list(found) == [topic.id for topic in read_checklist(BUILT_IN)]
    assert found["passwords"][0] == "app/accounts.py"
    assert found["sql"] == ["store/orders.go"]
    assert set(found["rate-limits"]) == {"app/throttle.py"}
    assert found["xml"] == found["commands"] == found["archives"] == []
    result = shared_repo.run("audit", "--topic=xml")
    assert result.returncode == 1
    assert "No good match" in result.stdout


@pytest.mark.parametrize("form", REPORT_FORMATS)
def test_each_format_records_its_origin_and_repeats_exactly(repo, form):
    first = repo.run("audit", "--format", form).stdout
    for fact in (
        repo.git("rev-parse", "HEAD").decode().strip(),
        "built-in",
        repo.run("--version").stdout.split()[1],
        "not findings",
    ):
        assert fact in first
    assert str(repo.root) not in first
    repo.run("index", "--rebuild")
    assert repo.run("audit", "--format", form).stdout == first


def test_dirt_scope_and_coverage(repo):
    repo.write({"notes.txt": "untracked"})
    clean = report(repo, "app")
    assert (clean["dirty"], clean["scope"], clean["coverage"]["searched"]) == (False, ["app"], 3)
    repo.write({"README.md": "not searched, but changed"})
    assert report(repo)["dirty"] is True
    repo.write({"store/orders.go": SAMPLE["store/orders.go"] + "// edited\n"})
    changed = places(report(repo, "--changed=HEAD"))
    assert (changed["sql"], changed["passwords"]) == (["store/orders.go"], [])


def test_html_keeps_names_and_code_as_text(hostile, tmp_path):
    hostile.run("audit", "--output", tmp_path / "report.html")
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update([tag, *dict(attributes)])
    parser.handle_data = texts.append
    parser.feed((tmp_path / "report.html").read_text())
    assert "table" in tags
    assert not tags & {"script", "img", "src", "link"}
    assert "</pre><script>password()</script>\\u202e" in "".join(texts)


def test_markdown_and_text_keep_names_and_code_as_text(hostile):
    markdown = hostile.run("audit", "--format=markdown").stdout
    outside_code = re.sub(r"(`+)(?!`).*?(?<!`)\1(?!`)", "", markdown, flags=re.S)
    assert "<script>" in markdown
    assert not set("<[`") & set(outside_code)
    assert "\x1b" not in markdown + hostile.run("audit").stdout


def test_sarif_results_are_informational(hostile):
    [run] = json.loads(hostile.run("audit", "--format=sarif").stdout)["runs"]
    assert {(r["kind"], r["level"]) for r in run["results"]} == {("informational", "none")}
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        assert re.fullmatch(r"[\w%./=()-]+", uri)


def test_sarif_has_what_viewers_and_github_need(tmp_path):
    repo = Repo(tmp_path, {"a:b/(auth)/+page é.ts": "eval(a);\neval(a);\n"})
    [run] = json.loads(repo.run("audit", "--format=sarif", "--topic=code-evaluation").stdout)[
        "runs"
    ]
    assert run["tool"]["driver"]["rules"][0]["help"]["text"]
    hashes = {each["partialFingerprints"]["semchanPlace/v1"] for each in run["results"]}
    assert len(hashes) == 2
    location = run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]
    assert location["uri"] == "a%3Ab/(auth)/+page%20%C3%A9.ts"


def test_a_sarif_region_is_the_line_and_its_context_is_the_function(tmp_path):
    repo = Repo(tmp_path, {"a.py": "def f(x):\n    y = x\n    eval(y)\n    return y\n"})
    [run] = json.loads(repo.run("audit", "--format=sarif", "--topic=code-evaluation").stdout)[
        "runs"
    ]
    place = run["results"][0]["locations"][0]["physicalLocation"]
    extents = [
        (place[key]["startLine"], place[key]["endLine"]) for key in ("region", "contextRegion")
    ]
    assert extents == [(3, 3), (1, 4)]


def test_a_report_that_cannot_be_written_whole_leaves_the_old_one(shared_repo, tmp_path):
    (output := tmp_path / "report.html").write_text("old")
    shared_repo.run("index")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = shared_repo.run("audit", "--topic=sql", "--output", output, preexec_fn=limit)
    assert (result.returncode, output.read_text(), os.listdir(tmp_path)) == (
        2,
        "old",
        [output.name],
    )


@pytest.mark.conformance
def test_sarif_fits_the_official_schema(hostile):
    [file] = PROJECT.glob("build/node/**/jest-sarif/**/sarif-2.1.0*.json")
    schema = json.loads(file.read_text(encoding="utf-8-sig"))
    jsonschema.validate(json.loads(hostile.run("audit", "--format=sarif").stdout), schema)


@pytest.mark.parametrize(
    "text",
    [
        "# mine\r\nResize images\r\n",
        '[[topic]]\ntitle = "Resize images"\nqueries = "thumbnail"\ncwe = "CWE-400"',
    ],
)
def test_a_checklist_of_ones_own(shared_repo, tmp_path, text):
    (tmp_path / "list").write_text(text, encoding="utf-8-sig")
    found = places(report(shared_repo, "--checklist", tmp_path / "list"))
    assert found == {"resize-images": ["app/images.py"]}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[[topic]",
        "topic = 1",
        "[[topic]]",
        "[[topic]]\nquery = 'a'",
        "[[topic]]\nqueries = ['']",
        "[[topic]]\nqueries = ['a']\ncwe = 'x'",
        "[[topic]]\nqueries = ['a']\n" * 2,
        "strict = 'no'\n[[topic]]\nqueries = ['a']",
        "[[topic]]\nid = 'a'\npatterns = [1]",
        "[[topic]]\nid = 'a'\npatterns = [{ regex = 'a', types = ['klingon'] }]",
        "[[topic]]\nqueries = 'a'\nby_meaning = -1",
        "patterns_from = 'absent'\n[[topic]]\nqueries = 'a'",
        "strikt = true\n[[topic]]\nqueries = ['a']",
    ],
)
def test_a_bad_checklist_is_named(tmp_path, text):
    (tmp_path / "list.toml").write_text(text)
    with pytest.raises(UsageError, match=r"list\.toml"):
        read_checklist(str(tmp_path / "list.toml"))


def test_ones_own_question_finds_what_a_search_does_unless_strict(repo, tmp_path):
    repo.add({"app/images.py": SAMPLE["app/images.py"] + "    zq_xv = 1\n"})
    topics = "[[topic]]\nqueries = 'zq_xv'\n[[topic]]\nqueries = 'banana bread'"
    for head, expected in (("", ["app/images.py"]), ("strict = true\n", [])):
        (tmp_path / "list.toml").write_text(head + topics)
        found = places(report(repo, "--checklist", tmp_path / "list.toml"))
        assert found == {"zq_xv": expected, "banana-bread": []}


def test_bad_flags_are_refused_before_the_search(repo, tmp_path):
    (repo.root / "audit.html").symlink_to(tmp_path / "victim")
    assert_refused(repo.run("audit", "--output=audit.html"), "symbolic link")
    assert_refused(repo.run("audit", "--output=absent/audit.html"), "cannot write")
    assert_refused(repo.run("audit", "--topic=astrology"), "sql")
    assert repo.status()["state"] == "missing"


def test_a_capitalised_sign_starts_at_a_hump_too(repo):
    repo.add({"app/images.py": SAMPLE["app/images.py"] + "    JSONForbidden(width)\n"})
    assert "app/images.py" in places(report(repo, "--topic=authorization"))["authorization"]


def test_a_sign_finds_one_dangerous_line_in_code_about_something_else(repo):
    repo.add({"app/images.py": SAMPLE["app/images.py"] + "    os.system(command)\n"})
    repo.add({"app/other.py": "ecosystem(1)\n"})
    [topic] = report(repo, "--topic=commands")["topics"]
    assert [(hit["path"], hit["line"]) for hit in topic["results"]] == [("app/images.py", 4)]


@pytest.mark.parametrize(
    ("flag", "name", "text", "cause"),
    [
        ("--baseline", "a.json", '{"topics": [\n  {"id": "a"},\n]}', "line 2 has a comma"),
        (
            "--baseline",
            "a.json",
            '{\n"topics":\u00a0[]}',
            "line 2, column 10); that line has a no-break",
        ),
        (
            "--checklist",
            "a.toml",
            '[[topic]]\nid =\u00a0"a"\n',
            "line 2, column 5); that line has a no-break",
        ),
        ("--checklist", "a.toml", "[[topic]]\nid = \u201ca\u201d\n", "left double quotation mark"),
    ],
)
def test_a_slip_in_a_users_file_is_named_with_its_line(
    shared_repo, tmp_path, flag, name, text, cause
):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert_refused(shared_repo.run("audit", flag, tmp_path / name), name, cause)
