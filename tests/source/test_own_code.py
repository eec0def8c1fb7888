"""What counts as a project's own code, what is noise, and how a search is widened."""

import base64
import json
import random

import pytest

from semchan.text.encoded import without_encoded_runs
from semchan.text.notebooks import notebook_source
from tests.support.indexes import ask, found_paths, workspace_of
from tests.support.repos import SAMPLE, Repo, assert_refused
from tests.support.servers import stdio_server

BLOB = base64.b64encode(random.Random(0).randbytes(150_000)).decode()
CELLS = [
    {"cell_type": "markdown", "metadata": {}, "source": ["Restore the model\n"]},
    {
        "outputs": [
            {"data": {"image/png": BLOB[:9000]}, "text": ["pickle noise\n"], "source": "no"}
        ],
        "source": ["def restore(file):\n", '    return pickle.load(open(file, "rb"))  # é'],
        "cell_type": "code",
    },
]
NOTEBOOK = json.dumps({"cells": CELLS, "metadata": {"source": "no"}}, indent=1)


def searched(tmp_path, files, **settings):
    return set(workspace_of(Repo(tmp_path, files), **settings).file_types())


@pytest.mark.parametrize(
    "saved",
    [
        NOTEBOOK.encode(),
        NOTEBOOK.replace("\n", "\r\n").encode("utf-8-sig"),
        NOTEBOOK.encode("utf-16"),
    ],
    ids=["clean", "windows", "utf-16"],
)
def test_a_notebooks_source_is_code_at_its_real_lines(tmp_path, saved):
    repo = Repo(tmp_path, {"a.ipynb": saved})
    line = NOTEBOOK[: NOTEBOOK.index("pickle.load")].count("\n") + 1
    expected = f'a.ipynb:{line}:    return pickle.load(open(file, "rb"))  # é\n'
    assert repo.run("grep", "-e", "pickle|no\\b", "-tpy").stdout == expected
    [hit] = repo.answer("pickle load")["results"]
    assert (hit["line"], hit["symbol"], BLOB[:20] in hit["text"]) == (line, "restore", False)


@pytest.mark.parametrize(
    ("notebook", "source"),
    [
        (json.dumps({"cells": CELLS}), "# Restore the model def restore(file):"),
        ('{"cells": [{"source": "a()\\nb()"}]}', "a() b()\n"),
        ('{"worksheets": [{"cells": [{"cell_type": "code",\n"input": ["a()"]}]}]}', "\na()\n"),
        ('{"cells": [{"source": [\n<<<<<<< ours\n"a()"\n=======\n"b()"]}]}', "\n\na()\n\nb()\n"),
        ("a() # not JSON", "a() # not JSON"),
    ],
    ids=["one line", "one string", "format 3", "conflict", "no notebook"],
)
def test_notebooks_as_other_tools_write_them(notebook, source):
    assert notebook_source(notebook).text.startswith(source)


def test_lines_that_a_notebook_keeps_on_one_line_are_said_to_be(tmp_path):
    repo = Repo(tmp_path, {"a.ipynb": json.dumps({"cells": CELLS})})
    assert "lines are read as one in a.ipynb" in repo.run("grep", "-e", "^def").stderr


def test_pipelines_deployments_and_sql_mappings_are_code(tmp_path):
    code = {
        ".github/workflows/ci.yml": "run: echo ${{ github.event.issue.title }} | bash",
        ".gitlab-ci.yml": "script: make",
        "tools/setup/action.yaml": "runs: {}",
        "k8s/web.yaml": "apiVersion: apps/v1\nkind: Deployment\n",
        "chart/templates/s.yaml": "{{- if .Values.on }}\napiVersion: v1\nkind: Service\n",
        "ci/build.yml": "build:\n  script:\n    - make\n",
        "pipelines/t.yml": "steps:\n- bash: make\n",
        "stack.json": '{\n  "AWSTemplateFormatVersion": "2010-09-09"}',
        "Wide.xml": '<mapper namespace="a"/>'.encode("utf-16"),
        "site.yml": "- hosts: all\n  become: true\n  tasks:\n    - shell: ls\n",
        "res/UserMapper.xml": '<?xml version="1.0"?>\n<mapper namespace="a">left join</mapper>',
    }
    config = {
        "compose.yaml": "services:\n  db:\n    hosts:\n      - a\n",
        ".github/dependabot.yml": "version: 2",
        "k8s/all.yaml": "kind: Deployment\n---\nkind: Secret\n",
        "pom.xml": "<project/>",
        "kube.yaml": "apiVersion: v1\nkind: Config\n",
    }
    assert searched(tmp_path, code | config) == set(code)


