"""Ask a `/v1/chat/completions` server for the words that the code probably uses.

It is sent a question and the names of languages. No code and no path may reach this module.
"""

import json
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from semchan.cache_folder import CHAT_REPLIES
from semchan.embed.transport import Api, Transport
from semchan.errors import EmbedError
from semchan.settings import Endpoint
from semchan.text.display import valid_unicode
from semchan.text.guesses import guesses_in, without_reasoning

# A server that has failed is left alone this long, so that not every query waits for it.
REST_SECONDS = 60
# Ten terms take some forty tokens. The limit stops a slow model that loops in time.
_OPTIONS = {"temperature": 0, "max_tokens": 80}
# Local servers take any key, and a placeholder such as "EMPTY" is also a word of code.
_SHORTEST_REAL_KEY = 12
_PROMPT = """\
Someone is searching source code{written_in} and does not know its vocabulary. Guess about ten \
words that the code they want contains: identifiers, library names and technical terms. Reply with \
only the words, on one line, separated by spaces.

Their question: {question}"""


class Guess(NamedTuple):
    terms: tuple[str, ...]
    answer: str
    """The reply as the model wrote it, without its reasoning."""


class QuestionError(EmbedError):
    """The server works, but nothing came of this question."""


class _BadRequestError(QuestionError):
    """The server refused the request, perhaps because of one of its options."""


def prompt_for(question: str, languages: Sequence[str]) -> str:
    written_in = f" written in {', '.join(languages)}" if languages else ""
    return _PROMPT.format(written_in=written_in, question=valid_unicode(question.strip()))


def parse_completion(reply: Any) -> tuple[str, bool]:
    """A completion's text, and whether it was cut off. Reasoning in its own field is ignored."""
    choice = reply["choices"][0]
    content = choice["message"].get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    if not isinstance(content, str):
        raise TypeError("the content is not text")
    return content, choice.get("finish_reason") == "length"


class ChatClient(Transport):
    api = Api(
        "chat",
        "/chat/completions",
        "SEMCHAN_CHAT_URL",
        "SEMCHAN_CHAT_MODEL",
        "SEMCHAN_CHAT_KEY",
        check_key="check SEMCHAN_CHAT_KEY",
        if_absent="check the server, or unset SEMCHAN_CHAT_URL",
        if_slow="use a faster model, or one that does not reason",
    )
    longest_wait_seconds = 5

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._options = _OPTIONS

    def answer(self, prompt: str) -> str:
        """Ask the model, and return its answer without the reasoning.

        The endpoint's time-out bounds all of this, with every retry.
        """
        result: Future[str] = Future()
        stop = threading.Event()

        def run() -> None:
            try:
                result.set_result(self._answer(prompt, stop))
            except Exception as error:
                result.set_exception(error)

        # A socket's time-out bounds neither a name's look-up nor a reply that trickles in.
        threading.Thread(target=run, daemon=True).start()
        try:
            return result.result(self._endpoint.timeout)
        except TimeoutError:
            raise self.error(f"took over {self._endpoint.timeout:g} s", self.api.if_slow) from None
        finally:
            stop.set()

    def guess_in(self, answer: str) -> Guess:
        if terms := guesses_in(answer):
            return Guess(terms, answer)
        raise QuestionError(f"{self.shown_url} gave no words")

    def _answer(self, prompt: str, stop: threading.Event) -> str:
        options = self._options
        while not stop.is_set():
            request = partial(self._request, prompt, options)
            try:
                content, is_cut_off = self._with_retries(request, stop, {}, self._given_up)
            except _BadRequestError as error:
                if not options:
                    raise
                named = [name for name in options if name in str(error)]
                options = _without(options, named or list(options))
                continue
            self._options = options
            answer = without_reasoning(content, is_cut_off)
            if answer or not is_cut_off or "max_tokens" not in options:
                return self._masked(answer, _SHORTEST_REAL_KEY)
            options = _without(options, ["max_tokens"])  # its reasoning used them all
        raise TimeoutError

    def _given_up(self, what: str, _: int | None) -> EmbedError:
        return self.error(what, "check the server")

    def _request(self, prompt: str, options: dict[str, int]) -> tuple[str, bool]:
        # Some models' templates refuse a system message.
        payload: dict[str, Any] = {"messages": [{"role": "user", "content": prompt}], **options}
        if self._endpoint.model:
            payload["model"] = self._endpoint.model
        reply = self._post(json.dumps(payload).encode())
        if self._blames_content(reply, [prompt]):
            raise _BadRequestError(str(self.error(self._refused(reply), "")))
        if reply.status != 200:
            raise self._refusal(reply)
        try:
            return parse_completion(json.loads(reply.body))
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            what = f"did not answer with a completion ({self._reason_in(reply.body)[:200]})"
            raise self.error(what, self.api.check_url) from None


def _without(options: dict[str, int], names: Sequence[str]) -> dict[str, int]:
    return {name: value for name, value in options.items() if name not in names}


class Guesser:
    """Gets a question's terms from the chat model. A process has one.

    It asks each question once, and remembers a failure.
    """

    def __init__(self, endpoint: Endpoint, home: str) -> None:
        self._client = ChatClient(endpoint)
        self._asked = ChatClient.api.url_at(endpoint.url), endpoint.model
        self._home = home
        self._failure = ""
        self._rests_until = 0.0

    def guess(self, question: str, languages: Sequence[str]) -> Guess:
        """The model's guess at a question's terms. Raises EmbedError if there is none."""
        prompt = prompt_for(question, languages)
        path = CHAT_REPLIES.path_for(self._home, *self._asked, prompt)
        if (answer := _stored_answer(path)) is None:
            answer = self._ask(prompt)
            CHAT_REPLIES.write(path, json.dumps(answer).encode())
        return self._client.guess_in(answer)

    def _ask(self, prompt: str) -> str:
        if time.monotonic() < self._rests_until:
            raise EmbedError(self._failure)
        try:
            return self._client.answer(prompt)
        except QuestionError:
            raise
        except EmbedError as error:
            self._failure, self._rests_until = str(error), time.monotonic() + REST_SECONDS
            raise


def _stored_answer(path: str) -> str | None:
    """Read an earlier answer; None if it is missing or damaged."""
    with suppress(OSError, ValueError), open(path, "rb") as file:
        answer = json.load(file)
        return answer if isinstance(answer, str) else None
    return None
