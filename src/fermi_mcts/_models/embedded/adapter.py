"""The adapter file: LoRA matrices in safetensors, under PEFT's names, with the model they fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from fermi_mcts._errors import InputError
from fermi_mcts._files import replacing

FORMAT = "fermi-mcts-adapter/1"
TARGETS = ("q_proj", "v_proj", "o_proj", "down_proj")


@dataclass(frozen=True)
class LowRank:
    """Adds `x @ down @ up` to a projection's output."""

    down: torch.Tensor
    up: torch.Tensor


def save_adapter(path: Path, model: str, weights: Mapping[str, torch.Tensor], scale: float) -> None:
    tensors = {name: weight.detach().half().cpu() for name, weight in weights.items()}
    with replacing(path) as scratch:
        scratch.write_bytes(save(tensors, {"format": FORMAT, "model": model, "scale": str(scale)}))


def load_adapter(path: Path, model: str) -> dict[str, LowRank]:
    """The updates by module name, such as `model.layers.9.mlp.down_proj`."""
    try:
        with safe_open(path, "pt") as file:
            about = file.metadata() or {}
            tensors = {name: file.get_tensor(name).float() for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise InputError(f"Could not read the adapter {path}: {error}.") from error
    if about.get("format") != FORMAT:
        raise InputError(f"{path} is not an adapter that this version of fermi-mcts can read.")
    if about["model"] != model:
        raise InputError(f"The adapter {path} was trained for {about['model']}, not for {model}.")
    modules = {name.partition(".lora_")[0] for name in tensors}
    return {
        module: LowRank(
            tensors[f"{module}.lora_A.weight"].T,
            tensors[f"{module}.lora_B.weight"].T * float(about["scale"]),
        )
        for module in modules
    }
