"""The forward pass, over any set of trie nodes. A mask lets each see its ancestors alone."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from fermi_mcts._models.embedded.trie import Node
from fermi_mcts._models.embedded.weights import Layer, Weights

WORTH_GATHERING = 0.75
"""If less than this share of a range of slots is attended to, those are copied out of it."""
MANY_ROWS = 24
"""From here on, two plain multiplies beat PyTorch's fused attention on a CPU."""
ROW_STEP, SLOT_STEP = 16, 64
PADDING = 32
"""Rows whose length is a power of two would all compete for the same cache lines."""


class Network:
    def __init__(self, weights: Weights, capacity: int, dtype: torch.dtype, device: str) -> None:
        self.weights = weights
        self._shape = shape = weights.folding.shape
        self._device = device
        self._frequencies = torch.tensor(shape.frequencies)
        # A row to a slot, so that unused slots take no memory.
        self._row = 2 * shape.key_heads * shape.head_width
        self._pool = torch.empty(
            (shape.layers, capacity, self._row + PADDING), dtype=dtype, device=device
        )
        self._outputs = torch.empty((capacity, shape.width), device=device)
        self._sees = np.zeros((capacity, capacity), dtype=bool)

    def with_capacity(self, capacity: int) -> "Network":
        """The same weights, over a new pool."""
        return Network(self.weights, capacity, self._pool.dtype, self._device)

    @torch.no_grad()
    def compute(self, rows: Sequence[Node]) -> None:
        slots = self._link(rows)
        visible, mask = self._visible(slots)
        written = torch.tensor(slots, device=self._device)
        angles = torch.tensor([row.position for row in rows])[:, None, None] * self._frequencies
        turns = torch.polar(torch.ones_like(angles), angles).to(self._device)
        flags = [[float(row.adapted)] for row in rows]
        adapted = torch.tensor(flags, device=self._device) if [1.0] in flags else None

        folding = self.weights.folding
        x = folding.stream(self.weights.embeddings[[row.token for row in rows]].float())
        x = x.to(self._device)
        for layer, pool in zip(self.weights.layers, self._pool, strict=True):
            queries, keys_and_values = self._heads(layer, self._norm(x), turns, adapted)
            pool[written, : self._row] = keys_and_values
            seen = pool.index_select(0, visible) if isinstance(visible, Tensor) else pool[visible]
            x += layer.o(self._attend(queries, seen, mask), adapted)
            gate, up = layer.gate_up(self._norm(x), adapted).chunk(2, dim=1)
            inner = functional.silu(gate).mul_(up).to(self._pool.dtype)
            x += layer.down(folding.inner(inner).float(), adapted)
        self._outputs[written] = self._norm(x)

    @torch.no_grad()
    def logits(self, nodes: Sequence[Node]) -> NDArray[np.float32]:
        return self.weights.head(self._outputs[_slots(nodes)]).cpu().numpy()

    def snapshot(self, rows: Sequence[Node]) -> dict[str, Tensor]:
        """What `compute` left for these rows."""
        slots = _slots(rows)
        return {
            "pool": self._pool[:, slots, : self._row].cpu(),
            "outputs": self._outputs[slots].cpu(),
        }

    def restore(self, rows: Sequence[Node], snapshot: dict[str, Tensor]) -> None:
        """Take the place of `compute`. The rows are the last ones of the snapshot."""
        slots = torch.tensor(self._link(rows), device=self._device)
        self._pool[:, slots, : self._row] = snapshot["pool"][:, -len(rows) :].to(self._device)
        self._outputs[slots] = snapshot["outputs"][-len(rows) :].to(self._device)

    def _link(self, rows: Sequence[Node]) -> list[int]:
        """Record which slots each row sees: its parent's, and its own."""
        slots = _slots(rows)
        for row, slot in zip(rows, slots, strict=True):
            parent = row.parent.slot if row.parent else None
            self._sees[slot] = False if parent is None else self._sees[parent]
            self._sees[slot, slot] = True
        return slots

    def _visible(self, slots: list[int]) -> tuple[slice | Tensor, Tensor]:
        """The slots that any row sees, and the additive mask of each row over them."""
        sees = self._sees[slots]
        seen = np.flatnonzero(sees.any(axis=0))
        span = slice(seen[0], seen[-1] + 1)
        groups = self._shape.heads // self._shape.key_heads
        wide = self._is_wide(groups * len(slots))
        gather = wide or len(seen) < WORTH_GATHERING * (span.stop - span.start)
        mask = np.tile(np.where(sees[:, seen if gather else span], 0, -np.inf), (groups, 1))
        if wide:  # oneDNN keeps a megabyte of code for every shape, so sizes are rounded up.
            more_rows, more_slots = -len(mask) % ROW_STEP, -len(seen) % SLOT_STEP
            seen = np.pad(seen, (0, more_slots), "edge")
            mask = np.pad(mask, ((0, 0), (0, more_slots)), constant_values=-np.inf)
            mask = np.pad(mask, ((0, more_rows), (0, 0)))
        visible = torch.from_numpy(seen).to(self._device) if gather else span
        return visible, torch.from_numpy(mask).to(self._pool.dtype).to(self._device)

    def _is_wide(self, rows: int) -> bool:
        return self._device == "cpu" and rows >= MANY_ROWS

    def _heads(
        self, layer: Layer, x: Tensor, turns: Tensor, adapted: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Queries as [head, row, width]; keys and values as rows of the pool."""
        shape = self._shape
        heads = layer.qkv(x, adapted).view(len(x), -1, shape.head_width)
        positioned = heads[:, : shape.heads + shape.key_heads]
        if layer.head_gains is not None:
            positioned.copy_(self._norm(positioned) * layer.head_gains)
        torch.view_as_complex(positioned.unflatten(2, (-1, 2))).mul_(turns)
        heads = heads.to(self._pool.dtype)
        return heads[:, : shape.heads].transpose(0, 1), heads[:, shape.heads :].flatten(1)

    def _attend(self, queries: Tensor, seen: Tensor, mask: Tensor) -> Tensor:
        heads, width = self._shape.key_heads, self._shape.head_width
        keys, values = seen[:, : self._row].unflatten(1, (2, 1, heads, width)).movedim(0, 3)
        # Heads that share keys are stacked as further rows, so that the keys are read once.
        stacked = queries.reshape(1, heads, -1, width)
        if self._is_wide(rows := stacked.shape[2]):
            padded = functional.pad(stacked[0] * width**-0.5, (0, 0, 0, len(mask) - rows))
            scores = torch.bmm(padded, keys[0].mT).add_(mask)
            mixed = torch.bmm(scores.softmax(-1), values[0])[:, :rows]
        else:
            mixed = functional.scaled_dot_product_attention(stacked, keys, values, mask)
        return mixed.reshape(queries.shape).transpose(0, 1).flatten(1).float()

    def _norm(self, x: Tensor) -> Tensor:
        mean_square: Tensor = torch.linalg.vecdot(x, x).div_(x.shape[-1]).add_(self._shape.epsilon)
        return x * mean_square.rsqrt_().unsqueeze_(-1)


def _slots(nodes: Sequence[Node]) -> list[int]:
    slots = [node.slot for node in nodes if node.slot is not None]
    assert len(slots) == len(nodes)
    return slots
