"""An endpoint that fails: nothing that was paid for is lost, and one text costs only itself."""

import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from semchan.embed import transport, vector_cache
from semchan.embed.identity import model_key, prefixes
from semchan.errors import EmbedError
from semchan.index import update
from semchan.settings import Endpoint
from tests.support import endpoint_stress
from tests.support.fake_endpoint import add_many, paid_code, through
from tests.support.indexes import ask, contents, folder_of, found_paths


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_BACKOFF_SECONDS", 0)


def paid_file(workspace):
    [path] = Path(folder_of(workspace)).glob("paid-*")
    return path


@pytest.mark.parametrize("taken", [0, 20])
def test_a_failed_rebuild_leaves_the_old_index_and_resumes(repo, endpoint, monkeypatch, taken):
    monkeypatch.setattr(update, "BATCH_CHARS", 1000)
    monkeypatch.setattr(update, "COMMIT_SECONDS", 0)
    add_many(repo)
    workspace = through(repo, endpoint, batch=4)
    workspace.refresh()
    whole, paid = contents(workspace), paid_file(workspace).read_bytes()
    endpoint.embedded.clear()
    no_credit = 429, {"error": {"type": "insufficient_quota"}}
    endpoint.fault = lambda _: no_credit if len(endpoint.embedded) >= taken else None
    with pytest.raises(EmbedError, match="no credit"):
        workspace.refresh(rebuild=True)
    assert workspace.status().state == "ready"
    assert (contents(workspace), paid_file(workspace).read_bytes()) == (whole, paid)
    endpoint.fault = lambda _: None
    workspace.refresh(rebuild=True)
    assert len(paid_code(endpoint, "marker_")) == 40
    assert contents(workspace) == whole


@pytest.mark.parametrize("fault", [500, 400, 502, "nan", "cut"])
def test_a_text_that_always_fails_is_named_and_found_by_its_words(repo, endpoint, fault):
    def dislike(inputs):
        if any(text.startswith("marker_17 ") for text in inputs):
            return endpoint_stress.reply_for(endpoint, fault, inputs, bad="marker_17 ")
        return None

    add_many(repo)
    endpoint.fault = dislike
    workspace = through(repo, endpoint, retries=5)
    answer = ask(workspace, "marker_17")
    assert answer.hits[0].path == "many/17.py"
    assert any("refused some text in many/17.py" in note for note in answer.notes)
    assert len(paid_code(endpoint, "marker_")) == len(set(paid_code(endpoint, "marker_"))) == 40
    assert len(endpoint.requests) < 60

    endpoint.requests.clear()
    assert found_paths(workspace, "resize an image")[0] == "app/images.py"
    assert len(endpoint.requests) == 1
    endpoint.fault = lambda _: None
    assert workspace.refresh().indexed == 1
    assert workspace.status().notes == []


@pytest.mark.parametrize(
    ("status", "wording"),
    [
        (400, "the request exceeds the available context size"),
        (400, "batch size is invalid"),
        (400, "exceeding max 8192 tokens"),
        (422, "longer than the maximum model length"),
        (500, "input is too large to process"),
        (413, ""),
    ],
)
def test_any_wording_halves_the_batch(repo, endpoint, status, wording):
    add_many(repo)
    endpoint.fault = lambda inputs: (status, {"error": wording}) if len(inputs) > 5 else None
    notes = []
    through(repo, endpoint, notes).refresh()
    assert (len(paid_code(endpoint, "marker_")), notes) == (40, [])


@pytest.mark.parametrize("fault", [400, 500, 503, "nan"])
@pytest.mark.parametrize("takes_the_probe", [False, True])
def test_a_server_that_fails_everything_is_noticed_soon(repo, endpoint, fault, takes_the_probe):
    repo.commit({f"many/{n}.py": f"marker_{n} = 1\n" for n in range(2000)})

    def fail(inputs):
        is_spared = len(endpoint.requests) <= 3 or (takes_the_probe and "is_allowed" in inputs[0])
        return None if is_spared else endpoint_stress.reply_for(endpoint, fault, inputs, bad="")

    endpoint.fault = fail
    with pytest.raises(EmbedError):
        through(repo, endpoint, retries=2).refresh()
    assert len(endpoint.requests) < (160 if takes_the_probe else 30)


