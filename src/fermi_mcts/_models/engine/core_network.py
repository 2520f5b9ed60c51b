"""The network on the compiled core. This file holds its memory, and C does its arithmetic."""

from collections.abc import Mapping, Sequence

import numpy as np

from fermi_mcts._models.engine.adapter import LowRank
from fermi_mcts._models.engine.core import bindings
from fermi_mcts._models.engine.core.bindings import (
    GROUP,
    TILE,
    Bytes,
    Core,
    Floats,
    address,
    even_parts,
    padded,
    round_up,
)
from fermi_mcts._models.engine.network import Network, Tokens, slots_of
from fermi_mcts._models.engine.prepared import Weights
from fermi_mcts._models.engine.trie import PAGE, Node, Page


class CoreNetwork(Network):
    """A page is keys and values as core.h lays them out, then each slot's output."""

    is_invariant = True

    def __init__(self, core: Core, weights: Weights, adapter: Mapping[str, LowRank], stamp: str):
        super().__init__()
        self.core, self.weights, self.stamp = core, weights, stamp
        self._shape = shape = weights.folding.shape
        heads = shape.layers * shape.key_heads * 2
        self._outputs_start = PAGE * heads * round_up(shape.head_width, 64) * 2
        self.page_size = self._outputs_start + PAGE * shape.width * 4
        self._addresses = np.zeros(0, np.uintp)
        self._parents = np.zeros(0, np.int32)

        self._linears = [
            {name: each.linear(core, each.fused.update(adapter)) for name, each in layer.items()}
            for layer in weights.layers
        ]
        self._head_gains = [weights.folding.head_gains(index) for index in range(shape.layers)]
        self._frequencies = np.array(shape.frequencies)
        layers = [
            bindings.Layer(**linears, head_gains=gains is not None and gains.ctypes.data, rotary=on)
            for linears, gains, on in zip(
                self._linears, self._head_gains, shape.rotary, strict=False
            )
        ]
        self.layers = (bindings.Layer * shape.layers)(*layers)
        self.head = weights.head.linear(core)
        self._network = bindings.Network(
            self.layers,
            address(self._frequencies),
            *(shape.layers, shape.width, shape.heads, shape.key_heads, shape.head_width),
            *(shape.epsilon, shape.attention_scale),
        )

    def compute(self, rows: Sequence[Node]) -> None:
        for part in even_parts(len(rows)):
            self._pass(rows[part])

    def logits(self, nodes: Sequence[Node], needed: Tokens | None = None) -> Floats:
        x = np.stack([self._output(slot) for slot in slots_of(nodes)])
        tiles = None if needed is None else np.flatnonzero(np.bincount(needed // TILE)).astype("i4")
        logits = self.core.apply(self.head, x, self._shape.epsilon, tiles)
        return logits[:, : self._shape.vocabulary]

    def snapshot(self, page: Page) -> Bytes:
        assert page.memory is not None
        return page.memory

    def restore(self, stored: Sequence[Bytes]) -> list[Page]:
        pages = super().restore(stored)
        slots = [slot for page in pages for slot in page.slots]
        self._parents[slots] = [-1, *slots[:-1]]
        return pages

    def _open(self, page: Page, stored: Bytes | None) -> None:
        page.memory = bindings.aligned_zeros(self.page_size) if stored is None else stored
        assert len(page.memory) == self.page_size
        if page.index == len(self._addresses):
            self._addresses = np.pad(self._addresses, (0, 16))
            self._parents = np.pad(self._parents, (0, 16 * PAGE))
        self._addresses[page.index] = page.memory.ctypes.data

    def _pass(self, rows: Sequence[Node]) -> None:
        slots = slots_of(rows)
        self._parents[slots] = [_parent_slot(row) for row in rows]
        x = padded(self.weights.folding.embed([row.token for row in rows]), 1, GROUP)
        facts = np.array([slots, [r.position for r in rows], [r.adapted for r in rows]], np.int32)
        pointers = [address(self._addresses), address(self._parents), *map(address, [*facts, x])]
        each = bindings.Pass(*pointers, len(rows), len(self._parents))
        self.core.forward(self._network, each)
        for slot, output in zip(slots, x, strict=True):
            self._output(slot)[:] = output[: self._shape.width]

    def _output(self, slot: int) -> Floats:
        outputs = self.snapshot(self._pages[slot // PAGE])[self._outputs_start :]
        row: Floats = outputs.view(np.float32).reshape(PAGE, -1)[slot % PAGE]
        return row


def _parent_slot(node: Node) -> int:
    return -1 if node.parent is None or node.parent.slot is None else node.parent.slot
