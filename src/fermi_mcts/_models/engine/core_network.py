"""The network on the compiled core, with weights rounded to 8, 5 or 4 bits.

This file holds its memory, and C does its arithmetic.
"""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fermi_mcts._models.engine.checkpoint import FusedMatrix, FusedModel, LowRank
from fermi_mcts._models.engine.core import bindings
from fermi_mcts._models.engine.core.bindings import (
    GROUP,
    TILE,
    Bytes,
    Core,
    Floats,
    address,
    even_parts,
    packed_size,
    padded,
    round_up,
)
from fermi_mcts._models.engine.network import Network, Tokens, slots_of
from fermi_mcts._models.engine.trie import PAGE, Page, TrieNode

WEIGHTS_AT_ONCE = 2**20
SAMPLED_OUTPUTS = 256
FREE_ROWS = {"amx": 7, "avx512vnni": 8, "avxvnni": 4, "dotprod": 4, "avx512": 3, "avx2": 2}
"""By kernel: about where its arithmetic takes longer than reading the weights."""


@dataclass(frozen=True)
class InputStatistics:
    """What a matrix is usually given."""

    mean: Floats
    variance: Floats


class QuantizedMatrix:
    """One matrix. The arrays are views of the block, laid out as in core.h."""

    def __init__(self, fused: FusedMatrix, bits: int, is_gated: bool = False) -> None:
        self.fused, self.bits, self._is_gated = fused, bits, is_gated
        outputs = fused.outputs
        if is_gated:  # Half a tile of gates, then their values.
            gates = np.arange(round_up(outputs // 2, TILE // 2)).reshape(-1, TILE // 2)
            values = gates + outputs // 2
            self._order = np.hstack([np.where(values < outputs, gates, values), values]).ravel()
        else:
            self._order = np.arange(round_up(outputs, TILE))
        inputs, outputs = round_up(fused.inputs, GROUP), len(self._order)
        self._sizes = [4 * inputs, 4 * inputs, 4 * outputs, packed_size(outputs, inputs, bits)]
        self.size = sum(self._sizes)

    def place(self, memory: Bytes) -> None:
        assert len(memory) == self.size
        self._memory = memory
        *floats, self._blocks = np.split(memory, np.cumsum(self._sizes[:-1]))
        self._centre, self._gains, self._bias = (each.view(np.float32) for each in floats)

    def fill(self, core: Core, usual: InputStatistics | None) -> Bytes:
        """Round the checkpoint's weights, a few tiles at a time, and return its part of the block.

        A weight's error matters in proportion to its input. So the inputs' mean goes into the bias
        unrounded, and each input trades size with its weights until the two are alike.
        """
        fused, inputs = self.fused, self.fused.inputs
        folded = fused.gains()
        sample = fused.rows(np.arange(0, fused.outputs, fused.outputs // SAMPLED_OUTPUTS + 1))
        spread = _floored(usual.variance, 0.05) if usual else 1
        gains = (_floored(np.square(sample * folded).mean(0), 1e-4) / spread) ** 0.25
        mean = usual.mean if usual else np.zeros(inputs, np.float32)
        self._centre[:], self._gains[:] = padded(mean, GROUP), padded(gains, GROUP)
        self._bias[:] = self._ordered(fused.bias())
        step = round_up(WEIGHTS_AT_ONCE // inputs + 1, TILE)
        for first in range(0, len(self._order), step):
            weights = fused.rows(self._order[first : first + step])
            if usual:
                self._bias[first : first + step] += np.einsum("oi,i->o", weights, folded * mean)
            weights *= folded / gains
            start, end = (packed_size(row, inputs, self.bits) for row in (first, first + step))
            core.pack(weights, self.bits, self._blocks[start:end])
        return self._memory

    def linear(self, core: Core, update: LowRank | None = None) -> bindings.Linear:
        """Valid for as long as it and this object are kept."""
        linear = bindings.Linear(centre=address(self._centre), gains=address(self._gains))
        linear.weights = bindings.matrix(self._blocks, self._bias, self.fused.inputs, self.bits)
        if update:
            inputs, down, up = self.fused.inputs, update.down.T, self._ordered(update.up.T)
            offset = np.einsum("oi,i->o", down, self._centre[:inputs])
            linear.down, kept = packed(core, down / self._gains[:inputs], offset)
            linear.up, more = packed(core, up, np.zeros(len(up), np.float32))
            linear.arrays = (kept, more)
        return linear

    def in_order(self, y: Floats) -> Floats:
        """Rows of outputs from the core, as the checkpoint's matrix would give them."""
        outputs = self.fused.outputs
        if not self._is_gated:
            return y[:, :outputs]
        halves = y[:, : len(self._order)].reshape(len(y), -1, 2, TILE // 2).swapaxes(1, 2)
        return halves.reshape(len(y), 2, -1)[..., : outputs // 2].reshape(len(y), outputs)

    def _ordered(self, by_output: Floats) -> Floats:
        with_zero: Floats = np.concatenate([by_output, np.zeros_like(by_output[:1])])
        return with_zero.take(self._order, axis=0, mode="clip")


class QuantizedModel:
    """All of a model's matrices, in one block of bytes whose layout follows from the shape."""

    def __init__(self, fused_model: FusedModel, bits: int) -> None:
        self.fused_model = fused_model
        self.layers = [
            {name: QuantizedMatrix(fused, bits, name == "gate_up") for name, fused in layer.items()}
            for layer in fused_model.layers
        ]
        self.head = QuantizedMatrix(fused_model.head, bits)
        self.size = sum(each.size for each in self)

    def __iter__(self) -> Iterator[QuantizedMatrix]:
        for layer in self.layers:
            yield from layer.values()
        yield self.head

    def place(self, memory: Bytes) -> None:
        for each in self:
            each.place(memory[: each.size])
            memory = memory[each.size :]

    @contextmanager
    def filling(self, core: Core, usual: list[InputStatistics] | None) -> Iterator[Iterator[Bytes]]:
        """Gives the block in parts, as other threads fill them. On leaving, all are filled."""
        threads = ThreadPoolExecutor(core.threads)
        try:
            jobs = [
                threads.submit(each.fill, core, usual[index] if usual else None)
                for index, each in enumerate(self)
            ]
            yield (job.result() for job in jobs)
            for job in jobs:
                job.result()
        finally:
            threads.shutdown(cancel_futures=True)


def _floored(squares: Floats, share: float) -> Floats:
    """What is small in a sample may not always be."""
    floored: Floats = squares + np.float32(share * squares.mean() + 1e-20)
    return floored


def packed(
    core: Core, weights: Floats, bias: Floats, bits: int = 8
) -> tuple[bindings.Matrix, object]:
    """A matrix, and the arrays that it points into."""
    blocks = bindings.aligned_zeros(packed_size(len(weights), weights.shape[1], bits))
    core.pack(weights, bits, blocks)
    bias = padded(bias, TILE)
    return bindings.matrix(blocks, bias, weights.shape[1], bits), (blocks, bias)


class CoreNetwork(Network):
    """A page is keys and values as core.h lays them out, then each slot's output."""

    is_invariant = True

    def __init__(
        self, core: Core, weights: QuantizedModel, adapter: Mapping[str, LowRank], stamp: str
    ):
        super().__init__()
        self.core, self.weights, self.stamp = core, weights, stamp
        self.free_rows = FREE_ROWS.get(core.kernels, 0)
        self._shape = shape = weights.fused_model.shape
        heads = shape.layers * shape.key_heads * 2
        self._outputs_start = PAGE * heads * round_up(shape.head_width, 64) * 2
        self.page_size = self._outputs_start + PAGE * shape.width * 4
        self._addresses = np.zeros(0, np.uintp)
        self._parents = np.zeros(0, np.int32)

        self._linears = [
            {name: each.linear(core, each.fused.update(adapter)) for name, each in layer.items()}
            for layer in weights.layers
        ]
        self._head_gains = [weights.fused_model.head_gains(index) for index in range(shape.layers)]
        self._frequencies = np.array(shape.frequencies)
        layers = [
            bindings.Layer(**linears, head_gains=gains is not None and gains.ctypes.data, rotary=on)
            for linears, gains, on in zip(
                self._linears, self._head_gains, shape.rotary, strict=False
            )
        ]
        self.layers = (bindings.Layer * shape.layers)(*layers)
        self.head = weights.head.linear(core)
        self._network = bindings.NetworkStruct(
            self.layers,
            address(self._frequencies),
            *(shape.layers, shape.width, shape.heads, shape.key_heads, shape.head_width),
            *(shape.epsilon, shape.attention_scale),
        )

    def compute(self, rows: Sequence[TrieNode]) -> None:
        for part in even_parts(len(rows)):
            self._pass(rows[part])

    def logits(self, nodes: Sequence[TrieNode], needed: Tokens | None = None) -> Floats:
        x = np.stack([self._output(slot) for slot in slots_of(nodes)])
        tiles = None if needed is None else np.flatnonzero(np.bincount(needed // TILE)).astype("i4")
        logits = self.core.apply(self.head, x, self._shape.epsilon, tiles)
        return logits[:, : self._shape.vocabulary]

    def values(self, nodes: Sequence[TrieNode], layers: Sequence[int]) -> Floats:
        words = np.stack([self._values(slot)[list(layers)] for slot in slots_of(nodes)])
        pairs = np.stack([words << 16, words], axis=-1).view(np.float32)
        return pairs[..., : self._shape.head_width // 2, :].reshape(len(nodes), -1)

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

    def _pass(self, rows: Sequence[TrieNode]) -> None:
        slots = slots_of(rows)
        self._parents[slots] = [_parent_slot(row) for row in rows]
        x = padded(self.weights.fused_model.embed([row.token for row in rows]), 1, GROUP)
        facts = np.array([slots, [r.position for r in rows], [r.adapted for r in rows]], np.int32)
        pointers = [address(self._addresses), address(self._parents), *map(address, [*facts, x])]
        each = bindings.Pass(*pointers, len(rows), len(self._parents))
        self.core.forward(self._network, each)
        for slot, output in zip(slots, x, strict=True):
            self._output(slot)[:] = output[: self._shape.width]

    def _values(self, slot: int) -> NDArray[np.uint32]:
        words = self.snapshot(self._pages[slot // PAGE])[: self._outputs_start].view(np.uint32)
        heads = words.reshape(self._shape.layers, self._shape.key_heads, 2, PAGE, -1)
        return heads[:, :, 1, slot % PAGE]

    def _output(self, slot: int) -> Floats:
        outputs = self.snapshot(self._pages[slot // PAGE])[self._outputs_start :]
        row: Floats = outputs.view(np.float32).reshape(PAGE, -1)[slot % PAGE]
        return row


def _parent_slot(node: TrieNode) -> int:
    return -1 if node.parent is None or node.parent.slot is None else node.parent.slot
