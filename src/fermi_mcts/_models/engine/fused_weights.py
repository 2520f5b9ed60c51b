"""A checkpoint as the networks run it: four multiplies a layer, and one for the logits.

Each norm's gains are folded into the matrix after it, and each multiplier into the one before it.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fermi_mcts._models.engine.adapter import LowRank
from fermi_mcts._models.engine.checkpoint import Checkpoint
from fermi_mcts._models.engine.core.bindings import Floats
from fermi_mcts._models.engine.shape import Shape

EMBEDDINGS = "model.embed_tokens"


@dataclass(frozen=True)
class Fused:
    """Modules that take the same input, stacked as one matrix of [output][input]."""

    checkpoint: Checkpoint
    modules: dict[str, int]
    """Each with its number of outputs."""
    inputs: int
    norm: str | None = None
    scale: float = 1

    def __post_init__(self) -> None:
        for module, outputs in self.modules.items():
            self.checkpoint.require(f"{module}.weight", outputs, self.inputs)
            if f"{module}.bias" in self.checkpoint.shapes:
                self.checkpoint.require(f"{module}.bias", outputs)
        if self.norm:
            self.checkpoint.require(f"{self.norm}.weight", self.inputs)

    @property
    def outputs(self) -> int:
        return sum(self.modules.values())

    def gains(self) -> Floats:
        """What each input's weights are multiplied by."""
        if self.norm:
            return self.checkpoint.read(f"{self.norm}.weight") * np.float32(self.scale)
        return np.full(self.inputs, self.scale, np.float32)

    def rows(self, chosen: NDArray[np.intp]) -> Floats:
        """Without their gains. A row past the last is zeros."""
        matrix = np.zeros((len(chosen), self.inputs), np.float32)
        for module, start, end in self._spans():
            if (its := (start <= chosen) & (chosen < end)).any():
                part = self.checkpoint.read(f"{module}.weight", chosen[its] - start)
                if its.all():
                    return part
                matrix[its] = part
        return matrix

    def bias(self) -> Floats:
        bias = np.zeros(self.outputs, np.float32)
        for module, start, end in self._spans():
            if f"{module}.bias" in self.checkpoint.shapes:
                bias[start:end] = self.checkpoint.read(f"{module}.bias") * self.scale
        return bias

    def update(self, adapter: Mapping[str, LowRank]) -> LowRank | None:
        """The adapter's changes to all of the modules, as one."""
        downs, ups = [], []
        for module, start, end in self._spans():
            if each := adapter.get(module):
                downs.append(each.down * self.gains()[:, None])
                ups.append(np.pad(each.up, ((0, 0), (start, self.outputs - end))))
        return LowRank(np.hstack(downs), np.vstack(ups)) if downs else None

    def _spans(self) -> list[tuple[str, int, int]]:
        ends = np.cumsum(list(self.modules.values())).tolist()
        return list(zip(self.modules, [0, *ends], ends, strict=False))


class Folding:
    def __init__(self, checkpoint: Checkpoint, shape: Shape) -> None:
        self.checkpoint, self.shape = checkpoint, shape
        checkpoint.require(f"{EMBEDDINGS}.weight", shape.vocabulary, shape.width)
        head = {
            "lm_head" if "lm_head.weight" in checkpoint.shapes else EMBEDDINGS: shape.vocabulary
        }
        self.head = Fused(checkpoint, head, shape.width, "model.norm", 1 / shape.logit_divisor)
        self.layers = [self._layer(f"model.layers.{index}") for index in range(shape.layers)]

    def embed(self, tokens: list[int]) -> Floats:
        embeddings = self.checkpoint.read(f"{EMBEDDINGS}.weight", tokens)
        return embeddings * np.float32(self.shape.embedding_scale)

    def head_gains(self, layer: int) -> Floats | None:
        """For the queries and for the keys, in a model that normalises each head."""
        names = [f"model.layers.{layer}.self_attn.{kind}_norm.weight" for kind in "qk"]
        if names[0] not in self.checkpoint.shapes:
            return None
        for name in names:
            self.checkpoint.require(name, self.shape.head_width)
        return np.stack([self.checkpoint.read(name) for name in names])

    def _layer(self, layer: str) -> dict[str, Fused]:
        shape, checkpoint = self.shape, self.checkpoint
        width, inner, residual = shape.width, shape.inner_width, shape.residual_scale
        queries, keys = shape.heads * shape.head_width, shape.key_heads * shape.head_width
        attention, mlp = f"{layer}.self_attn", f"{layer}.mlp"
        qkv = {
            f"{attention}.{k}_proj": n for k, n in zip("qkv", (queries, keys, keys), strict=True)
        }
        gate_up = {f"{mlp}.gate_proj": inner, f"{mlp}.up_proj": inner}
        return {
            "qkv": Fused(checkpoint, qkv, width, f"{layer}.input_layernorm"),
            "o": Fused(checkpoint, {f"{attention}.o_proj": width}, queries, scale=residual),
            "gate_up": Fused(checkpoint, gate_up, width, f"{layer}.post_attention_layernorm"),
            "down": Fused(checkpoint, {f"{mlp}.down_proj": width}, inner, scale=residual),
        }
