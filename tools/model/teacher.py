"""all-MiniLM-L6-v2, in its 8-bit ONNX form: the model whose sense of meaning the table learns."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from semchan.embed.base import Vectors, normalise

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
WEIGHTS_SHA256 = "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
DIMENSIONS = 384
MAX_TOKENS = 112
_TOKENS_PER_BATCH = 768


class Teacher:
    def __init__(self) -> None:
        weights = Path(hf_hub_download(REPOSITORY, "onnx/model_quantized.onnx")).read_bytes()
        if hashlib.sha256(weights).hexdigest() != WEIGHTS_SHA256:
            raise SystemExit(f"{REPOSITORY} no longer has the pinned weights")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a batch for each core is faster than sharing one
        self._session = onnxruntime.InferenceSession(weights, options)
        self._tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def whole_words(self) -> list[str]:
        vocabulary = self._tokenizer.get_vocab()
        return [w for w in sorted(vocabulary, key=vocabulary.get) if w.isascii() and w.isalpha()]

    def encode(self, texts: Sequence[str]) -> Vectors:
        ids = [self._tokenizer.encode(text).ids for text in texts]
        by_length = defaultdict(list)  # equal lengths need no padding
        for row, tokens in enumerate(ids):
            by_length[len(tokens)].append(row)
        batches = [
            rows[start : start + _TOKENS_PER_BATCH // length]
            for length, rows in by_length.items()
            for start in range(0, len(rows), _TOKENS_PER_BATCH // length)
        ]
        vectors = np.zeros((len(texts), DIMENSIONS), np.float32)

        def encode_batch(rows: list[int]) -> None:
            batch = np.array([ids[row] for row in rows])
            inputs = {
                "input_ids": batch,
                "attention_mask": np.ones_like(batch),
                "token_type_ids": np.zeros_like(batch),
            }
            vectors[rows] = self._session.run(None, inputs)[0].mean(axis=1)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(encode_batch, batches))
        return normalise(vectors)
