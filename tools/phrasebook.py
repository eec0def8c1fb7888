"""Make the phrasebook's keys from its rows. The vectors of unchanged files are kept in --cache."""

import argparse
import hashlib
import json
from pathlib import Path

import numpy as np

from semchan.embed.base import normalise
from semchan.embed.builtin import builtin_embedder
from semchan.embed.transformer.download import download
from semchan.embed.transformer.forward import forward
from semchan.embed.transformer.location import REVISION, WEIGHTS_NAME
from semchan.embed.transformer.tokenizer import Tokenizer
from semchan.embed.transformer.weights import Weights
from semchan.search.phrasebook import KEY_SCALE, KEYS_PATH, PHRASINGS, ROWS_FOLDER

_MOST_TOKENS = 64


def read_rows() -> dict[str, list[list[str]]]:
    files = {}
    for path in sorted(Path(ROWS_FOLDER).glob("*.tsv")):
        files[path.name] = [line.split("\t") for line in path.read_text("utf-8").splitlines()]
        for number, row in enumerate(files[path.name], 1):
            if len(row) != 5 or not all(map(str.strip, row)):
                raise SystemExit(f"{path}:{number}: a row has five fields, with tabs between them")
    return files


def phrasings(rows: list[list[str]]) -> list[str]:
    return [row[field] for row in rows for field in PHRASINGS]


def digest(texts: list[str]) -> str:
    """Of the texts, and of the two models that their keys depend on."""
    table = builtin_embedder().identify(None).fingerprint
    return hashlib.sha256("\n".join([REVISION, table, *texts]).encode()).hexdigest()[:16]


def encode(texts: list[str], weights: Weights) -> np.ndarray:
    tokenizer = Tokenizer(weights.lines("tokens"), weights.lines("merges"))
    return forward(weights, [tokenizer.encode(text, _MOST_TOKENS) for text in texts])


def keys_of(vectors: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Centring removes what all phrasings share, so that closeness says more."""
    centred = normalise(vectors - mean).reshape(-1, len(PHRASINGS), len(mean))
    return np.rint(normalise(centred.mean(axis=1)) * KEY_SCALE).clip(-127, 127).astype(np.int8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=Path("build/model"))
    parser.add_argument("--cache", type=Path, default=Path("build/phrasebook"))
    given = parser.parse_args()
    if not (given.model / WEIGHTS_NAME).exists():
        download(str(given.model))
    given.cache.mkdir(parents=True, exist_ok=True)
    files, weights, parts = read_rows(), Weights(str(given.model / WEIGHTS_NAME)), []
    for name, rows in files.items():
        kept = given.cache / f"{digest(phrasings(rows))}.npy"
        if not kept.exists():
            print(f"encoding {name}", flush=True)
            np.save(kept, encode(phrasings(rows), weights))
        parts.append(np.load(kept))
    texts = [text for rows in files.values() for text in phrasings(rows)]
    spaces = np.concatenate(parts), builtin_embedder().embed_code(texts)
    means = [vectors.mean(axis=0, dtype=np.float64).astype("<f4") for vectors in spaces]
    keys = np.hstack(list(map(keys_of, spaces, means)))
    counts = {name: len(rows) for name, rows in files.items()}
    header = json.dumps({"digest": digest(texts), "dimensions": keys.shape[1], "files": counts})
    Path(KEYS_PATH).write_bytes(
        f"{header}\n".encode() + np.hstack(means).tobytes() + keys.tobytes()
    )
    print(f"{KEYS_PATH}: {len(keys):,} rows")


if __name__ == "__main__":
    main()