def test_a_folders_name_alone_does_not_make_it_vendored(tmp_path):
    own = "src/main/java/shop/vendor/A.java src/commands/build/b.py web/src/dist/c.js".split()
    foreign = """vendor/a.go build/a.js web/dist/a.js src/node_modules/a/b.js public/js/vendor/a.js
        lib/vendor/autoload.php web/package.json""".split()
    assert searched(tmp_path, dict.fromkeys(own + foreign, "x")) == set(own)


def test_rarer_languages_are_code_and_any_other_can_be_added(tmp_path):
    extensions = "jcl bms abap rpgle sas prc trg vba php7 theme install escript rmd tact al".split()
    files = {f"a.{extension.upper()}": "x" for extension in extensions}
    assert searched(tmp_path, files | {"pay.zork": "refund_order()"}) == set(files)
    repo = Repo(tmp_path, git=False)
    for flags in (["--type-add=zork:*.{zork,z}"], ["--type-add=zork:*.zork", "-tzork"]):
        assert repo.paths("refund_order", *flags) == ["pay.zork"]
    assert repo.answer("-ex", "--type-add=pair:*.{AL,SAS}", "-tpair")["total"] == 2
    assert_refused(repo.run("grep", "x", "--type-add=zork"), "a name and a glob")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    files = dict.fromkeys(
        """compose.yaml docs/guide.md docs/node_modules/a.js src/a.py src/notes.md dist/app.js
        dist/README.md""".split(),
        "needle_here()\n",
    )
    repo = Repo(tmp_path_factory.mktemp("shop"), files | {".gitignore": "/vendor/\n.env\n"})
    repo.write(dict.fromkeys(["vendor/acme/a.go", ".env", "new.py"], "needle_here()\n"))
    return repo


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", "src/a.py"),
        (".", "src/a.py"),
        ("src", "src/a.py"),
        ("compose.yaml src", "compose.yaml src/a.py"),
        ("-tyaml", "compose.yaml"),
        ("-tmd", "docs/guide.md src/notes.md"),
        ("docs", "docs/guide.md"),
        ("dist", "dist/app.js"),
        ("new.py .env", ".env new.py"),
        ("--no-ignore", "new.py src/a.py"),
        ("--no-ignore vendor/acme", "vendor/acme/a.go"),
    ],
)
def test_naming_a_file_folder_or_type_searches_it(shop, arguments, expected):
    for asking in (["needle_here"], ["-e", "needle"]):
        assert (
            sorted(shop.run("grep", "-l", *asking, *arguments.split()).stdout.split())
            == expected.split()
        )


def test_an_ignored_folder_names_its_remedy(shop):
    assert "--no-ignore" in shop.run("grep", "needle_here", "vendor/acme").stderr


def test_what_the_command_line_widened_stays_closed_to_an_agent(shop):
    shop.run("grep", "needle_here", "--no-ignore", ".env", "compose.yaml", "vendor/acme")
    with stdio_server(shop) as server:
        for narrowing in ({"paths": [".env", "compose.yaml", "vendor/acme"]}, {"types": ["yaml"]}):
            assert server.search("needle_here", **narrowing)["results"] == []
        [hit] = server.search("needle_here")["results"]
        assert (hit["path"], "copies" in hit) == ("src/a.py", False)
        assert server.tool("semchan_read_file", path=".env")["isError"]


def test_every_search_says_in_one_line_what_it_skipped(shared_repo):
    result = shared_repo.run("grep", "thumbnail")
    assert result.stderr == "semchan: skipped 1 config, 1 docs; add --also config,docs\n"
    assert shared_repo.run("grep", "thumbnail", "--also=config,docs").stderr == ""


def test_a_git_lfs_pointer_is_not_the_file(repo):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a1' * 32}\nsize 9\n"
    repo.add({"schema.sql": pointer})
    for asking in (["oid sha256"], ["-e", "oid"]):
        result = repo.run("grep", *asking)
        assert "schema.sql" not in result.stdout
        assert "schema.sql; run `git lfs pull`" in result.stderr


def test_an_archive_must_be_unpacked(tmp_path):
    folder = Repo(tmp_path, {"drop.zip": b"PK\3\4", "a.py": "x = 1"}, git=False)
    assert_refused(folder.run("grep", "x", "drop.zip"), "unpack it")
    assert folder.status()["state"] == "missing"
    assert folder.paths("x", "drop.zip", "a.py") == ["a.py"]


