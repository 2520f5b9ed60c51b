"""A model's safetensors, read a few rows at a time. NumPy has no bfloat16, so they are mapped."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from fermi_mcts._errors import ModelError
from fermi_mcts._models.engine.core.bindings import Floats
from fermi_mcts._models.engine.source import weight_files

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4", "F64": "<f8"}


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self._tensors: dict[str, tuple[Path, int, str]] = {}
        self.shapes: dict[str, tuple[int, ...]] = {}
        for path in weight_files(folder):
            try:
                with safe_open(path, "np"), path.open("rb") as file:  # The first checks the header.
                    length = int.from_bytes(file.read(8), "little")
                    header = json.loads(file.read(length))
            except SafetensorError as error:
                raise ModelError(f"{path} is damaged. Delete it, and fetch it again.") from error
            header.pop("__metadata__", None)
            for name, each in header.items():
                self._tensors[name] = (path, 8 + length + each["data_offsets"][0], each["dtype"])
                self.shapes[name] = tuple(each["shape"])

    @property
    def size(self) -> int:
        """The number of weights."""
        return sum(map(math.prod, self.shapes.values()))

    def require(self, name: str, *shape: int) -> None:
        if name not in self.shapes:
            raise ModelError(f"The model's weights lack {name}.")
        if self.shapes[name] != shape or self._tensors[name][2] not in _STORED_AS:
            raise ModelError(f"The model's {name} is not what its config.json describes.")

    def read(self, name: str, rows: Any = slice(None)) -> Floats:
        """A copy. The file is unmapped again, so that memory stays low."""
        path, offset, kind = self._tensors[name]
        stored = np.memmap(path, _STORED_AS[kind], "r", offset, self.shapes[name])
        chosen = np.asarray(stored)[rows]
        if kind == "BF16":
            widened: Floats = np.left_shift(chosen, 16, dtype=np.uint32).view(np.float32)
            return widened
        return np.array(chosen, np.float32)
