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


class Past:
    """The keys and values of texts that grow side by side, a token at a time."""

    GROWTH = 32

    def __init__(self) -> None:
        self.length = 0
        self._layers: dict[int, Tensor] = {}

    def extended(self, layer: int, keys: Tensor, values: Tensor) -> Tensor:
        """All keys and values of a layer, with the new token's."""
        new = torch.stack([keys, values])
        held = self._layers.get(layer, new[:, :, :, :0])
        if held.shape[3] == self.length:
            held = self._layers[layer] = functional.pad(held, (0, 0, 0, self.GROWTH))
        held[:, :, :, self.length] = new[:, :, :, 0]
        return held[:, :, :, : self.length + 1]

    def keep(self, texts: list[int]) -> None:
        for layer, held in self._layers.items():
            self._layers[layer] = held[:, texts]


class LoraNetwork:
    """`trained` layers, from the top, have an adapter. The backward pass stops below them."""

    def __init__(
        self,
        model: FusedModel,
        trained: int,
        precision: str,
        device: str,
        callers: int = 1,
        rank: int = RANK,
    ) -> None:
        self.model, self._shape, self._device = model, model.shape, device
        self._dtype = DTYPES.get(precision, torch.float32)
        self._layers, self.head = _frozen_matrices(model, precision, device, callers)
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
                    a = torch.empty(rank, fused.inputs).uniform_(-reach, reach, generator=generator)
                    for kind, start in (("A", a), ("B", torch.zeros(outputs, rank))):
                        weight = start.to(device).requires_grad_()
                        self.weights[f"{module}.lora_{kind}.weight"] = weight

    def outputs(self, texts: list[list[int]], past: Past | None = None) -> Tensor:
        """What `head` turns into logits, as [text][token]. The texts are of one length.

        With `past`, each text is one token, which follows those that it holds.
        """
        positions = np.arange(len(texts[0])) + (past.length if past else 0)
        angles = np.outer(positions, self._shape.frequencies * 2)[:, None]
        turns = [self._tensor(each(angles).astype("f4")) for each in (np.cos, np.sin)]
        x = self._tensor(self.model.embed([token for text in texts for token in text]))
        for layer in range(self._shape.layers):
            qkv = self._linear(layer, "qkv", self._norm(x)).unflatten(0, (len(texts), -1))
            mixed = self._attend(layer, qkv, turns, past)
            x = x + self._linear(layer, "o", mixed)
            gate, up = self._linear(layer, "gate_up", self._norm(x)).chunk(2, dim=1)
            x = x + self._linear(layer, "down", functional.silu(gate) * up)
        if past:
            past.length += 1
        return self._norm(x).view(len(texts), -1, self._shape.width)

    def _linear(self, layer: int, name: str, x: Tensor) -> Tensor:
        y, modules = self._layers[layer][name](x), self.model.layers[layer][name].modules
        if not any(f"{module}.lora_A.weight" in self.weights for module in modules):
            return y
        parts = list(y.split(list(modules.values()), dim=1))
        for place, module in enumerate(modules):
            if (a := self.weights.get(f"{module}.lora_A.weight")) is not None:
                low = functional.linear(x, a * self._gains[layer][name]) * SCALE
                parts[place] = parts[place].addmm(low, self.weights[f"{module}.lora_B.weight"].T)
        return torch.cat(parts, dim=1)

    def _attend(self, layer: int, qkv: Tensor, turns: list[Tensor], past: Past | None) -> Tensor:
        shape, (cosines, sines) = self._shape, turns
        counts = [shape.heads, shape.key_heads, shape.key_heads]
        *placed, values = qkv.unflatten(2, (-1, shape.head_width)).split(counts, dim=2)
        if (gains := self.model.head_gains(layer)) is not None:
            placed = [self._norm(h) * self._tensor(g) for h, g in zip(placed, gains, strict=True)]
        if shape.rotary[layer]:
            placed = [heads * cosines + _quarter_turned(heads) * sines for heads in placed]
        queries, keys, values = (e.transpose(1, 2).to(self._dtype) for e in (*placed, values))
        if past:
            keys, values = past.extended(layer, keys, values)
        mixed = functional.scaled_dot_product_attention(
            queries, keys, values, is_causal=not past, scale=shape.attention_scale, enable_gqa=True
        )
        return mixed.transpose(1, 2).flatten(2).flatten(0, 1).float()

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
