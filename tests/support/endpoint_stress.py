"""An endpoint that fails at random, under edits, rebuilds, revisions and kills."""

import random
import subprocess
import threading
from collections import Counter

from tests.support.fake_endpoint import through
from tests.support.indexes import contents, random_code

FAULTS = (400, 401, 404, 408, 409, 413, 422, 429, 500, 502, 503, "cut", "nan", "kill")


def reply_for(endpoint, fault, inputs, bad):
    """With "nan", only the texts that start with `bad` fail."""
    if fault == "cut":
        return b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n{"
    if fault != "nan":
        return fault, {"error": {"message": "no"}}
    reply = endpoint.reply(inputs)
    for text, row in zip(inputs, reply["data"], strict=True):
        if text.startswith(bad):
            row["embedding"][3] = float("nan")
        else:
            endpoint.embedded.append(text)
    return 200, reply


def drive(repo, endpoint, fresh_home, rounds, seed):
    """A rebuild pays for each text again by design, but only once however often it is resumed."""
    rng, lock, tally = random.Random(seed), threading.Lock(), Counter()
    running, in_flight = [], []

    def fail(inputs):
        with lock:
            fault = rng.choice(FAULTS) if rng.random() < 0.2 else None
            tally[fault] += 1
        if fault == "kill":
            running[-1].kill()
            # A reply is recorded before its thread sends again, so only these can be lost.
            in_flight.append(2 * 3)
            return b""
        return fault and reply_for(endpoint, fault, inputs, bad=inputs[0])

    def until_done(*arguments):
        flags = "--embed-model=fake --embed-batch=3 --embed-concurrency=2 --embed-retries=1"
        command = repo.command(*arguments, f"--embed-url={endpoint.url}", *flags.split())
        for _ in range(200):
            running.append(
                subprocess.Popen(command, cwd=repo.root, stdout=-1, stderr=-1, text=True)
            )
            errors = running[-1].communicate()[1]
            assert "Traceback" not in errors and "internal error" not in errors
            assert running[-1].returncode in (0, 2, -9), errors
            if running[-1].returncode == 0 and "refused some text" not in errors:
                return
            if running[-1].returncode == 0 and "--rebuild" in command:
                command.remove("--rebuild")
        raise AssertionError("it never finished")

    def edit():
        names = rng.sample(range(12), 4)
        repo.commit({f"m{n}.py": f"marker = {rng.random()}\n{random_code(rng, 1)}" for n in names})

    def paid_twice(texts):
        return sum(count - 1 for text, count in Counter(texts).items() if text.startswith("marker"))

    edit()
    endpoint.fault, paid = fail, []
    for turn in range(rounds):
        in_flight.clear()
        if is_rebuild := turn % 4 == 2:
            until_done("index", "--rebuild")
        else:
            edit()
            until_done("index", *["--rev=HEAD~1"] * (turn % 4 == 1))
        earlier = [] if is_rebuild else list(dict.fromkeys(paid))
        assert paid_twice([*earlier, *endpoint.embedded]) <= sum(in_flight)
        paid += endpoint.embedded
        endpoint.embedded.clear()
    until_done("index")
    endpoint.fault = lambda _: None
    fresh = through(repo, endpoint, home=fresh_home)
    fresh.refresh()
    assert contents(through(repo, endpoint)) == contents(fresh)
    return tally
