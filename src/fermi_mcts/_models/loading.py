"""From the user's options to a model. Heavy imports wait until their model is chosen."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from fermi_mcts._models.cache import CachedModel
from fermi_mcts._models.protocol import Model
from fermi_mcts._options import Options

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
SHIPPED_ADAPTER = Path(__file__).parent / "formulas.safetensors"


class ModelOptions(Options):
    """Which model to use, and how. Each field is also a flag."""

    model: str | None = Field(
        None,
        min_length=1,
        description=f"A Hugging Face name, a folder or a server's model. Default: {DEFAULT_MODEL}.",
    )
    precision: Literal["int8", "bf16", "fp32"] | None = Field(
        None, description="Default: the fastest that this machine computes correctly."
    )
    device: Literal["cpu", "cuda", "mps"] | None = Field(
        None, description="Default: a GPU if there is one."
    )
    pool: int = Field(
        4096, ge=256, le=32768, description="Tokens whose keys and values are kept in memory."
    )
    adapter_file: Path | None = Field(None, description="An adapter from `fermi train-adapter`.")
    cache: Path | None = Field(
        None, description="An SQLite file of model outputs. A repeated request is free."
    )


def model_name(options: ModelOptions) -> str:
    """The name of the model that `open_model` would give, without loading it."""
    return options.model or DEFAULT_MODEL


def open_model(options: ModelOptions) -> Model:
    model = _open_here(options)
    return CachedModel(model, options.cache) if options.cache else model


def _open_here(options: ModelOptions) -> Model:
    from fermi_mcts._models.embedded import open_embedded

    name = options.model or DEFAULT_MODEL
    adapter = options.adapter_file or (SHIPPED_ADAPTER if name == DEFAULT_MODEL else None)
    return open_embedded(name, options.precision, options.device, options.pool, adapter)
