"""Record what a release promises: its interface, the indexes that it stores, and a baseline.

With that release's build in SEMCHAN_PYZ: python -m tests.releases.record COMMIT
"""

import json
import os
import re
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.support.fake_endpoint import FakeEndpoint
from tests.support.repos import SAMPLE, Repo
from tests.support.servers import request, stdio_server

RELEASES = Path(__file__).parent
# Several chunks, prose that looks like a definition, a line cut into pieces, and an empty file.
INDEXED = SAMPLE | {
    "app/ledger.py": '"""\nclass of errors\n"""\n\n'
    + "".join(f"def post_entry_{n}(book):\n    return book.add({n})\n\n\n" for n in range(30)),
    "web/bundle.js": "var a = 1; " * 500 + "revokeLicence();\n",
    "app/empty.py": "",
}
# Earlier releases showed some of these secrets, which are part of a place's fingerprint.
AUDITED = SAMPLE | {
    "web/hooks.js": 'fetch("https://bob:s3same@host/x", (reply) => {\n  eval(reply);\n});\n',
    "app/routes.py": '@app.post("/run")\ndef run():\n    os.system("deploy --token s3same")\n',
}
_FREE_TEXT = ("description", "title", "instructions", "root", "index_dir")


def _leaves(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, f"{path}[]")
    else:
        yield path, value


def _fields(name, document):
    return {f"{path}: {type(value).__name__}" for path, value in _leaves(document, name)}


def _flags(repo):
    overview = repo.run("--help").stdout
    for command in re.findall(r"^  (\w+)  ", overview.partition("examples:")[0], re.M):
        manual = repo.run(command, "--help").stdout
        for spelling in re.findall(r"^  (-\S.*?)(?:  |$)", manual, re.M):
            for flag, value in re.findall(r"(?:^|, )(--?[\w-]+)( \S+)?", spelling):
                if not flag.startswith("--"):
                    yield f"{command} {flag}"
                elif value.startswith(" {"):
                    yield from (f"{command} {flag}={each}" for each in re.findall(r"[\w-]+", value))
                else:
                    yield f"{command} {flag}{'=' * bool(value)}"


def _json_fields(repo):
    commands = (
        "grep --json --explain -C1 post_entry_15",
        "grep --json revokeLicence",
        "grep --json xqzvbn",
        "similar --json app/accounts.py:4",
        "status --json --skipped",
        "grep --json -e book.add",
        "outline --json app/accounts.py",
        "refs --json --depth=2 check_password",
        "audit --format=json --topic=sql",
        "audit --format=sarif --topic=sql",
    )
    for command in commands:
        # A list's fields show only if it has items, and not every topic has signs.
        further = ["--topic=authorization"] * command.startswith("audit")
        yield from _fields(command, json.loads(repo.run(*command.split(), *further).stdout))


def _mcp(repo):
    lists = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")
    calls = {
        "semchan_search": {"query": "password"},
        "semchan_similar": {"path": "app/accounts.py", "line": 4},
        "semchan_read_file": {"path": "app/ledger.py", "max_bytes": 99},
        "semchan_references": {"name": "check_password"},
        "semchan_outline": {"path": "app/accounts.py"},
        "semchan_audit": {"topics": ["sql"]},
        "semchan_index": {},
        "semchan_index_status": {},
    }
    with stdio_server(repo) as server:
        for method in lists:
            [entries] = server.ask(request(method))["result"].values()
            for entry in entries:
                for path, value in _leaves(entry, f"{method} {entry['name']}"):
                    if not path.endswith(_FREE_TEXT):
                        yield f"{path} = {value}"
    # A server gives some notes only once.
    for name, arguments in calls.items():
        with stdio_server(repo) as server:
            yield from _fields(name, server.tool(name, **arguments))


def interface(repo):
    """One line for each flag, JSON field and part of an MCP schema."""
    return {*_flags(repo), *_json_fields(repo), *_mcp(repo)}


def _anonymous(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def record(target, scratch):
    os.environ["SEMCHAN_HOME"] = os.environ["XDG_CONFIG_HOME"] = str(scratch / "home")
    repo = Repo(scratch / "repo", INDEXED)
    target.mkdir()
    with FakeEndpoint() as endpoint:
        for model, env in (("built-in", {}), ("endpoint", endpoint.env)):
            repo.run("index", env=env)
            with tarfile.open(target / f"{model}.tar.xz", "w:xz") as archive:
                folder = Path(repo.status(env=env)["index_dir"])
                archive.add(folder, folder.name, filter=_anonymous)
    audit = Repo(scratch / "audited", AUDITED).run("audit", "--format=json", "-k1")
    (target / "baseline.json").write_text(audit.stdout)
    (target / "interface.txt").write_text("".join(f"{line}\n" for line in sorted(interface(repo))))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        record(RELEASES / sys.argv[1], Path(folder))