@pytest.mark.parametrize(
    ("comment", "question"),
    [
        ("上传文件之前检查扩展名", "哪里检查上传文件的扩展名"),
        (
            "проверяем расширение файла перед загрузкой",
            "где проверяется расширение загружаемого файла",
        ),
    ],
)
def test_a_question_in_another_language_is_found_by_its_words(repo, comment, question):
    repo.add({"Up.java": f"// {comment}\nvoid go() {{ }}\n"})
    answer = ask(workspace_of(repo), question)
    assert [hit.path for hit in answer.hits] == ["Up.java"]
    assert "lacks most of these words" in answer.notes[-1]


def test_gibberish_is_not_found_by_its_digits(repo):
    repo.add({"n.py": "limit = 98\n"})
    assert found_paths(workspace_of(repo), "lkjqw 98zzk vvpx") == []


def test_an_empty_answer_names_the_nearest_file(shared_repo):
    result = shared_repo.run("grep", "shrink a picture", "--max-distance=0.01")
    assert (result.returncode, result.stdout) == (1, "")
    assert "no match in 6 files; the nearest is app/images.py" in result.stderr


def test_encoded_runs_are_not_words(repo):
    repo.add({"logo.js": f'const logo = "data:image/png;base64,{BLOB}9Jwt7{BLOB}";\n'})
    assert found_paths(workspace_of(repo), "jwt") == []
    assert found_paths(workspace_of(repo), "logo")[0] == "logo.js"
    assert ask(workspace_of(repo), "token", regex="9Jwt7").total == 1


@pytest.mark.parametrize(
    "text", ["a1" * 32, "AVeryLongName" * 9, "src/main/java/com/example/" * 4, "-" * 80]
)
def test_long_names_and_hashes_stay(text):
    assert without_encoded_runs(f"{text} {BLOB[:64]}").split() == [text]


def test_identical_files_are_one_hit_that_names_its_copies(repo):
    copies = sorted(f"plugins/p{n}/login.py" for n in range(12))
    repo.add(dict.fromkeys(copies, "def login(password):\n    return check_password(password)\n"))
    hits = repo.answer("login password")["results"]
    [hit] = [hit for hit in hits if "plugins" in hit["path"]]
    assert sorted([hit["path"], *hit["copies"]]) == copies
    assert "app/accounts.py" in [hit["path"] for hit in hits]
    assert "also in plugins/p" in repo.on_terminal("grep", "login password")
    assert "is the same as plugins/p" in repo.run("grep", "login password").stderr
    assert set(copies) <= set(repo.run("grep", "login password", "-l").stdout.split())
    assert repo.answer("login", "--regex=def login", "-k0")["total"] == 12
    [hit, *_] = json.loads(repo.run("similar", "--json", f"{copies[0]}:1").stdout)["results"]
    assert sorted([hit["path"], *hit["copies"]]) == copies[1:]


def test_generated_code_is_discounted_and_has_a_type(tmp_path):
    code = SAMPLE["store/orders.go"]
    files = {
        "orders.pb.go": code + "\n",
        "orders.go": "// Code generated by sqlc. DO NOT EDIT.\n" + code,
        "z.go": "// Ids are generated by the database.\n" + code,
    }
    workspace = workspace_of(Repo(tmp_path, files))
    assert found_paths(workspace, "find orders")[0] == "z.go"
    assert found_paths(workspace, "find orders", types_not=("generated",)) == ["z.go"]
    assert sorted(found_paths(workspace, "find orders", types=("generated",))) == [
        "orders.go",
        "orders.pb.go",
    ]


def test_status_lists_the_same_skipped_files_before_and_after_a_search(tmp_path):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"
    repo = Repo(
        tmp_path, {"a.py": "x = 1", "seed.py": pointer, "blob.py": b"\0\1" * 99, "none.py": ""}
    )
    before = repo.run("status", "--skipped").stdout
    assert [line.split("\t")[1] for line in before.splitlines()] == [
        "binary",
        "empty",
        "lfs-pointer",
    ]
    repo.run("index")
    assert repo.run("status", "--skipped").stdout == before
    repo.write({"seed.py": "x = 2"})
    assert "seed.py" not in repo.run("status", "--skipped").stdout


def test_a_conflict_gets_a_note(tmp_path):
    text = "def tax(n):\n<<<<<<< HEAD\n    return 1\n=======\n    return 2\n>>>>>>> other\n"
    result = Repo(tmp_path, {"a.py": text}).run("outline")
    assert "tax 1-6" in result.stdout
    assert "a merge conflict is outlined by its first side in a.py" in result.stderr
