"""The weights file: a line of JSON that says where each array is, then the arrays.

A matrix is stored as 8-bit rows, with a scale for each row.
"""

import json
import math
import mmap
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semchan.embed.base import Vectors
from semchan.errors import EmbedError

_ALIGNMENT = 64


class Weights:
    def __init__(self, path: str) -> None:
        """Memory-map the weights file. Only one layer at a time is widened to floats."""
        try:
            with open(path, "rb") as file:
                layout = json.loads(file.readline())
                start = file.tell()
                content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self._arrays = {
                name: np.frombuffer(content, dtype, math.prod(shape), start + offset).reshape(shape)
                for name, (dtype, shape, offset) in layout.items()
            }
        except (OSError, ValueError) as error:
            raise EmbedError(
                f"the model at {path} is damaged; remove it and run `semchan download`"
            ) from error

    def floats(self, name: str, rows: NDArray[np.int64] | slice = slice(None)) -> Vectors:
        values: Vectors = self._arrays[name][rows].astype(np.float32)
        if (scales := self._arrays.get(f"{name}.scales")) is not None:
            values *= scales[rows, None]
        return values

    def lines(self, name: str) -> list[str]:
        return self._arrays[name].tobytes().decode().split("\n")


def _tensors(safetensors: bytes) -> Iterator[tuple[str, Vectors]]:
    start = 8 + int.from_bytes(safetensors[:8], "little")
    for name, entry in json.loads(safetensors[8:start]).items():
        if name != "__metadata__":
            first, last = entry["data_offsets"]
            # A bfloat16 is the upper half of a float32.
            halves = np.frombuffer(safetensors, "<u2", (last - first) // 2, start + first)
            values = (halves.astype(np.uint32) << 16).view(np.float32)
            yield name.removesuffix(".weight"), values.reshape(entry["shape"])


def convert(safetensors: bytes, tokenizer: bytes, path: str) -> None:
    """Write the weights file from the files that the model is published as."""
    model = json.loads(tokenizer)["model"]
    texts = {
        "tokens": sorted(model["vocab"], key=model["vocab"].get),
        "merges": map(" ".join, model["merges"]),
    }
    arrays: dict[str, NDArray[Any]] = {
        name: np.frombuffer("\n".join(lines).encode(), np.uint8) for name, lines in texts.items()
    }
    for name, values in _tensors(safetensors):
        arrays[name] = values
        if values.ndim == 2:
            scales = np.maximum(np.abs(values).max(axis=1), np.float32(1e-12)) / 127
            arrays |= {
                name: np.rint(values / scales[:, None]).astype(np.int8),
                f"{name}.scales": scales,
            }
    _write(arrays, path)


def _write(arrays: Mapping[str, NDArray[Any]], path: str) -> None:
    layout, body = {}, bytearray()
    for name, values in arrays.items():
        layout[name] = values.dtype.str, values.shape, len(body)
        body += values.tobytes() + bytes(-values.nbytes % _ALIGNMENT)
    head = json.dumps(layout).encode()
    with open(scratch := f"{path}.{os.getpid()}", "wb") as file:
        file.write(head + b" " * (-(len(head) + 1) % _ALIGNMENT) + b"\n" + body)
    os.replace(scratch, path)
