"""The embedded engine: a Hugging Face model in this process."""

from pathlib import Path

from fermi_mcts._errors import InputError, ModelError
from fermi_mcts._models.engine.assembly import ROUNDED, open_engine
from fermi_mcts._models.engine.shape import ARCHITECTURES, read_shape
from fermi_mcts._models.engine.source import locate
from fermi_mcts._models.protocol import Model


def open_embedded(
    name: str, precision: str | None, device: str | None, pool: int, adapter: Path | None
) -> Model:
    folder = locate(name)
    shape = read_shape(folder)
    try:
        if shape and (folder / "tokenizer.json").exists():
            return open_engine(name, folder, shape, precision, device, pool, adapter)
        if adapter or precision in ROUNDED:
            raise InputError(
                f"Adapters and integer weights need one of the architectures "
                f"{', '.join(ARCHITECTURES)}, which {name} is not."
            )
        from fermi_mcts._models.engine.plain import PlainModel

        return PlainModel(name, folder, precision, device)
    except (RuntimeError, MemoryError) as error:
        if isinstance(error, RuntimeError) and "memory" not in str(error).lower():
            raise
        raise ModelError(f"There is not enough memory to load {name}.") from error
