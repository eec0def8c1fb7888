"""The manual stays true: its reference, its links, its tables and the commands that it shows."""

import re
import shlex

import pytest

from semchan.search.ranking import DISCOUNTS, WEIGHTS
from semchan.source.coverage import REMEDIES
from tests.support.repos import MODEL_DIR, PROJECT
from tests.support.servers import http_server, request
from tests.support.shop import shop_in
from tools import flag_reference

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
COMMAND = r"^(?:\$ )?(?:\w+=\S+ )?(?:semchan|python3 \S*semchan\.pyz) (.*)"
# The README shows a real application, which cannot be fetched here.
SHOWS_THE_FIXTURE = PAGES[1:]


def blocks_in(page):
    return re.findall(r"^```(sh|console)\n(.*?)^```", page.read_text(), re.M | re.S)


def examples_in(page):
    """Each command, and the lines that are shown beneath it."""
    for kind, block in blocks_in(page):
        output = r"\n((?:(?!\$ ).*\n)*)" if kind == "console" else "()"
        for command, shown in re.findall(COMMAND + output, block, re.M):
            yield shlex.split(command, comments=True), shown


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples_in(p))], ids=lambda p: p.name)
def test_the_commands_that_a_page_shows_work_and_print_what_it_shows(page, tmp_path):
    repo = shop_in(tmp_path / "shop")
    for command, shown in examples_in(page):
        if command[:2] == ["mcp", "--http"]:
            with http_server(repo, *command[2:]) as server:
                assert server.send(request("ping")).status == 200
            continue
        if command[0] == "download":  # the build has put the model there
            command = ["download", "--model-dir", MODEL_DIR]
        result = repo.run(*command)
        assert result.returncode in (0, 1), (command, result.stderr)
        # A page leaves out a report's record, which has the commit and the version.
        printed = result.stdout.split("\n\n", 2)[-1] if command[0] == "audit" else result.stdout
        if shown and page in SHOWS_THE_FIXTURE:
            assert shown == printed + result.stderr, command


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
