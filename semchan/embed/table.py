"""The built-in model's file: a line of JSON, the row names, a scale for each row, 8-bit rows."""

import hashlib
import json
import mmap
import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semchan.errors import EmbedError

TABLE_PATH = os.path.join(os.path.dirname(__file__), "table.bin")
_ALIGNMENT = 64


class Table(NamedTuple):
    checksum: str
    names: list[str]
    scales: NDArray[np.float32]
    values: NDArray[np.int8]


def read_table(path: str = TABLE_PATH) -> Table:
    """Open the built-in model's file. It is memory-mapped, as a query touches only a few rows."""
    try:
        with open(path, "rb") as file:
            header = json.loads(file.readline())
            names = file.readline().decode().rstrip().split("\t")
            start = file.tell()
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        scales = np.frombuffer(content, "<f4", len(names), start)
        values = np.frombuffer(content, np.int8, -1, start + scales.nbytes)
        shape = len(names), header["dimensions"]
        return Table(header["checksum"], names, scales, values.reshape(shape))
    except (OSError, ValueError) as error:
        raise EmbedError(
            f"the built-in model at {path} is damaged; run `semchan clean --all`, or reinstall"
        ) from error


def write_table(path: str, names: Sequence[str], vectors: NDArray[np.float32]) -> None:
    scales = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127
    values = np.rint(vectors / scales[:, None]).astype(np.int8)
    listed = "\t".join(names).encode()
    body = scales.astype("<f4").tobytes() + values.tobytes()
    checksum = hashlib.sha256(listed + body).hexdigest()[:16]
    head = json.dumps({"dimensions": vectors.shape[1], "checksum": checksum}).encode()
    head += b"\n" + listed
    with open(path, "wb") as file:
        file.write(head + b" " * (-(len(head) + 1) % _ALIGNMENT) + b"\n" + body)
