"""Weights rounded to 8, 5 or 4 bits, in one block of bytes whose layout follows from the shape."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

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
    packed_size,
    padded,
    round_up,
)
from fermi_mcts._models.engine.fused_weights import Folding, Fused

WEIGHTS_AT_ONCE = 2**20
SAMPLED_OUTPUTS = 256


@dataclass(frozen=True)
class Inputs:
    """What a matrix is usually given."""

    mean: Floats
    variance: Floats


class Prepared:
    """One matrix. The arrays are views of the block, laid out as in core.h."""

    def __init__(self, fused: Fused, bits: int, is_gated: bool = False) -> None:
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
        *floats, self._blocks = np.split(memory, np.cumsum(self._sizes[:-1]))
        self._centre, self._gains, self._bias = (each.view(np.float32) for each in floats)

    def fill(self, core: Core, threads: ThreadPoolExecutor, usual: Inputs | None) -> None:
        """Round the checkpoint's weights, a few tiles at a time.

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

        def fill_from(first: int) -> None:
            weights = fused.rows(self._order[first : first + step])
            self._bias[first : first + step] += np.einsum("oi,i->o", weights, folded * mean)
            weights *= folded / gains
            start, end = (packed_size(row, inputs, self.bits) for row in (first, first + step))
            core.pack(weights, self.bits, self._blocks[start:end])

        list(threads.map(fill_from, range(0, len(self._order), step)))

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


class Weights:
    """All of a model's matrices."""

    def __init__(self, folding: Folding, bits: int) -> None:
        self.folding = folding
        self.layers = [
            {name: Prepared(fused, bits, name == "gate_up") for name, fused in layer.items()}
            for layer in folding.layers
        ]
        self.head = Prepared(folding.head, bits)
        self.size = sum(each.size for each in self)

    def __iter__(self) -> Iterator[Prepared]:
        for layer in self.layers:
            yield from layer.values()
        yield self.head

    def place(self, memory: Bytes) -> None:
        for each in self:
            each.place(memory[: each.size])
            memory = memory[each.size :]

    def fill(self, core: Core, usual: list[Inputs] | None) -> None:
        with ThreadPoolExecutor(core.threads) as threads:
            for index, each in enumerate(self):
                each.fill(core, threads, usual[index] if usual else None)


def _floored(squares: Floats, share: float) -> Floats:
    """What is small in a sample may not always be."""
    floored: Floats = squares + np.float32(share * squares.mean() + 1e-20)
    return floored


def packed(
    core: Core, weights: Floats, bias: Floats, bits: int = 8
) -> tuple[bindings.Matrix, object]:
    """A matrix, and the arrays that it points into."""
    blocks = np.empty(packed_size(len(weights), weights.shape[1], bits), np.uint8)
    core.pack(weights, bits, blocks)
    bias = padded(bias, TILE)
    return bindings.matrix(blocks, bias, weights.shape[1], bits), (blocks, bias)
