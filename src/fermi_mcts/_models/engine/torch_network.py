"""The network on PyTorch, in floating point: for a GPU, and for exact results on a CPU."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fermi_mcts._models.engine.checkpoint import FusedMatrix, FusedModel, LowRank
from fermi_mcts._models.engine.core.bindings import Bytes, Floats
from fermi_mcts._models.engine.network import Network, Tokens, slots_of
from fermi_mcts._models.engine.trie import PAGE, Page, TrieNode

DTYPES = {"bf16": torch.bfloat16, "fp32": torch.float32}


class _Linear:
    def __init__(self, fused: FusedMatrix, adapter: Mapping[str, LowRank], like: Tensor) -> None:
        weight = torch.from_numpy(fused.rows(np.arange(fused.outputs)))
        self._weight = weight.mul_(torch.from_numpy(fused.gains())).to(like)
        self._bias = torch.from_numpy(fused.bias()).to(like.device)
        update = fused.update(adapter)
        factors = (update.down, update.up) if update else ()
        self._update = [torch.from_numpy(each).to(like.device) for each in factors]

    def __call__(self, x: Tensor, adapted: Tensor | None = None) -> Tensor:
        """`adapted` is 1 in the rows that take the adapter and 0 in others, or None if none do."""
        y = functional.linear(x.to(self._weight), self._weight).float().add_(self._bias)
        if self._update and adapted is not None:
            y.addmm_((x @ self._update[0]).mul_(adapted), self._update[1])
        return y


class TorchNetwork(Network):
    is_invariant = False

    def __init__(
        self, fused_model: FusedModel, adapter: Mapping[str, LowRank], precision: str, device: str
    ) -> None:
        super().__init__()
        self._fused_model, self._shape, self._device = fused_model, fused_model.shape, device
        shape = fused_model.shape
        self.stamp = f"{torch.__version__} {device}"
        sizes = (0, shape.layers, 2 * shape.key_heads, shape.head_width)
        self._pool = pool = torch.empty(sizes, dtype=DTYPES[precision], device=device)
        self._outputs = torch.empty((0, shape.width), device=device)
        self._outputs_start = PAGE * int(np.prod(sizes[1:])) * pool.element_size()
        self.page_size = self._outputs_start + PAGE * shape.width * 4
        self._head = _Linear(fused_model.head, {}, pool)
        self._layers = [
            {name: _Linear(fused, adapter, pool) for name, fused in layer.items()}
            for layer in fused_model.layers
        ]
        counts = [shape.heads, shape.key_heads]
        self._head_gains = [
            None if gains is None else self._tensor(gains.repeat(counts, axis=0))
            for gains in map(fused_model.head_gains, range(shape.layers))
        ]

    @torch.no_grad()
    def compute(self, rows: Sequence[TrieNode]) -> None:
        if not rows:
            return
        shape, slots = self._shape, self._tensor(slots_of(rows))
        seen, mask = map(self._tensor, _visible(rows))
        angles = np.outer([row.position for row in rows], shape.frequencies * 2)[:, None]
        cosines, sines = (self._tensor(each(angles).astype("f4")) for each in (np.cos, np.sin))
        flags = [[float(row.adapted)] for row in rows]
        adapted = self._tensor(flags) if [1.0] in flags else None

        x = self._tensor(self._fused_model.embed([row.token for row in rows]))
        for index, layer in enumerate(self._layers):
            heads = layer["qkv"](self._norm(x), adapted).view(len(x), -1, shape.head_width)
            placed = heads[:, : shape.heads + shape.key_heads]
            if (gains := self._head_gains[index]) is not None:
                placed.copy_(self._norm(placed) * gains)
            if shape.rotary[index]:
                first, second = placed.chunk(2, dim=-1)
                placed.copy_(placed * cosines + torch.cat([-second, first], -1) * sines)
            heads = heads.to(self._pool)
            self._pool[slots, index] = heads[:, shape.heads :]
            mixed = self._attend(heads[:, : shape.heads], self._pool[seen, index], mask)
            x += layer["o"](mixed, adapted)
            gate, up = layer["gate_up"](self._norm(x), adapted).chunk(2, dim=1)
            x += layer["down"](functional.silu(gate).mul_(up), adapted)
        self._outputs[slots] = self._norm(x)

    @torch.no_grad()
    def logits(self, nodes: Sequence[TrieNode], needed: Tokens | None = None) -> Floats:
        return self._head(self._outputs[slots_of(nodes)]).cpu().numpy()

    def values(self, nodes: Sequence[TrieNode], layers: Sequence[int]) -> Floats:
        stored = self._pool[slots_of(nodes)][:, list(layers), self._shape.key_heads :]
        return stored.flatten(1).float().cpu().numpy()

    def snapshot(self, page: Page) -> Bytes:
        return (
            torch.cat([part.flatten().view(torch.uint8) for part in self._parts(page)])
            .cpu()
            .numpy()
        )

    def _open(self, page: Page, stored: Bytes | None) -> None:
        if page.slots.stop > len(self._pool):
            more = max(8 * PAGE, len(self._pool) // (2 * PAGE) * PAGE)
            self._pool = functional.pad(self._pool, (0, 0, 0, 0, 0, 0, 0, more))
            self._outputs = functional.pad(self._outputs, (0, 0, 0, more))
        if stored is not None:
            pieces = np.split(stored, [self._outputs_start])
            for part, piece in zip(self._parts(page), pieces, strict=True):
                part.view(-1).copy_(torch.tensor(piece).view(part.dtype))

    def _parts(self, page: Page) -> tuple[Tensor, Tensor]:
        slots = slice(page.slots.start, page.slots.stop)
        return self._pool[slots], self._outputs[slots]

    def _attend(self, queries: Tensor, seen: Tensor, mask: Tensor) -> Tensor:
        keys, values = seen.transpose(0, 1)[None].chunk(2, dim=1)
        # Heads that share keys are stacked as further rows, so that the keys are read once.
        by_head = queries.transpose(0, 1)
        stacked = by_head.reshape(1, self._shape.key_heads, -1, self._shape.head_width)
        mask = mask.repeat(self._shape.heads // self._shape.key_heads, 1)
        mixed = functional.scaled_dot_product_attention(
            stacked, keys, values, mask, scale=self._shape.attention_scale
        )
        return mixed.reshape(by_head.shape).transpose(0, 1).flatten(1).float()

    def _norm(self, x: Tensor) -> Tensor:
        return functional.rms_norm(x, x.shape[-1:], eps=self._shape.epsilon)

    def _tensor(self, values: object) -> Tensor:
        return torch.as_tensor(values, device=self._device)


def _visible(rows: Sequence[TrieNode]) -> tuple[list[int], np.ndarray]:
    """The slots that any row sees, in an order that slots do not affect, and who sees each."""
    columns: dict[TrieNode, int] = {}
    sees: dict[TrieNode | None, int] = {}
    for row in rows:
        path, node = [], row
        while node.parent and node not in columns:
            path.append(node)
            node = node.parent
        for node in reversed(path):
            sees[node] = sees.get(node.parent, 0) | 1 << columns.setdefault(node, len(columns))
    packed = [list(sees[row].to_bytes(len(columns) // 8 + 1, "little")) for row in rows]
    mask = np.unpackbits(np.array(packed, np.uint8), 1, len(columns), "little")
    return slots_of(list(columns)), mask.astype(bool)
