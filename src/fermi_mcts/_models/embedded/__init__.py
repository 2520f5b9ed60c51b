"""The embedded engine: a Hugging Face model in this process, on PyTorch."""

import os
from pathlib import Path

from fermi_mcts._errors import InputError, ModelError
from fermi_mcts._models.embedded.shape import read_shape
from fermi_mcts._models.embedded.source import locate
from fermi_mcts._models.protocol import Model

# Huge pages make reading the weights a third faster. PyTorch looks at this once, on first use.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def open_embedded(
    name: str, precision: str | None, device: str | None, pool: int, adapter: Path | None
) -> Model:
    folder = locate(name)
    shape = read_shape(folder)
    try:
        if shape and (folder / "tokenizer.json").exists():
            from fermi_mcts._models.embedded.engine import Engine

            return Engine.open(name, folder, shape, precision, device, pool, adapter)
        if adapter or precision == "int8":
            raise InputError(f"Adapters and int8 need a Llama or Qwen model, which {name} is not.")
        from fermi_mcts._models.embedded.plain import PlainModel

        return PlainModel(name, folder, precision, device)
    except RuntimeError as error:
        if "memory" not in str(error).lower():
            raise
        raise ModelError(f"There is not enough memory to load {name}.") from error
