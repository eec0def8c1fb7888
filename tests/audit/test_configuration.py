import pytest

from semchan.cli.flags.commands import REPORT_FORMATS
from tests.support.audits import lines, report, topic
from tests.support.repos import Repo
from tests.support.servers import stdio_server

SECRET = "hunter2go"
FILES = {
    "app.py": f'SECRET_KEY = "{SECRET}"\nDEBUG = True\n',
    "call.js": f'fetch("https://bob:{SECRET}@h/x", (r) => {{ eval(r) }});\n'
    f'app.get("/hook?token={SECRET}", (req, res) => {{\n  login(req.password);\n}});\n',
    "typed.rs": f'const API_TOKEN: &str = "{SECRET}";\n',
    "Dockerfile": f"ENV API_TOKEN {SECRET}\n",
    ".env": f"APP_DEBUG=true\nDB_PASSWORD={SECRET}\n",
    "config.yml": f"url: postgres://shop:{SECRET}@db/shop?sslmode=disable\npassword: {SECRET}\n",
    "app.json": f'{{"debug": true, "clientSecret": "{SECRET}"}}\n',
    "wide.json": f'{{"password": "{SECRET}", "pad": "{"x " * 3000}", "debug": true}}\n',
    ".github/workflows/ci.yml": "on: pull_request_target\njobs:\n  a:\n    env:\n"
    f"      API_KEY: {SECRET}\n",
}


@pytest.fixture(scope="module")
def configured(tmp_path_factory):
    return Repo(tmp_path_factory.mktemp("configured"), FILES)


def test_configuration_is_audited_by_default(configured):
    assert {(".env", 1), ("app.py", 2)} <= set(lines(topic(configured, "errors")))
    assert lines(topic(configured, "tls")) == [("config.yml", 1)]
    assert lines(topic(configured, "pipelines")) == [(".github/workflows/ci.yml", 1)]
    secrets = topic(configured, "secrets")
    assert {(".env", 2), ("config.yml", 2), ("app.py", 1)} <= set(lines(secrets))
    assert {("typed.rs", 1), ("Dockerfile", 1)} <= set(lines(secrets))
    assert all(hit["redacted"] for hit in secrets["results"])


@pytest.mark.parametrize("form", REPORT_FORMATS)
def test_no_report_copies_a_secret(configured, form):
    text = configured.run("audit", "-k0", "--also=config", "--format", form).stdout
    assert "DB_PASSWORD" in text
    assert SECRET not in text


def test_configuration_is_not_sent_to_an_endpoint(configured, endpoint):
    found = report(configured, "--embed-url", endpoint.url)
    assert any(hit["path"] == ".env" for each in found["topics"] for hit in each["results"])
    assert endpoint.embedded
    assert not any("DB_PASSWORD" in text for text in endpoint.embedded)


def test_a_removed_secret_is_hidden_too(tmp_path):
    repo = Repo(tmp_path, FILES)
    repo.git("rm", "-q", *FILES)
    repo.commit({"a.py": "x = 1"})
    text = repo.run("audit", "-k0", "--format=json", "--diff=HEAD^").stdout
    assert "API_TOKEN" in text
    assert SECRET not in text


def test_an_agent_sees_no_secret_in_an_audit(configured):
    with stdio_server(configured) as server:
        answer = str(
            server.tool("semchan_audit", topics=["code-evaluation", "entry-points", "secrets"])
        )
    assert "https://bob:***" in answer
    assert SECRET not in answer
