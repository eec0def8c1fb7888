"""The numpy model against the transformers library, whose output tools/ has recorded."""

import json
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest

from semchan.embed.transformer import cache, encoder
from semchan.embed.transformer.download import download
from semchan.embed.transformer.forward import forward
from semchan.embed.transformer.location import MODEL, REVISION, WEIGHTS_NAME
from semchan.embed.transformer.tokenizer import Tokenizer
from semchan.embed.transformer.weights import Weights
from semchan.errors import EmbedError
from tests.support.repos import MODEL_DIR

REFERENCE = json.loads(Path(__file__).with_name("reference_vectors.json").read_text())
TEXTS = [(each["text"], 40) for each in REFERENCE]


@pytest.fixture(scope="module")
def weights():
    return Weights(str(MODEL_DIR / WEIGHTS_NAME))


def test_tokens_and_vectors_are_the_references(weights):
    tokenizer = Tokenizer(weights.lines("tokens"), weights.lines("merges"))
    tokens = [tokenizer.encode(each["text"], 512) for each in REFERENCE]
    assert tokens == [each["tokens"] for each in REFERENCE]
    cosines = np.einsum(
        "ij,ij->i", forward(weights, tokens), [each["vector"] for each in REFERENCE]
    )
    assert cosines.min() > 0.9995
    assert tokenizer.encode(REFERENCE[-1]["text"], 9) == [*tokens[-1][:8], tokens[-1][-1]]
    assert tokenizer.encode("[SEP] \udcff" + "a" * 100_000, 99).count(tokens[0][-1]) == 1


def test_a_vector_is_the_same_alone_in_a_batch_and_from_a_damaged_cache(tmp_path, monkeypatch):
    path = tmp_path / "vectors"
    model = encoder.Encoder(str(MODEL_DIR / WEIGHTS_NAME), str(path))
    together = model.encode(TEXTS)
    path.unlink()
    assert (np.concatenate([model.encode([text]) for text in TEXTS]) == together).all()
    with monkeypatch.context() as patch:
        patch.setattr(encoder, "forward", None)
        assert (model.encode(TEXTS) == together).all()
    path.write_bytes(path.read_bytes()[:-9] + b"garbage!!")
    assert (model.encode(TEXTS) == together).all()


def test_the_cache_is_bounded_and_never_gives_another_keys_value(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "CACHE_SLOTS", 8)
    values = {n.to_bytes(16): bytes([n]) * 768 for n in range(100)}
    slots = cache.SlotCache(str(tmp_path / "vectors"))
    slots.add(values)
    assert slots.find(list(values)) == dict(list(values.items())[-8:])
    assert (tmp_path / "vectors").stat().st_size < 8 * 800


def test_a_download_that_is_not_the_pinned_file_writes_nothing(tmp_path, monkeypatch):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as hub:
        Thread(target=hub.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        try:
            with pytest.raises(EmbedError, match=r"cannot get.*--model-dir"):
                download(str(tmp_path / "model"))
            (folder := tmp_path / MODEL / "resolve" / REVISION).mkdir(parents=True)
            (folder / "model.safetensors").write_bytes(b"other weights")
            with pytest.raises(EmbedError, match="not the pinned file"):
                download(str(tmp_path / "model"))
        finally:
            hub.shutdown()
    assert not (tmp_path / "model").exists()
