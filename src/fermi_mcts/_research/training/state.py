"""What lets an interrupted training go on: its weights and its optimiser, kept beside `--out`."""

import hashlib
import json
import random
from pathlib import Path
from typing import TypeVar

import torch

from fermi_mcts._errors import InputError
from fermi_mcts._models.tensors import damaged, read_tensors, write_tensors

FORMAT = 1
KIND = "fermi-mcts-progress"

_STATE = ("step", "exp_avg", "exp_avg_sq")
_REMEDY = "Delete it to start again."
_Example = TypeVar("_Example")


def check_destination(out: Path) -> None:
    if out.suffix != ".safetensors" or out.is_dir():
        raise InputError(f"--out must name a .safetensors file, not {out}.")


def batches_of(examples: list[_Example], size: int, epochs: int) -> list[list[_Example]]:
    """Those of every epoch, in an order that a resumed run finds again."""
    orders = (random.Random(epoch).sample(examples, len(examples)) for epoch in range(epochs))
    return [order[start : start + size] for order in orders for start in range(0, len(order), size)]


class TrainingState:
    """`plan` is whatever decides the steps, in JSON's types."""

    def __init__(self, out: Path, plan: object, optimizer: torch.optim.AdamW) -> None:
        self.path = out.with_suffix(".progress")
        self._plan = hashlib.sha256(json.dumps(plan).encode()).hexdigest()
        self._optimizer = optimizer
        self._weights: list[torch.Tensor] = optimizer.param_groups[0]["params"]

    def save(self, step: int) -> None:
        tensors = {}
        for index, weight in enumerate(self._weights):
            tensors[f"weight.{index}"] = weight
            tensors |= {f"{key}.{index}": self._optimizer.state[weight][key] for key in _STATE}
        about = {"format": f"{KIND}/{FORMAT}", "plan": self._plan}
        write_tensors(self.path, tensors, about | {"step": str(step)})

    def restore(self) -> int:
        """Put the weights and the optimiser back, and give the number of steps done."""
        if not self.path.exists():
            return 0
        tensors, about = read_tensors(self.path, KIND, FORMAT, _REMEDY)
        if about.get("plan") != self._plan:
            raise InputError(
                f"{self.path} is from a run with other rows or settings. "
                "Repeat that command to resume it, or delete the file."
            )
        state = {}
        try:
            for index, weight in enumerate(self._weights):
                weight.data.copy_(tensors[f"weight.{index}"])
                state[index] = {key: tensors[f"{key}.{index}"] for key in _STATE}
            self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": state})
            return int(about["step"])
        except (KeyError, ValueError, RuntimeError) as error:
            raise damaged(self.path, _REMEDY) from error
