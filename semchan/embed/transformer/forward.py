"""ModernBERT's forward pass, from token ids to the first token's vector.

Texts go through a layer together, since one large product is half again as quick as many small.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, groupby

import numpy as np

from semchan.embed.base import Vectors, normalise
from semchan.embed.transformer.weights import Weights

WIDTH = 384
MAX_TOKENS = 512
_LAYERS, _HEADS = 12, 12
_HEAD_WIDTH = WIDTH // _HEADS
_GLOBAL_EVERY = 3
_LOCAL_REACH = 64
# BLAS rounds a row by its place in a tile of this many. Each text starts a tile, so that its vector
# does not depend on the other texts.
_TILE_ROWS = 12
_BATCH_ROWS = 360
_ROPE_BASE = {True: 80_000.0, False: 10_000.0}


def _layer_norm(x: Vectors, gain: Vectors) -> Vectors:
    centred: Vectors = x - x.mean(axis=1, keepdims=True)
    variance = np.einsum("ij,ij->i", centred, centred) / np.float32(WIDTH)
    centred /= np.sqrt(variance + np.float32(1e-5))[:, None]
    centred *= gain
    return centred


@cache
def _rotations(is_global: bool) -> Vectors:
    """Each position's rotary embedding, as complex numbers that turn pairs of a head's values."""
    rates = _ROPE_BASE[is_global] ** -(np.arange(0, _HEAD_WIDTH, 2) / _HEAD_WIDTH)
    turns: Vectors = np.exp(1j * np.outer(np.arange(MAX_TOKENS), rates)).astype(np.complex64)
    return turns


@cache
def _local_mask() -> Vectors:
    positions = np.arange(MAX_TOKENS)
    return np.where(abs(positions[:, None] - positions) > _LOCAL_REACH, -np.inf, 0).astype(
        np.float32
    )


def _attention_weights(weights: Weights, layer: int) -> Vectors:
    """A layer's QKV matrix, with values that rotate together side by side, and queries scaled."""
    paired = np.arange(2 * WIDTH).reshape(-1, 2, _HEAD_WIDTH // 2).transpose(0, 2, 1).ravel()
    matrix = weights.floats(f"layers.{layer}.attn.Wqkv", np.r_[paired, 2 * WIDTH : 3 * WIDTH])
    matrix[:WIDTH] *= np.float32(_HEAD_WIDTH**-0.5)
    return matrix


def _attend(qkv: Vectors, is_global: bool, rows: int) -> Vectors:
    """Self-attention for the first `rows` tokens of one text."""
    length = len(qkv)
    heads = qkv.reshape(length, 3, _HEADS, _HEAD_WIDTH)
    heads[:, :2].view(np.complex64)[:] *= _rotations(is_global)[:length, None, None]
    queries, keys, values = heads.transpose(1, 2, 0, 3)
    # Keys run down the rows, because numpy reduces faster across rows than along them.
    scores = keys @ queries[:, :rows].swapaxes(1, 2)
    if not is_global and length > _LOCAL_REACH + 1:
        scores += _local_mask()[:length, :rows]
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(scores, out=scores)
    mixed: Vectors = scores.swapaxes(1, 2) @ values
    mixed /= scores.sum(axis=1)[..., None]
    return mixed.swapaxes(0, 1).reshape(-1, WIDTH)


def _gated_gelu(x: Vectors, gate: Vectors) -> Vectors:
    """Twice the GELU of `x`, by the usual tanh approximation, times `gate`.

    It takes as few passes over memory as numpy allows.
    """
    result: Vectors = x * x
    result *= np.float32(0.0356774)
    result += np.float32(0.7978846)
    result *= x
    np.tanh(result, out=result)
    result += 1
    result *= x
    result *= gate
    return result


def _starts(lengths: Iterable[int]) -> list[int]:
    """The first row of each text in a batch, and then the number of rows."""
    return list(accumulate((length + -length % _TILE_ROWS for length in lengths), initial=0))


def _apply_layer(
    weights: Weights, layer: int, states: list[Vectors], batches: list[list[int]]
) -> None:
    """Advance each batch's state. `batches` has the lengths of their texts."""
    attention_gain = weights.floats(f"layers.{layer}.attn_norm") if layer else None
    qkv = _attention_weights(weights, layer)
    output, gain, wide, narrow = (
        weights.floats(f"layers.{layer}.{name}")
        for name in ("attn.Wo", "mlp_norm", "mlp.Wi", "mlp.Wo")
    )
    up, gate = np.split(wide, 2)
    for position, (x, lengths) in enumerate(zip(states, batches, strict=True)):
        projected = (x if attention_gain is None else _layer_norm(x, attention_gain)) @ qkv.T
        # Only the first token is read from the last layer.
        wanted = [1] * len(lengths) if layer == _LAYERS - 1 else lengths
        kept, mixed = np.zeros((2, _starts(wanted)[-1], WIDTH), np.float32)
        texts = zip(_starts(lengths), lengths, _starts(wanted), wanted, strict=False)
        for start, length, target, rows in texts:
            own = projected[start : start + length]
            kept[target : target + rows] = x[start : start + rows]
            mixed[target : target + rows] = _attend(own, layer % _GLOBAL_EVERY == 0, rows)
        x = kept + mixed @ output.T
        normed = _layer_norm(x, gain)
        x += np.float32(0.5) * (_gated_gelu(normed @ up.T, normed @ gate.T) @ narrow.T)
        states[position] = x


def forward(weights: Weights, texts: Sequence[Sequence[int]]) -> Vectors:
    """A unit vector for each text."""
    placed = zip(_starts(map(len, texts)), texts, strict=False)
    runs = groupby(placed, lambda pair: pair[0] // _BATCH_ROWS)
    batches = [[ids for _, ids in run] for _, run in runs]
    first_gain, last_gain = weights.floats("embeddings.norm"), weights.floats("final_norm")
    states = []
    for batch in batches:
        padded = [each for ids in batch for each in (*ids, *[0] * (-len(ids) % _TILE_ROWS))]
        embedded = weights.floats("embeddings.tok_embeddings", np.array(padded))
        states.append(_layer_norm(embedded, first_gain))
    for layer in range(_LAYERS):
        _apply_layer(weights, layer, states, [list(map(len, batch)) for batch in batches])
    return np.concatenate([normalise(_layer_norm(x[::_TILE_ROWS], last_gain)) for x in states])