@pytest.mark.parametrize("state", ["missing", "ready", "stale"])
def test_words_are_found_while_the_endpoint_is_down(repo, endpoint, state):
    if state != "missing":
        repo.run("index", env=endpoint.env)
    if state == "stale":
        repo.write({"app/images.py": "def thumbnail(): pass\n"})
    endpoint.shutdown()
    endpoint.server_close()
    assert repo.paths("thumbnail", "--mode=keyword", env=endpoint.env) == ["app/images.py"]


@pytest.mark.parametrize(("offset", "paid_again"), [(0, 0), (17, 0), (41, 0), (-1, 1), (-99, 1)])
def test_a_damaged_record_costs_only_itself(repo, endpoint, offset, paid_again):
    add_many(repo)
    workspace = through(repo, endpoint)
    workspace.refresh()
    data = bytearray(paid_file(workspace).read_bytes())
    data[offset] ^= 0x40
    paid_file(workspace).write_bytes(data)
    Path(folder_of(workspace), "meta.json").unlink()
    endpoint.requests.clear()
    workspace.refresh()
    # The probe and the calibration take three requests.
    assert sum(len(payload["input"]) for *_, payload in endpoint.requests[3:]) == paid_again * 2


@pytest.mark.parametrize(
    ("model", "query_prefix"),
    [
        ("mxbai-embed-large", "Represent this sentence"),
        ("snowflake-arctic-embed:335m", "Represent this sentence"),
        ("snowflake-arctic-embed2", "query: "),
        ("bge-large", "Represent this sentence"),
        ("jinaai/jina-code-embeddings-0.5b", "Find the most relevant code"),
        ("voyage-code-3", "Represent the query for retrieving supporting documents: "),
    ],
)
def test_a_prefix_that_is_learnt_later_orphans_no_index(repo, endpoint, model, query_prefix):
    assert prefixes(Endpoint("", model))[0].startswith(query_prefix)
    as_released = through(repo, endpoint, model=model, query_prefix="", document_prefix="")
    as_released.refresh()
    endpoint.embedded.clear()
    assert found_paths(through(repo, endpoint, model=model), "resize an image")
    assert [text[: len(query_prefix)] for text in endpoint.embedded] == [query_prefix]


@pytest.mark.parametrize(
    ("name", "prefix"),
    [
        ("jina-code-embeddings-1.5b", "Candidate code snippet:\n"),
        ("voyage-3.5-lite", "Represent the document for retrieval: "),
        ("voyageai/voyage-code-3", "Represent the document for retrieval: "),
    ],
)
def test_a_new_index_gets_the_document_prefix_too(name, prefix):
    model = Endpoint("", name)
    assert prefixes(model)[1] == prefix
    assert model_key(model) != model_key(model._replace(document_prefix=""))


def test_paid_vectors_are_bounded_and_can_be_trimmed(repo, endpoint, monkeypatch):
    monkeypatch.setattr(vector_cache, "FEWEST_SPARE", 8)
    workspace = through(repo, endpoint)
    workspace.refresh()
    record = paid_file(workspace).stat().st_size // 7
    for turn in range(20):
        repo.write({"app/images.py": f"version = {turn}\n"})
        workspace.refresh()
        assert paid_file(workspace).stat().st_size <= (1 + 6 + 8) * record
    repo.write({"app/images.py": "version = 17\n"})
    workspace.refresh()
    assert repo.run("clean", "--unused").returncode == 0
    assert paid_file(workspace).stat().st_size == 7 * record
    Path(folder_of(workspace), "meta.json").unlink()
    workspace.refresh()
    assert len(paid_code(endpoint, "version = 17")) == len(paid_code(endpoint, "sendMail")) == 1


def test_a_slow_first_index_shows_its_cost_and_loses_nothing_to_ctrl_c(repo, endpoint):
    repo.commit({f"many/{n}.py": f"marker_{n} = '{'x ' * 400}'\n" for n in range(200)})
    is_slow = threading.Event()
    is_slow.set()
    endpoint.fault = lambda inputs: time.sleep(0.4 * (is_slow.is_set() and len(inputs) == 2))
    command = repo.command("index", "--embed-batch=2", f"--embed-url={endpoint.url}")
    with subprocess.Popen(command, cwd=repo.root, stderr=subprocess.PIPE, text=True) as process:
        assert "sending about 164 KB of text" in process.stderr.readline()
        assert process.stderr.readline().endswith(" left\n")
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert len(paid_code(endpoint, "marker_")) < 200
    is_slow.clear()
    subprocess.run(command, cwd=repo.root, check=True, capture_output=True)
    assert len(paid_code(endpoint, "marker_")) == 200


