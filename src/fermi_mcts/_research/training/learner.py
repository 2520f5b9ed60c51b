"""The network as training sees it: frozen matrices, and low-rank terms that take gradients."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fermi_mcts._models.engine.adapter import TARGETS
from fermi_mcts._models.engine.fused_weights import Folding
from fermi_mcts._research.training.frozen import frozen_matrices

RANK = 16
SCALE = 2


class Learner:
    """`trained` layers, from the top, have an adapter. The backward pass stops below them."""

    def __init__(
        self,
        folder: Path,
        folding: Folding,
        trained: int,
        precision: str,
        device: str,
        callers: int = 1,
    ) -> None:
        self._folding, self._shape, self._device = folding, folding.shape, device
        self._layers, self._head = frozen_matrices(folder, folding, precision, device, callers)
        self._gains = [
            {name: self._tensor(fused.gains()) for name, fused in layer.items()}
            for layer in folding.layers
        ]
        self.weights: dict[str, Tensor] = {}
        """Under PEFT's names, and in its order."""
        generator = torch.Generator().manual_seed(0)
        for fused in (each for layer in folding.layers[-trained:] for each in layer.values()):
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
        x = self._tensor(self._folding.embed(tokens))
        for layer in range(self._shape.layers):
            mixed = self._attend(layer, self._linear(layer, "qkv", self._norm(x)), *turns)
            x = x + self._linear(layer, "o", mixed)
            gate, up = self._linear(layer, "gate_up", self._norm(x)).chunk(2, dim=1)
            x = x + self._linear(layer, "down", functional.silu(gate) * up)
        return self._head(self._norm(x[first:]))

    def _linear(self, layer: int, name: str, x: Tensor) -> Tensor:
        y, modules = self._layers[layer][name](x), self._folding.layers[layer][name].modules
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
        if (gains := self._folding.head_gains(layer)) is not None:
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
