import pytest

from semchan.audit.redaction import redacted_line
from semchan.cli.flags.commands import REPORT_FORMATS
from tests.support.audits import lines, report, topic
from tests.support.repos import Repo

SECRET = "hunter2go"
FILES = {
    "app.py": f'SECRET_KEY = "{SECRET}"\nDEBUG = True\n',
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


@pytest.mark.parametrize(
    "line",
    [
        "password = VALUE",
        "  - DB_PASS=VALUE",
        "export TOKEN='VALUE' # old",
        "secret_key_base: correct horse VALUE",
        '"auth": "VALUE", "debug": true',
        "<password>VALUE</password>",
        '<add key="ApiKey" value="VALUE" />',
        '<add value="VALUE" key="ApiKey" />',
        'db="Server=x;Password=VALUE;Encrypt=False"',
        "requirepass VALUE",
        "AuthLDAPBindPassword VALUE",
        "url: redis://:VALUE@cache",
        "url: https://host/hook?token=VALUE",
        "passwords: [VALUE, other]",
        "password: ${PASSWORD:-VALUE}",
        "anything: 9f8e7d6c5b4a39281706VALUE",
    ],
)
def test_a_secret_in_configuration_is_hidden_and_columns_stay(line):
    line = line.replace("VALUE", "s3same")
    hidden = redacted_line(line, "config", True, False)
    assert "s3same" not in hidden
    assert len(hidden) == len(line)


@pytest.mark.parametrize(
    ("line", "type_name"),
    [
        ("debug: true", "yaml"),
        ("token: ${{ secrets.DEPLOY }}", "yaml"),
        ("origins: https://shop.example", "yaml"),
        ("'password' => 'required|min:8',", "php"),
        ('token = "access_token"', "py"),
        ('password = request.form["password"]', "py"),
        ('url = f"postgres://{user}:{password}@db"', "py"),
    ],
)
def test_other_lines_stay_as_they_are(line, type_name):
    assert redacted_line(line, type_name, type_name == "yaml", False) == line
