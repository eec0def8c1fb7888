"""Train the table, so that a description lands near its code and both near the teacher's idea."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from semchan.embed.base import Vectors, normalise

DIMENSIONS = 256
BATCH = 1024
PASSES = 2
LEARNING_RATE = 0.003
SCALE = 15.0
TEACHER_WEIGHT = 6.0


class Bags(NamedTuple):
    """The table rows of many texts, end to end."""

    rows: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, selections: Iterable[set[int]]) -> "Bags":
        arrays = [np.array(sorted(rows), np.int32) for rows in selections]
        return cls(np.concatenate(arrays), np.cumsum([0, *map(len, arrays)]))

    def pick(self, texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those texts' rows, and how many each has."""
        sizes = self.bounds[texts + 1] - self.bounds[texts]
        shifts = np.repeat(self.bounds[texts] - (np.cumsum(sizes) - sizes), sizes)
        return self.rows[np.arange(sizes.sum()) + shifts], sizes


class Lessons(NamedTuple):
    """The teacher's vectors: of each table row, and of the corpus's first descriptions and code."""

    rows: Vectors
    descriptions: Vectors
    code: Vectors


def _reduced(lessons: Lessons) -> Lessons:
    sample = np.concatenate([lessons.descriptions[:60_000], lessons.code[:20_000]])
    centre = sample.mean(axis=0)
    axes = np.linalg.eigh(np.cov((sample - centre).T))[1][:, ::-1][:, :DIMENSIONS].astype("f4")
    return Lessons(
        normalise((lessons.rows - lessons.rows.mean(axis=0)) @ axes),
        normalise((lessons.descriptions - centre) @ axes),
        normalise((lessons.code - centre) @ axes),
    )


def train(descriptions: Bags, code: Bags, lessons: Lessons) -> Vectors:
    torch.set_num_threads(1)  # more threads would add in a varying order, and gain little
    random = np.random.default_rng(0)
    texts = len(code.bounds) - 1
    lessons = _reduced(lessons)

    every_use = np.concatenate([descriptions.rows, code.rows])
    counts = np.bincount(every_use, minlength=len(lessons.rows))
    rarity = np.log(2 * texts / (counts + 20))
    directions = torch.tensor(lessons.rows, dtype=torch.float32, requires_grad=True)
    log_weights = torch.tensor(
        np.log(rarity / rarity.mean())[:, None], dtype=torch.float32, requires_grad=True
    )
    optimiser = torch.optim.SparseAdam(
        [{"params": [directions]}, {"params": [log_weights], "lr": 3 * LEARNING_RATE}],
        lr=LEARNING_RATE,
    )
    order = np.concatenate([random.permutation(texts) for _ in range(PASSES)])
    steps = len(order) // BATCH
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min(1, 2 * (1 - n / steps)))

    def embed(*picks: tuple[np.ndarray, np.ndarray]) -> tuple[torch.Tensor, ...]:
        used, places = np.unique(np.concatenate([rows for rows, _ in picks]), return_inverse=True)
        used_rows = torch.tensor(used).long()
        table = functional.embedding(used_rows, directions, sparse=True)
        table = table * functional.embedding(used_rows, log_weights, sparse=True).exp()
        sizes = np.concatenate([sizes for _, sizes in picks])
        starts = torch.tensor(np.cumsum(sizes) - sizes)
        sums = functional.embedding_bag(torch.tensor(places), table, starts, mode="sum")
        return functional.normalize(sums, dim=1).split([len(sizes) for _, sizes in picks])

    def disagreement(vectors: torch.Tensor, taught: Vectors) -> torch.Tensor:
        return (1 - (vectors * torch.from_numpy(taught)).sum(dim=1)).mean()

    for batch in order[: steps * BATCH].reshape(steps, BATCH):
        extra = random.integers(0, len(lessons.code), BATCH // 4)
        asked, answers, bodies = embed(descriptions.pick(batch), code.pick(batch), code.pick(extra))
        taught = batch < len(lessons.descriptions)
        loss = functional.cross_entropy(SCALE * asked @ answers.T, torch.arange(BATCH))
        loss = loss + TEACHER_WEIGHT * (
            disagreement(asked[taught], lessons.descriptions[batch[taught]])
            + 0.5 * disagreement(bodies, lessons.code[extra])
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return (directions * log_weights.exp()).detach().numpy()
