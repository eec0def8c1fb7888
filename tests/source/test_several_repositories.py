import json

import pytest

from tests.support.repos import SAMPLE, Repo
from tests.support.servers import stdio_server

IGNORED = {"out/leak.py": "def thumbnail(): leak\n"}


@pytest.fixture
def folder(tmp_path):
    """Two clones that each ignore out/."""
    shop = Repo(tmp_path / "work/shop", SAMPLE | {".gitignore": "out/\n"})
    blog = Repo(
        tmp_path / "work/team/blog",
        {"post.py": "def show(post):\n    return thumbnail(post)\n", ".gitignore": "out/\n"},
    )
    for clone in (shop, blog):
        clone.write(IGNORED)
    return Repo(tmp_path / "work", git=False)


def places(records):
    return [(each["repository"], each["path"]) for each in records]


@pytest.mark.parametrize("paths", [[], ["shop", "team/blog"], ["team", "shop/app"]])
def test_one_ranking_over_each_clones_tracked_files(folder, paths):
    answer = folder.answer("thumbnail", *paths)
    assert places(answer["results"]) == [("shop", "app/images.py"), ("team/blog", "post.py")]
    assert not any("walked" in note or "nested" in note for note in answer["notes"])
    listed = folder.run("grep", "-l", "thumbnail", *paths).stdout
    assert listed == "shop/app/images.py\nteam/blog/post.py\n"


def test_each_clone_has_its_own_index_and_loose_files_are_walked(folder):
    folder.write({"tool.py": "def rotate_keys(): pass\n"})
    assert places(folder.answer("rotate_keys", "-k1")["results"]) == [(".", "tool.py")]
    assert folder.status("shop")["state"] == "ready"
    status = folder.status()
    assert (status["files"], [each["files"] for each in status["repositories"]]) == (8, [1, 6, 1])
    folder.run("clean")
    assert {each["state"] for each in folder.status()["repositories"]} == {"missing"}


def test_a_weak_repositorys_best_hit_is_not_inflated(folder):
    query = "resize an image", "--max-distance=2", "-k0"
    [alone] = folder.answer(*query, "team/blog")["results"]
    hits = folder.answer(*query)["results"]
    [together] = [hit for hit in hits if hit["repository"] == "team/blog"]
    assert hits[0]["path"] == "app/images.py"
    assert together["score"] < 0.8 * alone["score"]


def test_the_other_commands(folder):
    def output(*arguments):
        return list(map(json.loads, folder.run(*arguments).stdout.splitlines()))

    [found] = output("refs", "thumbnail", "--json")
    assert places(found["definitions"] + found["uses"]) == [
        ("shop", "app/images.py"),
        ("team/blog", "post.py"),
    ]
    assert places(output("outline", "--json"))[-1] == ("team/blog", "post.py")
    [alike] = output("similar", "--json", "team/blog/post.py:1", "--max-distance=2")
    assert places(alike["results"])[0] == ("shop", "app/images.py")
    report = json.loads(folder.run("audit", "--topic=sql", "--format=json").stdout)
    assert places(report["topics"][0]["results"]) == [("shop", "store/orders.go")]
    assert [(r["repository"], r["dirty"]) for r in report["repositories"]] == [
        ("shop", False),
        ("team/blog", False),
    ]


def test_the_server_serves_each_clones_tracked_files(folder):
    with stdio_server(folder) as server:
        paths = [hit["path"] for hit in server.search("thumbnail")["results"]]
        assert paths == ["shop/app/images.py", "team/blog/post.py"]
        assert "thumbnail" in server.tool("semchan_read_file", path=paths[1])["content"][0]["text"]
        assert server.tool("semchan_read_file", path="shop/out/leak.py")["isError"]
        assert server.tool("semchan_index_status")["structuredContent"]["files"] == 7
    with stdio_server(folder, "shop/web", "team/blog") as server:
        assert [hit["path"] for hit in server.search("thumbnail")["results"]] == paths[1:]
        assert server.tool("semchan_read_file", path=paths[0])["isError"]


def test_clones_under_an_ignored_folder_are_declared_and_can_be_named(repo):
    repo.commit({".gitignore": "services/\n"})
    Repo(repo.root / "services/eu/pay", {"a.py": "def refund_order(): pass\n"})
    assert "(nested-repository): services/eu/pay" in repo.answer("refund_order")["notes"][0]
    answer = repo.answer("refund_order", ".", "services/eu/pay")
    assert places(answer["results"])[0] == ("services/eu/pay", "a.py")
    assert not any("nested" in note for note in answer["notes"])


def test_a_text_is_paid_for_once_on_the_machine(repo, tmp_path, endpoint, own_home):
    env = endpoint.env | {"SEMCHAN_HOME": str(own_home)}
    repo.git("worktree", "add", tmp_path / "linked")
    repo.git("clone", repo.root, tmp_path / "clone")
    for paths in (["."], ["../linked"], ["../clone", "--rev=HEAD"]):
        assert repo.paths("send an email", *paths, env=env)[0] == "web/mailer.js"
    repo.run("clean", env=env)
    repo.run("clean", "../clone", env=env)
    assert [each.name.partition("-")[0] for each in (own_home / "indexes").iterdir()] == ["linked"]
    assert repo.paths("send an email", env=env)[0] == "web/mailer.js"
    assert len([text for text in endpoint.embedded if "sendMail" in text]) == 1


def test_a_folder_of_clones_inside_a_repository(repo):
    repo.commit({".gitignore": "services/\n"})
    Repo(repo.root / "services/pay", {"a.py": "def refund_order(): pass\n"})
    assert repo.run("grep", "-le", "refund", "services").stdout == "services/pay/a.py\n"
    assert repo.run("grep", "-le", "refund", cwd="services").stdout == "pay/a.py\n"


def test_loose_files_have_no_revision(folder):
    folder.write({"tool.py": "thumbnail()\n"})
    result = folder.run("grep", "-le", "thumbnail", "--rev=HEAD")
    assert result.stdout == "shop/app/images.py\nteam/blog/post.py\n"
    assert "in no repository" in result.stderr
    assert "has no commit" in folder.run("grep", "-e", "thumbnail", "--changed=HEAD").stderr


def test_a_server_follows_the_clones_that_come_and_go(tmp_path):
    folder = Repo(tmp_path, git=False)
    Repo(tmp_path / "api", {"a.py": "def first_name(): pass\n"})
    with stdio_server(folder) as server:

        def paths(name):
            defined = [
                each["path"] for each in server.fields("references", name=name)["definitions"]
            ]
            assert defined == [hit["path"] for hit in server.search(name, top_k=1)["results"]]
            return defined

        assert paths("first_name") == ["api/a.py"]
        Repo(tmp_path / "web", {"b.py": "def second_name(): pass\n"})
        assert paths("second_name") == ["web/b.py"]
        (tmp_path / "api").rename(tmp_path / "core")
        assert paths("first_name") == ["core/a.py"]
        assert "first_name" in server.text("read_file", path="core/a.py")
