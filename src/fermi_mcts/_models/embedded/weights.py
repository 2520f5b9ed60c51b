"""A model's weights as the network runs them, with the adapter beside them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from fermi_mcts._models.embedded.adapter import LowRank
from fermi_mcts._models.embedded.folding import FUSED, Folding
from fermi_mcts._models.embedded.prepared import prepared_projections
from fermi_mcts._models.embedded.projections import FloatProjection, Projection

DTYPES = {"bf16": torch.bfloat16, "fp32": torch.float32}


@dataclass(frozen=True)
class Linear:
    projection: Projection
    bias: Tensor | None
    updates: list[tuple[slice, LowRank]]
    """The adapter's changes, each to some of the outputs."""

    def __call__(self, x: Tensor, adapted: Tensor | None) -> Tensor:
        """`adapted` is 1 in the rows that take the adapter and 0 in others, or None if none do."""
        y = self.projection(x)
        if adapted is not None:
            for outputs, update in self.updates:
                y[:, outputs].addmm_((x @ update.down).mul_(adapted), update.up)
        return y if self.bias is None else y.add_(self.bias)


@dataclass(frozen=True)
class Layer:
    qkv: Linear
    o: Linear
    gate_up: Linear
    down: Linear
    head_gains: Tensor | None
    """Qwen3 normalises each head of the queries and keys."""


@dataclass(frozen=True)
class Weights:
    folding: Folding
    embeddings: Tensor
    layers: list[Layer]
    head: Projection


def load_weights(
    folding: Folding, precision: str, device: str, adapter: Mapping[str, LowRank], cache: Path
) -> Weights:
    plan = {
        f"{index}.{name}": [f"model.layers.{index}.{module}" for module in modules]
        for index in range(folding.shape.layers)
        for name, modules in FUSED.items()
    }
    plan = {"head": ["lm_head"], **plan}  # The largest first, while little else is in memory.
    projections: Mapping[str, Projection]
    if precision == "int8":
        projections = prepared_projections(folding, plan, cache)
    else:
        projections = {
            name: FloatProjection(folding.matrix(modules).to(device, DTYPES[precision]))
            for name, modules in plan.items()
        }

    def linear(name: str) -> Linear:
        bias = folding.bias(plan[name])
        updates = _updates(folding, plan[name], adapter, device)
        return Linear(projections[name], None if bias is None else bias.to(device), updates)

    layers = [
        Layer(
            **{name: linear(f"{index}.{name}") for name in FUSED},
            head_gains=_head_gains(folding, index, device),
        )
        for index in range(folding.shape.layers)
    ]
    embeddings = folding.checkpoint["model.embed_tokens.weight"]
    return Weights(folding, embeddings, layers, projections["head"])


def _updates(
    folding: Folding, modules: list[str], adapter: Mapping[str, LowRank], device: str
) -> list[tuple[slice, LowRank]]:
    updates, start = [], 0
    for module in modules if adapter.keys() & modules else []:
        end = start + len(folding.checkpoint[f"{module}.weight"])
        if update := adapter.get(module):
            down, up = folding.inputs(module, update.down.T).T, folding.outputs(module, update.up)
            updates.append(
                (slice(start, end), LowRank(down.to(device), up.contiguous().to(device)))
            )
        start = end
    return updates


def _head_gains(folding: Folding, layer: int, device: str) -> Tensor | None:
    names = [f"model.layers.{layer}.self_attn.{kind}_norm.weight" for kind in "qk"]
    if names[0] not in folding.checkpoint:
        return None
    queries, keys = (folding.paired(folding.checkpoint[name].float()) for name in names)
    shape = folding.shape
    return torch.cat([queries.expand(shape.heads, -1), keys.expand(shape.key_heads, -1)]).to(device)
