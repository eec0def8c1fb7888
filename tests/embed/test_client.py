import base64
import threading
import time

import numpy as np
import pytest

from semchan.embed import transport
from semchan.embed.base import normalise
from semchan.embed.client import Client
from semchan.errors import EmbedError, UsageError
from semchan.settings import Endpoint, Secret
from tests.support.fake_endpoint import FakeEndpoint

KEY = Secret("sk-very-secret-key")
TEXTS = ["send an email", "resize the image"]


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_BACKOFF_SECONDS", 0)


def embed(endpoint, texts=TEXTS, **settings):
    return Client(Endpoint(endpoint.url, "fake", **{"key": KEY} | settings)).embed(texts)


def assert_right(endpoint, vectors):
    assert np.allclose(vectors, normalise(endpoint.vectors(TEXTS)), atol=1e-5)


@pytest.mark.parametrize(
    ("base", "url"),
    [
        ("http://h/v1", "http://h/v1/embeddings"),
        ("http://h/v1/embeddings/", "http://h/v1/embeddings"),
        ("https://h/d/D?api-version=1", "https://h/d/D/embeddings?api-version=1"),
    ],
)
def test_urls(base, url):
    assert Client.api.url_at(base) == url


@pytest.mark.parametrize("base", ["localhost:80", "file:///x", "http://h:x/", "http://u:pw@h/v1"])
def test_bad_urls(base):
    with pytest.raises(UsageError) as error:
        Client.api.url_at(base)
    assert "pw" not in str(error.value)


def test_the_request(endpoint):
    embed(endpoint, ["a \udcff"], key=Secret(KEY + "\n"))
    embed(endpoint, key_header="api-key")
    (path, headers, payload), (_, azure, _) = endpoint.requests
    assert (path, payload) == ("/v1/embeddings", {"model": "fake", "input": ["a ?"]})
    assert headers["Authorization"] == f"Bearer {KEY}"
    assert headers["Content-Type"] == "application/json"
    assert (azure["api-key"], azure["Authorization"]) == (KEY, None)


def test_rows_go_by_index_in_any_order_or_encoding(endpoint):
    first, second = endpoint.vectors(TEXTS)
    packed = base64.b64encode(second.astype("<f4").tobytes()).decode()
    unnumbered, numbered = {"embedding": first.tolist()}, {"index": 1, "embedding": packed}
    for rows in ([unnumbered, numbered], [numbered, unnumbered | {"index": 0}]):
        endpoint.fail_once_with((200, {"data": rows}))
        assert_right(endpoint, embed(endpoint))


@pytest.mark.parametrize(
    "fault",
    [
        *((status, "busy") for status in (408, 409, 429, 500, 502, 503)),
        b"",
        b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n{",
        b"not http\r\n",
    ],
)
def test_passing_failures_are_retried(endpoint, fault):
    endpoint.fail_once_with(fault, fault)
    assert_right(endpoint, embed(endpoint))
    assert len(endpoint.requests) == 3


def test_a_silent_server_times_out_and_retries_end(endpoint):
    endpoint.fault = lambda _: time.sleep(2)
    with pytest.raises(EmbedError, match=r"timed out.*attempt 2"):
        embed(endpoint, timeout=0.05, retries=1)


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"Retry-After": "1.5"}, 1.5),
        ({"Retry-After": "9", "retry-after-ms": "250"}, 0.25),
        ({"Retry-After": "Thu, 01 Jan 2015 00:00:00 GMT"}, 0),
    ],
)
def test_retry_after_is_obeyed(endpoint, headers, wait):
    assert waits_for(endpoint, (429, "", headers)) == [wait]


def rows(*vectors, **fields):
    return 200, {"data": [{"embedding": vector, **fields} for vector in vectors]}


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ((401, {"error": {"message": f"bad key {KEY}"}}), "SEMCHAN_API_KEY"),
        ((403, "x" * 190 + KEY), "SEMCHAN_API_KEY"),
        ((404, {"message": "no such model"}), "no such model"),
        ((400, {"error": {"message": "pooling none"}}), "pooling none"),
        ((501, ""), "embeddings turned on"),
        ((429, {"error": {"type": "insufficient_quota"}}), "no credit"),
        ((429, "", {"Retry-After": "86400"}), "86400"),
        ((200, {"error": "Unexpected endpoint"}), "Unexpected endpoint"),
        ((200, [{"embedding": [[1]]}]), "/v1"),
        ((200, "<html>"), "did not answer with embeddings"),
        (rows([1]), "1 vectors for 2"),
        (rows([1], [2], index=0), "index"),
        (rows([1], [float("nan")]), "not finite"),
        (rows([1], [1, 2]), "did not answer with embeddings"),
        (rows([[1]], [[2]]), "flat"),
        (rows(None, None), "flat"),
    ],
)
def test_lasting_failures_stop_at_once_without_the_key(endpoint, fault, said):
    endpoint.fault = lambda _: fault
    with pytest.raises(EmbedError, match=said) as error:
        embed(endpoint)
    assert len(endpoint.requests) == 1
    assert KEY[:8] not in str(error.value)


def waits_for(endpoint, *faults):
    endpoint.fail_once_with(*faults)
    waits, stop = [], threading.Event()
    stop.wait = waits.append
    Client(Endpoint(endpoint.url)).embed(TEXTS, stop)
    return waits


def test_a_delay_in_the_body_is_obeyed(endpoint):
    assert waits_for(endpoint, (429, [{"error": {"details": [{"retryDelay": "30s"}]}}])) == [30]


def test_a_429_without_a_hint_outlasts_a_minute(endpoint):
    assert 60 < sum(waits_for(endpoint, *[(429, "slow down")] * 5)) < 120


@pytest.mark.parametrize("echo", ["s3cr%2Bt/x", "s3cr+t/x", "s3cr%2bt%2Fx", r"s3cr\u002Bt\/x"])
def test_a_key_in_the_url_is_removed_in_any_spelling(endpoint, echo):
    endpoint.fault = lambda _: (401, f"bad request to /v1?api-version=1&key={echo}")
    with pytest.raises(EmbedError, match=r"api-version=1&key=\*\*\*;"):
        Client(Endpoint(endpoint.url + "?api-version=1&key=s3cr%2Bt/x")).embed(TEXTS)


def test_refused_dimensions_name_the_flag(endpoint):
    endpoint.fault = lambda _: (400, {"detail": "Argument 'dimensions' is not supported"})
    with pytest.raises(EmbedError, match="--embed-dimensions"):
        embed(endpoint, dimensions=64)


def test_ignored_dimensions_are_noticed(endpoint):
    with pytest.raises(EmbedError, match="not 64"):
        embed(endpoint, dimensions=64)
    assert endpoint.requests[0][2]["dimensions"] == 64


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_redirects_are_reported_not_followed(endpoint, status):
    endpoint.fail_once_with((status, "", {"Location": endpoint.url + "/moved"}))
    with pytest.raises(EmbedError, match=r"redirects to .*/moved"):
        embed(endpoint)


def test_loopback_bypasses_the_proxy(endpoint, monkeypatch):
    with FakeEndpoint() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert_right(endpoint, embed(endpoint))
        assert proxy.requests == []
        proxy.shutdown()


def test_a_malformed_key_is_not_echoed(endpoint):
    with pytest.raises(UsageError) as error:
        embed(endpoint, key=Secret(f"{KEY}\nmore"))
    assert KEY not in str(error.value) + repr(Endpoint("", key=KEY))
