import time

import pytest

from semchan.cache_folder import CHAT_REPLIES
from semchan.embed import chat as chat_module
from semchan.embed import transport
from semchan.embed.chat import Guesser
from semchan.errors import EmbedError, UsageError
from semchan.settings import Endpoint, Secret
from semchan.text.guesses import MOST_GUESSES
from tests.support.fake_chat import chat_server, completion

KEY = Secret("sk-very-secret-key")
WORDS = ("backoff", "jitter", "retry_after")
GOOD = completion(" ".join(WORDS))


@pytest.fixture
def chat(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_BACKOFF_SECONDS", 0)
    with chat_server() as server:
        server.answer_with(GOOD)
        yield server


@pytest.fixture
def guesser(chat, tmp_path):
    def make(**settings):
        usual = {"url": chat.url, "model": "m", "key": KEY, "retries": 2, "timeout": 15}
        return Guesser(Endpoint(**usual | settings), str(tmp_path))

    return make


def ask(guesser, question="wait longer each time", languages=("python",)):
    return guesser.guess(question, languages).terms


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_the_request(chat, guesser, ending):
    assert ask(guesser(url=chat.url + ending), "caf\udce9 {0} menus", ["go", "rust"]) == WORDS
    [(path, headers, payload)] = chat.requests
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert (payload["model"], payload["temperature"]) == ("m", 0)
    [message] = payload["messages"]
    assert "go, rust" in message["content"]
    assert message["content"].endswith("caf\ufffd {0} menus")


@pytest.mark.parametrize(
    "content",
    [
        "backoff, jitter, retry_after.",
        "backoff\r\njitter\r\nretry_after()",
        "Terms: backoff jitter retry_after",
        "Sure! Here are the words:\n\nbackoff jitter retry_after\n\nHope this helps!",
        "Try these:\n```text\nbackoff\njitter\nretry_after\n```\nGood luck",
        "```python\nif backoff(jitter):\n    retry_after\n```",
        "```backoff jitter retry_after```",
        '["backoff", "jitter", "retry_after"]',
        '{"terms": "backoff\\njitter\\nretry_after"}',
        '```json\n{\n  "code words": [\n    "backoff",\n    "jitter",\n    "retry_after"',
        "Likely words\n- backoff\n* **jitter**\n• `retry_after`\nGood luck",
        "1. **backoff**: wait longer\n2. jitter - some noise\n3) retry_after (a header)",
        "- backoff: jitter, retry_after",
        "## Words\nbackoff jitter retry_after",
        "The code may have `backoff`, `jitter` or `retry_after` in it.",
        "It is the backoff and the jitter or a retry_after.",
        "<think>Maybe sleep, or delay.</think>\nbackoff jitter retry_after",
        "Maybe sleep, or delay.\n</think>\nbackoff jitter retry_after<|im_end|>",
        "[THINK]sleep[/THINK]<answer>backoff jitter retry_after</answer>",
        "<|channel|>analysis<|message|>sleep<|channel|>final<|message|>backoff jitter retry_after",
        "backoff jitter retry_after Backoff " * 5000,
        f"\x1b[31mbackoff\x1b[0m jitter\x00\ud800 12 {'x' * 200} retry_after",
        [{"type": "thinking"}, {"type": "text", "text": "backoff jitter retry_after"}],
    ],
    ids=lambda content: ascii(content)[:40],
)
def test_only_the_words_are_taken(chat, guesser, content):
    chat.answer_with(completion(content, reasoning_content="sleep delay"))
    assert ask(guesser()) == ask(guesser()) == WORDS


def test_compounds_stay_whole_and_half_a_word_goes(chat, guesser):
    chat.answer_with(completion("time.sleep std::thread Retry-After expon", "length"))
    assert ask(guesser()) == ("time.sleep", "std::thread", "Retry-After")


def test_a_loop_that_counts_is_bounded(chat, guesser):
    chat.answer_with(completion(" ".join(f"retry{n}" for n in range(100_000))))
    guess = guesser().guess("again", [])
    assert len(guess.terms) == MOST_GUESSES
    assert len(guess.answer) <= 4000


@pytest.mark.parametrize(
    "reply",
    [
        completion(None),
        completion(""),
        completion("... 1 2 3"),
        completion("I'm sorry, but I cannot help with that."),
        completion(None, "length", reasoning_content="The user wants sleep"),
        completion("<think>The user wants sleep", "length"),
    ],
)
def test_a_reply_without_words_concerns_only_its_question(chat, guesser, reply):
    chat.answer_with(reply)
    with pytest.raises(EmbedError, match="gave no words"):
        ask(one := guesser())
    chat.answer_with(GOOD)
    assert ask(one, "another question") == WORDS


def test_a_model_that_reasons_gets_more_tokens(chat, guesser):
    thinking = completion("", "length", reasoning_content="Let me see")
    chat.reply = lambda payload: thinking if "max_tokens" in payload else GOOD
    assert ask(guesser()) == WORDS


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize(
    "refused", [["temperature"], ["max_tokens"], ["temperature", "max_tokens"]]
)
def test_a_refused_option_is_dropped_for_good(chat, guesser, refused, is_named):
    def reply(payload):
        for name in refused:
            if name in payload:
                return 400, {"error": {"message": f"Unsupported: {name if is_named else 'it'}"}}
        return GOOD

    chat.reply = reply
    one = guesser()
    assert ask(one) == WORDS
    chat.requests.clear()
    assert ask(one, "another question") == WORDS
    [(_, _, payload)] = chat.requests
    assert ("temperature" in payload) == (is_named and "temperature" not in refused)


def test_a_refused_question_does_not_stop_the_next(chat, guesser):
    chat.answer_with((400, {"error": "filtered"}))
    with pytest.raises(EmbedError, match="400: filtered"):
        ask(one := guesser())
    chat.answer_with(GOOD)
    assert ask(one, "another question") == WORDS
    assert chat.requests[-1][2]["temperature"] == 0


def test_passing_failures_are_retried(chat, guesser):
    chat.answer_with((503, "loading"), (429, "busy", {"Retry-After": "0"}), GOOD)
    assert ask(guesser()) == WORDS


@pytest.mark.parametrize(
    ("reply", "message", "requests"),
    [
        ((401, {"error": f"bad key {KEY}"}), r"bad key \*\*\*; check SEMCHAN_CHAT_KEY", 1),
        ((400, {"error": "API key not valid"}), "check SEMCHAN_CHAT_KEY", 1),
        ((404, "no"), "SEMCHAN_CHAT_URL ends in /v1, and SEMCHAN_CHAT_MODEL", 1),
        ((307, "", {"Location": "/v2"}), "redirects to /v2; set SEMCHAN_CHAT_URL", 1),
        ((429, "busy", {"Retry-After": "30"}), "asks for 30 s", 1),
        ((500, "broken"), r"broken \(attempt 3\)", 3),
        ((200, "<html>"), "did not answer with a completion", 1),
        ((200, {"choices": []}), "did not answer with a completion", 1),
        ((200, {"error": {"message": "no model"}}), "no model", 1),
        (completion(7), "did not answer with a completion", 1),
    ],
)
def test_a_failure_is_explained_and_not_met_twice(chat, guesser, reply, message, requests):
    chat.answer_with(reply)
    one = guesser()
    for question in ("one question", "another"):
        with pytest.raises(EmbedError, match=message):
            ask(one, question)
    assert len(chat.requests) == requests


def test_a_server_is_tried_again_after_its_rest(chat, guesser, monkeypatch):
    monkeypatch.setattr(chat_module, "REST_SECONDS", 0)
    chat.answer_with((404, "no"), GOOD)
    with pytest.raises(EmbedError):
        ask(one := guesser())
    assert ask(one) == WORDS


def test_the_time_limit_holds_while_bytes_trickle_in(chat, guesser):
    one = guesser(timeout=1)
    assert ask(one, "a kept question") == WORDS
    chat.answer_with(None)
    started = time.monotonic()
    for number in range(10):
        with pytest.raises(EmbedError, match="took over 1 s"):
            ask(one, f"question {number}")
    assert time.monotonic() - started < 5
    assert ask(one, "a kept question") == WORDS


def test_replies_are_kept_by_all_that_was_asked(chat, guesser):
    for _ in range(2):
        ask(guesser())
        ask(guesser(), "another question")
        ask(guesser(), languages=["go"])
        ask(guesser(model="other"))
        ask(guesser(url=chat.url + "/other"))
        assert len(chat.requests) == 5


def test_a_damaged_or_unwritable_store_costs_only_a_request(chat, guesser, tmp_path):
    ask(guesser())
    [file] = (tmp_path / "chat").iterdir()
    file.write_bytes(b'"back\xff')
    assert ask(guesser()) == WORDS
    CHAT_REPLIES.remove_all(str(tmp_path))
    (tmp_path / "chat").touch()
    assert ask(guesser()) == WORDS


def test_the_store_is_bounded(guesser, tmp_path, monkeypatch):
    monkeypatch.setattr("semchan.embed.chat.CHAT_REPLIES", CHAT_REPLIES._replace(most_files=4))
    for number in range(9):
        ask(guesser(), f"question {number}")
    assert len(list((tmp_path / "chat").iterdir())) <= 4


def test_an_echoed_key_is_not_kept_but_a_placeholder_is_a_word(chat, guesser, tmp_path):
    chat.answer_with(completion(f"is_empty {KEY}"))
    assert ask(guesser()) == ("is_empty",)
    assert not any(KEY in file.read_text() for file in (tmp_path / "chat").iterdir())
    assert "is_empty" in ask(guesser(key=Secret("EMPTY")), "another question")


def test_bad_settings_are_named(guesser):
    with pytest.raises(UsageError, match="the chat URL is not valid"):
        guesser(url="nowhere")
    with pytest.raises(UsageError, match="SEMCHAN_CHAT_KEY"):
        guesser(key=Secret("a\nb"))
