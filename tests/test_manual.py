"""The manual stays true: its reference, its links, its tables and the commands that it shows."""

import re
import shlex

import pytest

from semchan.search.ranking import DISCOUNTS, WEIGHTS
from semchan.source.coverage import REMEDIES
from tests.support.repos import MODEL_DIR, PROJECT, SAMPLE, Repo
from tests.support.servers import http_server, request
from tools import flag_reference

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
COMMAND = r"^(?:\$ )?(?:\w+=\S+ )?(?:semchan|python3 \S*semchan\.pyz) (.*)"
# What the examples name, since the applications that they are from cannot be fetched here.
PATHS = "app/views.py api/a.py web/b.py redash/models/users.py redash/handlers/users.py".split()
REVISIONS = "v2.1 v2.2 v8.0.0 v24.05.3 v24.05.4 9aa3442a1".split()


def commands_in(page):
    blocks = re.findall(r"^```(?:sh|console)\n(.*?)^```", page.read_text(), re.M | re.S)
    return [
        shlex.split(line, comments=True) for b in blocks for line in re.findall(COMMAND, b, re.M)
    ]


@pytest.mark.parametrize("page", list(filter(commands_in, PAGES)), ids=lambda page: page.name)
def test_the_commands_that_a_page_shows_work(page, tmp_path):
    repo = Repo(tmp_path / "repo", SAMPLE)
    for name in REVISIONS:
        repo.commit(
            dict.fromkeys(PATHS, f"def verify_password(value):\n    return '{name}'\n" * 70)
        )
        repo.git("tag", name)
    for command in commands_in(page):
        if command[:2] == ["mcp", "--http"]:
            with http_server(repo, *command[2:]) as server:
                assert server.send(request("ping")).status == 200
            continue
        if command[0] == "download":  # the build has put the model there
            command = ["download", "--model-dir", MODEL_DIR]
        result = repo.run(*command)
        assert result.returncode in (0, 1), (command, result.stderr)


def test_the_flag_reference_is_what_the_code_declares():
    page = flag_reference.PAGE.read_text()
    assert page == flag_reference.updated(page), "run `make docs`"


@pytest.mark.parametrize(
    ("page", "names"), [("coverage.md", REMEDIES), ("quality.md", WEIGHTS | DISCOUNTS)]
)
def test_the_manual_names_everything(page, names):
    text = (PROJECT / "docs" / page).read_text()
    assert [name for name in names if f"`{name}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_tables_have_headings(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / (target or page.name)
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
    assert re.findall(r"^.*\| \|.*(?=\n\|--)", page.read_text(), re.M) == []


def test_the_path_of_a_query_names_real_files():
    drawing = (PROJECT / "docs/development.md").read_text().partition("```text")[2].split("```")[0]
    paths = re.findall(r"\w+/[\w/]*(?:\.py)?", drawing)
    assert len(paths) > 10
    assert [path for path in paths if not (PROJECT / "semchan" / path).exists()] == []
