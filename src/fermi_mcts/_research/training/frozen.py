"""A model's own matrices, which training leaves alone but must pass gradients through.

On a CPU both directions run on the compiled core. That is several times as fast as floating point,
and the adapter learns beside the very rounding that it will be used with.
"""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fermi_mcts._models.engine.assembly import ROUNDED, rounded_weights
from fermi_mcts._models.engine.core import bindings
from fermi_mcts._models.engine.core.bindings import Core, Floats
from fermi_mcts._models.engine.core.library import load_library
from fermi_mcts._models.engine.fused_weights import Folding, Fused
from fermi_mcts._models.engine.layout import Layout
from fermi_mcts._models.engine.prepared import Prepared, packed
from fermi_mcts._models.engine.torch_network import DTYPES

Matrix = Callable[[Tensor], Tensor]


def frozen_matrices(
    folder: Path, folding: Folding, precision: str, device: str, callers: int
) -> tuple[list[dict[str, Matrix]], Matrix]:
    """Those of each layer, and the one that gives the logits, for so many threads at once."""
    if precision in ROUNDED:
        vocabulary = folding.shape.vocabulary
        layout = Layout(folder, vocabulary)
        core, weights, _ = rounded_weights(folder, folding, layout, precision, vocabulary)
        own = _OwnCore(core, max(core.threads // callers, 1))
        return [
            {name: _Rounded(own, each) for name, each in layer.items()} for layer in weights.layers
        ], _Rounded(own, weights.head)
    like = torch.empty(0, dtype=DTYPES[precision], device=device)
    return [
        {name: _floating(each, like) for name, each in layer.items()} for layer in folding.layers
    ], _floating(folding.head, like)


def _whole(fused: Fused) -> Floats:
    weights = fused.rows(np.arange(fused.outputs))
    weights *= fused.gains()
    return weights


def _floating(fused: Fused, like: Tensor) -> Matrix:
    weights, bias = (torch.from_numpy(each).to(like) for each in (_whole(fused), fused.bias()))
    return lambda x: functional.linear(x.to(like), weights, bias).float()


class _OwnCore(threading.local):
    """A core serves one call at a time, so each calling thread has its own."""

    def __init__(self, like: Core, threads: int) -> None:
        self.core = Core(load_library(), like.kernels, threads, like.widest)


class _Rounded:
    def __init__(self, own: _OwnCore, prepared: Prepared) -> None:
        self._own, self._prepared, self._linear = own, prepared, prepared.linear(own.core)
        self._transposed: bindings.Linear | None = None
        self._transposing = threading.Lock()

    def __call__(self, x: Tensor) -> Tensor:
        y: Tensor = _ThroughCore.apply(x, self)  # type: ignore[no-untyped-call]
        return y

    def forward(self, x: Floats) -> Floats:
        return self._prepared.in_order(self._own.core.apply(self._linear, x))

    def backward(self, gradient: Floats) -> Floats:
        with self._transposing:  # At the first gradient, which the lower layers never meet.
            self._transposed = self._transposed or self._transpose()
        return self._own.core.apply(self._transposed, gradient)[:, : self._prepared.fused.inputs]

    def _transpose(self) -> bindings.Linear:
        core, fused, linear = self._own.core, self._prepared.fused, bindings.Linear()
        bias = np.zeros(fused.inputs, np.float32)
        transposed = torch.from_numpy(_whole(fused)).T.contiguous().numpy()
        linear.weights, linear.arrays = packed(core, transposed, bias, self._prepared.bits)
        return linear


class _ThroughCore(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, matrix: _Rounded) -> Tensor:
        ctx.matrix = matrix
        return torch.from_numpy(matrix.forward(x.detach().numpy()))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(ctx.matrix.backward(gradient.numpy())), None
