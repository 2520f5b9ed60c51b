"""The network as training sees it: frozen matrices, and low-rank terms that take gradients.

On a CPU both directions run on the compiled core. That is several times as fast as floating point,
and the adapter learns beside the very rounding that it will be used with.
"""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fermi_mcts._models.engine.adapter import TARGETS
from fermi_mcts._models.engine.checkpoint import FusedMatrix, FusedModel
from fermi_mcts._models.engine.core import bindings
from fermi_mcts._models.engine.core.bindings import Core, Floats, load_library
from fermi_mcts._models.engine.core_network import QuantizedMatrix, packed
from fermi_mcts._models.engine.encoder import PromptEncoder
from fermi_mcts._models.engine.loading import QUANTIZED, quantized_weights
from fermi_mcts._models.engine.torch_network import DTYPES

RANK = 16
SCALE = 2

Multiply = Callable[[Tensor], Tensor]


class LoraNetwork:
    """`trained` layers, from the top, have an adapter. The backward pass stops below them."""

    def __init__(
        self, model: FusedModel, trained: int, precision: str, device: str, callers: int = 1
    ) -> None:
        self._model, self._shape, self._device = model, model.shape, device
        self._layers, self._head = _frozen_matrices(model, precision, device, callers)
        self._gains = [
            {name: self._tensor(fused.gains()) for name, fused in layer.items()}
            for layer in model.layers
        ]
        self.weights: dict[str, Tensor] = {}
        """Under PEFT's names, and in its order."""
        generator = torch.Generator().manual_seed(0)
        for fused in (each for layer in model.layers[-trained:] for each in layer.values()):
            for module, outputs in fused.modules.items():
                if module.endswith(TARGETS):
                    reach = fused.inputs**-0.5
                    a = torch.empty(RANK, fused.inputs).uniform_(-reach, reach, generator=generator)
                    for kind, start in (("A", a), ("B", torch.zeros(outputs, RANK))):
                        weight = start.to(device).requires_grad_()
                        self.weights[f"{module}.lora_{kind}.weight"] = weight

    def logits(self, tokens: list[int], first: int) -> Tensor:
        """After each token, from the one at `first` on."""
        angles = np.outer(np.arange(len(tokens)), self._shape.frequencies * 2)[:, None]
        turns = [self._tensor(each(angles).astype("f4")) for each in (np.cos, np.sin)]
        x = self._tensor(self._model.embed(tokens))
        for layer in range(self._shape.layers):
            mixed = self._attend(layer, self._linear(layer, "qkv", self._norm(x)), *turns)
            x = x + self._linear(layer, "o", mixed)
            gate, up = self._linear(layer, "gate_up", self._norm(x)).chunk(2, dim=1)
            x = x + self._linear(layer, "down", functional.silu(gate) * up)
        return self._head(self._norm(x[first:]))

    def _linear(self, layer: int, name: str, x: Tensor) -> Tensor:
        y, modules = self._layers[layer][name](x), self._model.layers[layer][name].modules
        if not any(f"{module}.lora_A.weight" in self.weights for module in modules):
            return y
        parts = list(y.split(list(modules.values()), dim=1))
        for place, module in enumerate(modules):
            if (a := self.weights.get(f"{module}.lora_A.weight")) is not None:
                low = functional.linear(x, a * self._gains[layer][name]) * SCALE
                parts[place] = parts[place].addmm(low, self.weights[f"{module}.lora_B.weight"].T)
        return torch.cat(parts, dim=1)

    def _attend(self, layer: int, qkv: Tensor, cosines: Tensor, sines: Tensor) -> Tensor:
        shape = self._shape
        counts = [shape.heads, shape.key_heads, shape.key_heads]
        *placed, values = qkv.unflatten(1, (-1, shape.head_width)).split(counts, dim=1)
        if (gains := self._model.head_gains(layer)) is not None:
            placed = [self._norm(h) * self._tensor(g) for h, g in zip(placed, gains, strict=True)]
        if shape.rotary[layer]:
            placed = [heads * cosines + _quarter_turned(heads) * sines for heads in placed]
        queries, keys, values = (heads.transpose(0, 1)[None] for heads in (*placed, values))
        mixed = functional.scaled_dot_product_attention(
            queries, keys, values, is_causal=True, scale=shape.attention_scale, enable_gqa=True
        )
        return mixed[0].transpose(0, 1).flatten(1)

    def _norm(self, x: Tensor) -> Tensor:
        return functional.rms_norm(x, x.shape[-1:], eps=self._shape.epsilon)

    def _tensor(self, values: object) -> Tensor:
        return torch.as_tensor(values, device=self._device)


def _quarter_turned(heads: Tensor) -> Tensor:
    first, second = heads.chunk(2, dim=-1)
    return torch.cat([-second, first], dim=-1)


def _frozen_matrices(
    model: FusedModel, precision: str, device: str, callers: int
) -> tuple[list[dict[str, Multiply]], Multiply]:
    """Those of each layer, and the one that gives the logits, for so many threads at once."""
    if precision in QUANTIZED:
        vocabulary = model.shape.vocabulary
        encoder = PromptEncoder(model.checkpoint.folder, vocabulary)
        core, weights, _ = quantized_weights(model, encoder, precision, vocabulary)
        own = _ThreadCore(core, max(core.threads // callers, 1))
        return [
            {name: _CoreMultiply(own, each) for name, each in layer.items()}
            for layer in weights.layers
        ], _CoreMultiply(own, weights.head)
    like = torch.empty(0, dtype=DTYPES[precision], device=device)
    return [
        {name: _floating(each, like) for name, each in layer.items()} for layer in model.layers
    ], _floating(model.head, like)


def _whole(fused: FusedMatrix) -> Floats:
    weights = fused.rows(np.arange(fused.outputs))
    weights *= fused.gains()
    return weights


def _floating(fused: FusedMatrix, like: Tensor) -> Multiply:
    weights, bias = (torch.from_numpy(each).to(like) for each in (_whole(fused), fused.bias()))
    return lambda x: functional.linear(x.to(like), weights, bias).float()


class _ThreadCore(threading.local):
    """A core serves one call at a time, so each calling thread has its own."""

    def __init__(self, like: Core, threads: int) -> None:
        self.core = Core(load_library(), like.kernels, threads, like.widest)


class _CoreMultiply:
    def __init__(self, own: _ThreadCore, prepared: QuantizedMatrix) -> None:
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
    def forward(ctx: Any, x: Tensor, matrix: _CoreMultiply) -> Tensor:
        ctx.matrix = matrix
        return torch.from_numpy(matrix.forward(x.detach().numpy()))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(ctx.matrix.backward(gradient.numpy())), None
