"""The adapter file: LoRA matrices in safetensors, under PEFT's names, with the model they fit."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, cast, get_args

import numpy as np

from fermi_mcts._errors import InputError
from fermi_mcts._models.engine.checkpoint import Checkpoint, LowRank
from fermi_mcts._models.protocol import AdapterKind
from fermi_mcts._models.tensors import damaged, read_arrays, write_tensors

if TYPE_CHECKING:
    import torch

FORMAT = 2
KIND = "fermi-mcts-adapter"
TARGETS = ("q_proj", "v_proj", "o_proj", "down_proj")

_REMEDY = "Train one with `fermi train-adapter`."


@dataclass(frozen=True)
class Adapter:
    updates: dict[str, LowRank]
    """By module name, such as `model.layers.9.mlp.down_proj`."""
    writer: AdapterKind
    fingerprint: str


def save_adapter(
    path: Path, model: str, weights: Mapping[str, torch.Tensor], scale: float, writer: AdapterKind
) -> None:
    about = {"format": f"{KIND}/{FORMAT}", "model": model, "scale": str(scale), "writer": writer}
    write_tensors(path, {name: weight.half() for name, weight in weights.items()}, about)


def trained_for(path: Path) -> str:
    """The name of the adapter's model."""
    if not (model := read_arrays(path, KIND, FORMAT, _REMEDY)[1].get("model")):
        raise damaged(path, _REMEDY)
    return model


def load_adapter(path: Path, model: str) -> Adapter:
    tensors, about = read_arrays(path, KIND, FORMAT, _REMEDY)
    try:
        its_model, scale = about["model"], float(about["scale"])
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
    if its_model != model:
        raise InputError(f"The adapter {path} was trained for {its_model}, not for {model}.")
    return Adapter(
        updates, cast(AdapterKind, writer), hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    )


def check_fit(path: Path, updates: Mapping[str, LowRank], checkpoint: Checkpoint) -> None:
    """The weights behind a model's name can change after the training."""
    for module, update in updates.items():
        name, rank = f"{module}.weight", len(update.up)
        outputs, inputs = (*checkpoint.shapes.get(name, ()), 0, 0)[:2]
        if (update.down.shape, update.up.shape) != ((inputs, rank), (rank, outputs)):
            raise InputError(f"The adapter {path} does not fit this model's layers. {_REMEDY}")