@pytest.mark.parametrize("seed", range(2))
def test_random_faults_end_in_a_clean_index_and_nothing_is_paid_twice(
    repo, endpoint, tmp_path, seed
):
    endpoint_stress.drive(repo, endpoint, tmp_path / "fresh", rounds=8, seed=seed)


TOO_LARGE = (
    "Request too large for text-embedding-3-small in organization org-1 on tokens per min (TPM): "
    "Limit 400, Requested 900. The input or output tokens must be reduced."
)


@pytest.mark.parametrize("most", [1, 5])
def test_a_request_over_a_minutes_tokens_is_split_and_not_sent_again(repo, endpoint, most):
    repo.commit({f"many/{n}.py": f"marker_{n} = 1\n" for n in range(130)})
    refusal = 429, {"error": {"message": TOO_LARGE, "code": "rate_limit_exceeded"}}
    endpoint.fault = lambda inputs: refusal if len(inputs) > most else None
    notes = []
    through(repo, endpoint, notes, retries=5).refresh()
    assert (len(paid_code(endpoint, "marker_")), notes) == (130, [])
    batches = [tuple(each["input"]) for *_, each in endpoint.requests if len(each["input"]) > most]
    assert len(batches) == len(set(batches))


def test_a_limit_on_tokens_that_no_wait_lifts_splits_the_batch(repo, endpoint):
    add_many(repo)
    refusal = 429, {"detail": "You have reduced rate limits of 10K TPM"}, {"Retry-After": "0"}
    endpoint.fault = lambda inputs: refusal if len(inputs) > 10 else None
    through(repo, endpoint, retries=1).refresh()
    assert len(paid_code(endpoint, "marker_")) == 40


def google(status, message, *details):
    return status, [{"error": {"code": status, "message": message, "details": details}}]


def over_quota(name):
    message = "You exceeded your current quota, please check your plan and billing details. " * 4
    return google(429, message, {"violations": [{"quotaId": name}]}, {"retryDelay": "0s"})


@pytest.mark.parametrize(
    ("refusal", "said"),
    [
        (google(400, "API key not valid."), "API key not valid.; check SEMCHAN_API_KEY"),
        ((400, {"error": "Missing Authorization header"}), "header; check SEMCHAN_API_KEY"),
        ((402, {"error": {"message": "Pay first. " * 40 + "Thanks"}}), "Thanks; check the account"),
        (over_quota("EmbedRequestsPerDay-FreeTier"), "(EmbedRequestsPerDay-FreeTier); run again"),
        ((429, {"error": {"message": "Limit reached on requests per day (RPD)"}}), "(RPD); run"),
        ((429, {"message": "A trial key is limited to 1000 calls / month"}), "month; run again"),
        ((403, {"error": {"message": "Daily Limit Exceeded"}}), "Exceeded; run again"),
    ],
)
def test_a_refusal_of_the_account_gives_the_servers_reason_at_once(repo, endpoint, refusal, said):
    workspace = through(repo, endpoint, retries=5)
    workspace.refresh()
    endpoint.requests.clear()
    endpoint.fault = lambda _: refusal
    with pytest.raises(EmbedError) as error:
        ask(workspace, "resize an image")
    assert said in str(error.value)
    assert "SEMCHAN_EMBED_URL" not in str(error.value)
    assert len(endpoint.requests) == 1


def test_a_refusal_of_unknown_cause_gets_no_advice(repo, endpoint):
    endpoint.fault = lambda _: google(400, "User location is not supported")
    with pytest.raises(EmbedError, match=r"location is not supported$"):
        through(repo, endpoint, dimensions=64).refresh()


def test_a_quota_for_the_minute_is_waited_for(repo, endpoint):
    endpoint.fail_once_with(over_quota("EmbedRequestsPerMinute-FreeTier"))
    assert found_paths(through(repo, endpoint, retries=1), "resize an image")


def test_a_refusal_that_quotes_code_about_keys_is_no_bad_key(repo, endpoint):
    repo.commit({"keys.py": "raise Error('invalid API key')\n"})
    endpoint.fault = lambda inputs: next(((422, t) for t in inputs if "API key" in t), None)
    assert found_paths(through(repo, endpoint), "resize an image")[0] == "app/images.py"
