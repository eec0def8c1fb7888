"""Real agents, with the printed entry, against a mock model. Their network has only loopback."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import mock_model
from tests.support.repos import PROJECT

pytestmark = pytest.mark.hosts
PROMPT = "Where is a picture made smaller?"
NO_KEY = "not-a-key"


def claude_code(repo, home, entry):
    repo.write({".mcp.json": entry})
    # What approving the server, and allowing its tools, would save.
    approved = {"enabledMcpjsonServers": ["semchan"], "permissions": {"allow": ["mcp__semchan"]}}
    command = ["claude", "--print", PROMPT, "--settings", json.dumps(approved)]
    return command, {
        "ANTHROPIC_BASE_URL": mock_model.URL,
        "ANTHROPIC_API_KEY": NO_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


def codex(repo, home, entry):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(
        'model = "mock"\nmodel_provider = "mock"\n[model_providers.mock]\nname = "mock"\n'
        f'base_url = "{mock_model.URL}/v1"\n{entry}'
    )
    return ["codex", "exec", PROMPT], {}


def gemini(repo, home, entry):
    repo.write({".gemini/settings.json": entry})
    (home / ".gemini").mkdir()
    settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    (home / ".gemini/settings.json").write_text(json.dumps(settings))
    (home / ".gemini/trustedFolders.json").write_text(json.dumps({str(repo.root): "TRUST_FOLDER"}))
    tools = "mcp_semchan_semchan_search,mcp_semchan_semchan_read_file"
    command = ["gemini", "--model=gemini-2.5-flash", f"--allowed-tools={tools}", "-p", PROMPT]
    return command, {"GOOGLE_GEMINI_BASE_URL": mock_model.URL, "GEMINI_API_KEY": NO_KEY}


@pytest.mark.parametrize("set_up", [claude_code, codex, gemini])
def test_a_host_searches_and_reads(repo, tmp_path, set_up):
    home, log = tmp_path / "home", tmp_path / "requests.jsonl"
    home.mkdir()
    entry = repo.run("mcp", "--print-config", set_up.__name__.replace("_", "-")).stdout
    command, variables = set_up(repo, home, entry)
    path = f"{PROJECT}/build/hosts/node_modules/.bin:{os.environ['PATH']}"
    isolated = [
        "unshare",
        "--map-root-user",
        "--net",
        "sh",
        "-ec",
        'ip link set lo up; exec "$@"',
        "sh",
    ]
    run = subprocess.run(
        [*isolated, sys.executable, mock_model.__file__, log, *command],
        cwd=repo.root,
        env={"HOME": str(home), "PATH": path, **variables},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert mock_model.LAST_WORDS in run.stdout, run.stdout + run.stderr
    sent = log.read_text()
    assert "app/images.py:1-3 thumbnail" in sent, run.stderr
    assert mock_model.READ_LINE in sent, run.stderr
