"""The chat model as a user meets it, through the built file."""

import json
import time

import pytest

from tests.support.fake_chat import chat_server, completion
from tests.support.servers import stdio_server

QUESTION = "stop people who ask too often"


@pytest.fixture
def chat():
    with chat_server() as server:
        yield server


def test_its_terms_find_the_code_and_a_repeat_is_free(shared_repo, chat):
    first = shared_repo.answer(QUESTION, "--explain", env=chat.env)
    assert first["results"][0]["path"] == "app/throttle.py"
    assert "throttle" in first["terms"]
    assert first["expansion"]["source"] == "chat"
    assert first["expansion"]["evidence"] == ["throttle quota TooManyRequests"]
    chat.answer_with(completion("thumbnail"))
    assert shared_repo.answer(QUESTION, "--explain", env=chat.env) == first
    assert len(chat.requests) == 1


def test_it_is_sent_only_the_question_and_the_languages(repo, chat):
    repo.add({f"{n}.acme": "ledger = 1\n" for n in range(9)})
    repo.answer(QUESTION, "--type-add=acme:*.acme", env=chat.env)
    repo.answer(QUESTION, "web", env=chat.env)
    whole, narrow = (payload["messages"][0]["content"] for _, _, payload in chat.requests)
    assert whole == narrow.replace("javascript", "python, golang, javascript")
    assert QUESTION in narrow
    for private in ("acme", "mailer", "web", "smtp", str(repo.root)):
        assert private not in json.dumps([payload for _, _, payload in chat.requests])


@pytest.mark.parametrize(
    "command",
    [
        ["grep", QUESTION, "--no-expand"],
        ["grep", QUESTION, "--terms", "quota"],
        ["grep", QUESTION, "--regex", "quota"],
        ["grep", "check_password"],
        ["grep", "if hits > quota: raise TooManyRequests(window)"],
        ["similar", "app/throttle.py:1"],
        ["audit"],
    ],
    ids=" ".join,
)
def test_it_is_not_asked(shared_repo, chat, command):
    assert shared_repo.run(*command, env=chat.env).returncode in (0, 1)
    assert chat.requests == []


def test_each_key_goes_only_to_its_own_server(repo, chat, endpoint):
    env = chat.env | endpoint.env
    repo.answer(QUESTION, env=env | {"SEMCHAN_CHAT_KEY": "sk-chat"})
    assert [headers["Authorization"] for _, headers, _ in chat.requests] == ["Bearer sk-chat"]
    repo.answer("make a picture smaller", env=env | {"SEMCHAN_API_KEY": "sk-embed"})
    assert "Authorization" not in chat.requests[1][1]
    assert {each[1]["Authorization"] for each in endpoint.requests} == {None, "Bearer sk-embed"}


def test_a_reply_cannot_drive_the_terminal(shared_repo, chat):
    chat.answer_with(completion("throttle \x1b]0;title\x07 quota\u202e"))
    shown = shared_repo.on_terminal("grep", QUESTION, "--explain", env=chat.env)
    assert r"throttle \x1b]0;title\x07 quota\u202e" in shown


@pytest.mark.parametrize("reply", [(401, "no"), completion(None)])
def test_after_a_failure_the_phrasebook_applies(shared_repo, chat, reply):
    chat.answer_with(reply)
    answer = shared_repo.answer(QUESTION, "--explain", env=chat.env)
    assert answer["expansion"]["source"] == "phrasebook"
    assert answer["results"] == shared_repo.answer(QUESTION, "--explain")["results"]
    assert any("without the chat model" in note for note in answer["notes"])


def test_a_batch_waits_once_for_a_slow_server(shared_repo, chat):
    chat.answer_with(None)
    questions = f"{QUESTION}\nmake a picture smaller\nwhere are passwords checked\n"
    started = time.monotonic()
    result = shared_repo.run("grep", "-f", "-", input=questions, env=chat.env)
    assert 15 < time.monotonic() - started < 45
    assert (result.returncode, len(chat.requests)) == (0, 1)
    assert "took over 15 s" in result.stderr


def test_flags_beat_the_environment_which_beats_the_config(shared_repo, chat, tmp_path):
    (tmp_path / "semchan").mkdir()
    (tmp_path / "semchan/config.toml").write_text(f'chat-url = "{chat.url}"\nchat-model = "a"\n')
    env = {"XDG_CONFIG_HOME": str(tmp_path)}
    shared_repo.answer(QUESTION, env=env)
    env["SEMCHAN_CHAT_MODEL"] = "b"
    shared_repo.answer(QUESTION, env=env)
    shared_repo.answer(QUESTION, "--chat-model=c", env=env)
    shared_repo.answer(QUESTION, "--chat-model=d", "--chat-url=", env=env)
    assert [payload["model"] for _, _, payload in chat.requests] == ["a", "b", "c"]


def test_clean_removes_the_replies(repo, chat):
    for flags, requests in ((["--unused"], 1), ([], 1), (["--unused"], 2)):
        repo.answer(QUESTION, env=chat.env)
        assert len(chat.requests) == requests
        assert repo.run("clean", *flags).returncode == 0


def test_clean_all_leaves_nothing(repo, chat, own_home):
    env = chat.env | {"SEMCHAN_HOME": str(own_home)}
    repo.answer(QUESTION, env=env)
    repo.run("clean", "--all", env=env)
    assert not own_home.exists()


def test_doctor_asks_afresh(shared_repo, chat):
    assert "ok   chat" not in shared_repo.run("doctor").stdout
    assert f"ok   chat   {chat.url}" in shared_repo.run("doctor", env=chat.env).stdout
    chat.answer_with((401, "no"))
    ill = shared_repo.run("doctor", env=chat.env)
    assert ill.returncode == 2
    assert "FAIL chat" in ill.stdout
    assert "SEMCHAN_CHAT_KEY" in ill.stdout


def test_a_server_uses_it_and_tells_of_a_failure(shared_repo, chat):
    with stdio_server(shared_repo, "--chat-url", chat.url, "--chat-model=served") as server:
        assert "throttle" in server.search(QUESTION)["terms"]
        chat.answer_with((404, "no"))
        for question in ("make a picture smaller", "where are passwords checked"):
            assert "without the chat model" in server.text("search", query=question)
    assert len(chat.requests) == 2


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_printed_entry_names_secrets_only_by_variable(shared_repo, chat, host):
    env = chat.env | {"SEMCHAN_CHAT_KEY": "sk-secret"}
    entry = shared_repo.run("mcp", "--print-config", host, env=env).stdout
    assert f"--chat-url={chat.url}" in entry
    assert "--chat-model=" in entry
    assert "SEMCHAN_CHAT_KEY" in entry
    keyed = shared_repo.run("mcp", "--print-config", host, f"--chat-url={chat.url}?key=sk-secret")
    assert "SEMCHAN_CHAT_URL" in keyed.stdout
    assert "SEMCHAN_CHAT_URL" in keyed.stderr
    assert "sk-secret" not in entry + keyed.stdout + keyed.stderr
