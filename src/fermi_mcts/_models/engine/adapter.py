"""The adapter file: LoRA matrices in safetensors, under PEFT's names, with the model they fit."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, cast, get_args

import numpy as np

from fermi_mcts._errors import InputError, SetupError
from fermi_mcts._models.engine.checkpoint import Checkpoint, LowRank
from fermi_mcts._models.protocol import AdapterKind
from fermi_mcts._models.tensors import damaged, read_arrays, write_tensors

if TYPE_CHECKING:
    import torch

FORMAT = 3
KIND = "fermi-mcts-adapter"
TARGETS = ("q_proj", "v_proj", "o_proj", "down_proj")

_REMEDY = "Train one with `fermi train-adapter`."


class ChangedWeightsError(SetupError):
    """The weights behind a model's name are not those that an adapter was trained on."""


@dataclass(frozen=True)
class Adapter:
    updates: dict[str, LowRank]
    """By module name, such as `model.layers.9.mlp.down_proj`."""
    writer: AdapterKind
    fingerprint: str
    model: str
    weights_digest: str | None
    """That of the checkpoint that it was trained on. Formats 1 and 2 do not say."""


def save_adapter(
    path: Path, model: str, digest: str, weights: Mapping[str, torch.Tensor], scale: float
) -> None:
    """`digest` is that of the model's checkpoint."""
    about = {"format": f"{KIND}/{FORMAT}", "writer": "reasons", "scale": str(scale)}
    halves = {name: weight.half() for name, weight in weights.items()}
    write_tensors(path, halves, about | {"model": model, "weights": digest})


def load_adapter(path: Path) -> Adapter:
    tensors, about = read_arrays(path, KIND, FORMAT, _REMEDY)
    try:
        model, scale = about["model"], float(about["scale"])
        updates = {
            module: LowRank(
                tensors[f"{module}.lora_A.weight"].astype(np.float32).mT,
                tensors[f"{module}.lora_B.weight"].astype(np.float32).mT * np.float32(scale),
            )
            for module in {name.partition(".lora_")[0] for name in tensors}
        }
    except (KeyError, ValueError) as error:
        raise damaged(path, _REMEDY) from error
    writer = about.get("writer", "formulas")  # All that format 1 knew.
    if not updates or writer not in get_args(AdapterKind):
        raise damaged(path, _REMEDY)
    fingerprint = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    digest = about.get("weights")
    return Adapter(updates, cast(AdapterKind, writer), fingerprint, model, digest)


def check_fit(path: Path, adapter: Adapter, model: str, checkpoint: Checkpoint) -> None:
    """The weights decide, since a name's can change, and a copy has another name."""
    if adapter.model != model and adapter.weights_digest != checkpoint.digest:
        raise InputError(f"The adapter {path} was trained for {adapter.model}, not for {model}.")
    if adapter.weights_digest not in (None, checkpoint.digest):
        raise ChangedWeightsError(
            f"The model's weights have changed since the adapter {path} was trained. {_REMEDY}"
        )
    for module, update in adapter.updates.items():
        name, rank = f"{module}.weight", len(update.up)
        outputs, inputs = (*checkpoint.shapes.get(name, ()), 0, 0)[:2]
        if (update.down.shape, update.up.shape) != ((inputs, rank), (rank, outputs)):
            raise InputError(f"The adapter {path} does not fit this model's layers. {_REMEDY}")
