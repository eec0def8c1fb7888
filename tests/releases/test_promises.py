"""What a release offered or stored keeps working. Each folder here is one release's record."""

import re
import tarfile
from pathlib import Path

import pytest

from tests.releases.record import AUDITED, INDEXED, RELEASES, interface
from tests.support.audits import report
from tests.support.indexes import contents, fresh_contents, workspace_of
from tests.support.repos import Repo

each_release = pytest.mark.parametrize(
    "release", [file.parent for file in RELEASES.glob("*/interface.txt")], ids=lambda p: p.name
)


@pytest.fixture
def indexed(tmp_path):
    return Repo(tmp_path / "repo", INDEXED)


def restore(release, model, repo, env=None):
    with tarfile.open(release / f"{model}.tar.xz") as archive:
        archive.extractall(Path(repo.status(env=env)["index_dir"]).parent, filter="data")


def required_arguments(lines):
    return {line for line in lines if "inputSchema.required" in line}


@each_release
def test_no_flag_field_or_schema_has_gone(release, indexed):
    # Which reasons an audit counts under `skipped` depends on the files that it covers.
    promised, offered = (
        {re.sub(r"(?<=\.coverage\.skipped\.)\w+", "REASON", line) for line in lines}
        for lines in ((release / "interface.txt").read_text().splitlines(), interface(indexed))
    )
    assert len(promised) > 500
    # That key is GitHub's own, and ours made its uploader warn. The value has another key now.
    promised = {line.replace("primaryLocationLineHash", "semchanPlace/v1") for line in promised}
    # An argument may become optional, but a released tool may not demand a new one.
    assert promised - required_arguments(promised) - offered == set()
    tools = {line.partition(".")[0] for line in promised}
    added = required_arguments(offered) - promised
    assert {line for line in added if line.partition(".")[0] in tools} == set()


@each_release
@pytest.mark.parametrize("model", ["built-in", "endpoint"])
def test_a_saved_index_answers_as_it_is(release, model, indexed, endpoint):
    env = endpoint.env if model == "endpoint" else {}
    restore(release, model, indexed, env)
    status = indexed.status(env=env)
    assert (status["state"], status["files"], status["stale"]) == ("ready", 8, 0)
    stored = Path(status["index_dir"], "meta.json").read_bytes()
    for query, path in (("resize an image", "app/images.py"), ("revokeLicence", "web/bundle.js")):
        hit = indexed.answer(query, "--no-update", env=env)["results"][0]
        assert (hit["path"], hit.get("stale")) == (path, None)
    assert Path(status["index_dir"], "meta.json").read_bytes() == stored


@each_release
def test_a_saved_index_updates_to_what_a_fresh_one_holds(release, indexed, tmp_path):
    restore(release, "built-in", indexed)
    indexed.add({"new.py": "def void_invoice(): pass\n"})
    result = indexed.run("grep", "-lk1", "void_invoice")
    assert (result.stdout, "rebuilding" in result.stderr) == ("new.py\n", False)
    assert contents(workspace_of(indexed)) == fresh_contents(indexed, tmp_path / "fresh")


@each_release
def test_a_saved_index_is_not_paid_for_again(release, indexed, endpoint):
    restore(release, "endpoint", indexed, endpoint.env)
    assert indexed.paths("resize an image", env=endpoint.env)[0] == "app/images.py"
    assert endpoint.embedded == ["resize an image"]
    indexed.git("mv", "app/ledger.py", "app/books.py")
    assert indexed.paths("post_entry_7", env=endpoint.env)[0] == "app/books.py"
    assert [text for text in endpoint.embedded if "book.add" in text] == []


@pytest.mark.parametrize(
    "baseline", sorted(RELEASES.glob("*/baseline.json")), ids=lambda p: p.parent.name
)
def test_a_saved_baseline_still_knows_its_places(baseline, tmp_path):
    repo = Repo(tmp_path, AUDITED)
    repo.add({"new.py": "os.system(command)\n"})
    topics = report(repo, "-k0", "--baseline", baseline)["topics"]
    assert sum(topic["known"] for topic in topics) > 5
    new = {(topic["id"], place["path"]) for topic in topics for place in topic["results"]}
    # That release did not list a secret in a command's flag or in a URL.
    unlisted = {("secrets", "app/routes.py"), ("secrets", "web/hooks.js")}
    assert new - unlisted == {("commands", "new.py")}
